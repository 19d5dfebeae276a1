//! Reads the log, checking each link.

use std::{iter, ops::Range};

use rocksdb::{Direction, IteratorMode, ReadOptions};
use vouchmem_types::{
    Digest, Sequence,
    event::{Entry, Event},
};

use crate::{Checkpoint, Result, Storage, codec, database::Family, error::from_rocksdb};

/// One step along the log.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every link is the large one")]
pub enum Link {
    /// An entry whose hash is the one that its successor, or the head, names.
    Sound(Sequence, Entry),
    /// Entries that are missing, unreadable or changed.
    Damaged(Range<Sequence>),
}

struct Stored {
    sequence: Sequence,
    hash: Digest,
    entry: Option<Entry>,
}

/// Keys of any other form are never written, and are no part of the log.
pub(crate) fn sequence_of(key: &[u8]) -> Option<Sequence> {
    key.try_into()
        .ok()
        .map(Sequence::from_be_bytes)
        .filter(|&sequence| sequence < Sequence::MAX / 2)
}

impl Storage {
    /// Streams the log from entry `from` up to `head`.
    pub fn chain(&self, from: Sequence, head: Checkpoint) -> impl Iterator<Item = Result<Link>> {
        let mut stored = self
            .stored(IteratorMode::From(&from.to_be_bytes(), Direction::Forward), head)
            .peekable();
        let mut expected = from;
        iter::from_fn(move || {
            let found = match stored.peek() {
                Some(Ok(next)) => next.sequence,
                Some(Err(_)) => expected,
                None => head.length,
            };
            if found > expected {
                return Some(Ok(Link::Damaged(std::mem::replace(&mut expected, found)..found)));
            }
            Some(stored.next()?.map(|Stored { sequence, hash, entry }| {
                expected = sequence + 1;
                let vouched_hash = match stored.peek() {
                    Some(Ok(next)) if next.sequence == expected => {
                        next.entry.as_ref().map(|entry| entry.previous)
                    }
                    None if expected == head.length => Some(head.hash),
                    _ => None,
                };
                match entry.filter(|_| vouched_hash.is_none_or(|vouched| vouched == hash)) {
                    Some(entry) => Link::Sound(sequence, entry),
                    None => Link::Damaged(sequence..expected),
                }
            }))
        })
    }

    /// The last entry that vouches for a snapshot, and the snapshot's hash.
    ///
    /// # Errors
    /// When the database cannot be read.
    pub fn last_snapshot(&self) -> Result<Option<(Sequence, Digest)>> {
        for stored in self.stored(IteratorMode::End, self.head()) {
            if let Stored {
                sequence,
                entry: Some(Entry { event: Event::Snapshot(snapshot), .. }),
                ..
            } = stored?
            {
                return Ok(Some((sequence, snapshot.digest)));
            }
        }
        Ok(None)
    }

    fn stored(
        &self,
        mode: IteratorMode<'_>,
        head: Checkpoint,
    ) -> impl Iterator<Item = Result<Stored>> + use<'_> {
        let mut options = ReadOptions::default();
        options.fill_cache(false);
        options.set_iterate_upper_bound(head.length.to_be_bytes());
        self.database.iterator_cf_opt(self.family(Family::Provenance), options, mode).filter_map(
            |item| {
                item.map_err(from_rocksdb)
                    .map(|(key, bytes)| {
                        Some(Stored {
                            sequence: sequence_of(&key)?,
                            hash: codec::hash(&bytes),
                            entry: codec::decode_entry(&bytes),
                        })
                    })
                    .transpose()
            },
        )
    }
}
