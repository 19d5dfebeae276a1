//! How a revocation moves records and keys, and what it keeps so that it can be undone.

use serde::{Deserialize, Serialize};
use vouchmem_types::{
    KeyNo, RecordNo, RecordState, Sequence, SourceNo, Timestamp,
    event::{Fallback, Revoke},
};

use super::{HeldDelete, Key, State};

/// A revocation that has not been undone.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RevocationRow {
    pub entry: Revoke,
    pub at: Timestamp,
    /// As they were before.
    keys: Vec<(KeyNo, Key)>,
    dropped_requests: Vec<(RecordNo, HeldDelete)>,
    /// The factors that the source's reports had put on each record's trust.
    dropped_reports: Vec<(RecordNo, f32)>,
}

impl State {
    pub(super) fn revoke(&mut self, sequence: Sequence, revoke: &Revoke) {
        self.sources[revoke.source.0].revoked = true;
        let mut keys: Vec<_> = revoke.pulled.iter().filter_map(|&n| self.row(n).key).collect();
        keys.sort_unstable();
        keys.dedup();
        let keys: Vec<_> = keys.into_iter().map(|key| (key, self.keys[key.0].clone())).collect();

        revoke.pulled.iter().for_each(|&record| self.pull(record));
        revoke.fallbacks.iter().for_each(|&fallback| self.fall_back(fallback));
        keys.iter().for_each(|&(key, _)| self.shed_pulled_versions(key));
        revoke.undeleted.iter().for_each(|&record| self.take_back_delete(record));
        let revocation = RevocationRow {
            entry: revoke.clone(),
            at: self.now,
            keys,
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

    fn fall_back(&mut self, Fallback { from, to }: Fallback) {
        if let Some(key) = self.row(from).key {
            self.keys[key.0].head = to;
        }
        let Some(to) = to else { return };
        let details = self.row_mut(to).details_mut();
        if details.successor.take().is_some() {
            details.live_until = None;
        }
        if self.row(to).state == RecordState::Replaced {
            self.bring_back(to);
        }
    }

    /// Takes from a key the tier, baseline and attestation that only pulled versions gave it.
    fn shed_pulled_versions(&mut self, number: KeyNo) {
        let mut key = self.keys[number.0].clone();
        let versions = self.versions_from(key.head).map(|version| self.row(version));
        let standing: Vec<_> = versions.filter(|row| row.details().pulled.is_none()).collect();
        key.tier = standing.iter().map(|row| row.declared_tier).max().unwrap_or_default();
        if key.baseline.is_some_and(|baseline| self.row(baseline).details().pulled.is_some()) {
            let older = key.head.and_then(|head| self.row(head).details().baseline);
            key.baseline = older.filter(|&older| self.row(older).is_in_history()).or(key.head);
            key.attested &= standing.iter().any(|row| row.details().was_attested);
        }
        // The drift that pulled versions spent must not count against the next honest write.
        key.spent = Default::default();
        self.keys[number.0] = key;
    }

    fn take_back_delete(&mut self, record: RecordNo) {
        let row = self.row(record);
        if row.state != RecordState::Deleted {
            return;
        }
        if row.key.is_some_and(|key| self.keys[key.0].head != Some(record)) {
            let details = self.row_mut(record).details_mut();
            details.live_until.get_or_insert(details.deleted_at);
        }
        self.bring_back(record);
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
        let RevocationRow { entry, keys, dropped_requests, dropped_reports, .. } = revocation;
        let source = entry.source;
        self.sources[source.0].revoked &=
            self.revocations.values().any(|other| other.entry.source == source);
        for record in entry.undeleted {
            if self.row(record).is_in_history() {
                self.set_state(record, RecordState::Deleted);
            }
        }
        entry.pulled.into_iter().for_each(|record| self.put_back(record));
        entry.fallbacks.into_iter().for_each(|fallback| self.undo_fallback(fallback));
        for (number, before) in keys {
            let key = &mut self.keys[number.0];
            if key.head.is_some() && key.head == before.head {
                *key = Key { volatile: key.volatile, ..before };
            }
        }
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
        let pulled = &mut self.row_mut(record).details_mut().pulled;
        let Some((before, count)) = pulled.take() else { return };
        *pulled = (count > 1).then_some((before, count.saturating_sub(1)));
        if count > 1 || self.row(record).state != RecordState::Revoked {
            return;
        }
        if before == RecordState::Live {
            self.return_to_place(record);
        } else {
            self.set_state(record, before);
        }
    }

    /// Makes a record live again, unless a later version has been admitted meanwhile.
    fn return_to_place(&mut self, record: RecordNo) {
        let row = self.row(record);
        let current = match row.key {
            Some(key) => self.keys[key.0].head,
            None => self.versions_from(row.details().replaces).find_map(|older| {
                let older_row = self.row(older);
                let detour = older_row.details().successor.filter(|&next| next > record);
                detour.or(older_row.is_live().then_some(older))
            }),
        };
        if current > Some(record) {
            return self.set_state(record, RecordState::Replaced);
        }
        self.bring_back(record);
        self.succeed(current, record);
    }

    /// Puts a version that was not live, such as a deleted one, back at the end of its line.
    fn undo_fallback(&mut self, Fallback { from, to }: Fallback) {
        let row = self.row(from);
        let is_unchanged = row.key.is_none_or(|key| self.keys[key.0].head == to);
        if is_unchanged && row.details().pulled.is_none() && row.state != RecordState::Erased {
            self.succeed(to, from);
        }
    }

    fn succeed(&mut self, older: Option<RecordNo>, record: RecordNo) {
        let row = self.row(record);
        let since = row.details().live_from.unwrap_or(row.written_at);
        if let Some(key) = row.key {
            self.keys[key.0].head = Some(record);
        }
        if let Some(older) = older.filter(|&older| older < record && self.row(older).is_live()) {
            // Its span ends where the next version's began, which may have been pulled too.
            let next = self.versions_from(Some(record)).take_while(|&next| next > older).last();
            let next = next.unwrap_or(record);
            let until = if next == record { since } else { self.row(next).written_at };
            let details = self.row_mut(older).details_mut();
            (details.live_until, details.successor) = (Some(until), Some(next));
            self.set_state(older, RecordState::Replaced);
        }
    }
}
