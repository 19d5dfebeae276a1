//! `restore`.

use std::path::{Path, PathBuf};

use vouchmem_storage::{PendingCopy, Storage};

use super::{
    backup::{open_copy, verify_copy},
    erasure::{Erasure, Erasures},
};
use crate::{
    Error, Progress, Result, StorageError, Store, Verification, engine::load, state::State,
};

/// A backup to restore, and how. A path converts into one.
#[derive(Debug, Clone)]
#[must_use]
pub struct Restore {
    backup: PathBuf,
    replaces: bool,
    keeps_erasures: bool,
    erasures: Vec<Erasures>,
}

impl Restore {
    /// Restores `backup`, which is only read, to a place where there is nothing yet.
    pub fn new(backup: impl AsRef<Path>) -> Self {
        let backup = backup.as_ref().to_owned();
        Self { backup, replaces: false, keeps_erasures: true, erasures: Vec::new() }
    }

    /// Replaces the closed store at the destination, in one step. What has been erased there is
    /// erased from the restored store too.
    pub fn replace(self) -> Self {
        Self { replaces: true, ..self }
    }

    /// Does not read the replaced store's erasures, so that what it erased comes back.
    pub fn ignore_erasures(self) -> Self {
        Self { keeps_erasures: false, ..self }
    }

    /// Erases these from the restored store before it appears.
    pub fn erasing(mut self, erasures: Erasures) -> Self {
        self.erasures.push(erasures);
        self
    }
}

impl<P: AsRef<Path>> From<P> for Restore {
    fn from(backup: P) -> Self {
        Self::new(backup)
    }
}

impl Store {
    /// Makes a store from a backup. Nothing appears at `destination` unless it verifies.
    ///
    /// # Errors
    /// When the backup is not a store or does not verify, or `destination` is not empty and
    /// [`Restore::replace`] was not asked for, or is in use.
    pub fn restore(
        backup: impl Into<Restore>,
        destination: impl AsRef<Path>,
    ) -> Result<Verification> {
        Self::restore_with(backup, destination, |_| {})
    }

    /// [`restore`](Self::restore), with reports of progress.
    ///
    /// # Errors
    /// As for `restore`.
    pub fn restore_with(
        backup: impl Into<Restore>,
        destination: impl AsRef<Path>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Verification> {
        let (restore, destination) = (backup.into(), destination.as_ref());
        let copy = PendingCopy::of_closed(&restore.backup, destination, restore.replaces)?;
        // Open, and so locked, until the copy is ready to take its place.
        let replaced = copy.replaces().then(|| Storage::open(destination, &Default::default()));
        let inherited = match &replaced {
            Some(Err(StorageError::Locked(path))) => Err(StorageError::Locked(path.clone()))?,
            Some(Err(cause)) if restore.keeps_erasures => Err(unknown_erasures(cause))?,
            Some(Ok(storage)) if restore.keeps_erasures => {
                Some(erasures_in(storage).map_err(|cause| unknown_erasures(&cause))?)
            }
            _ => None,
        };

        let store = open_copy(&copy)?;
        let verification = verify_copy(&store, &mut progress)?;
        let serving = store.engine.serving()?;
        let inherited = inherited.filter(|erasures| erasures.are_from(&serving.state));
        drop(serving);
        for erasures in restore.erasures.into_iter().chain(inherited) {
            store.erase_with(Erasure::again(erasures), &mut progress)?;
        }
        drop((store, replaced));
        copy.publish()?;
        Ok(verification)
    }
}

/// Reads the log and writes nothing, so that a restore that fails leaves a seal intact.
fn erasures_in(storage: &Storage) -> Result<Erasures> {
    let mut state = State::default();
    load::replay(storage, &mut state, 0, storage.head(), |_, _| {})?;
    Ok(Erasures::of(&state))
}

fn unknown_erasures(cause: &dyn std::error::Error) -> Error {
    Error::Invalid(format!(
        "the erasures of the store to be replaced cannot be read ({cause}): to restore without them, say to ignore erasures"
    ))
}
