//! A store in a process of its own, so that its memory and its caches are its own too.

mod planting;
pub mod protocol;
pub mod server;
pub mod task;

use std::{ops::Add, process::Command};

use anyhow::{Context, Result};

use crate::{
    figure::Figure,
    measure::{peak_bytes, resident_bytes},
    pipe::Pipe,
};
use protocol::{Reply, Request};

pub struct Worker {
    pipe: Pipe,
    /// What the worker says that it runs.
    pub version: String,
    resident_at_start: f64,
}

impl Worker {
    /// Waits until the worker has read its data.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut pipe = Pipe::start(command)?;
        let version = pipe.receive()?;
        Ok(Self { version, resident_at_start: resident_bytes(pipe.process())?, pipe })
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.pipe.send(request)?;
        self.pipe.receive()
    }

    /// The seconds that a request took in all.
    pub fn time(&mut self, request: &Request) -> Result<f64> {
        self.ask(request)?.seconds.into_iter().reduce(f64::add).context("a worker gave no time")
    }

    /// The memory that the store has added to the process.
    pub fn resident(&self) -> Result<Figure> {
        Ok(Figure::Bytes(resident_bytes(self.pipe.process())? - self.resident_at_start))
    }

    /// The most that it has added.
    pub fn peak(&self) -> Result<f64> {
        Ok(peak_bytes(self.pipe.process())? - self.resident_at_start)
    }
}
