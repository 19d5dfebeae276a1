//! `verify` and `repair`.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordId, RecordNo, Sequence, event::Accept};

use crate::{
    Checkpoint, Error, Progress, Result, StorageError, Store,
    engine::{Durability, load},
    state::State,
};

const PROGRESS_EVERY: u64 = 4096;

/// Something that `verify` found wrong.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "problem", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Problem {
    /// Entries of the log are missing or changed.
    Chain {
        /// The first of them.
        entry: u64,
        /// How many there are in a row.
        count: u64,
    },
    /// A record's text, metadata or vector does not match its entry.
    Content {
        /// The entry.
        entry: u64,
        /// The record.
        record: RecordId,
    },
    /// What is being served does not follow from the log.
    State,
    /// The log does not pass through the checkpoint that it was checked against.
    Checkpoint,
    /// The database cannot be read to its end.
    Unreadable {
        /// What the database said.
        message: String,
    },
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain { entry, count: 1 } => write!(formatter, "entry {entry} of the log is missing or has been changed"),
            Self::Chain { entry, count } => write!(formatter, "{count} entries of the log, from entry {entry} on, are missing or have been changed"),
            Self::Content { entry, record } => write!(formatter, "the content of record {record} does not match entry {entry}"),
            Self::State => formatter.write_str("the serving state does not follow from the log; repair rebuilds it"),
            Self::Checkpoint => formatter.write_str("the log does not pass through the checkpoint, so it has been cut short or rewritten"),
            Self::Unreadable { message } => write!(formatter, "the database cannot be read: {message}"),
        }
    }
}

/// The result of `verify`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verification {
    /// How many entries were checked.
    pub entries: u64,
    /// How many records were checked.
    pub records: u64,
    /// What is wrong, earliest entry first.
    pub problems: Vec<Problem>,
    /// Earlier damage that the operator has accepted.
    pub accepted: Vec<Problem>,
}

impl Verification {
    /// Whether nothing is wrong.
    pub fn is_ok(&self) -> bool {
        self.problems.is_empty()
    }
}

fn chain_problem(run: &Range<Sequence>) -> Problem {
    Problem::Chain { entry: run.start, count: run.end.saturating_sub(run.start) }
}

impl Store {
    /// Checks the whole chain, every record against its entry, and the serving state against the
    /// log, while reads and writes go on. What it finds is recorded: a broken record is no longer
    /// served, and a broken chain puts the store in degraded mode.
    ///
    /// # Errors
    /// When the disk fails. Damage is in the result, not an error.
    pub fn verify(&self) -> Result<Verification> {
        self.verify_with(None, |_| {})
    }

    /// [`verify`](Self::verify), against a checkpoint from [`head`](Self::head), with reports of progress.
    ///
    /// # Errors
    /// As for `verify`.
    pub fn verify_with(
        &self,
        against: Option<Checkpoint>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Verification> {
        match self.check_all(against, &mut progress) {
            Err(Error::Storage(StorageError::Damaged(message))) => Ok(Verification {
                entries: 0,
                records: 0,
                problems: vec![Problem::Unreadable { message }],
                accepted: Vec::new(),
            }),
            result => result,
        }
    }

    fn check_all(
        &self,
        against: Option<Checkpoint>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Verification> {
        // Erasing and re-embedding remove attachments that this walk would still expect.
        let files = self.engine.derived_files.lock();
        let storage = &self.engine.storage;
        let mut report = |stage, done, total| {
            if done % PROGRESS_EVERY == 0 {
                progress(Progress { stage, done, total: Some(total) });
            }
        };
        let (mut state, first_head) = (State::default(), storage.head());
        let mut damaged = load::replay(storage, &mut state, 0, first_head, |sequence, _| {
            report("checking the log", sequence, first_head.entries())
        })?;
        let mut broken = Vec::new();
        for (record, row) in (0..).zip(&state.rows).filter(|(_, row)| row.is_stored()) {
            report("checking records", record.into(), state.rows.len() as u64);
            if row.read_content(storage)?.is_none() || row.read_vectors(storage, &state)?.is_none()
            {
                broken.push(RecordNo(record));
            }
        }

        // Only what was written meanwhile is replayed under the lock.
        let serving = self.engine.serving()?;
        let head = storage.head();
        damaged.extend(load::replay(storage, &mut state, first_head.entries(), head, |_, _| {})?);
        state.changed.clear();
        let follows = state == serving.state && serving.indexes.follows(&state);
        drop((serving, files));

        let (accepted, open) = state.damaged.split_at(state.accepted_damage);
        let mut verification = Verification {
            entries: head.entries(),
            records: state.rows.len() as u64,
            problems: open.iter().chain(&damaged).map(chain_problem).collect(),
            accepted: accepted.iter().map(chain_problem).collect(),
        };
        for row in broken.iter().map(|&record| state.row(record)) {
            let list = if row.broken && !state.has_unaccepted_break {
                &mut verification.accepted
            } else {
                &mut verification.problems
            };
            list.push(Problem::Content { entry: row.sequence, record: row.id() });
        }
        verification.problems.sort_by_key(|problem| {
            if let Problem::Chain { entry, .. } | Problem::Content { entry, .. } = problem {
                *entry
            } else {
                0
            }
        });
        verification.problems.extend(
            (!follows && verification.is_ok() && accepted.is_empty()).then_some(Problem::State),
        );
        if !against.map_or(Ok(true), |checkpoint| storage.contains(checkpoint))? {
            verification.problems.push(Problem::Checkpoint);
        }
        self.engine.record_damage(damaged, &broken)?;
        Ok(verification)
    }

    /// Rebuilds all that is derived, from the log and the contents. No entry is dropped.
    ///
    /// # Errors
    /// When the disk fails.
    pub fn repair(&self) -> Result<()> {
        let (damaged, broken) = self.engine.rebuild()?;
        self.engine.storage.clear_unrelated()?;
        self.engine.record_damage(damaged, &broken)?;
        self.engine.snapshot()
    }

    /// Accepts the damage found so far, and ends degraded mode. What was lost stays lost, and
    /// [`verify`](Self::verify) lists it as accepted.
    ///
    /// # Errors
    /// When the disk fails.
    pub fn accept_damage(&self) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| commit.push(Accept {}))
    }
}
