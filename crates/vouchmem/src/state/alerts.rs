//! The queue of alerts. Repeats fold into one, so that a flood is one decision.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use vouchmem_types::{KeyNo, NamespaceNo, Reason, RecordNo, Sequence, SourceNo, Timestamp};

use super::State;
use crate::AlertKind;

const MOST_EXAMPLES: usize = 8;

/// Alerts with the same subject are repeats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub kind: AlertKind,
    pub tenant: Option<NamespaceNo>,
    pub source: Option<SourceNo>,
    pub key: Option<KeyNo>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AlertRow {
    pub subject: Subject,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    pub count: u64,
    pub examples: Vec<RecordNo>,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alerts {
    pub open: BTreeMap<u64, AlertRow>,
    by_subject: HashMap<Subject, u64>,
}

impl Alerts {
    /// The alerts that the entries from `sequence` on have opened.
    pub fn opened_since(&self, sequence: Sequence) -> impl Iterator<Item = (&u64, &AlertRow)> {
        self.open.range(sequence.saturating_mul(16)..)
    }

    pub(super) fn dismiss(&mut self, id: u64) {
        if let Some(alert) = self.open.remove(&id) {
            self.by_subject.remove(&alert.subject);
        }
    }
}

impl State {
    pub(super) fn alert(
        &mut self,
        sequence: Sequence,
        subject: Subject,
        records: &[RecordNo],
        reasons: &[Reason],
    ) {
        let id = *self
            .alerts
            .by_subject
            .entry(subject)
            .or_insert(sequence.saturating_mul(16) | subject.kind as u64);
        let now = self.now;
        let alert = self.alerts.open.entry(id).or_insert_with(|| AlertRow {
            subject,
            first_at: now,
            last_at: now,
            count: 0,
            examples: Vec::new(),
            reasons: Vec::new(),
        });
        alert.count += 1;
        alert.last_at = now;
        add_examples(&mut alert.examples, records);
        add_examples(&mut alert.reasons, reasons);
    }

    /// Raises an alert on what `source` did to `records`. It folds by the root, labels and all.
    pub(super) fn alert_on(
        &mut self,
        sequence: Sequence,
        kind: AlertKind,
        source: SourceNo,
        records: &[RecordNo],
        reasons: &[Reason],
    ) {
        let row = self.row(records[0]);
        let key = row.key.filter(|_| matches!(kind, AlertKind::SlowOverwrite | AlertKind::Burst));
        let subject =
            Subject { kind, tenant: Some(row.tenant), source: Some(self.root_of(source)), key };
        self.alert(sequence, subject, records, reasons);
    }

    /// Raises the alerts that the verdict on a write or a delete calls for.
    pub(super) fn alert_on_verdict(
        &mut self,
        sequence: Sequence,
        source: SourceNo,
        record: RecordNo,
        held: bool,
        reasons: &[Reason],
    ) {
        // A lower tier's attempt is held for that, whatever it says, so the key is in no danger of moving.
        let is_overwrite =
            self.row(record).key.is_some() && !(held && reasons.contains(&Reason::LowerTier));
        let kind_of = |&reason: &Reason| match reason {
            Reason::Burst => Some(AlertKind::Burst),
            Reason::SuspectDelete => Some(AlertKind::SuspectDelete),
            Reason::UnusualRate { .. } | Reason::UnusualRootRate { .. } if !held => {
                Some(AlertKind::Rate)
            }
            _ if vouchmem_policy::drift::is_drift(reason) && is_overwrite => {
                Some(AlertKind::SlowOverwrite)
            }
            _ => None,
        };
        let mut kinds: Vec<_> = reasons
            .iter()
            .filter_map(kind_of)
            .chain(held.then_some(AlertKind::Quarantine))
            .collect();
        kinds.dedup();
        for kind in kinds {
            self.alert_on(sequence, kind, source, &[record], reasons);
        }
    }
}

fn add_examples<T: Copy + PartialEq>(examples: &mut Vec<T>, more: &[T]) {
    for example in more {
        if examples.len() < MOST_EXAMPLES && !examples.contains(example) {
            examples.push(*example);
        }
    }
}
