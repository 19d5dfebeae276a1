//! Finds and reaches the store that a command runs against.

use std::{cell::OnceCell, path::PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use vouchmem::{Options, Store};
use vouchmem_share::{Connection, Request, Streams};

use crate::{
    models::{self, Models},
    output::terminal,
};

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
    /// It is created if need be, and an agent will read and write.
    Serving,
}

impl Need {
    pub fn embeds(self) -> bool {
        !matches!(self, Self::Existing | Self::Settings)
    }
}

/// Reaches the store when a command first asks for it, so that it is not locked while input is awaited.
pub struct Host {
    pub place: Place,
    pub models: Models,
    connection: OnceCell<Connection>,
}

impl Host {
    pub fn new(place: Place, models: Models) -> Self {
        Self { place, models, connection: OnceCell::new() }
    }

    pub fn directory(&self) -> Result<PathBuf> {
        let default = || Some(dirs::data_dir()?.join("vouchmem"));
        self.place.dir.clone().or_else(default).context("you have no data folder: pass --dir")
    }

    /// Carries out a request on a store that must exist, with nothing to embed.
    pub fn call<R: Request>(&self, request: R) -> Result<R::Answer> {
        self.call_needing(Need::Existing, request)
    }

    /// The first request of a command decides how the store is opened.
    pub fn call_needing<R: Request>(&self, need: Need, request: R) -> Result<R::Answer> {
        self.call_with(need, request, Streams::default())
    }

    pub fn call_with<R: Request>(
        &self,
        need: Need,
        request: R,
        streams: Streams<'_>,
    ) -> Result<R::Answer> {
        let connection = match self.connection.get() {
            Some(connection) => connection,
            None => {
                let connection = self.connect(need, self.options(need).background_work(false))?;
                self.connection.get_or_init(|| connection)
            }
        };
        let progress = Some(&terminal::show_progress as &dyn Fn(_));
        Ok(connection.call_with(request, Streams { progress, ..streams })?)
    }

    /// For a command that runs until it is stopped, and so does the store's background work.
    pub fn lasting_connection(&self, need: Need) -> Result<Connection> {
        self.connect(need, self.options(need))
    }

    /// Accepts the store as it is, and makes its seal anew.
    pub fn reseal(&self) -> Result<()> {
        let options = self.options(Need::Existing).background_work(false).reseal();
        if let Some(holder) = self.connect(Need::Existing, options)?.first_holder() {
            bail!("process {} holds the store: end it, and then reseal", holder.process);
        }
        Ok(())
    }

    fn options(&self, need: Need) -> Options {
        let options = self.place.seal.iter().fold(Store::options(), Options::seal);
        let options = options.create(!matches!(need, Need::Existing | Need::Embedding));
        self.models.for_store(options, need)
    }

    fn connect(&self, need: Need, options: Options) -> Result<Connection> {
        let connection =
            Connection::open_with_embedders(self.directory()?, options, models::embedder_at)?;
        if let Some(holder) = connection.first_holder() {
            self.models.check_against(holder, need)?;
        }
        Ok(connection)
    }
}
