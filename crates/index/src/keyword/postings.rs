//! For each term, the documents that have it.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::{Keywords, Occurrence};
use crate::Doc;

#[derive(Default)]
pub(super) struct Postings {
    /// The number of documents that were loaded. Their lists are derived by the first search that needs them.
    loaded_docs: Doc,
    loaded: OnceLock<Inverted>,
    /// The lists of the documents added since.
    added: Vec<SmallVec<[Occurrence; 3]>>,
}

/// Every term's list, one after another, and where each ends.
struct Inverted {
    lists: Vec<Occurrence>,
    ends: Vec<usize>,
}

impl Postings {
    pub fn after_load(loaded_docs: Doc) -> Self {
        Self { loaded_docs, ..Self::default() }
    }

    pub fn push(&mut self, term: u32, doc: Doc, count: u8) {
        if term as usize >= self.added.len() {
            self.added.resize_with(term as usize + 1, SmallVec::new);
        }
        self.added[term as usize].push(Occurrence { id: doc, count });
    }
}

impl Keywords {
    /// A term's documents, ascending, in up to two lists.
    pub(super) fn postings_of(&self, term: u32) -> impl Iterator<Item = &[Occurrence]> {
        let Postings { loaded_docs, loaded, added } = &self.postings;
        let Inverted { lists, ends } = loaded.get_or_init(|| self.invert(*loaded_docs));
        let term = term as usize;
        let start = || term.checked_sub(1).map_or(0, |previous| ends[previous]);
        let loaded = ends.get(term).map(|&end| &lists[start()..end]);
        loaded.into_iter().chain(added.get(term).map(SmallVec::as_slice))
    }

    /// For each term, how many of the first `docs` documents have it.
    pub(super) fn count_terms(&self, docs: Doc) -> Vec<u32> {
        let mut counts = vec![0; self.vocabulary.entries().len()];
        let all = 0..self.starts[docs as usize] as usize;
        self.contents.items(all).for_each(|term| counts[term.id as usize] += 1);
        counts
    }

    /// A counting sort of the terms of the first `docs` documents.
    fn invert(&self, docs: Doc) -> Inverted {
        let (mut ends, mut total) = (Vec::new(), 0);
        for count in self.count_terms(docs) {
            ends.push(total);
            total += count as usize;
        }
        let mut lists = vec![Occurrence { id: 0, count: 0 }; total];
        for doc in 0..docs {
            self.contents.items(self.span(doc)).for_each(|term| {
                let end = &mut ends[term.id as usize];
                lists[*end] = Occurrence { id: doc, count: term.count };
                *end += 1;
            });
        }
        Inverted { lists, ends }
    }
}
