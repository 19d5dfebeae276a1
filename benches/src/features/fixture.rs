//! The store that the features are timed on.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use vouchmem::{Clock, ManualClock, Memory, Options, RecordId, Store, SystemClock, Timestamp};

use super::sheet::Sheet;
use crate::{
    authors::{self, all_admitted},
    corpus::{Corpus, QUERIES},
};

/// How many calls a median is taken over.
pub const CALLS: usize = 100;
/// The versions of each of the `CALLS` keys that have a history.
pub const VERSIONS: usize = 5;
pub const HOUR: Duration = Duration::from_secs(3600);

pub struct Fixture<'a> {
    pub data: &'a Path,
    pub records: &'a Corpus,
    pub queries: &'a Corpus,
    pub size: usize,
    pub folder: PathBuf,
    pub clock: ManualClock,
    /// The ids of the records that have no history, in order of writing.
    pub ids: Vec<RecordId>,
    /// When half of the records, and the first version of each key, had been written.
    pub midway: Timestamp,
}

pub fn versioned_key(number: usize) -> String {
    format!("settings/{number}")
}

impl<'a> Fixture<'a> {
    pub fn new(
        data: &'a Path,
        (records, queries): (&'a Corpus, &'a Corpus),
        size: usize,
        folder: &Path,
    ) -> Self {
        let (clock, midway) = (ManualClock::new(SystemClock.now()), SystemClock.now());
        let folder = folder.to_owned();
        Self { data, records, queries, size, folder, clock, ids: Vec::new(), midway }
    }

    /// Background work is off, so that each time is that of the call alone.
    pub fn options(&self) -> Options {
        Store::options().clock(self.clock.clone()).background_work(false)
    }

    pub fn store_folder(&self) -> PathBuf {
        self.folder.join("store")
    }

    pub fn open(&self) -> vouchmem::Result<Store> {
        self.options().open(self.store_folder())
    }

    /// One record in ten has a key, and one in five a nested field that the others lack.
    pub fn memory(&self, row: usize) -> Memory {
        let mut memory = self.records.memory(row).meta("year", 1950 + row * 7 % 73);
        if row.is_multiple_of(10) {
            memory = memory.key(format!("notes/{}/{row}", row / 10 % 10));
        }
        if row.is_multiple_of(5) {
            memory = memory.meta("review", serde_json::json!({ "stars": row % 4 }));
        }
        memory
    }

    /// The queries that searches are timed on: glosses and example sentences alike.
    pub fn query_rows(&self) -> impl Iterator<Item = usize> + use<> {
        (0..QUERIES).step_by(QUERIES / CALLS)
    }

    /// Loads `size` records, of which a fixed number are versions of keys, and settles.
    pub fn load(&mut self, sheet: &mut Sheet) -> Result<Store> {
        let store = self.open()?;
        let (authors, owner) = (authors::grant(&store)?, store.session("owner")?);
        let plain = self.size - CALLS * VERSIONS;
        let write_version = |fixture: &Self, version: usize| {
            let memory = |number| {
                let row = plain + version * CALLS + number;
                fixture.memory(row).key(versioned_key(number))
            };
            fixture.clock.advance(24 * HOUR);
            all_admitted(owner.put_batch((0..CALLS).map(memory))?)
        };
        sheet.once("load (whole store)", || {
            write_version(self, 0)?;
            for (author, rows) in authors::batches(&authors, plain) {
                self.clock.advance(HOUR);
                if rows.contains(&(plain / 2)) {
                    self.midway = self.clock.now();
                }
                let writes = author.put_batch(rows.map(|row| self.memory(row)))?;
                self.ids.extend(all_admitted(writes)?);
            }
            (1..VERSIONS).try_for_each(|version| write_version(self, version).map(drop))
        })?;
        sheet.once("settle: graphs and judging (whole store)", || store.settle())?;
        Ok(store)
    }
}
