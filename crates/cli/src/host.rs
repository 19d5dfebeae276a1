//! Finds and opens the store that a command runs against.

use std::{
    cell::OnceCell,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use clap::Args;
use vouchmem::{Error, Options, StorageError, Store};

use crate::models::Models;

const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const LOCK_RETRY: Duration = Duration::from_millis(20);

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Place {
    /// The store's directory [default: vouchmem in your data folder]
    #[arg(long, global = true, env = "VOUCHMEM_DIR")]
    dir: Option<PathBuf>,
    /// Check the store against this seal, a file kept outside its directory
    #[arg(long, global = true, env = "VOUCHMEM_SEAL", value_name = "FILE")]
    pub seal: Option<PathBuf>,
}

/// What a command asks of the store.
#[derive(Clone, Copy)]
pub enum Need {
    /// It must exist. Nothing will be embedded.
    Existing,
    /// It is created if need be. Nothing will be embedded.
    Settings,
    /// It must exist, and text will be embedded if it holds an embedder's vectors.
    Embedding,
    /// It is created if need be, and records will be added, the first with a vector of this size.
    Adding(Option<usize>),
}

/// Opens the store when a command first asks for it, so that it is not locked while input is awaited.
pub struct Host {
    pub place: Place,
    pub models: Models,
    store: OnceCell<Store>,
}

impl Host {
    pub fn new(place: Place, models: Models) -> Self {
        Self { place, models, store: OnceCell::new() }
    }

    pub fn directory(&self) -> Result<PathBuf> {
        let default = || Some(dirs::data_dir()?.join("vouchmem"));
        self.place.dir.clone().or_else(default).context("you have no data folder: pass --dir")
    }

    pub fn store(&self, need: Need) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = self.open(&self.options(need))?;
        Ok(self.store.get_or_init(|| store))
    }

    /// Accepts the store as it is, and makes its seal anew.
    pub fn reseal(&self) -> Result<()> {
        self.open(&self.options(Need::Existing).reseal()).map(drop)
    }

    fn options(&self, need: Need) -> Options {
        let options = self.place.seal.iter().fold(Store::options(), Options::seal);
        let options = options.create(matches!(need, Need::Settings | Need::Adding(_)));
        self.models.for_store(options.background_work(false), need)
    }

    fn open(&self, options: &Options) -> Result<Store> {
        let (directory, start) = (self.directory()?, Instant::now());
        loop {
            match options.open(&directory) {
                Err(Error::Storage(StorageError::Locked(_))) if start.elapsed() < LOCK_PATIENCE => {
                    thread::sleep(LOCK_RETRY);
                }
                opened => return Ok(opened?),
            }
        }
    }
}
