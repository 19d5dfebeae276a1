//! Shared immutable bytes, on the heap or mapped from a file.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

use super::manifest::Hash;
use crate::Error;

/// One cache line, and the unit of the SIMD kernels.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [i8; 64]);

/// Immutable bytes that start on a cache line. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Blob {
    /// Points into `shared`, which saves hot loops a load and a branch. Never handed out as `'static`.
    bytes: &'static [u8],
    shared: Arc<Shared>,
}

struct Shared {
    memory: Memory,
    hash: OnceLock<Hash>,
}

enum Memory {
    Heap(Vec<Line>),
    File(Mmap),
}

impl Blob {
    pub fn copy_of<T: Pod>(items: &[T]) -> Self {
        let size = size_of_val(items);
        let mut lines = vec![Line::zeroed(); size.div_ceil(size_of::<Line>())];
        bytemuck::cast_slice_mut(&mut lines)[..size]
            .copy_from_slice(bytemuck::cast_slice::<T, u8>(items));
        Self::new(Memory::Heap(lines), size, OnceLock::new())
    }

    /// Maps a file, whose `hash` the caller knows or goes on to check.
    pub(super) fn map(file: &File, hash: Hash) -> io::Result<Self> {
        // SAFETY: index files are written once under another name and never changed in place. Every access is
        // bounds-checked and any bytes are a valid `Pod`, so an outsider's edit can only spoil answers.
        let map = unsafe { Mmap::map(file) }?;
        // Searches read at random, so huge pages spare them most address translations. A refusal only costs time.
        #[cfg(target_os = "linux")]
        for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateRead] {
            _ = map.advise(advice);
        }
        let size = map.len();
        Ok(Self::new(Memory::File(map), size, hash.into()))
    }

    fn new(memory: Memory, size: usize, hash: OnceLock<Hash>) -> Self {
        let shared = Arc::new(Shared { memory, hash });
        let bytes: *const [u8] = match &shared.memory {
            Memory::Heap(lines) => &bytemuck::cast_slice(lines)[..size],
            Memory::File(map) => &map[..size],
        };
        // SAFETY: the memory neither moves nor changes while `shared` lives, and `items` ties borrows to `self`.
        Self { bytes: unsafe { &*bytes }, shared }
    }

    #[inline]
    pub fn items<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes)
    }

    /// The items, unless the size is no multiple of theirs.
    pub fn checked<T: Pod>(&self) -> Result<&[T], Error> {
        bytemuck::try_cast_slice(self.bytes).map_err(|_| Error::Manifest)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn hash(&self) -> Hash {
        *self.shared.hash.get_or_init(|| blake3::hash(self.bytes).into())
    }
}
