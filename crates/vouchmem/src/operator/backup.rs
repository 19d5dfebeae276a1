//! `backup`.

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
        let verification = verify_copy(&open_copy(&copy)?, progress)?;
        vouchmem_storage::release_freed_memory();
        copy.publish()?;
        Ok(verification)
    }
}

pub(super) fn open_copy(copy: &PendingCopy) -> Result<Store> {
    // On the log's own time, so that checking the copy expires nothing in it.
    let options = Store::options().create(false).background_work(false);
    options.clock(crate::ManualClock::default()).open(copy.path())
}

pub(crate) fn is_sound(copy: &PendingCopy) -> bool {
    open_copy(copy).and_then(|store| verify_copy(&store, |_| {})).is_ok()
}

pub(super) fn verify_copy(copy: &Store, progress: impl FnMut(Progress)) -> Result<Verification> {
    let verification = copy.verify_with(None, progress)?;
    match verification.problems.first() {
        Some(problem) => Err(Error::Unverified(problem.clone())),
        None => Ok(verification),
    }
}
