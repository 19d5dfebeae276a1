//! The work that a store does while something goes wrong, and the model of what it must then hold.

mod audit;
mod driver;
mod lane;
mod ledger;

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use vouchmem::Store;
use vouchmem_reliability::{
    BASE_RECORDS,
    disk::{self, Files},
    options,
};

pub use self::{
    driver::Driver,
    lane::{Lane, Operation, TENANT},
    ledger::{Activity, Event, Ledger},
};

/// A folder with a store, its seal and its backups.
#[derive(Clone, Copy)]
pub struct Site<'a>(pub &'a Path);

impl Site<'_> {
    pub fn store(self) -> PathBuf {
        self.0.join("store")
    }

    pub fn backups(self) -> PathBuf {
        self.0.join("backups")
    }

    pub fn backup(self, number: usize) -> PathBuf {
        self.backups().join(number.to_string())
    }

    pub fn open(self, background: bool) -> vouchmem::Result<Store> {
        options().background_work(background).seal(self.0.join("seals/seal")).open(self.store())
    }
}

/// A site to copy at the start of a round, and what its store holds.
pub struct Template {
    pub files: Files,
    pub lanes: Vec<Lane>,
}

impl Template {
    /// No store yet.
    pub fn empty(lanes: u32) -> Self {
        Self { files: Files::new(), lanes: (0..lanes).map(Lane::new).collect() }
    }

    /// Has one more lane than asked for, which holds the records and is left alone.
    pub fn filled(lanes: u32) -> Result<Self> {
        let (folder, mut template) = (TempDir::new()?, Self::empty(lanes + 1));
        let store = Site(folder.path()).open(false)?;
        let base = &mut template.lanes[lanes as usize];
        let fill = Operation::Put { shelf: 0, count: BASE_RECORDS };
        base.perform(&store, fill)?;
        base.apply(fill);
        store.settle()?;
        drop(store);
        template.files = disk::files(folder.path());
        Ok(template)
    }
}
