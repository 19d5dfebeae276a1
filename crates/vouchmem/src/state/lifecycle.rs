//! How entries move a record between states, and keep its key in step.

use vouchmem_policy::drift::Spent;
use vouchmem_types::{
    Conversation, NamespaceNo, Reason, RecordNo, RecordState, Sequence,
    event::{Delete, Parent, Put, Quarantine, Undelete},
};

use super::{HeldDelete, Row, State, StoredVector, UNEXAMINED, row::Details};

impl State {
    pub(super) fn put(&mut self, sequence: Sequence, put: &Put) {
        let record = put.record;
        let known = |other: &RecordNo| self.rows.get(other.0 as usize).is_some_and(Row::exists);
        let parents: Vec<_> =
            put.parents.iter().filter(|parent| known(&parent.record)).copied().collect();
        let replaces = put.replaces.filter(known);
        let mut details = Details {
            reasons: put.reasons.clone(),
            ancestor: self.ancestor_through(&parents),
            replaces,
            origin: replaces
                .filter(|_| put.key.is_none())
                .map(|older| self.row(older).details().origin.unwrap_or(older)),
            baseline: match put.key {
                Some(key) => self.keys[key.0].baseline.filter(|_| put.drift.is_some()),
                None => replaces
                    .map(|replaced| self.row(replaced).details().baseline.unwrap_or(replaced)),
            },
            expires_at: put.expires_at,
            starting_trust: put.trust,
            parents,
            ..Details::default()
        };
        if let Some(original) = replaces.filter(|_| put.keeps_text) {
            let kept = self.row(original).details();
            (details.since, details.founder) = (Some(kept.since.unwrap_or(original)), kept.founder);
            (details.outcome_trust, details.reports) = (kept.outcome_trust, kept.reports.clone());
        }
        for parent in &details.parents {
            self.row_mut(parent.record).details_mut().has_children = true;
        }
        let tenant = self.tenant_of(put.namespace);
        let records = &mut self.tenants.entry(tenant).or_default().records;
        records.push(record);
        let mut row = Row {
            doc: records.len() as u32 - 1,
            id: self.make_id(record, put.content),
            imported: put.imported,
            tier: put.tier,
            declared_tier: put.declared_tier,
            judged_floor: UNEXAMINED,
            author: put.author,
            root: self.root_of(put.author),
            namespace: put.namespace,
            tenant,
            key: put.key,
            sequence,
            content: put.content,
            written_at: self.now,
            vector: put.vector.map(|commitment| StoredVector { sequence, commitment }),
            ..Row::default()
        };
        row.set_details(details);
        self.rows.resize_with(record.0 as usize, Row::default);
        self.rows.push(row);

        self.set_state(record, put.state);
        if put.state == RecordState::Live {
            self.take_place(record, put.drift);
            self.tenants.entry(tenant).or_default().sample(self.rows[record.0 as usize].doc);
            if put.is_turn {
                self.add_turn(record, put);
            }
            if !put.imported {
                self.count_write(record);
            }
        }
        self.alert_on_verdict(
            sequence,
            put.author,
            record,
            put.state == RecordState::Quarantined,
            &put.reasons,
        );
    }

    /// The top of the lineage that a record with these parents joins, and its depth there.
    pub fn ancestor_through(&self, parents: &[Parent]) -> Option<(RecordNo, u8)> {
        let declared = parents.iter().filter(|parent| !parent.inferred);
        let lines = declared
            .map(|parent| self.row(parent.record).details().ancestor.unwrap_or((parent.record, 0)));
        lines.min().map(|(ancestor, depth)| (ancestor, depth.saturating_add(1)))
    }

    pub fn last_turn(
        &self,
        namespace: NamespaceNo,
        conversation: Conversation,
    ) -> Option<RecordNo> {
        self.last_turns.get(&(namespace, conversation)).copied()
    }

