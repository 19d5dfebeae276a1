//! Where the log ends, and the evidence that it has not been cut short or rolled back.
//!
//! A chain alone cannot show that its end is missing. So every commit also writes a head record,
//! and a marker file beside the database trails it as a lower bound.

use std::{fmt, fs, ops::Range, str::FromStr};

use rocksdb::{IteratorMode, WriteBatch};
use serde::{Deserialize, Serialize};
use vouchmem_types::{Digest, ParseError, Sequence};

use crate::{
    Result, Storage, codec,
    database::Family,
    directory::{self, MARKER_FILE},
    error::from_rocksdb,
};

const HEAD_KEY: &[u8] = b"head";

/// A point in the log: a number of entries, and the hash of the last. Its text is `LENGTH:HASH`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(crate) length: Sequence,
    pub(crate) hash: Digest,
}

impl Checkpoint {
    /// How many entries the log had.
    pub fn entries(self) -> u64 {
        self.length
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.length, blake3::Hash::from(self.hash.0))
    }
}

impl FromStr for Checkpoint {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let parse = |(length, hash): (&str, &str)| {
            Some(Self {
                length: length.parse().ok()?,
                hash: Digest(blake3::Hash::from_hex(hash).ok()?.into()),
            })
        };
        text.trim().split_once(':').and_then(parse).ok_or_else(|| {
            ParseError::new(text, "a checkpoint", "a number, a colon and 64 hexadecimal digits")
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HeadRecord {
    pub(crate) head: Checkpoint,
    /// The seal's keyed hash of `head`.
    pub(crate) signature: Option<Digest>,
    /// Whether entries past `head` belong to a large commit that has not finished.
    staging: bool,
}

impl Storage {
    /// The end of the log.
    pub fn head(&self) -> Checkpoint {
        *self.written.lock()
    }

    /// The entries that the head record or the marker vouched for at open, but the log lacked.
    pub fn lost_entries(&self) -> Option<Range<Sequence>> {
        self.lost.clone()
    }

    /// Whether the log passes through `checkpoint`.
    ///
    /// # Errors
    /// When the database cannot be read.
    pub fn contains(&self, checkpoint: Checkpoint) -> Result<bool> {
        let Some(last) = checkpoint.length.checked_sub(1) else { return Ok(true) };
        let entry =
            self.database.get_pinned_cf(self.family(Family::Provenance), last.to_be_bytes());
        Ok(entry.map_err(from_rocksdb)?.is_some_and(|bytes| codec::hash(&bytes) == checkpoint.hash))
    }

    /// Syncs the log, and moves the marker and the seal up to its end.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn mark(&self) -> Result<()> {
        let mut marked = self.marked.lock();
        let head = self.head();
        if *marked != Some(head) {
            self.sync(head.length)?;
            directory::write_whole(&self.root.join(MARKER_FILE), format!("{head}\n").as_bytes())?;
            self.seal.as_ref().map_or(Ok(()), |seal| seal.save(head))?;
            *marked = Some(head);
        }
        Ok(())
    }

    pub(crate) fn put_head(&self, batch: &mut WriteBatch, head: Checkpoint, staging: bool) {
        let record =
            HeadRecord { head, signature: self.seal.as_ref().map(|seal| seal.sign(head)), staging };
        batch.put_cf(self.family(Family::Head), HEAD_KEY, codec::encode_after(&[], &record));
    }

    pub(crate) fn find_head(&mut self, reseal: bool) -> Result<()> {
        let record =
            self.database.get_cf(self.family(Family::Head), HEAD_KEY).map_err(from_rocksdb)?;
        let record: HeadRecord = record.and_then(|bytes| codec::decode(&bytes)).unwrap_or_default();
        let marker = fs::read_to_string(self.root.join(MARKER_FILE))
            .ok()
            .and_then(|text| text.parse::<Checkpoint>().ok());
        if let Some(seal) = self.seal.as_ref().filter(|_| !reseal) {
            seal.check(
                self,
                &record,
                if record.staging { record.head } else { self.last_entry()? },
            )?;
        }
        if record.staging && marker.is_none_or(|marker| marker.length <= record.head.length) {
            self.discard_staged(record.head)?;
        }

        let last = self.last_entry()?;
        let mut head = record.head;
        if head.length == 0 && last.length > 0 {
            // The head record is gone, and with it the proof that the log ends here.
            let marked = marker.map_or(0, |marker| marker.length);
            self.lost = Some(last.length..marked.max(last.length + 1));
            head = last;
        } else if last.length > head.length {
            self.lost = Some(head.length..last.length);
            head = last;
        } else if let Some(marker) = marker
            && (marker.length > head.length || !self.contains(marker)?)
        {
            self.lost = Some(last.length.min(marker.length - 1)..marker.length);
        }
        *self.head.get_mut() = head;
        *self.written.get_mut() = head;
        if let Some(seal) = self.seal.as_ref().filter(|seal| seal.is_new()) {
            // Signed first: a crash in between leaves no seal, not one that the store fails.
            let mut batch = WriteBatch::default();
            self.put_head(&mut batch, head, false);
            self.database
                .write(batch)
                .and_then(|()| self.database.flush_wal(true))
                .map_err(from_rocksdb)?;
            seal.save(head)?;
        } else if self.seal.is_none() {
            *self.marked.get_mut() = marker;
        }
        Ok(())
    }

    fn last_entry(&self) -> Result<Checkpoint> {
        for item in self.database.iterator_cf(self.family(Family::Provenance), IteratorMode::End) {
            let (key, bytes) = item.map_err(from_rocksdb)?;
            if let Some(sequence) = crate::chain::sequence_of(&key) {
                return Ok(Checkpoint { length: sequence + 1, hash: codec::hash(&bytes) });
            }
        }
        Ok(Checkpoint::default())
    }
}
