//! For each term, the documents that have it.

use smallvec::SmallVec;

use super::{Contents, Occurrence};
use crate::Doc;

#[derive(Default)]
pub(super) struct Postings {
    /// The lists of the documents that were loaded, one after another, and where each ends.
    loaded: Vec<Occurrence>,
    ends: Vec<usize>,
    /// The lists of the documents added since.
    added: Vec<SmallVec<[Occurrence; 3]>>,
}

impl Postings {
    /// A counting sort of every document's terms, given the number of documents that have each.
    pub fn invert(contents: &Contents, starts: &[u64], frequencies: &[u32]) -> Self {
        let (mut ends, mut total) = (Vec::with_capacity(frequencies.len()), 0);
        for &frequency in frequencies {
            ends.push(total);
            total += frequency as usize;
        }
        let mut loaded = vec![Occurrence { id: 0, count: 0 }; total];
        for (doc, span) in (0..).zip(starts.windows(2)) {
            for terms in contents.slices(span[0] as usize..span[1] as usize) {
                for term in terms {
                    let end = &mut ends[term.id as usize];
                    loaded[*end] = Occurrence { id: doc, count: term.count };
                    *end += 1;
                }
            }
        }
        Self { loaded, ends, added: Vec::new() }
    }

    pub fn push(&mut self, term: u32, doc: Doc, count: u8) {
        if term as usize >= self.added.len() {
            self.added.resize_with(term as usize + 1, SmallVec::new);
        }
        self.added[term as usize].push(Occurrence { id: doc, count });
    }

    /// A term's documents, ascending, in up to two lists.
    pub fn of(&self, term: u32) -> impl Iterator<Item = &[Occurrence]> {
        let term = term as usize;
        let start = || term.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        let loaded = self.ends.get(term).map(|&end| &self.loaded[start()..end]);
        loaded.into_iter().chain(self.added.get(term).map(SmallVec::as_slice))
    }
}
