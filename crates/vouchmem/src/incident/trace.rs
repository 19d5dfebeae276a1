//! `trace`: all that a source has touched.

use serde::{Deserialize, Serialize};
use vouchmem_types::{DAY, ReceiptId, RecordId, RecordNo, RecordState, SourceNo, Timestamp};

use crate::{
    Result, Store,
    state::{Row, State},
};

/// What a source and its labels did, and where that went. Records are listed oldest first, in
/// whatever state; [`Store::summaries`] describes them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// What it wrote, or brought back from a delete.
    pub written: Vec<RecordId>,
    /// What else derives from that, at any depth, by declared or inferred parents.
    pub derived: Vec<RecordId>,
    /// Other records whose place those took.
    pub replaced: Vec<RecordId>,
    /// Other records that it deleted, or asked for the delete of.
    pub deleted: Vec<RecordId>,
    /// The reads that served a written or derived record, oldest first.
    pub recalls: Vec<TracedRecall>,
    /// Reads before this time are no longer on record. A crash can also lose the last second's.
    pub recalls_from: Timestamp,
}

/// One read that served a traced record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TracedRecall {
    /// Its receipt.
    pub receipt: ReceiptId,
    /// Who read.
    pub reader: String,
    /// When.
    pub at: Timestamp,
    /// The traced records among its hits.
    pub records: Vec<RecordId>,
}

/// The records that a trace lists and a revocation acts on, each list sorted.
pub(super) struct Reach {
    pub written: Vec<RecordNo>,
    pub derived: Vec<RecordNo>,
    /// Both of those together.
    pub all: Vec<RecordNo>,
    pub deleted: Vec<RecordNo>,
}

fn covers(
    state: &State,
    source: SourceNo,
    since: Option<Timestamp>,
) -> impl Fn(&(SourceNo, Timestamp)) -> bool {
    move |&(by, at)| Some(at) >= since && state.is_under(by, source)
}

/// Whether the source wrote a record, or undid a delete of it that would otherwise stand.
pub(super) fn is_doing_of(
    state: &State,
    source: SourceNo,
    since: Option<Timestamp>,
    row: &Row,
) -> bool {
    let (covers, details) = (covers(state, source, since), row.details());
    covers(&(row.author, row.written_at))
        || (details.undeleted_by.iter().any(&covers) && !details.deleters.iter().any(&covers))
}

impl Reach {
    pub fn of(state: &State, source: SourceNo, since: Option<Timestamp>, inferred: bool) -> Self {
        let written = state.records_where(|row| is_doing_of(state, source, since, row));
        let derived = state.descendants(&written, inferred);
        let mut all = [&written[..], &derived[..]].concat();
        all.sort();
        let mut deleted = state.records_where(|row| {
            (row.unrevoked_state() == RecordState::Deleted || row.details().spared > 0)
                && row.is_stored()
                && row.details().deleters.iter().any(covers(state, source, since))
        });
        deleted.retain(|record| all.binary_search(record).is_err());
        Self { written, derived, all, deleted }
    }

    pub fn has(&self, record: RecordNo) -> bool {
        self.all.binary_search(&record).is_ok()
    }
}

impl Store {
    /// What a source and its labels wrote and deleted, from `since` on or ever, what derives from
    /// that, and which reads served it.
    ///
    /// # Errors
    /// When the source is unknown.
    pub fn trace(&self, source: &str, since: Option<Timestamp>) -> Result<Trace> {
        let engine = &self.engine;
        let serving = engine.serving()?;
        let state = &serving.state;
        let reach = Reach::of(state, state.source(source)?, since, true);
        let replaced = state.records_where(|row| {
            row.details().successor.is_some_and(|successor| reach.has(successor))
        });
        let mut trace = Trace {
            replaced: state.ids(replaced.into_iter().filter(|&record| !reach.has(record))),
            written: state.ids(reach.written),
            derived: state.ids(reach.derived),
            deleted: state.ids(reach.deleted),
            recalls: Vec::new(),
            recalls_from: engine.now(state) - DAY * serving.policy.outcome.receipt_days,
        };
        drop(serving);

        engine.write_receipts()?;
        let traced: foldhash::HashSet<_> = trace.written.iter().chain(&trace.derived).collect();
        let mut receipts = Vec::new();
        engine.storage.visit_receipts(None, |id, receipt| {
            if receipt.served().any(|served| traced.contains(&served)) {
                receipts.push((id, receipt));
            }
        })?;
        receipts.sort_by_key(|(id, receipt)| (receipt.at, *id));
        let serving = engine.serving()?;
        let recalls = receipts.iter().map(|(id, receipt)| TracedRecall {
            receipt: *id,
            reader: serving.state.sources.name(receipt.source.0).to_owned(),
            at: receipt.at,
            records: receipt.served().filter(|id| traced.contains(id)).collect(),
        });
        trace.recalls = recalls.collect();
        Ok(trace)
    }
}
