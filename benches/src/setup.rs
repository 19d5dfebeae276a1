//! What every benchmark starts from: the data, and a place for the stores that it loads.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;
use serde::{Serialize, de::DeserializeOwned};
use tempfile::TempDir;

use crate::rows::QUERIES;

pub struct Setup {
    pub data: PathBuf,
    pub shelf: Shelf,
}

/// Parses a number of records.
pub fn size() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(QUERIES as u64..=u32::MAX.into())
}

/// Whether `--only` leaves this in. With no `--only`, everything is.
pub fn is_chosen<T: PartialEq>(only: &[T], part: T) -> bool {
    only.is_empty() || only.contains(&part)
}

/// Holds loaded stores, for this run or, with `--stores`, for later ones too.
pub struct Shelf {
    folder: PathBuf,
    scratch: TempDir,
    has_reused: Cell<bool>,
}

impl Shelf {
    pub fn new(kept: Option<&Path>) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let folder = kept.unwrap_or(scratch.path()).to_owned();
        Ok(Self { folder, scratch, has_reused: Cell::new(false) })
    }

    pub fn folder(&self, store: &str) -> PathBuf {
        self.folder.join(store)
    }

    /// Makes a store in an empty folder, unless an earlier run did. Returns what making it gave.
    pub fn make<T: Serialize + DeserializeOwned>(
        &self,
        store: &str,
        make: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        self.once(store, "made", || {
            eprintln!("loading {store}");
            let folder = self.folder(store);
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(&folder)?;
            make(&folder)
        })
    }

    /// Does a step of work on a store, unless an earlier run finished it.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        store: &str,
        step: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let note = self.folder(store).join(format!("{step}.json"));
        if note.exists() {
            self.has_reused.set(true);
            return Ok(serde_json::from_slice(&fs::read(note)?)?);
        }
        let outcome = work()?;
        fs::write(note, serde_json::to_vec(&outcome)?)?;
        Ok(outcome)
    }

    /// Even a search can change a store, so what is timed is a copy of it as it was loaded.
    pub fn copy(&self, store: &str) -> Result<TempDir> {
        let copy = tempfile::tempdir_in(&self.scratch)?;
        let (from, to) = (self.folder(store).join("."), copy.path());
        // `cp` keeps sparse files sparse, and `sync` spares the timings the copy's dirty pages.
        let is_copied = Command::new("cp").arg("-a").args([&from, to]).status()?.success()
            && Command::new("sync").arg("-f").arg(to).status()?.success();
        ensure!(is_copied, "cannot copy {} to {}", from.display(), to.display());
        Ok(copy)
    }

    pub fn print_if_reused(&self) {
        if self.has_reused.take() {
            println!("A kept store was reused: its load times are from the run that made it.\n");
        }
    }
}
