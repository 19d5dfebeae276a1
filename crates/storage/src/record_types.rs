//! Keeps RocksDB from looping for ever on a damaged log.
//!
//! Its reader does not step over a record header of a "recyclable" type in a log that is not recycled.
//! No store writes such a type, but one flipped bit, or garbage after a power loss, can make it.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read},
    os::unix::fs::FileExt,
    path::Path,
};

const BLOCK_BYTES: u64 = 32 << 10;
/// A checksum of four bytes, a length of two, and the type.
const HEADER_BYTES: usize = 7;
const FULL_TYPE: u8 = 1;

/// Gives each such header an ordinary type, so that its checksum is tested and the damage reported.
pub(crate) fn replace_recyclable(database: &Path) -> io::Result<()> {
    for entry in fs::read_dir(database)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(".log") || name.starts_with("MANIFEST-") {
            match replace_in(&entry.path()) {
                // Another process has the store open, as the lock is about to say.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                result => result?,
            }
        }
    }
    Ok(())
}

fn replace_in(path: &Path) -> io::Result<()> {
    let (file, mut block, mut start) = (File::open(path)?, Vec::new(), 0);
    while (&file).take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        if let Some(position) = find_recyclable(&block) {
            let writable = OpenOptions::new().write(true).open(path)?;
            writable.write_all_at(&[FULL_TYPE], start + position as u64)?;
        }
        start += BLOCK_BYTES;
        // A short block is the last, even if another process has appended to it since.
        if block.len() < BLOCK_BYTES as usize {
            break;
        }
        block.clear();
    }
    Ok(())
}

/// Every block starts with a header, and RocksDB leaves a block at its first bad checksum.
fn find_recyclable(block: &[u8]) -> Option<usize> {
    let mut position = 0;
    loop {
        let [.., low, high, kind] = *block.get(position..)?.first_chunk::<HEADER_BYTES>()?;
        position += HEADER_BYTES;
        if matches!(kind, 5..=8 | 11 | 131) {
            return Some(position - 1);
        }
        position += usize::from(u16::from_le_bytes([low, high]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Storage};

    #[test]
    fn an_open_gets_past_a_header_that_would_hold_rocksdb_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Storage::open(folder.path(), &Options { create: true, ..Options::default() });
        drop(open().unwrap());
        let database = folder.path().join("db");
        let current = fs::read_to_string(database.join("CURRENT")).unwrap();
        let manifest = database.join(current.trim_end());
        let garbage = [9, 9, 9, 9, 2, 0, 5, 9, 9, 9, 9, 9, 9];
        fs::write(&manifest, [fs::read(&manifest).unwrap(), garbage.into()].concat()).unwrap();
        assert!(matches!(open(), Err(crate::Error::Damaged(_))));
    }
}
