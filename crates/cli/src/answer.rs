//! What a command gives back. Its JSON form is what `--json` prints.

use std::collections::HashMap;

use serde::Serialize;
use vouchmem::{
    Activity, Alert, Deletion, DeletionStatus, Erased, Erasures, Held, Hit, ImportReport, LogPage,
    Page, Policy, Recall, RecordId, Revoked, SourceInfo, Status, Summary, Target, Trace,
    Verification, Why, Write, WriteStatus,
};
use vouchmem_share::request::HeldGroup;

use crate::failure::Exit;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Done {
        #[serde(skip)]
        message: String,
    },
    Write(Write),
    Batch {
        writes: Vec<Write>,
        notes: Vec<String>,
    },
    Deletion(Deletion),
    Get {
        hit: Option<Box<Hit>>,
        #[serde(skip)]
        target: Target,
    },
    Recall {
        #[serde(flatten)]
        recall: Recall,
        #[serde(skip_serializing_if = "Option::is_none")]
        prompt: Option<String>,
    },
    List(Page<Hit>),
    Count {
        count: u64,
    },
    History {
        versions: Vec<Hit>,
    },
    Import {
        #[serde(flatten)]
        report: ImportReport,
        notes: Vec<String>,
    },
    Review(Page<Held>),
    Groups {
        groups: Vec<HeldGroup>,
    },
    Released {
        released: Vec<RecordId>,
    },
    Rejected {
        rejected: Vec<RecordId>,
    },
    Alerts {
        alerts: Vec<Alert>,
    },
    Why(Box<Why>),
    Trace(Described<Trace>),
    Revoked(Described<Revoked>),
    Revocations {
        revocations: Vec<Revoked>,
    },
    Log(LogPage),
    Activity {
        activity: Vec<Activity>,
    },
    Erased(Described<Erased>),
    Erasures(Erasures),
    Sources {
        sources: Vec<SourceInfo>,
    },
    Namespaces {
        namespaces: Vec<String>,
    },
    Policy(Box<Policy>),
    Status(Status),
    Drift {
        drift: Option<f32>,
    },
    Head {
        head: String,
    },
    Verification {
        ok: bool,
        #[serde(flatten)]
        verification: Verification,
        /// What was done, if it was more than a check.
        #[serde(skip)]
        act: Option<String>,
    },
}

/// A report that lists ids, with the first few records of each list for people to read.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Described<T> {
    pub report: T,
    #[serde(skip)]
    pub summaries: HashMap<RecordId, Summary>,
    /// How many items of each list are shown.
    #[serde(skip)]
    pub shown: usize,
}

impl Answer {
    pub fn done(message: impl Into<String>) -> Self {
        Self::Done { message: message.into() }
    }

    pub fn verified(verification: Verification, act: Option<String>) -> Self {
        Self::Verification { ok: verification.is_ok(), verification, act }
    }

    pub fn exit(&self) -> Exit {
        let is_held = |write: &Write| write.status == WriteStatus::Quarantined;
        match self {
            Self::Write(write) if is_held(write) => Exit::Held,
            Self::Batch { writes, .. } if writes.iter().any(is_held) => Exit::Held,
            Self::Import { report, .. } if report.quarantined > 0 => Exit::Held,
            Self::Deletion(deletion) if deletion.status != DeletionStatus::Deleted => Exit::Held,
            Self::Get { hit: None, .. } | Self::Verification { ok: false, .. } => Exit::Failed,
            _ => Exit::Done,
        }
    }
}
