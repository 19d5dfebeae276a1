//! Keyword search. Each document's terms are saved; the postings and the statistics follow from them.

mod lexicon;
mod postings;
mod ranking;
mod sweep;
mod terms;
mod vocabulary;
mod word;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::disk::{Column, Loader, Part, SavedColumn, Saver, ensure};
use crate::{Doc, DocSet, Error, hidden};
use postings::Postings;
pub use terms::Terms;
use vocabulary::{Entry, Vocabulary};

/// How often a term occurs in a document. `id` is the document in a term's list, and the term in a document's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Occurrence {
    id: u32,
    count: u8,
}

pub(crate) struct Keywords {
    vocabulary: Vocabulary,
    /// Each document's terms, one document after another.
    contents: Column<Occurrence, { 1 << 20 }>,
    /// Where each document starts in `contents`, and where the last one ends.
    starts: Vec<u64>,
    /// Each document's number of terms, repeats included.
    lengths: Vec<u16>,
    postings: Postings,
    /// For each term, the number of visible documents that have it.
    frequencies: Vec<u32>,
    visible_count: u64,
    visible_length: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedKeywords {
    vocabulary: Vec<Part>,
    contents: SavedColumn,
    starts: Vec<Part>,
    lengths: Vec<Part>,
}

impl Keywords {
    pub fn new() -> Self {
        Self {
            vocabulary: Vocabulary::default(),
            contents: Column::new(1),
            starts: vec![0],
            lengths: Vec::new(),
            postings: Postings::default(),
            frequencies: Vec::new(),
            visible_count: 0,
            visible_length: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn add(&mut self, terms: &Terms) {
        let doc = self.len();
        let mut length = 0u16;
        // Looking all terms up before using any lets their cache misses overlap.
        let intern = |term: &word::Term| {
            self.vocabulary.intern(Entry { hash: term.hash, family: term.family })
        };
        let numbers: SmallVec<[u32; 32]> = terms.terms.iter().map(intern).collect();
        for (term, number) in terms.terms.iter().zip(numbers) {
            self.postings.push(number, doc as Doc, term.count);
            self.contents.push(&[Occurrence { id: number, count: term.count }]);
            length = length.saturating_add(term.count.into());
        }
        self.frequencies.resize(self.vocabulary.entries().len(), 0);
        self.starts.push(self.starts[doc] + terms.terms.len() as u64);
        self.lengths.push(length);
    }

    fn span(&self, doc: Doc) -> std::ops::Range<usize> {
        self.starts[doc as usize] as usize..self.starts[doc as usize + 1] as usize
    }

    pub fn visibility_changed(&mut self, doc: Doc, visible: bool) {
        let step = if visible { 1 } else { -1 };
        for term in self.contents.items(self.span(doc)) {
            let frequency = &mut self.frequencies[term.id as usize];
            *frequency = frequency.wrapping_add_signed(step);
        }
        let length = i64::from(self.lengths[doc as usize]);
        self.visible_count = self.visible_count.wrapping_add_signed(step.into());
        self.visible_length = self.visible_length.wrapping_add_signed(i64::from(step) * length);
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedKeywords, Error> {
        Ok(SavedKeywords {
            vocabulary: saver.growing(self.vocabulary.entries())?,
            contents: self.contents.save(saver)?,
            starts: saver.growing(&self.starts)?,
            lengths: saver.growing(&self.lengths)?,
        })
    }

    pub fn load(
        loader: &mut Loader,
        saved: &SavedKeywords,
        docs: Doc,
        visible: &DocSet,
    ) -> Result<Self, Error> {
        let mut keywords = Self {
            vocabulary: Vocabulary::from_entries(loader.growing(&saved.vocabulary)?),
            contents: Column::load(loader, &saved.contents)?,
            starts: loader.growing(&saved.starts)?,
            lengths: loader.growing(&saved.lengths)?,
            ..Self::new()
        };
        let Self { contents, starts, lengths, .. } = &keywords;
        ensure(lengths.len() == docs as usize && starts.len() == lengths.len() + 1)?;
        ensure(contents.width() == 1 && starts[0] == 0 && starts.is_sorted())?;
        ensure(starts[docs as usize] == contents.len() as u64)?;
        // Counts every document, then takes the hidden ones out, as they are usually few.
        keywords.postings = Postings::after_load(docs);
        keywords.frequencies = keywords.count_terms(docs).ok_or(Error::Manifest)?;
        keywords.visible_count = docs.into();
        keywords.visible_length = keywords.lengths.iter().map(|&length| u64::from(length)).sum();
        hidden(0..docs, visible).iter().for_each(|doc| keywords.visibility_changed(doc, false));
        Ok(keywords)
    }
}
