//! The stored codes. A row is one passage, and a document's rows are consecutive.

use std::ops::Range;

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::{Code, simd};
use crate::disk::{Column, Line, Loader, Part, SavedColumn, Saver};
use crate::{Doc, Error};

/// `similarity` looks at this many passages of each document.
const MOST_COMPARED: usize = 16;
/// Rows are fetched, multiplied and reported this many at a time.
const BATCH: usize = 64;

pub(super) type Row = u32;

/// A code, borrowed from a query or from a row.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub lines: &'a [Line],
    pub scale: f32,
}

impl View<'_> {
    #[inline]
    fn cosine(self, other: Self) -> f32 {
        let mut dot = [[0]];
        simd::dots(Level::new(), self.lines, &[[other.lines]], &mut dot);
        cosine(dot[0][0], self.scale, other.scale)
    }
}

#[inline(always)]
fn cosine(dot: i32, scale: f32, other_scale: f32) -> f32 {
    (dot as f32 * (scale * other_scale)).clamp(-1.0, 1.0)
}

impl Code {
    pub(super) fn view(&self) -> View<'_> {
        View { lines: &self.lines, scale: self.scale }
    }
}

#[derive(Clone)]
pub(crate) struct Rows {
    lines: Column<Line, { 1 << 14 }>,
    scales: Vec<f32>,
    /// Each document's first row, and the end of the last.
    starts: Vec<Row>,
    owners: Vec<Doc>,
    has_passages: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRows {
    lines: SavedColumn,
    scales: Vec<Part>,
    starts: Vec<Part>,
}

impl Rows {
    pub(super) fn new() -> Self {
        Self {
            lines: Column::new(0),
            scales: Vec::new(),
            starts: vec![0],
            owners: Vec::new(),
            has_passages: false,
        }
    }

    pub(super) fn len(&self) -> Row {
        self.scales.len() as Row
    }

    pub(super) fn doc_count(&self) -> Doc {
        self.starts.len() as Doc - 1
    }

    /// Cache lines in a row.
    pub(super) fn width(&self) -> usize {
        self.lines.width()
    }

    /// Whether any document has more than one row.
    pub(super) fn has_passages(&self) -> bool {
        self.has_passages
    }

    /// Whether row and document numbers are the same.
    #[inline]
    pub(super) fn is_one_to_one(&self) -> bool {
        !self.has_passages && self.len() == self.doc_count()
    }

    pub(super) fn add(&mut self, codes: &[Code]) {
        if let ([first, ..], 0) = (codes, self.len()) {
            self.lines = Column::new(first.lines.len());
        }
        assert!(
            codes.iter().all(|code| code.lines.len() == self.width()),
            "all codes in an index have one size"
        );
        for code in codes {
            self.lines.push(&code.lines);
            self.scales.push(code.scale);
        }
        self.end_document(self.len());
    }

    fn end_document(&mut self, end: Row) {
        self.has_passages |= end as usize > self.owners.len() + 1;
        self.owners.resize(end as usize, self.doc_count());
        self.starts.push(end);
    }

    #[inline]
    pub(super) fn owner(&self, row: Row) -> Doc {
        if self.is_one_to_one() { row } else { self.owners[row as usize] }
    }

    #[inline]
    pub(super) fn of_docs(&self, docs: &Range<Doc>) -> Range<Row> {
        self.starts[docs.start as usize]..self.starts[docs.end as usize]
    }

    /// Empty for a document that was never added.
    #[inline]
    pub(super) fn of_doc(&self, doc: Doc) -> Range<Row> {
        if doc < self.doc_count() { self.of_docs(&(doc..doc + 1)) } else { 0..0 }
    }

    #[inline(always)]
    pub(super) fn view(&self, row: Row) -> View<'_> {
        View { lines: self.lines.row(row as usize), scale: self.scales[row as usize] }
    }

    /// Calls `each` with every row and its cosine with `query`.
    #[inline]
    pub(super) fn score(&self, query: View, rows: &[Row], mut each: impl FnMut(Row, f32)) {
        let mut scores = [0.0; BATCH];
        for batch in rows.chunks(BATCH) {
            self.score_batch(query, batch, &mut scores);
            batch.iter().zip(&scores).for_each(|(&row, &score)| each(row, score));
        }
    }

    fn score_batch(&self, query: View, batch: &[Row], scores: &mut [f32; BATCH]) {
        // Asking for every row before using any lets their cache misses overlap.
        let mut lines = [query.lines; BATCH];
        for ((&row, lines), scale) in batch.iter().zip(&mut lines).zip(&mut *scores) {
            let view = self.view(row);
            simd::prefetch_start(view.lines);
            (*lines, *scale) = (view.lines, view.scale);
        }
        let mut dots = [0; BATCH];
        simd::dots::<4>(
            Level::new(),
            query.lines,
            &lines.as_chunks().0[..batch.len().div_ceil(4)],
            dots.as_chunks_mut().0,
        );
        for (score, dot) in scores.iter_mut().zip(dots) {
            *score = cosine(dot, query.scale, *score);
        }
    }

    /// The best cosine of `query` with any of `rows`.
    #[inline]
    pub(super) fn best(&self, query: View, rows: impl Iterator<Item = Row>) -> Option<f32> {
        rows.map(|row| query.cosine(self.view(row))).reduce(f32::max)
    }

    #[inline]
    pub(super) fn between(&self, a: Row, b: Row) -> f32 {
        self.view(a).cosine(self.view(b))
    }

    pub fn cosine(&self, query: &Code, doc: Doc) -> Option<f32> {
        (query.lines.len() == self.width()).then(|| self.best(query.view(), self.of_doc(doc)))?
    }

    pub fn similarity(&self, a: Doc, b: Doc) -> Option<f32> {
        let (a, b) = (self.of_doc(a), self.of_doc(b));
        if a.len() == 1 && b.len() == 1 {
            return Some(self.between(a.start, b.start));
        }
        let others = spaced(b, MOST_COMPARED);
        spaced(a, MOST_COMPARED)
            .filter_map(|row| self.best(self.view(row), others.clone()))
            .reduce(f32::max)
    }

    pub fn codes(&self, doc: Doc) -> Vec<Code> {
        let views = self.of_doc(doc).map(|row| self.view(row));
        views.map(|view| Code { lines: view.lines.to_vec(), scale: view.scale }).collect()
    }

    pub(super) fn save(&mut self, saver: &mut Saver) -> Result<SavedRows, Error> {
        let (scales, starts) = (saver.growing(&self.scales)?, saver.growing(&self.starts)?);
        Ok(SavedRows { lines: self.lines.save(saver)?, scales, starts })
    }

    pub(super) fn load(loader: &mut Loader, saved: &SavedRows) -> Result<Self, Error> {
        let (lines, scales) = (Column::load(loader, &saved.lines)?, loader.growing(&saved.scales)?);
        let mut rows = Self { lines, scales, ..Self::new() };
        loader.growing(&saved.starts)?.into_iter().skip(1).for_each(|end| rows.end_document(end));
        Ok(rows)
    }
}

/// At most `most` of a range, evenly spaced.
pub(super) fn spaced(range: Range<u32>, most: usize) -> impl Iterator<Item = u32> + Clone {
    let step = range.len().div_ceil(most).max(1);
    range.step_by(step)
}
