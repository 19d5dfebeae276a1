//! Writes parts to a folder and reads them back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::manifest::{self, Hash};
use super::{Blob, Part};
use crate::Error;

/// Parts smaller than this many bytes go in the manifest.
const SMALLEST_FILE: usize = 128 << 10;
/// The most bytes in one piece of a growing array.
const LARGEST_PIECE: usize = 16 << 20;

/// The files that one save wrote or one load checked.
#[derive(Default)]
pub(crate) struct Inventory {
    folder: PathBuf,
    hashes: BTreeSet<Hash>,
}

impl Inventory {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), hashes: BTreeSet::new() }
    }

    pub fn names(&self) -> Vec<String> {
        self.hashes.iter().map(name).collect()
    }

    /// Lists a file, and returns its path.
    fn add(&mut self, hash: Hash) -> PathBuf {
        self.hashes.insert(hash);
        self.folder.join(name(&hash))
    }
}

fn name(hash: &Hash) -> String {
    blake3::Hash::from(*hash).to_string()
}

pub(crate) struct Saver<'a> {
    previous: &'a Inventory,
    current: Inventory,
    wrote: bool,
}

impl<'a> Saver<'a> {
    pub fn new(folder: &Path, previous: &'a Inventory) -> Self {
        Self { previous, current: Inventory::new(folder), wrote: false }
    }

    /// Saves a blob. If that takes a new file, the blob becomes a mapping of it, which frees its memory.
    pub fn blob(&mut self, blob: &mut Blob) -> Result<Part, Error> {
        let (part, mapped) = self.part(blob.items(), || blob.hash())?;
        if let Some(mapped) = mapped {
            *blob = mapped;
        }
        Ok(part)
    }

    pub fn value(&mut self, value: &impl Serialize) -> Result<Part, Error> {
        self.bytes(&manifest::encode(value)?)
    }

    /// Saves an append-only array in pieces of falling powers of two, so that most are already on disk.
    pub fn growing<T: Pod>(&mut self, items: &[T]) -> Result<Vec<Part>, Error> {
        let mut rest: &[u8] = bytemuck::cast_slice(items);
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let size = if rest.len() < SMALLEST_FILE {
                rest.len()
            } else {
                LARGEST_PIECE.min(1 << rest.len().ilog2())
            };
            parts.push(self.bytes(&rest[..size])?);
            rest = &rest[size..];
        }
        Ok(parts)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<Part, Error> {
        Ok(self.part(bytes, || blake3::hash(bytes).into())?.0)
    }

    fn part(
        &mut self,
        bytes: &[u8],
        hash: impl FnOnce() -> Hash,
    ) -> Result<(Part, Option<Blob>), Error> {
        if bytes.len() < SMALLEST_FILE {
            return Ok((Part::Inline(bytes.to_vec()), None));
        }
        let (hash, size) = (hash(), bytes.len() as u64);
        let path = self.current.add(hash);
        // The right name is not enough: a rebuild makes the very files whose damage caused it.
        let checked =
            self.previous.folder == self.current.folder && self.previous.hashes.contains(&hash);
        if checked && fs::metadata(&path).is_ok_and(|file| file.len() == size) {
            return Ok((Part::File { hash, size }, None));
        }
        let mapped =
            self.write(&path, bytes, hash).map_err(|source| Error::Write { path, source })?;
        Ok((Part::File { hash, size }, Some(mapped)))
    }

    fn write(&mut self, path: &Path, bytes: &[u8], hash: Hash) -> io::Result<Blob> {
        self.wrote = true;
        fs::create_dir_all(&self.current.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.current.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Blob::map(&file.persist(path)?, hash)
    }

    /// Makes the new names durable.
    pub fn finish(self) -> Result<Inventory, Error> {
        if self.wrote && cfg!(unix) {
            let folder = &self.current.folder;
            for path in [folder.clone(), folder.join("..")] {
                File::open(&path)
                    .and_then(|file| file.sync_all())
                    .map_err(|source| Error::Write { path, source })?;
            }
        }
        Ok(self.current)
    }
}

pub(crate) struct Loader(Inventory);

impl Loader {
    pub fn new(folder: &Path) -> Self {
        Self(Inventory::new(folder))
    }

    pub fn blob(&mut self, part: &Part) -> Result<Blob, Error> {
        match *part {
            Part::Inline(ref bytes) => Ok(Blob::copy_of(bytes)),
            Part::File { hash, size } => {
                let path = self.0.add(hash);
                let unreadable = |source| Error::Read { path: path.clone(), source };
                if fs::metadata(&path).map_err(unreadable)?.len() != size {
                    return Err(Error::Damaged { path });
                }
                let blob = File::open(&path)
                    .and_then(|file| Blob::map(&file, hash))
                    .map_err(unreadable)?;
                if blake3::hash(blob.items()) == hash {
                    Ok(blob)
                } else {
                    Err(Error::Damaged { path })
                }
            }
        }
    }

    pub fn value<T: DeserializeOwned>(&mut self, part: &Part) -> Result<T, Error> {
        manifest::decode(self.blob(part)?.items())
    }

    pub fn growing<T: Pod>(&mut self, parts: &[Part]) -> Result<Vec<T>, Error> {
        let pieces: Vec<Blob> =
            parts.iter().map(|part| self.blob(part)).collect::<Result<_, _>>()?;
        let size: usize = pieces.iter().map(Blob::size).sum();
        let mut items = vec![T::zeroed(); size / size_of::<T>()];
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
        for piece in &pieces {
            rest.write_all(piece.items()).map_err(|_| Error::Manifest)?;
        }
        Ok(items)
    }

    pub fn finish(self) -> Inventory {
        self.0
    }
}