    fn add_turn(&mut self, record: RecordNo, put: &Put) {
        let previous = self.last_turns.insert((put.namespace, put.conversation), record);
        self.row_mut(record).first_turn =
            previous.map_or(Some(record), |previous| self.row(previous).first_turn);
        if let Some(previous) = previous {
            self.row_mut(previous).next_turn = Some(record);
            self.row_mut(record).previous_turn = Some(previous);
        }
    }

    /// Retires the version that `record` replaces. With no `drift`, it is its key's new baseline.
    fn take_place(&mut self, record: RecordNo, drift: Option<f32>) {
        self.row_mut(record).was_current = true;
        let (row, now) = (self.row(record), self.now);
        let (mut replaced, tier) = (row.details().replaces, row.declared_tier);
        if let Some(key) = row.key {
            let key = &mut self.keys[key.0];
            replaced = key.head.replace(record).filter(|&head| head != record);
            key.tier = key.tier.max(tier);
            match drift {
                Some(distance) => key.spent = key.spent.after(distance, now),
                None => (key.baseline, key.spent) = (Some(record), Spent::default()),
            }
            // The key may have been written while the record was held.
            if replaced.is_some_and(|replaced| replaced < record) {
                self.row_mut(record).details_mut().replaces = replaced;
            }
        }
        if let Some(replaced) =
            replaced.filter(|&replaced| self.row(replaced).state == RecordState::Live)
        {
            self.set_state(replaced, RecordState::Replaced);
            self.row_mut(replaced).details_mut().successor = Some(record);
        }
    }

    pub(super) fn delete(&mut self, sequence: Sequence, delete: &Delete) {
        let (record, now) = (delete.record, self.now);
        let tenant = self.row(record).tenant;
        if !delete.held {
            let asked =
                self.held_deletes.get(&record).filter(|_| delete.seconds).into_iter().flatten();
            let deleters = asked
                .map(|asked| (asked.by, asked.at))
                .chain(delete.by.map(|by| (by, now)))
                .collect();
            self.set_state(record, RecordState::Deleted);
            let details = self.row_mut(record).details_mut();
            (details.deleted_by, details.deleters) = (delete.by, deleters);
            (details.undeleted_by, details.spared) = (None, 0);
        }
        let Some(by) = delete.by else {
            // Only the value takes the attestation with it, not a version from history.
            return self.set_attested(record, false);
        };
        if delete.held {
            self.held_deletes.entry(record).or_default().push(HeldDelete {
                by,
                at: now,
                reasons: delete.reasons.clone(),
            });
        } else {
            self.count_delete(tenant, by);
        }
        if delete.reasons.contains(&Reason::SuspectDelete) {
            self.conduct_mut(tenant, by).suspect_delete_on = Some(now.day());
        }
        self.alert_on_verdict(sequence, by, record, delete.held, &delete.reasons);
    }

    pub(super) fn undelete(&mut self, &Undelete { record, by }: &Undelete) {
        self.row_mut(record).details_mut().undeleted_by = by.map(|by| (by, self.now));
        // Or a lie could lie in wait, deleted, and come back as the older record.
        let row = self.row(record);
        if row.details().deleted_by.is_some_and(|deleter| self.root_of(deleter) == row.root) {
            self.row_mut(record).details_mut().since = Some(RecordNo(self.next_record().0 - 1));
        }
        self.bring_back(record);
    }

    /// Returns a record that was away to the state that its span gives it.
    pub(super) fn bring_back(&mut self, record: RecordNo) {
        let details = self.row_mut(record).details_mut();
        details.was_undeleted = true;
        let state = match details.live_until {
            None => RecordState::Live,
            until if until == details.expires_at => RecordState::Expired,
            Some(_) => RecordState::Replaced,
        };
        self.set_unrevoked_state(record, state);
    }

