//! An immutable sorted table from encoded keys to their documents.

use std::cmp::Ordering;

use super::docs::{Docs, Union};
use crate::Error;
use crate::disk::{Blob, ensure};

/// Keys and values alternate, padded to four bytes; then come their `u32` offsets, and the number of entries.
pub(super) struct Run(pub Blob);

/// A run, split into its sections.
#[derive(Clone, Copy)]
struct Table<'a> {
    bytes: &'a [u8],
    offsets: &'a [u32],
}

impl<'a> Table<'a> {
    fn len(self) -> usize {
        self.offsets.len() / 2
    }

    fn item(self, number: usize) -> &'a [u8] {
        &self.bytes[self.offsets[number] as usize..self.offsets[number + 1] as usize]
    }

    fn entries(self, first: usize) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        (first..self.len()).map(move |entry| (self.item(2 * entry), self.item(2 * entry + 1)))
    }
}

impl Run {
    pub fn new(entries: impl IntoIterator<Item = (impl AsRef<[u8]>, Docs)>) -> Self {
        let mut writer = Writer::new(0);
        for (key, docs) in entries {
            writer.push(key.as_ref(), |bytes| Union::from(docs).encode(bytes));
        }
        writer.finish()
    }

    /// Checks that the offsets can be followed.
    pub fn load(blob: Blob) -> Result<Self, Error> {
        let (&count, words) = blob.checked::<u32>()?.split_last().ok_or(Error::Manifest)?;
        let start = words.len().checked_sub(2 * count as usize + 1).ok_or(Error::Manifest)?;
        ensure(words[start..].is_sorted() && words[words.len() - 1] as usize <= blob.size())?;
        Ok(Self(blob))
    }

    fn table(&self) -> Table<'_> {
        let words: &[u32] = self.0.items();
        let end = words.len() - 1;
        Table { bytes: self.0.items(), offsets: &words[end - 2 * words[end] as usize - 1..end] }
    }

    /// Adds the documents of the keys from `start` up to, but not including, `end`.
    pub fn gather(&self, start: &[u8], end: &[u8], docs: &mut Union) {
        let table = self.table();
        let pairs = table.offsets.as_chunks().0;
        let first =
            pairs.partition_point(|&[from, to]| &table.bytes[from as usize..to as usize] < start);
        table
            .entries(first)
            .take_while(|&(key, _)| key < end)
            .for_each(|(_, value)| docs.add_encoded(value));
    }

    pub fn merge(&self, other: &Self) -> Self {
        let mut writer = Writer::new(self.0.size() + other.0.size());
        let mut others = other.table().entries(0).peekable();
        for (key, value) in self.table().entries(0) {
            let mut shared = None;
            while let Some(&(other_key, other_value)) = others.peek() {
                match other_key.cmp(key) {
                    Ordering::Less => writer.copy(other_key, other_value),
                    Ordering::Equal => shared = Some(other_value),
                    Ordering::Greater => break,
                }
                others.next();
            }
            if let Some(other_value) = shared {
                let mut docs = Union::default();
                docs.add_encoded(value);
                docs.add_encoded(other_value);
                writer.push(key, |bytes| docs.encode(bytes));
            } else {
                writer.copy(key, value);
            }
        }
        others.for_each(|(key, value)| writer.copy(key, value));
        writer.finish()
    }
}

struct Writer {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl Writer {
    fn new(capacity: usize) -> Self {
        Self { bytes: Vec::with_capacity(capacity), offsets: vec![0] }
    }

    fn push(&mut self, key: &[u8], write_value: impl FnOnce(&mut Vec<u8>)) {
        self.bytes.extend_from_slice(key);
        self.offsets.push(self.bytes.len() as u32);
        write_value(&mut self.bytes);
        self.offsets.push(self.bytes.len() as u32);
    }

    fn copy(&mut self, key: &[u8], value: &[u8]) {
        self.push(key, |bytes| bytes.extend_from_slice(value));
    }

    fn finish(mut self) -> Run {
        self.offsets.push(self.offsets.len() as u32 / 2);
        self.bytes.resize(self.bytes.len().next_multiple_of(size_of::<u32>()), 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(&self.offsets));
        Run(Blob::copy_of(&self.bytes))
    }
}
