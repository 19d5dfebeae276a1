//! An append-only array whose full chunks are immutable, so that they are shared, saved once and mapped.

use std::ops::Range;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::{Blob, Loader, Part, Saver};
use crate::Error;

/// Rows of `width` items, in chunks of `CHUNK` rows.
#[derive(Clone)]
pub(crate) struct Column<T, const CHUNK: usize> {
    width: usize,
    full: Vec<Blob>,
    tail: Vec<T>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedColumn {
    width: usize,
    full: Vec<Part>,
    tail: Vec<Part>,
}

impl<T: Pod, const CHUNK: usize> Column<T, CHUNK> {
    pub fn new(width: usize) -> Self {
        Self { width, full: Vec::new(), tail: Vec::new() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn push(&mut self, row: &[T]) {
        self.tail.extend_from_slice(row);
        if self.tail.len() == CHUNK * self.width {
            self.full.push(Blob::copy_of(&self.tail));
            self.tail.clear();
        }
    }

    #[inline(always)]
    fn chunk(&self, number: usize) -> &[T] {
        self.full.get(number).map_or(&self.tail, Blob::items)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        &self.chunk(row / CHUNK)[row % CHUNK * self.width..][..self.width]
    }

    /// The items of consecutive rows.
    #[inline]
    pub fn items(&self, rows: Range<usize>) -> impl Iterator<Item = &T> {
        (rows.start / CHUNK..rows.end.div_ceil(CHUNK)).flat_map(move |number| {
            let first = number * CHUNK;
            let (start, end) = (rows.start.saturating_sub(first), (rows.end - first).min(CHUNK));
            &self.chunk(number)[start * self.width..end * self.width]
        })
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedColumn, Error> {
        let full = self.full.iter_mut().map(|chunk| saver.blob(chunk)).collect::<Result<_, _>>()?;
        Ok(SavedColumn { width: self.width, full, tail: saver.growing(&self.tail)? })
    }

    pub fn load(loader: &mut Loader, saved: &SavedColumn) -> Result<Self, Error> {
        let full = saved.full.iter().map(|part| loader.blob(part)).collect::<Result<_, _>>()?;
        Ok(Self { width: saved.width, full, tail: loader.growing(&saved.tail)? })
    }
}
