//! Saves the serving state, so that an open reads only the log's tail.

use parking_lot::RwLockWriteGuard;
use vouchmem_types::event;

use super::{Engine, load::Snapshot};
use crate::{Result, state::LAYOUT};

impl Engine {
    /// A snapshot costs time in proportion to the store, so the tail that calls for one grows
    /// with the store too. At close it is much shorter, since the next open will have to replay it.
    pub fn snapshot_if_due(&self, is_closing: bool) -> Result<()> {
        let serving = self.serving.read();
        let records = serving.state.rows.len() as u64;
        let longest_tail =
            if is_closing { (records / 256).max(64) } else { (records / 2).max(8192) };
        let tail = self.storage.head().entries().saturating_sub(serving.snapshot_length);
        let is_due = serving.indexes.has_unsaved_work || tail >= longest_tail;
        drop(serving);
        if is_due { self.snapshot() } else { Ok(()) }
    }

    /// Writers wait while the state is written out; readers wait only for the indexes.
    pub fn snapshot(&self) -> Result<()> {
        let _files = self.derived_files.lock();
        let mut appender = self.storage.append();
        let mut serving = self.serving.write();
        serving.check_fresh()?;
        let manifests = serving.indexes.save(&self.storage)?;
        serving.snapshot_length = appender.next_sequence() + 1;
        let serving = RwLockWriteGuard::downgrade(serving);
        let digest =
            self.storage.write_snapshot(LAYOUT, &Snapshot { state: &serving.state, manifests })?;
        appender.push(serving.state.now, event::Snapshot { digest }.into(), &[])?;
        let files = serving.indexes.files();
        drop(serving);
        appender.commit()?;
        // The older snapshot goes only once the entry for this one is on disk.
        self.storage.mark()?;
        self.storage.prune_derived(digest, files)?;
        self.storage.flush()?;
        vouchmem_storage::release_freed_memory();
        Ok(())
    }
}