    pub(super) fn quarantine(&mut self, sequence: Sequence, event: &Quarantine) {
        self.set_state(event.record, RecordState::Quarantined);
        self.row_mut(event.record).details_mut().reasons.push(event.reason);
        self.alert_on_verdict(
            sequence,
            self.row(event.record).author,
            event.record,
            true,
            &[event.reason],
        );
    }

    /// The operator has looked at the record, so it sheds its doubts and is its key's new baseline.
    pub(super) fn release(&mut self, record: RecordNo) {
        let now = self.now;
        let details = self.row_mut(record).details_mut();
        (details.live_from, details.baseline, details.reasons) = (Some(now), None, Vec::new());
        // The version that it was to replace may have been revoked since.
        let replaces = details.replaces;
        let mut older =
            std::iter::successors(replaces, |&older| self.row(older).details().replaces);
        if let Some(older) = older.find(|&older| self.row(older).details().pulled.is_none()) {
            self.row_mut(record).details_mut().replaces = Some(older);
        }
        let row = self.row(record);
        let tenant = row.tenant;
        let is_overtaken = match row.key {
            Some(key) => self.keys[key.0].head > Some(record),
            None => row.details().replaces.is_some_and(|replaced| {
                self.row(replaced).details().successor.is_some_and(|next| next != record)
            }),
        };
        if row.details().expires_at.is_some_and(|time| time <= now) {
            // It must not take the place of a value that is still good.
            self.set_state(record, RecordState::Expired);
        } else if is_overtaken {
            self.row_mut(record).was_current = true;
            self.set_state(record, RecordState::Replaced);
        } else {
            self.set_state(record, RecordState::Live);
            self.take_place(record, None);
        }
        self.tenants.entry(tenant).or_default().irregular.insert(record);
    }

    pub(super) fn reject(&mut self, record: RecordNo) {
        self.held_deletes.remove(&record);
        if self.row(record).state == RecordState::Quarantined {
            self.set_state(record, RecordState::Rejected);
        }
    }

    pub(super) fn expire(&mut self, record: RecordNo) {
        if self.row(record).state == RecordState::Live {
            self.set_state(record, RecordState::Expired);
        }
    }

    pub(super) fn attest(&mut self, record: RecordNo) {
        let row = self.row_mut(record);
        if row.key.is_some() {
            let details = row.details_mut();
            (details.baseline, details.reasons) = (None, Vec::new());
            self.take_place(record, None);
            self.set_attested(record, true);
        }
    }

    /// Every change of a record's state passes here, which keeps the sets of records in step.
    pub(super) fn set_state(&mut self, record: RecordNo, state: RecordState) {
        let now = self.now;
        let row = self.row_mut(record);
        if row.state == RecordState::Erased {
            return;
        }
        let before = std::mem::replace(&mut row.state, state);
        let (tenant, root, expires_at) = (row.tenant, row.root, row.details().expires_at);
        if state == RecordState::Live {
            // Records written while it was away have not been compared with it.
            row.judged_floor = UNEXAMINED;
            self.unexamined.insert(record);
            self.expiries.extend(expires_at.map(|time| (time, record)));
        } else if before == RecordState::Live {
            self.unexamined.remove(&record);
            expires_at.into_iter().for_each(|time| _ = self.expiries.remove(&(time, record)));
        }
        if state != RecordState::Live {
            self.held_deletes.remove(&record);
        }
        if matches!(state, RecordState::Replaced | RecordState::Expired) {
            let until = expires_at.filter(|_| state == RecordState::Expired).unwrap_or(now);
            self.row_mut(record).details_mut().live_until.get_or_insert(until);
            self.tenants.entry(tenant).or_default().irregular.insert(record);
        }
        if state == RecordState::Quarantined && self.quarantined.insert(record) {
            self.conduct_mut(tenant, root).quarantined += 1;
        } else if state != RecordState::Quarantined && self.quarantined.remove(&record) {
            self.conduct_mut(tenant, root).quarantined -= 1;
        }
        self.changed.push(record);
    }
}
