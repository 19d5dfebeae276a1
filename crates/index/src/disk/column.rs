//! An append-only array whose full chunks are immutable, so that they are shared, saved once and mapped.
#![allow(unsafe_code)]

use std::ops::Range;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::{Blob, Loader, Part, Saver, ensure};
use crate::Error;

/// Rows of `width` items, in chunks of `CHUNK` rows.
pub(crate) struct Column<T, const CHUNK: usize> {
    width: usize,
    len: usize,
    /// Each holds exactly `CHUNK` rows.
    full: Vec<Blob>,
    tail: Vec<T>,
    /// The address of each full chunk and of the tail, renewed whenever one moves. Searches spend much of their
    /// time finding rows, and this takes a third of the instructions.
    addresses: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedColumn {
    width: usize,
    full: Vec<Part>,
    tail: Vec<Part>,
}

impl<T: Pod, const CHUNK: usize> Clone for Column<T, CHUNK> {
    fn clone(&self) -> Self {
        Self::of(self.width, self.full.clone(), self.tail.clone())
    }
}

impl<T: Pod, const CHUNK: usize> Column<T, CHUNK> {
    pub fn new(width: usize) -> Self {
        Self::of(width, Vec::new(), Vec::new())
    }

    fn of(width: usize, full: Vec<Blob>, tail: Vec<T>) -> Self {
        let len = full.len() * CHUNK + tail.len() / width.max(1);
        let mut column = Self { width, len, full, tail, addresses: Vec::new() };
        column.renew_addresses();
        column
    }

    fn renew_addresses(&mut self) {
        let address = |number| self.chunk(number).as_ptr().expose_provenance();
        self.addresses = (0..=self.full.len()).map(address).collect();
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, row: &[T]) {
        assert_eq!(row.len(), self.width);
        self.tail.extend_from_slice(row);
        self.len += 1;
        self.addresses[self.full.len()] = self.tail.as_ptr().expose_provenance();
        if self.len.is_multiple_of(CHUNK) {
            self.full.push(Blob::copy_of(&self.tail));
            self.tail.clear();
            self.renew_addresses();
        }
    }

    fn chunk(&self, number: usize) -> &[T] {
        self.full.get(number).map_or(&self.tail, Blob::items)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        self.row_of(row, self.width)
    }

    /// Quicker where the `width` is known at compile time.
    #[inline(always)]
    pub fn row_of(&self, row: usize, width: usize) -> &[T] {
        assert!(row < self.len && width == self.width);
        // SAFETY: a row under `len` lies whole in its chunk, which `self` keeps alive and in place while borrowed,
        // and whose address came from a slice of `T`.
        unsafe {
            let chunk =
                std::ptr::with_exposed_provenance::<T>(*self.addresses.get_unchecked(row / CHUNK));
            std::slice::from_raw_parts(chunk.add(row % CHUNK * width), width)
        }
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
        let full: Result<_, _> = self.full.iter_mut().map(|chunk| saver.blob(chunk)).collect();
        self.renew_addresses();
        Ok(SavedColumn { width: self.width, full: full?, tail: saver.growing(&self.tail)? })
    }

    pub fn load(loader: &mut Loader, saved: &SavedColumn) -> Result<Self, Error> {
        let full: Vec<Blob> =
            saved.full.iter().map(|part| loader.blob(part)).collect::<Result<_, _>>()?;
        let (width, tail) = (saved.width, loader.growing(&saved.tail)?);
        let chunk = width.checked_mul(CHUNK * size_of::<T>()).ok_or(Error::Manifest)?;
        ensure(full.iter().all(|blob| blob.size() == chunk && chunk > 0))?;
        ensure(tail.len().is_multiple_of(width) && tail.len() / width.max(1) < CHUNK)?;
        Ok(Self::of(width, full, tail))
    }
}
