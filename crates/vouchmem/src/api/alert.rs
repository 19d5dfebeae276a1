//! Events that the operator should know of.

use serde::{Deserialize, Serialize};
use vouchmem_types::{Reason, RecordId, Timestamp, worded_enum};

use crate::{
    api::verdict::as_sentences,
    state::{AlertRow, State},
};

worded_enum! {
    /// What an alert is about.
    // An alert's id has four bits for its kind.
    #[non_exhaustive]
    pub enum AlertKind: "a kind of alert" {
        /// Writes or deletes are waiting for review.
        Quarantine = "quarantine",
        /// A key is being rewritten in a burst.
        Burst = "burst",
        /// A key has moved away from its baseline.
        SlowOverwrite = "slow-overwrite",
        /// A source is writing much more than it used to.
        Watch = "watch",
        /// A source has been frozen.
        Freeze = "freeze",
        /// A delete looks like part of an attack.
        SuspectDelete = "suspect-delete",
        /// A search found a suspiciously uniform group of records.
        Coherence = "coherence",
        /// Two authors disagree.
        Contradiction = "contradiction",
        /// A record or the log does not match what was written.
        BrokenProvenance = "broken-provenance",
        /// A source whose writes are never held is past its daily limit.
        Rate = "rate",
    }
}

impl AlertKind {
    fn advice(self) -> &'static str {
        match self {
            Self::Quarantine => {
                "Requests from this source are held. Review them, and release or reject them."
            }
            Self::Burst => {
                "This key is being rewritten in a burst. If it is scratch state, declare it volatile."
            }
            Self::SlowOverwrite => {
                "This key has moved away from its baseline. Read its history, then attest it or roll it back."
            }
            Self::Watch => {
                "This source is writing much more than it used to. Nothing is held unless it also contradicts others or asks for a suspect delete."
            }
            Self::Freeze => {
                "This source grew fast and worked against other sources' records, so its writes are now held and its records flagged. Unfreeze it if that was honest."
            }
            Self::SuspectDelete => {
                "This source asked to delete another's record in a way that suggests an attack. The record is still served."
            }
            Self::Coherence => {
                "Records from this source agree more than honest ones do. They are flagged, and share few places in a search."
            }
            Self::Contradiction => {
                "This source's records contradict older ones. Both sides are served, flagged; delete the wrong one."
            }
            Self::BrokenProvenance => {
                "Stored data does not match the log. Verify the store, and restore a backup if you have one."
            }
            Self::Rate => {
                "This source is past its daily limit, and was not held. If that is expected, grant it a daily number of writes."
            }
        }
    }
}

/// Something for the operator to look at. Repeats fold into it until it is dismissed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alert {
    /// Its id, for [`Store::dismiss`](crate::Store::dismiss).
    pub id: u64,
    /// What it is about.
    pub kind: AlertKind,
    /// What happened, and what to do.
    pub explanation: String,
    /// The tenant, unless it concerns the whole store.
    pub tenant: Option<String>,
    /// The source concerned.
    pub source: Option<String>,
    /// The key concerned.
    pub key: Option<String>,
    /// How many events have folded into it.
    pub count: u64,
    /// When the first happened.
    pub first_at: Timestamp,
    /// When the last happened.
    pub last_at: Timestamp,
    /// The first few records concerned.
    pub records: Vec<RecordId>,
    /// The first few reasons given.
    #[serde(flatten, with = "as_sentences")]
    pub reasons: Vec<Reason>,
}

impl Alert {
    pub(crate) fn new(state: &State, id: u64, row: &AlertRow) -> Self {
        let subject = row.subject;
        Self {
            id,
            kind: subject.kind,
            explanation: subject.kind.advice().to_owned(),
            tenant: subject.tenant.map(|tenant| state.namespaces.name(tenant.0).to_owned()),
            source: subject.source.map(|source| state.sources.name(source.0).to_owned()),
            key: subject.key.map(|key| state.key_name(key).to_owned()),
            count: row.count,
            first_at: row.first_at,
            last_at: row.last_at,
            records: row.examples.iter().map(|&record| state.row(record).id()).collect(),
            reasons: row.reasons.clone(),
        }
    }
}
