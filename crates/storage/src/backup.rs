//! Copies of a store's directory that appear whole or not at all.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use crate::{
    Error, Result, Storage,
    directory::{
        self, CHECKPOINT_PREFIX, DATABASE_FOLDER, DERIVED_FOLDER, FORMAT_FILE, MARKER_FILE,
    },
    error::{at, from_rocksdb},
};

/// Starts the temporary name of a copy.
const PENDING_PREFIX: &str = ".tmp-vouchmem-";

/// A copy under a temporary name, to be verified and then published. Dropping it deletes it.
pub struct PendingCopy {
    folder: TempDir,
    destination: PathBuf,
    replaces: bool,
    /// Tells this copy from one whose process has died.
    _lock: fs::File,
}

impl Storage {
    /// Copies the open store while writers go on. Derived files must not be pruned meanwhile.
    ///
    /// # Errors
    /// When `destination` is taken, or the file system refuses.
    pub fn copy_to(&self, destination: &Path) -> Result<PendingCopy> {
        directory::check_apart(&self.root, destination)?;
        self.mark()?;
        let copy = PendingCopy::begin(&self.root, destination, false)?;
        // A checkpoint is made of hard links, so it is only the first step to a real copy.
        let scratch =
            TempDir::with_prefix_in(CHECKPOINT_PREFIX, &self.root).map_err(at(&self.root))?;
        let checkpoint = scratch.path().join(DATABASE_FOLDER);
        rocksdb::checkpoint::Checkpoint::new(&self.database)
            .and_then(|maker| maker.create_checkpoint(&checkpoint))
            .map_err(from_rocksdb)?;
        copy_files(&checkpoint, &copy.path().join(DATABASE_FOLDER))?;
        Ok(copy)
    }
}

impl PendingCopy {
    /// Copies the closed store at `source`, which is only read.
    ///
    /// # Errors
    /// When `source` is not a store, or the file system refuses, or `destination` is taken by
    /// anything but a store that it `may_replace`.
    pub fn of_closed(source: &Path, destination: &Path, may_replace: bool) -> Result<Self> {
        directory::check(source)?;
        directory::check_apart(source, destination)?;
        Self::of_closed_anywhere(source, destination, may_replace)
    }

    pub(crate) fn of_closed_anywhere(
        source: &Path,
        destination: &Path,
        may_replace: bool,
    ) -> Result<Self> {
        let copy = Self::begin(source, destination, may_replace)?;
        copy_files(&source.join(DATABASE_FOLDER), &copy.path().join(DATABASE_FOLDER))?;
        Ok(copy)
    }

    /// Copies all but the database. The marker goes first, so it is a lower bound on the copy's log.
    fn begin(source: &Path, destination: &Path, may_replace: bool) -> Result<Self> {
        let replaces = !directory::is_vacant(destination)?;
        let destination = &if !replaces {
            destination.to_owned()
        } else if may_replace {
            directory::check(destination)?;
            // It is the store that is exchanged, not a link to it.
            destination.canonicalize().map_err(at(destination))?
        } else {
            return Err(Error::Occupied(destination.to_owned()));
        };

        if replaces {
            directory::check_holds_nothing_else(destination)?;
        }
        let parent = directory::parent(destination);
        directory::create_private(parent)?;
        remove_abandoned_copies(parent);
        let mut builder = tempfile::Builder::new();
        builder.prefix(PENDING_PREFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.tempdir_in(parent).map_err(at(parent))?;
        let lock = fs::File::open(folder.path()).map_err(at(folder.path()))?;
        // Where the file system has no locks, nobody can take this one to remove the copy either.
        _ = lock.lock();
        // A store whose creation was cut short has no marker yet.
        for name in [MARKER_FILE, FORMAT_FILE].iter().filter(|name| source.join(name).exists()) {
            copy_file(&source.join(name), &folder.path().join(name))?;
        }
        copy_files(&source.join(DERIVED_FOLDER), &folder.path().join(DERIVED_FOLDER))?;
        Ok(Self { folder, destination: destination.clone(), replaces, _lock: lock })
    }

    /// Where the copy is for now.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Whether there is a store at the destination.
    pub fn replaces(&self) -> bool {
        self.replaces
    }

    /// Gives the copy its name, and deletes the store that it replaces.
    ///
    /// # Errors
    /// When the destination has been taken meanwhile, or the file system refuses.
    pub fn publish(mut self) -> Result<()> {
        directory::sync(self.path())?;
        let moved = if self.replaces {
            renameat_with(CWD, self.path(), CWD, &self.destination, RenameFlags::EXCHANGE)
                .map_err(Into::into)
        } else {
            fs::rename(self.path(), &self.destination)
        };
        moved.map_err(at(&self.destination))?;
        self.folder.disable_cleanup(!self.replaces);
        directory::sync(directory::parent(&self.destination))
    }
}

/// What a killed backup or restore left holds records that no erasure would reach.
fn remove_abandoned_copies(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let path = entry.path();
        // A copy is locked before its first file is written.
        if entry.file_name().to_string_lossy().starts_with(PENDING_PREFIX)
            && path.join(FORMAT_FILE).exists()
            && fs::File::open(&path).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            // It may be another user's, which is no reason for this copy to fail.
            _ = fs::remove_dir_all(path);
        }
    }
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    directory::create_private(to)?;
    let entries = match fs::read_dir(from) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(at(from))?,
    };
    for entry in entries {
        let name = entry.map_err(at(from))?.file_name();
        // Opening and closing LOCK would release it, should this process hold it.
        if name != "LOCK" {
            copy_file(&from.join(&name), &to.join(&name))?;
        }
    }
    directory::sync(to)
}

/// Copies the bytes alone: a backup on read-only media must give a store that can be written.
fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let mut source = fs::File::open(from).map_err(at(from))?;
    let mut target = fs::File::create_new(to).map_err(at(to))?;
    std::io::copy(&mut source, &mut target).and_then(|_| target.sync_all()).map_err(at(to))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn a_copy_removes_what_a_killed_one_left_but_not_one_under_way() {
        let folder = tempfile::tempdir().unwrap();
        let options = Options { create: true, ..Options::default() };
        let storage = Storage::open(&folder.path().join("store"), &options).unwrap();
        let copy_to = |name| storage.copy_to(&folder.path().join(name)).unwrap();
        let (under_way, killed) = (copy_to("first"), copy_to("second"));
        let abandoned = killed.folder.keep();
        drop(killed._lock);

        copy_to("third").publish().unwrap();
        assert!(under_way.path().exists() && !abandoned.exists());
    }
}
