//! One size's comparison: who takes part, and where their stores are.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use tempfile::TempDir;

use super::{Arguments, contender::Contender};
use crate::{
    corpus::Corpus,
    setup::{Setup, is_chosen},
    worker::{Worker, protocol::Request},
};

pub struct Arena<'a> {
    pub setup: &'a Setup,
    pub arguments: &'a Arguments,
    pub size: usize,
    pub records: Corpus,
    /// vouchmem, and then the chosen peers.
    pub stores: Vec<Contender>,
}

/// A fresh process, on a fresh copy of a loaded store.
pub struct Entrant {
    pub contender: Contender,
    pub worker: Worker,
    /// After `worker`, which must end first.
    _copy: TempDir,
}

impl<'a> Arena<'a> {
    pub fn new(setup: &'a Setup, arguments: &'a Arguments, size: usize) -> Result<Self> {
        let records = Corpus::records(&setup.data, size)?;
        let real = records.texts.len();
        ensure!(real == size, "the peers get real records only, and the data has {real}");
        let peers = Contender::value_variants().iter().copied();
        let peers = peers.filter(|&peer| is_chosen(&arguments.peers, peer));
        let stores = [Contender::Vouchmem].into_iter().chain(peers).collect();
        Ok(Self { setup, arguments, size, records, stores })
    }

    /// The name of a contender's store on the shelf.
    pub fn store(&self, contender: Contender) -> String {
        let owner = match contender {
            Contender::VouchmemAvx2 => Contender::Vouchmem,
            other => other,
        };
        format!("peers-{owner:?}-{}", self.size).to_lowercase()
    }

    pub fn start(&self, contender: Contender, folder: &Path) -> Result<Worker> {
        contender.start(self.arguments, &self.setup.data, self.size, folder)
    }

    pub fn open(&self, contender: Contender) -> Result<Entrant> {
        let copy = self.setup.shelf.copy(&self.store(contender))?;
        let mut worker = self.start(contender, copy.path())?;
        worker.ask(&Request::Open)?;
        Ok(Entrant { contender, worker, _copy: copy })
    }

    /// Does the same with each store.
    pub fn each<T>(&self, act: impl FnMut(Contender) -> Result<T>) -> Result<Vec<T>> {
        self.stores.iter().copied().map(act).collect()
    }
}
