//! How the driver talks to a worker: a line of JSON each way.
//!
//! A worker times its own calls, and checks the texts that they return. Whatever is computed from
//! the times is computed by the driver, the same way for all.

use std::io;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub const HITS: usize = 10;

/// A metadata field, and the value that it must have.
pub type Condition = (String, usize);

/// How hard a search tries.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Setting {
    /// A graph's beam, LanceDB's probes, or sqlite-vec's candidates.
    pub width: usize,
    /// How many times the hits are rescored with full vectors, if they are.
    pub oversampling: Option<f64>,
}

/// Each is answered with one time for each query or row that it names, or else with one in all.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Makes the store, until it is on disk and has answered a query.
    Load,
    /// Builds the indexes. vouchmem also judges, and adds a second time for that.
    Settle,
    /// Opens the store and answers one query.
    Open,
    Search {
        queries: Vec<usize>,
        filter: Option<Condition>,
        setting: Option<Setting>,
    },
    /// Searches by words and vector together.
    Hybrid {
        queries: Vec<usize>,
        setting: Option<Setting>,
    },
    Get {
        rows: Vec<usize>,
    },
    /// Adds these queries as records, each on disk before the next.
    Put {
        rows: Vec<usize>,
    },
    /// ONNX Runtime only.
    Embed {
        queries: Vec<usize>,
    },
    /// vouchmem only, as are those below.
    GetByKey {
        rows: Vec<usize>,
    },
    /// As `Put`, with the rows shared among threads. One time in all.
    PutFromThreads {
        rows: Vec<usize>,
        threads: usize,
    },
    Verify,
    /// Plants a cluster, and fails unless a search flags it. No time.
    Plant,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub seconds: Vec<f64>,
    /// The rows that each call returned.
    #[serde(default)]
    pub rows: Vec<Vec<usize>>,
}

impl Reply {
    pub fn times(seconds: impl Into<Vec<f64>>) -> Self {
        Self { seconds: seconds.into(), rows: Vec::new() }
    }

    /// Gathers each call's time and rows.
    pub fn of(calls: impl Iterator<Item = Result<(f64, Vec<usize>)>>) -> Result<Self> {
        let (seconds, rows) = calls.collect::<Result<_>>()?;
        Ok(Self { seconds, rows })
    }
}

/// Says that the worker is ready and what it runs, and then answers until the input ends.
pub fn serve(version: &str, mut answer: impl FnMut(Request) -> Result<Reply>) -> Result<()> {
    println!("{}", serde_json::to_string(version)?);
    for line in io::stdin().lines() {
        println!("{}", serde_json::to_string(&answer(serde_json::from_str(&line?)?)?)?);
    }
    Ok(())
}
