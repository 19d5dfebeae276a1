//! Adds entries to the log: atomically, and with one sync shared by concurrent writers.

use std::{mem, sync::atomic::Ordering};

use parking_lot::MutexGuard;
use rocksdb::WriteBatch;
use vouchmem_types::{
    Sequence, Timestamp,
    event::{Entry, Event},
};

use crate::{
    Attachment, Checkpoint, Error, Result, Shelf, Storage, codec, database::Family,
    error::from_rocksdb,
};

/// A commit past this size goes to disk in stages, so that an import needs bounded memory.
const STAGE_BYTES: usize = if cfg!(test) { 4 << 10 } else { 16 << 20 };

/// One commit in the making. Dropping it leaves the log as it was.
pub struct Appender<'a> {
    storage: &'a Storage,
    committed: MutexGuard<'a, Checkpoint>,
    head: Checkpoint,
    batch: WriteBatch,
    stored_length: Sequence,
    staged: bool,
    /// Kept out of the batch until the commit, since a stage could not be taken back.
    detached: Vec<(Shelf, Sequence)>,
}

impl Storage {
    /// Starts a commit, after any other that is under way.
    pub fn append(&self) -> Appender<'_> {
        let committed = self.head.lock();
        Appender {
            storage: self,
            head: *committed,
            stored_length: committed.length,
            committed,
            batch: WriteBatch::default(),
            staged: false,
            detached: Vec::new(),
        }
    }

    /// Returns once the first `length` entries are on disk.
    ///
    /// # Errors
    /// When the disk refuses. A second sync could succeed without the lost pages, so no write
    /// is taken after that.
    pub fn sync(&self, length: Sequence) -> Result<()> {
        let mut synced = self.synced.lock();
        if synced.length < length {
            self.refuse_after_failed_sync()?;
            let written = self.head();
            self.database.flush_wal(true).map_err(|error| {
                self.sync_failed.store(true, Ordering::Relaxed);
                from_rocksdb(error)
            })?;
            *synced = written;
        }
        Ok(())
    }

    fn refuse_after_failed_sync(&self) -> Result<()> {
        if self.sync_failed.load(Ordering::Relaxed) { Err(Error::SyncFailed) } else { Ok(()) }
    }

    /// Drops what an unfinished commit left past `head`.
    pub(crate) fn discard_staged(&self, head: Checkpoint) -> Result<()> {
        let mut batch = WriteBatch::default();
        for family in [Family::Provenance, Family::Contents, Family::Vectors] {
            batch.delete_range_cf(
                self.family(family),
                head.length.to_be_bytes(),
                Sequence::MAX.to_be_bytes(),
            );
        }
        self.put_head(&mut batch, head, false);
        self.database.write(batch).map_err(from_rocksdb)
    }
}

impl Appender<'_> {
    /// The position that the next entry will have.
    pub fn next_sequence(&self) -> Sequence {
        self.head.length
    }

    /// The end that the log will have once this is committed.
    pub fn head(&self) -> Checkpoint {
        self.head
    }

    /// Whether the attachments of the entry at `sequence` can be read from storage yet.
    pub fn is_stored(&self, sequence: Sequence) -> bool {
        sequence < self.stored_length
    }

    /// Chains an entry, with the attachments that it commits to, and hands it back.
    ///
    /// # Errors
    /// When the disk refuses a stage of a large commit.
    pub fn push(
        &mut self,
        at: Timestamp,
        event: Event,
        attachments: &[&Attachment],
    ) -> Result<Entry> {
        if self.batch.size_in_bytes() > STAGE_BYTES {
            self.staged = true;
            self.write(*self.committed, true)?;
            self.stored_length = self.head.length;
        }
        let key = self.head.length.to_be_bytes();
        let entry = Entry { previous: self.head.hash, at, event };
        let bytes = codec::encode_entry(&entry);
        self.batch.put_cf(self.storage.family(Family::Provenance), key, &bytes);
        for attachment in attachments {
            self.batch.put_cf(
                self.storage.family(attachment.shelf.family()),
                key,
                &attachment.bytes,
            );
        }
        self.head = Checkpoint { length: self.head.length + 1, hash: codec::hash(&bytes) };
        Ok(entry)
    }

    /// Removes, with this commit, what was attached to an earlier entry.
    pub fn detach(&mut self, shelf: Shelf, sequence: Sequence) {
        self.detached.push((shelf, sequence));
    }

    /// Makes every pushed entry part of the log. Returns the length to [`sync`](Storage::sync).
    ///
    /// # Errors
    /// When the disk refuses. The log is then as it was.
    pub fn commit(mut self) -> Result<Sequence> {
        if self.head != *self.committed {
            for (shelf, sequence) in mem::take(&mut self.detached) {
                self.batch.delete_cf(self.storage.family(shelf.family()), sequence.to_be_bytes());
            }
            self.write(self.head, false)?;
            *self.committed = self.head;
            *self.storage.written.lock() = self.head;
            self.staged = false;
        }
        Ok(self.head.length)
    }

    fn write(&mut self, head: Checkpoint, staging: bool) -> Result<()> {
        self.storage.refuse_after_failed_sync()?;
        self.storage.put_head(&mut self.batch, head, staging);
        self.storage.database.write(mem::take(&mut self.batch)).map_err(from_rocksdb)
    }
}

impl Drop for Appender<'_> {
    fn drop(&mut self) {
        // If the stages cannot go now, the next open drops them, and no commit may come first.
        if self.staged && self.storage.discard_staged(*self.committed).is_err() {
            self.storage.sync_failed.store(true, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use vouchmem_types::event::Accept;

    use super::*;
    use crate::Options;

    fn push_many(storage: &Storage, count: usize) -> Appender<'_> {
        let mut appender = storage.append();
        for _ in 0..count {
            appender.push(Timestamp::default(), Accept {}.into(), &[]).unwrap();
        }
        appender
    }

    #[test]
    fn a_staged_commit_is_whole_or_absent() {
        let folder = tempfile::tempdir().unwrap();
        let open = || {
            Storage::open(folder.path(), &Options { create: true, ..Options::default() }).unwrap()
        };
        let storage = open();
        assert_eq!(push_many(&storage, 500).commit().unwrap(), 500);
        drop(push_many(&storage, 500));
        let abandoned = push_many(&storage, 500);
        assert!(abandoned.staged);
        mem::forget(abandoned); // As a crash would.
        drop(storage);

        let storage = open();
        assert_eq!(storage.lost_entries(), None);
        assert_eq!(push_many(&storage, 1).commit().unwrap(), 501);
        let links: Vec<_> = storage.chain(0, storage.head()).collect::<Result<_>>().unwrap();
        assert_eq!(links.len(), 501);
        assert!(links.iter().all(|link| matches!(link, crate::Link::Sound(..))));
    }
}
