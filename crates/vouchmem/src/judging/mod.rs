//! Putting pairs of records to the judge: each pair once, never under a lock, within a budget.
//!
//! A new record is compared with its older neighbours in the background. A read judges whatever
//! it is about to serve that has not been, and flags what its budget does not reach.

mod docket;
mod hearing;
mod neighbours;

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use vouchmem_types::{Judge, ModelError};

pub(crate) use docket::Docket;

use crate::{
    Policy, Progress, Result,
    engine::{Engine, view::View},
};

/// How long a judge that has failed is left alone, so that no read waits on it again and again.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
const RECORDS_PER_DOCKET: usize = 32;

/// The work that one call may still cause.
pub(crate) struct Budget {
    model_calls: usize,
    /// Text that may be fetched and screened.
    bytes: usize,
    /// Records whose neighbours may be looked up.
    records: usize,
    /// Pairs that this call has found unrelated without a model.
    screened: foldhash::HashSet<(vouchmem_types::RecordNo, vouchmem_types::RecordNo)>,
}

impl Budget {
    pub fn for_a_read(policy: &Policy) -> Self {
        Self {
            model_calls: policy.contradiction.model_calls,
            bytes: 4 << 20,
            records: 256,
            screened: Default::default(),
        }
    }

    fn unlimited() -> Self {
        Self {
            model_calls: usize::MAX,
            bytes: usize::MAX,
            records: usize::MAX,
            screened: Default::default(),
        }
    }
}

/// The judge's last failure, until it next succeeds.
#[derive(Default)]
pub(crate) struct JudgeFailure(Mutex<Option<(Instant, ModelError)>>);

impl JudgeFailure {
    pub fn is_recent(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|(at, _)| at.elapsed() < REST_AFTER_FAILURE)
    }

    pub fn last(&self) -> Option<ModelError> {
        self.0.lock().as_ref().map(|(_, error)| error.clone())
    }
}

impl Engine {
    pub fn ask_judge<T>(
        &self,
        ask: impl FnOnce(&dyn Judge) -> Result<T, ModelError>,
    ) -> Result<T, ModelError> {
        if let Some(error) = self.judge_failure.last().filter(|_| self.judge_failure.is_recent()) {
            return Err(error);
        }
        let answer = ask(&*self.options.judge);
        *self.judge_failure.0.lock() =
            answer.as_ref().err().map(|error| (Instant::now(), error.clone()));
        answer
    }

    /// Compares up to `limit` waiting records with their neighbours. The newest go first, so that
    /// a large import does not delay the check on what is written after it.
    pub fn examine(&self, limit: usize, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let _examining = self.examining.lock();
        let waiting: Vec<_> =
            self.serving()?.state.unexamined.iter().rev().take(limit).copied().collect();
        for (round, records) in waiting.rchunks(RECORDS_PER_DOCKET).enumerate() {
            if self.closing.load(Ordering::Relaxed) {
                break;
            }
            progress(Progress {
                stage: "judging",
                done: (round * RECORDS_PER_DOCKET) as u64,
                total: Some(waiting.len() as u64),
            });
            let (mut docket, mut budget) = (Docket::default(), Budget::unlimited());
            for &record in records.iter().rev() {
                // The lock is taken for one record at a time, so that writers do not queue behind it.
                let serving = self.serving()?;
                if serving.state.unexamined.contains(&record) {
                    docket.add_record(
                        &View::new(
                            &self.storage,
                            &serving,
                            Some(serving.state.row(record).namespace),
                        ),
                        self,
                        record,
                        &mut budget,
                    );
                }
            }
            docket.hear(self, &mut budget)?;
        }
        Ok(())
    }
}
