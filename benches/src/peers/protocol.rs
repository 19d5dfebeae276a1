//! How the driver talks to a contender's worker: a line of JSON each way.
//!
//! A worker times its own calls, and checks the texts that they return. Whatever is computed from
//! the times is computed by the driver, the same way for both.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::measure::resident_bytes;

pub const HITS: usize = 10;

/// A metadata field, and the value that it must have.
pub type Condition = (String, u32);

/// How hard a search tries.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Setting {
    /// vouchmem's beam, or Qdrant's ef.
    pub width: usize,
    /// How many times the hits Qdrant rescores with full vectors, if it does.
    pub oversampling: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Makes the store. Two times from the start: durable and searchable, then settled.
    Load,
    /// Opens the store and answers one query. One time.
    Open,
    /// Answers every query. A time and a list of rows for each.
    Search { filter: Option<Condition>, setting: Option<Setting> },
    /// Gets each of these rows by its id.
    Get { rows: Vec<usize> },
    /// Adds this many records, each on disk before the next.
    Put { count: usize },
    /// vouchmem only: plants a cluster, and fails unless a search flags it. The rows are the
    /// places of the flagged hits.
    Plant,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub seconds: Vec<f64>,
    #[serde(default)]
    pub rows: Vec<Vec<usize>>,
}

/// A running worker. It sends an empty reply once it has read its data, and closes its store when
/// its input ends.
pub struct Worker {
    process: Child,
    replies: BufReader<ChildStdout>,
    resident_at_start: f64,
}

impl Worker {
    pub fn start(mut command: Command) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.with_context(|| format!("cannot run {command:?}"))?;
        let replies = BufReader::new(process.stdout.take().context("no pipe from the worker")?);
        let mut worker = Self { process, replies, resident_at_start: 0.0 };
        worker.reply()?;
        worker.resident_at_start = resident_bytes(worker.process.id())?;
        Ok(worker)
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        let input = self.process.stdin.as_mut().context("no pipe to the worker")?;
        writeln!(input, "{}", serde_json::to_string(request)?)?;
        self.reply()
    }

    fn reply(&mut self) -> Result<Reply> {
        let mut line = String::new();
        ensure!(self.replies.read_line(&mut line)? > 0, "a worker failed; its error is above");
        Ok(serde_json::from_str(&line)?)
    }

    /// The memory that the store has added to the process.
    pub fn resident_bytes(&self) -> Result<f64> {
        Ok(resident_bytes(self.process.id())? - self.resident_at_start)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // `wait` ends the worker's input first.
        _ = self.process.wait();
    }
}
