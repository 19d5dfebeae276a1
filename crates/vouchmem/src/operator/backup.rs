//! `backup` and `restore`.

use std::path::Path;

use vouchmem_storage::PendingCopy;

use crate::{Error, Progress, Result, Store, Verification};

impl Store {
    /// Copies the store to a new directory while reads and writes go on. The copy is verified,
    /// appears whole or not at all, and opens as a store.
    ///
    /// # Errors
    /// When `destination` exists and is not empty, the disk fails, or the copy does not verify.
    pub fn backup(&self, destination: impl AsRef<Path>) -> Result<Verification> {
        self.backup_with(destination, |_| {})
    }

    /// [`backup`](Self::backup), with reports of progress.
    ///
    /// # Errors
    /// As for `backup`.
    pub fn backup_with(
        &self,
        destination: impl AsRef<Path>,
        progress: impl FnMut(Progress),
    ) -> Result<Verification> {
        self.engine.write_receipts()?;
        let copy = {
            let _files = self.engine.derived_files.lock();
            self.engine.storage.copy_to(destination.as_ref())?
        };
        publish_if_sound(copy, progress)
    }

    /// Copies a backup, which is only read, to a new directory. Nothing appears there unless it verifies.
    ///
    /// # Errors
    /// When `backup` is not a store or does not verify, or `destination` exists and is not empty.
    pub fn restore(
        backup: impl AsRef<Path>,
        destination: impl AsRef<Path>,
    ) -> Result<Verification> {
        Self::restore_with(backup, destination, |_| {})
    }

    /// [`restore`](Self::restore), with reports of progress.
    ///
    /// # Errors
    /// As for `restore`.
    pub fn restore_with(
        backup: impl AsRef<Path>,
        destination: impl AsRef<Path>,
        progress: impl FnMut(Progress),
    ) -> Result<Verification> {
        publish_if_sound(PendingCopy::of_closed(backup.as_ref(), destination.as_ref())?, progress)
    }
}

fn publish_if_sound(copy: PendingCopy, progress: impl FnMut(Progress)) -> Result<Verification> {
    // On the log's own time, so that checking the copy expires nothing in it.
    let options =
        Store::options().create(false).background_work(false).clock(crate::ManualClock::default());
    let verification = options.open(copy.path())?.verify_with(None, progress)?;
    if let Some(problem) = verification.problems.first() {
        return Err(Error::Unverified(problem.clone()));
    }
    copy.publish()?;
    Ok(verification)
}
