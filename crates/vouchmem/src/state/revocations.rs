//! How a revocation moves records, and what it keeps so that it can be undone.

use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordNo, RecordState, Sequence, SourceNo, Timestamp, event::Revoke};

use super::{HeldDelete, State};

/// A revocation that has not been undone.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RevocationRow {
    pub entry: Revoke,
    pub at: Timestamp,
    /// Whether the source has not been unfrozen since.
    pub still_bars: bool,

    dropped_requests: Vec<(RecordNo, HeldDelete)>,
    /// The factors that the source's reports had put on each record's trust.
    dropped_reports: Vec<(RecordNo, f32)>,
}

impl State {
    pub(super) fn revoke(&mut self, sequence: Sequence, revoke: &Revoke) {
        self.sources[revoke.source.0].revoked = true;
        revoke.pulled.iter().for_each(|&record| self.pull(record));
        for &record in &revoke.undeleted {
            self.row_mut(record).details_mut().spared += 1;
            if self.row(record).unrevoked_state() == RecordState::Deleted {
                self.bring_back(record);
            }
        }
        self.settle_lines(revoke.pulled.iter().chain(&revoke.undeleted).copied());
        let revocation = RevocationRow {
            entry: revoke.clone(),
            at: self.now,
            still_bars: true,
            dropped_requests: self.drop_requests(revoke),
            dropped_reports: self.drop_reports(revoke.source),
        };
        self.revocations.insert(sequence, revocation);
    }

    fn pull(&mut self, record: RecordNo) {
        let row = self.row_mut(record);
        let before = row.state;
        // Counted, so that it stays out until every revocation that covers it is undone.
        row.details_mut().pulled.get_or_insert((before, 0)).1 += 1;
        self.set_state(record, RecordState::Revoked);
    }

    /// Sets the state that a record has, or will have once it is no longer revoked.
    pub(super) fn set_unrevoked_state(&mut self, record: RecordNo, state: RecordState) {
        match &mut self.row_mut(record).details_mut().pulled {
            Some((unrevoked, _)) => *unrevoked = state,
            None => self.set_state(record, state),
        }
    }

    fn drop_requests(&mut self, revoke: &Revoke) -> Vec<(RecordNo, HeldDelete)> {
        let (mut held, mut dropped) = (std::mem::take(&mut self.held_deletes), Vec::new());
        held.retain(|&record, requests| {
            let is_covered = |request: &mut HeldDelete| {
                self.is_under(request.by, revoke.source) && Some(request.at) >= revoke.since
            };
            dropped.extend(requests.extract_if(.., is_covered).map(|request| (record, request)));
            !requests.is_empty()
        });
        self.held_deletes = held;
        dropped
    }

    /// Reports are kept by root and not by time, so all of a root's go.
    fn drop_reports(&mut self, source: SourceNo) -> Vec<(RecordNo, f32)> {
        let mut dropped = Vec::new();
        for (record, row) in (0..).map(RecordNo).zip(&mut self.rows) {
            if let Some(place) = row.details().reports.iter().position(|&(by, _)| by == source) {
                let details = row.details_mut();
                let (_, factor) = details.reports.remove(place);
                details.outcome_trust /= factor;
                dropped.push((record, factor));
            }
        }
        dropped
    }

    pub(super) fn undo_revocation(&mut self, sequence: Sequence) {
        let Some(revocation) = self.revocations.remove(&sequence) else { return };
        let RevocationRow { entry, dropped_requests, dropped_reports, .. } = revocation;
        let source = entry.source;
        self.sources[source.0].revoked &=
            self.revocations.values().any(|other| other.still_bars && other.entry.source == source);
        for &record in &entry.undeleted {
            let spared = &mut self.row_mut(record).details_mut().spared;
            if std::mem::replace(spared, spared.saturating_sub(1)) == 1 {
                self.set_unrevoked_state(record, RecordState::Deleted);
            }
        }
        entry.pulled.iter().for_each(|&record| self.put_back(record));
        self.settle_lines(entry.pulled.iter().chain(&entry.undeleted).copied());
        for (record, request) in dropped_requests {
            if self.row(record).is_live() {
                self.held_deletes.entry(record).or_default().push(request);
            }
        }
        for (record, factor) in dropped_reports {
            let details = self.row_mut(record).details_mut();
            details.outcome_trust *= factor;
            details.count_report(source, factor);
        }
    }

    fn put_back(&mut self, record: RecordNo) {
        let details = self.row_mut(record).details_mut();
        match details.pulled.take() {
            Some((state, count @ 2..)) => details.pulled = Some((state, count - 1)),
            Some((state, _)) => {
                details.was_undeleted = true;
                self.set_state(record, state);
            }
            None => {}
        }
    }
}
