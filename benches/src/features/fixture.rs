//! The store that the features are timed on.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use vouchmem::{
    Clock, ManualClock, Memory, Options, RecordId, Store, SystemClock, Tier, Timestamp,
    WriteStatus,
    models::{LocalEmbedder, Model},
};

use super::sheet::Sheet;
use crate::{
    authors::{self, all_admitted},
    corpus::{Corpus, query_rows},
    figure::Figure,
    measure::timed,
    setup::Setup,
};

/// How many calls a median is taken over.
pub const CALLS: usize = 100;
/// The versions of each of the `CALLS` keys that have a history.
pub const VERSIONS: usize = 5;
pub const HOUR: Duration = Duration::from_secs(3600);
/// The source that wrote a tenth of the records, from which a further hundredth derive.
pub const VENDOR: &str = "vendor";
/// A frozen source, whose writes fill the review queue.
pub const SUSPECT: &str = "suspect";
/// The load's clock starts this long ago, so that it ends before the present.
const PAST: Duration = Duration::from_secs(60 * 24 * 3600);

pub struct Fixture<'a> {
    pub data: &'a Path,
    pub records: &'a Corpus,
    pub queries: &'a Corpus,
    pub size: usize,
    pub clock: ManualClock,
    pub loaded: Loaded,
    folder: TempDir,
}

#[derive(Serialize, Deserialize)]
pub struct Loaded {
    /// The records that have no history and are not the vendor's, in order of writing.
    pub ids: Vec<RecordId>,
    /// The records that derive from the vendor's.
    pub derived: Vec<RecordId>,
    /// When half of `ids`, and the first version of each key, had been written.
    pub midway: Timestamp,
    load_seconds: f64,
    settle_seconds: f64,
}

pub fn versioned_key(number: usize) -> String {
    format!("settings/{number}")
}

/// Background work is off, so that each time is that of the call alone.
fn options(clock: &ManualClock) -> Options {
    Store::options().clock(clock.clone()).background_work(false)
}

/// One record in five has a nested field that the others lack.
pub fn memory(records: &Corpus, row: usize) -> Memory {
    let memory = records.record(row).meta("year", 1950 + row * 7 % 73);
    match row % 5 {
        0 => memory.meta("review", serde_json::json!({ "stars": row % 4 })),
        _ => memory,
    }
}

impl<'a> Fixture<'a> {
    pub fn new(
        setup: &'a Setup,
        (records, queries): (&'a Corpus, &'a Corpus),
        size: usize,
        sheet: &mut Sheet,
    ) -> Result<Self> {
        let name = format!("features-{size}");
        let loaded =
            setup.shelf.make(&name, |folder| load(records, size, &folder.join("store")))?;
        sheet.note("load (whole store)", Figure::Seconds(loaded.load_seconds));
        let settling = Figure::Seconds(loaded.settle_seconds);
        sheet.note("settle: graphs and judging (whole store)", settling);
        let (clock, folder) = (ManualClock::new(SystemClock.now()), setup.shelf.copy(&name)?);
        Ok(Self { data: &setup.data, records, queries, size, clock, loaded, folder })
    }

    /// The programs write by the system's clock.
    pub fn catch_up_clock(&self) {
        self.clock.set(self.clock.now().max(SystemClock.now()));
    }

    pub fn options(&self) -> Options {
        options(&self.clock)
    }

    /// A place beside the store.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn open(&self) -> vouchmem::Result<Store> {
        self.options().open(self.path("store"))
    }

    /// The queries that searches are timed on.
    pub fn query_rows(&self) -> impl Iterator<Item = usize> + use<> {
        query_rows(CALLS).into_iter()
    }

    /// `count` of the records, from all over the store.
    pub fn some_ids(&self, count: usize) -> impl Iterator<Item = RecordId> {
        self.loaded.ids.iter().copied().step_by(self.loaded.ids.len() / count).take(count)
    }

    /// Puts these rows of the queries in the review queue.
    pub fn hold(&self, store: &Store, rows: impl Iterator<Item = usize>) -> Result<Vec<RecordId>> {
        let writes = store.session(SUSPECT)?.put_batch(rows.map(|row| self.queries.memory(row)))?;
        let is_held = writes.iter().all(|write| write.status == WriteStatus::Quarantined);
        ensure!(is_held, "a frozen source's write was not held");
        Ok(writes.into_iter().map(|write| write.id).collect())
    }
}

/// Loads `size` records, of which a fixed number are versions of keys, and settles.
fn load(records: &Corpus, size: usize, folder: &Path) -> Result<Loaded> {
    let clock = ManualClock::new(SystemClock.now() - PAST);
    // The vectors are this model's. Naming it lets the programs embed text into the same space.
    let embedder = LocalEmbedder::new(Model::default_embedder());
    let store = options(&clock).embedder(embedder).open(folder)?;
    let (authors, owner) = (authors::grant(&store)?, store.session("owner")?);
    let vendor = [authors::grant_one(&store, VENDOR, Tier::Standard)?];
    authors::grant_one(&store, SUSPECT, Tier::Standard)?;
    store.freeze(SUSPECT)?;

    let (vendors, descendants) = (size / 10, size / 100);
    let plain = size - vendors - descendants - CALLS * VERSIONS;
    let mut memories = (0..size).map(|row| memory(records, row));
    let mut next = |count| memories.by_ref().take(count).collect::<Vec<_>>();
    let write_version = |memories: Vec<Memory>| {
        clock.advance(24 * HOUR);
        let keyed = memories.into_iter().enumerate().map(|(n, it)| it.key(versioned_key(n)));
        all_admitted(owner.put_batch(keyed)?)
    };
    // The first write also loads the model, so it is off the clock.
    write_version(next(CALLS))?;
    let (mut ids, mut derived, mut midway) = (Vec::new(), Vec::new(), clock.now());
    let (load_seconds, ()) = timed(|| {
        for (author, rows) in authors::batches(&authors, plain) {
            clock.advance(HOUR);
            if rows.contains(&(plain / 2)) {
                midway = clock.now();
            }
            ids.extend(all_admitted(author.put_batch(next(rows.len()))?)?);
        }
        for (vendor, rows) in authors::batches(&vendor, vendors) {
            let parents = all_admitted(vendor.put_batch(next(rows.len()))?)?;
            let children = next(rows.len() / 10).into_iter().zip(parents.chunks(10));
            let children = children.map(|(child, group)| child.derived_from([group[0], group[5]]));
            derived.extend(all_admitted(store.session("wiki")?.put_batch(children)?)?);
        }
        (1..VERSIONS).try_for_each(|_| write_version(next(CALLS)).map(drop))
    })?;
    let (settle_seconds, ()) = timed(|| store.settle())?;
    Ok(Loaded { ids, derived, midway, load_seconds, settle_seconds })
}
