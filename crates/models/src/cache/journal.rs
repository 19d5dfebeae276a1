//! An append-only file of model outputs that many processes share.
//!
//! A record is a key, a count of values, the values and a checksum, all little-endian. Whoever
//! holds the file's lock reads what others have added, and cuts off a torn end before adding more.

use std::collections::HashMap;
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub(super) type Key = [u8; 16];

const CHECKSUM_BYTES: usize = 8;
/// A full journal is still read, and no longer grows.
const LARGEST_BYTES: u64 = 256 << 20;

pub(super) struct Journal {
    path: PathBuf,
    read_bytes: u64,
    pub outputs: HashMap<Key, Vec<f32>>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        Self { path, read_bytes: 0, outputs: HashMap::new() }
    }

    /// Reads what other processes have added, then adds `fresh`. A cache that cannot be used costs
    /// only time, so a failure is a warning.
    pub fn exchange<'a>(&mut self, fresh: impl Iterator<Item = (&'a Key, &'a Vec<f32>)>) {
        if let Err(error) = self.try_exchange(fresh) {
            tracing::warn!("cannot use the model cache {}: {error}", self.path.display());
        }
    }

    fn try_exchange<'a>(
        &mut self,
        fresh: impl Iterator<Item = (&'a Key, &'a Vec<f32>)>,
    ) -> io::Result<()> {
        let mut file = open_private(&self.path)?;
        file.lock()?;
        if file.metadata()?.len() < self.read_bytes {
            self.read_bytes = 0;
        }
        let mut unread = Vec::new();
        file.seek(SeekFrom::Start(self.read_bytes))?;
        (&file).take(LARGEST_BYTES).read_to_end(&mut unread)?;
        let mut rest = &unread[..];
        while let Some((key, values)) = decode(&mut rest) {
            self.outputs.insert(key, values);
        }
        self.read_bytes += (unread.len() - rest.len()) as u64;
        if !rest.is_empty() {
            file.set_len(self.read_bytes)?;
        }

        for (key, values) in fresh {
            let record = encode(key, values);
            let end = self.read_bytes + record.len() as u64;
            if end <= LARGEST_BYTES && self.outputs.insert(*key, values.clone()).is_none() {
                file.seek(SeekFrom::Start(self.read_bytes))?;
                file.write_all(&record)?;
                self.read_bytes = end;
            }
        }
        Ok(())
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    let (mut folder, mut file) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    folder.recursive(true).create(path.parent().unwrap_or(path))?;
    file.read(true).write(true).create(true).truncate(false).open(path)
}

fn encode(key: &Key, values: &[f32]) -> Vec<u8> {
    let mut record = key.to_vec();
    record.extend((values.len() as u32).to_le_bytes());
    record.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    let checksum = blake3::hash(&record);
    record.extend(&checksum.as_bytes()[..CHECKSUM_BYTES]);
    record
}

/// Takes one record off the front of `bytes`, if a whole and sound one is there.
fn decode(bytes: &mut &[u8]) -> Option<(Key, Vec<f32>)> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (count, rest) = rest.split_first_chunk()?;
    let (values, rest) =
        rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(4)?)?;
    let checked = &bytes[..bytes.len() - rest.len()];
    *bytes = rest.strip_prefix(&blake3::hash(checked).as_bytes()[..CHECKSUM_BYTES])?;
    Some((*key, values.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()))
}
