//! The stored codes. A row is one passage, and a document's rows are consecutive.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::code::{FINE_STEPS, MOST_DIMENSIONS};
use super::{Code, simd};
use crate::disk::{Column, Line, Loader, Part, SavedColumn, Saver, ensure};
use crate::{Doc, Error};

/// `similarity` looks at this many passages of each document.
const MOST_COMPARED: usize = 16;
/// Rows are fetched, multiplied and reported this many at a time.
const BATCH: usize = 32;

pub(super) type Row = u32;

/// A code, borrowed from a query or from a row.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub lines: &'a [Line],
    pub scale: f32,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn values(self) -> &'a [i8] {
        bytemuck::cast_slice(self.lines)
    }

    #[inline]
    fn cosine(self, other: Self) -> f32 {
        let mut dot = [[0]];
        simd::dots(simd::level(), self.lines, &[[other.lines]], &mut dot);
        cosine(dot[0][0] as f32, self.scale, other.scale)
    }
}

impl From<View<'_>> for Code {
    fn from(view: View) -> Self {
        Self { lines: view.lines.to_vec(), scale: view.scale, refinement: None }
    }
}

#[inline(always)]
fn cosine(dot: f32, scale: f32, other_scale: f32) -> f32 {
    (dot * (scale * other_scale)).clamp(-1.0, 1.0)
}

impl Code {
    pub(super) fn view(&self) -> View<'_> {
        View { lines: &self.lines, scale: self.scale }
    }

    #[inline]
    fn cosine(&self, row: View) -> f32 {
        let Some(fine) = &self.refinement else { return self.view().cosine(row) };
        let mut dots = [[0; 2]];
        simd::dots(simd::level(), row.lines, &[[&self.lines, &fine.lines]], &mut dots);
        cosine(dots[0][0] as f32 + dots[0][1] as f32 / FINE_STEPS, fine.scale, row.scale)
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

    pub fn doc_count(&self) -> Doc {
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
        if doc < self.doc_count() && self.is_one_to_one() {
            doc..doc + 1
        } else if doc < self.doc_count() {
            self.of_docs(&(doc..doc + 1))
        } else {
            0..0
        }
    }

    #[inline(always)]
    pub(super) fn view(&self, row: Row) -> View<'_> {
        View { lines: self.lines.row(row as usize), scale: self.scales[row as usize] }
    }

    /// The sum of some rows, as unit vectors.
    pub(super) fn sum(&self, rows: impl Iterator<Item = Row>) -> Vec<f32> {
        let mut sums = vec![0.0; self.width() * 64];
        for view in rows.map(|row| self.view(row)) {
            for (sum, &value) in sums.iter_mut().zip(view.values()) {
                *sum += f32::from(value) * view.scale;
            }
        }
        sums
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, row: Row) {
        simd::prefetch_start(self.lines.row(row as usize));
        simd::prefetch(&self.scales[row as usize]);
    }

    /// Calls `each` with every row and its cosine with `query`.
    #[inline]
    pub(super) fn score(&self, query: View, rows: &[Row], mut each: impl FnMut(Row, f32)) {
        for batch in rows.chunks(BATCH) {
            // Asking for every row before using any lets their cache misses overlap.
            batch.iter().for_each(|&row| self.prefetch(row));
            self.score_fetched(query, batch, &mut each);
        }
    }

    /// As [`score`](Self::score), for rows that are in the cache or on their way.
    #[inline]
    pub(super) fn score_fetched(&self, query: View, rows: &[Row], mut each: impl FnMut(Row, f32)) {
        let (mut lines, mut dots) = ([query.lines; BATCH], [0; BATCH]);
        for batch in rows.chunks(BATCH) {
            batch.iter().zip(&mut lines).for_each(|(&row, it)| *it = self.lines.row(row as usize));
            let fours = &lines.as_chunks::<4>().0[..batch.len().div_ceil(4)];
            simd::dots(simd::level(), query.lines, fours, dots.as_chunks_mut().0);
            for (&row, &dot) in batch.iter().zip(&dots) {
                each(row, cosine(dot as f32, query.scale, self.scales[row as usize]));
            }
        }
    }

    #[inline]
    pub(super) fn between(&self, a: Row, b: Row) -> f32 {
        self.view(a).cosine(self.view(b))
    }

    pub fn cosine(&self, query: &Code, doc: Doc) -> Option<f32> {
        let cosines = self.of_doc(doc).map(|row| query.cosine(self.view(row)));
        (query.lines.len() == self.width()).then(|| cosines.reduce(f32::max))?
    }

    pub fn similarity(&self, a: Doc, b: Doc) -> Option<f32> {
        let (a, b) = (self.of_doc(a), self.of_doc(b));
        if a.len() == 1 && b.len() == 1 {
            return Some(self.between(a.start, b.start));
        }
        let others = spaced(b, MOST_COMPARED);
        spaced(a, MOST_COMPARED)
            .flat_map(|row| others.clone().map(move |other| self.between(row, other)))
            .reduce(f32::max)
    }

    pub fn codes(&self, doc: Doc) -> Vec<Code> {
        self.of_doc(doc).map(|row| self.view(row).into()).collect()
    }

    pub(super) fn save(&mut self, saver: &mut Saver) -> Result<SavedRows, Error> {
        let (scales, starts) = (saver.growing(&self.scales)?, saver.growing(&self.starts)?);
        Ok(SavedRows { lines: self.lines.save(saver)?, scales, starts })
    }

    pub(super) fn load(loader: &mut Loader, saved: &SavedRows) -> Result<Self, Error> {
        let (lines, scales) = (Column::load(loader, &saved.lines)?, loader.growing(&saved.scales)?);
        let mut rows = Self { lines, scales, ..Self::new() };
        let starts: Vec<Row> = loader.growing(&saved.starts)?;
        ensure(rows.width() <= MOST_DIMENSIONS / 64 && rows.lines.len() == rows.scales.len())?;
        ensure(rows.scales.iter().all(|&scale| scale > 0.0 && scale <= 1.0))?;
        ensure(starts.first() == Some(&0) && starts.is_sorted())?;
        ensure(starts.last() == Some(&rows.len()) && (rows.len() > 0 || rows.width() == 0))?;
        starts.into_iter().skip(1).for_each(|end| rows.end_document(end));
        Ok(rows)
    }
}

#[cfg(test)]
impl Rows {
    /// Seeded vectors that share a direction.
    pub(super) fn random(count: usize, dimensions: usize) -> Self {
        use rand::prelude::*;
        let (mut rows, mut random) = (Self::new(), StdRng::seed_from_u64(1));
        for _ in 0..count {
            let vector: Vec<f32> =
                (0..dimensions).map(|_| random.random_range(-1.0..2.0)).collect();
            rows.add(&[Code::new(&vector)]);
        }
        rows
    }
}

/// At most `most` of a range, evenly spaced.
pub(super) fn spaced(range: Range<u32>, most: usize) -> impl Iterator<Item = u32> + Clone {
    let step = range.len().div_ceil(most).max(1);
    range.step_by(step)
}
