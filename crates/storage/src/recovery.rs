//! Gets past the damage that a power loss can do to the unsynced ends of RocksDB's logs, and to
//! the name of a manifest that was being put in place.
//!
//! That looks just like damage to synced bytes, where dropping the end would lose data for good. So it
//! is tried on a copy first, and done only if that copy is a sound store that reaches the marker.

use std::{
    fs::{self, OpenOptions},
    io,
    path::Path,
};

use rocksdb::{DB, DBRecoveryMode};
use tempfile::TempDir;

use crate::{
    Error, PendingCopy, Result,
    database::open_database,
    directory::{self, CHECKPOINT_PREFIX, DATABASE_FOLDER},
    error::at,
};

/// Says whether the closed store in a copy verifies.
pub type CheckCopy = fn(&PendingCopy) -> bool;

pub(crate) fn open(root: &Path, is_sound: Option<CheckCopy>) -> Result<DB> {
    // RocksDB's default mode silently drops a damaged middle and everything after it.
    let opened = open_database(root, DBRecoveryMode::TolerateCorruptedTailRecords);
    let folder = root.join(DATABASE_FOLDER);
    let may_be_torn = match &opened {
        Err(Error::Database(_)) => {
            current_manifest(&folder).is_some_and(|name| !folder.join(name).exists())
        }
        opened => matches!(opened, Err(Error::Damaged(_))),
    };
    if let Some(is_sound) = is_sound.filter(|_| may_be_torn)
        && let Some((manifest, length)) = rehearse(root, is_sound)?
    {
        make_current(&folder, &manifest)?;
        let manifest = folder.join(manifest);
        cut(&manifest, length).map_err(at(&manifest))?;
        return open_database(root, DBRecoveryMode::PointInTime);
    }
    opened
}

/// Returns the name of the manifest and the length to cut it to, if that gives a sound store.
fn rehearse(root: &Path, is_sound: CheckCopy) -> Result<Option<(String, u64)>> {
    let scratch = TempDir::with_prefix_in(CHECKPOINT_PREFIX, root).map_err(at(root))?;
    let copy = PendingCopy::of_closed_anywhere(root, &scratch.path().join("copy"), false)?;
    let folder = copy.path().join(DATABASE_FOLDER);
    let Some(name) = usable_manifest(&folder) else { return Ok(None) };
    make_current(&folder, &name)?;
    let length = cut_to_readable(&folder, &folder.join(&name)).map_err(at(&folder))?;
    let opens = open_database(copy.path(), DBRecoveryMode::PointInTime).is_ok();
    Ok((opens && is_sound(&copy)).then_some((name, length)))
}

fn manifest_number(name: &str) -> Option<u64> {
    name.strip_prefix("MANIFEST-")?.parse().ok()
}

fn current_manifest(folder: &Path) -> Option<String> {
    let current = fs::read_to_string(folder.join("CURRENT")).ok()?;
    manifest_number(current.trim_end()).map(|number| format!("MANIFEST-{number:06}"))
}

/// RocksDB points `CURRENT` at a new manifest before it syncs the folder, so a power loss can keep the
/// pointer and lose the name. The manifest before it is deleted only after that sync.
fn usable_manifest(folder: &Path) -> Option<String> {
    let current = current_manifest(folder)?;
    if folder.join(&current).is_file() {
        return Some(current);
    }
    let names = fs::read_dir(folder)
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| manifest_number(name).is_some()).max_by_key(|name| manifest_number(name))
}

fn make_current(folder: &Path, manifest: &str) -> Result<()> {
    directory::write_whole(&folder.join("CURRENT"), format!("{manifest}\n").as_bytes())
}

/// RocksDB reads a manifest that stops in mid-record, but not one that holds a whole damaged record.
/// So bisection finds where the damage is, with no need to know the format.
fn cut_to_readable(folder: &Path, manifest: &Path) -> io::Result<u64> {
    let bytes = fs::read(manifest)?;
    let (mut readable, mut unreadable) = (0_usize, bytes.len() + 1);
    while readable + 1 < unreadable {
        let length = readable.midpoint(unreadable);
        fs::write(manifest, &bytes[..length])?;
        match DB::list_cf(&rocksdb::Options::default(), folder) {
            Ok(_) => readable = length,
            Err(_) => unreadable = length,
        }
    }
    fs::write(manifest, &bytes[..readable])?;
    Ok(readable as u64)
}

fn cut(path: &Path, length: u64) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    file.set_len(length)?;
    file.sync_all()
}
