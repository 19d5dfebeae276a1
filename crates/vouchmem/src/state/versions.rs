//! The versions of one memory, and which of them is current once some are revoked.

use std::collections::BTreeMap;

use vouchmem_types::{KeyNo, RecordNo, RecordState, Timestamp};

use super::{Row, State};

/// What the versions of one memory have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Line {
    Key(KeyNo),
    /// With no key, the first version.
    Origin(RecordNo),
}

impl State {
    pub fn line_of(&self, record: RecordNo) -> Line {
        let row = self.row(record);
        row.key.map_or_else(|| Line::Origin(row.details().origin.unwrap_or(record)), Line::Key)
    }

    /// The lines that `records` have been current in, each with all that has been, oldest first.
    pub fn lines(&self, records: impl Iterator<Item = RecordNo>) -> BTreeMap<Line, Vec<RecordNo>> {
        let admitted = records.filter(|&record| self.row(record).was_current);
        let mut lines: BTreeMap<_, _> = admitted.map(|n| (self.line_of(n), Vec::new())).collect();
        for record in self.records_where(|row| row.was_current) {
            lines.entry(self.line_of(record)).and_modify(|versions| versions.push(record));
        }
        lines
    }

    /// Makes the lines of `records` what they would be had their revoked versions never been
    /// written. That depends on nothing but which are revoked, so undoing works in any order.
    pub(super) fn settle_lines(&mut self, records: impl Iterator<Item = RecordNo>) {
        for (line, mut versions) in self.lines(records) {
            versions.retain(|&version| self.row(version).details().pulled.is_none());
            let mut next = None;
            for &version in versions.iter().rev() {
                self.follow_with(version, next);
                // A version that was released late can have begun after the one that follows it.
                let from = self.row(version).live_from();
                next = Some((version, next.map_or(from, |(_, until)| from.min(until))));
            }
            if let Line::Key(key) = line {
                self.settle_key(key, &versions);
            }
        }
    }

    fn follow_with(&mut self, version: RecordNo, next: Option<(RecordNo, Timestamp)>) {
        let state = self.row(version).state;
        if state == RecordState::Expired {
            return;
        }

        let details = self.row_mut(version).details_mut();
        (details.successor, details.live_until) = next.unzip();
        match (state, next) {
            (RecordState::Live, Some(_)) => self.set_state(version, RecordState::Replaced),
            (RecordState::Replaced, None) => self.bring_back(version),
            _ => {}
        }
    }

    fn settle_key(&mut self, number: KeyNo, versions: &[RecordNo]) {
        let rows = || versions.iter().rev().map(|&version| self.row(version));
        let head = versions.last().copied();
        let baseline = head.and_then(|head| self.row(head).details().baseline);
        let baseline = baseline.filter(|baseline| versions.binary_search(baseline).is_ok());
        let tier = rows().map(|row: &Row| row.declared_tier).max().unwrap_or_default();
        // A version that was out when an older one was attested has never been measured against it.
        let is_covered = |head: RecordNo, from| {
            let details = self.row(head).details();
            head >= from || details.attestation.is_some() || details.live_from.is_some()
        };
        let attested = rows()
            .find_map(|row| row.details().attestation)
            .zip(head)
            .is_some_and(|((attested, from), head)| attested && is_covered(head, from));
        let key = &mut self.keys[number.0];
        (key.head, key.baseline, key.tier, key.attested) =
            (head, baseline.or(head), tier, attested);
        // The drift that revoked versions spent must not count against the next honest write.
        key.spent = Default::default();
    }

    /// Starts or ends the attestation of a key, at its current version.
    pub(super) fn set_attested(&mut self, head: RecordNo, attested: bool) {
        if let Some(key) = self.row(head).key.filter(|key| self.keys[key.0].head == Some(head)) {
            self.keys[key.0].attested = attested;
            self.row_mut(head).details_mut().attestation = Some((attested, self.next_record()));
        }
    }
}
