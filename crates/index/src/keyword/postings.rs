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
    added: Vec<Added>,
}

#[derive(Default)]
struct Added {
    list: SmallVec<[Occurrence; 3]>,
    peak: u8,
}

/// A term's documents, ascending, in two lists.
pub(super) struct Lists<'a> {
    pub lists: [&'a [Occurrence]; 2],
    /// The highest count in them.
    pub peak: u8,
}

/// Every term's list, one after another, with its end and its highest count.
struct Inverted {
    lists: Vec<Occurrence>,
    ends: Vec<usize>,
    peaks: Vec<u8>,
}

impl Postings {
    pub fn after_load(loaded_docs: Doc) -> Self {
        Self { loaded_docs, ..Self::default() }
    }

    pub fn push(&mut self, term: u32, doc: Doc, count: u8) {
        if term as usize >= self.added.len() {
            self.added.resize_with(term as usize + 1, Added::default);
        }
        let added = &mut self.added[term as usize];
        added.list.push(Occurrence { id: doc, count });
        added.peak = added.peak.max(count);
    }
}

impl Keywords {
    pub(super) fn postings_of(&self, term: u32) -> Lists<'_> {
        let Postings { loaded_docs, loaded, added } = &self.postings;
        let Inverted { lists, ends, peaks } = loaded.get_or_init(|| self.invert(*loaded_docs));
        let term = term as usize;
        let start = || term.checked_sub(1).map_or(0, |previous| ends[previous]);
        let (loaded, loaded_peak) =
            ends.get(term).map(|&end| (&lists[start()..end], peaks[term])).unwrap_or_default();
        let (added, added_peak) =
            added.get(term).map(|it| (it.list.as_slice(), it.peak)).unwrap_or_default();
        Lists { lists: [loaded, added], peak: loaded_peak.max(added_peak) }
    }

    /// For each term, how many of the first `docs` documents have it. `None` if one has an unknown term.
    pub(super) fn count_terms(&self, docs: Doc) -> Option<Vec<u32>> {
        let mut counts = vec![0; self.vocabulary.entries().len()];
        let mut all = self.contents.items(0..self.starts[docs as usize] as usize);
        all.try_for_each(|term| counts.get_mut(term.id as usize).map(|count| *count += 1))?;
        Some(counts)
    }

    /// A counting sort of the terms of the first `docs` documents.
    fn invert(&self, docs: Doc) -> Inverted {
        let (mut ends, mut total) = (Vec::new(), 0);
        for count in self.count_terms(docs).expect("`load` checked the terms") {
            ends.push(total);
            total += count as usize;
        }
        let mut lists = vec![Occurrence { id: 0, count: 0 }; total];
        let mut peaks = vec![1; ends.len()];
        for doc in 0..docs {
            self.contents.items(self.span(doc)).for_each(|term| {
                let end = &mut ends[term.id as usize];
                lists[*end] = Occurrence { id: doc, count: term.count };
                *end += 1;
                if term.count > 1 {
                    peaks[term.id as usize] = term.count.max(peaks[term.id as usize]);
                }
            });
        }
        Inverted { lists, ends, peaks }
    }
}
