//! A plain model of a store that the three built-in sources write to: a list of records.

use std::collections::HashMap;

use vouchmem::{Memory, RecordId, RecordState, Tier, Timestamp, WriteStatus};

/// What a writer supplies.
#[derive(Debug, Clone, PartialEq)]
pub struct Content {
    pub text: String,
    pub key: Option<String>,
    pub year: Option<i64>,
    pub tags: Vec<&'static str>,
    pub city: Option<&'static str>,
    pub happened_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
}

impl Content {
    pub fn metadata(&self) -> vouchmem::Metadata {
        let mut metadata = vouchmem::Metadata::default();
        self.year.iter().for_each(|year| metadata.set("year", year).unwrap());
        self.city
            .iter()
            .for_each(|city| metadata.set("place", HashMap::from([("city", city)])).unwrap());
        metadata.set("tags", &self.tags).unwrap();
        metadata
    }

    pub fn memory(&self) -> Memory {
        let memory = Memory::new(&self.text).metadata(self.metadata());
        let memory = self.key.iter().fold(memory, Memory::key);
        let memory = self.happened_at.into_iter().fold(memory, Memory::happened_at);
        self.expires_at.into_iter().fold(memory, Memory::expires_at)
    }
}

#[derive(Debug, Clone)]
pub struct Row {
    pub id: RecordId,
    pub content: Content,
    pub namespace: &'static str,
    /// Each tier has one source, so this is the author too.
    pub tier: Tier,
    pub state: RecordState,
    pub written_at: Timestamp,
    pub live_from: Timestamp,
    /// When and how it stopped being live, other than by a delete.
    pub ended: Option<(Timestamp, RecordState)>,
    /// The record without a key that it is an update of.
    pub updates: Option<usize>,
    /// `None` for the operator.
    pub deleted_by: Option<Tier>,
    pub has_held_delete: bool,
}

impl Row {
    pub fn is_live(&self) -> bool {
        self.state == RecordState::Live
    }

    pub fn is_in_history(&self) -> bool {
        matches!(self.state, RecordState::Live | RecordState::Replaced | RecordState::Expired)
    }

    pub fn was_live_at(&self, time: Timestamp) -> bool {
        self.is_in_history()
            && self.live_from <= time
            && self.ended.is_none_or(|(end, _)| time < end)
    }

    pub fn is_under(&self, namespace: &str) -> bool {
        format!("{}/", self.namespace).starts_with(&format!("{namespace}/"))
    }

    pub fn awaits_review(&self) -> bool {
        self.state == RecordState::Quarantined || self.has_held_delete
    }

    fn end(&mut self, time: Timestamp, state: RecordState) {
        (self.state, self.ended, self.has_held_delete) = (state, Some((time, state)), false);
    }
}

#[derive(Default)]
pub struct Model {
    pub now: Timestamp,
    pub rows: Vec<Row>,
    /// Each key's last admitted version, and the highest tier that has written it.
    keys: HashMap<(&'static str, String), (usize, Tier)>,
}

impl Model {
    pub fn head(&self, namespace: &'static str, key: &str) -> Option<usize> {
        Some(self.keys.get(&(namespace, key.to_owned()))?.0)
    }

    pub fn value(&self, namespace: &'static str, key: &str) -> Option<&Row> {
        self.head(namespace, key).map(|head| &self.rows[head]).filter(|row| row.is_live())
    }

    pub fn expire(&mut self) {
        for row in self.rows.iter_mut().filter(|row| row.is_live()) {
            if let Some(time) = row.content.expires_at.filter(|&time| time <= self.now) {
                row.end(time, RecordState::Expired);
            }
        }
    }

    /// Returns the answer that the store should give. A new record takes the id `fresh`.
    pub fn put(
        &mut self,
        (tier, namespace): (Tier, &'static str),
        content: Content,
        updates: Option<usize>,
        fresh: RecordId,
    ) -> (RecordId, WriteStatus) {
        let key = content.key.clone().and_then(|key| self.keys.get(&(namespace, key)));
        let owner = key.map(|&(_, tier)| tier).or(updates.map(|old| self.rows[old].tier));
        let is_held = owner.is_some_and(|owner| tier < owner);
        let twins = || {
            self.rows.iter().enumerate().rev().filter(|(_, row)| {
                (row.tier, row.namespace, &row.content) == (tier, namespace, &content)
            })
        };
        let live_twin = twins().find(|(_, row)| row.is_live());
        if let Some((_, twin)) = live_twin.filter(|&(n, _)| updates.is_none_or(|old| old == n)) {
            return (twin.id, WriteStatus::Duplicate);
        }
        let held_twin = twins()
            .find(|(_, row)| row.state == RecordState::Quarantined && row.updates == updates);
        if let Some((_, twin)) = held_twin.filter(|_| is_held) {
            return (twin.id, WriteStatus::Quarantined);
        }
        self.rows.push(Row {
            id: fresh,
            content,
            namespace,
            tier,
            state: RecordState::Quarantined,
            written_at: self.now,
            live_from: self.now,
            ended: None,
            updates,
            deleted_by: None,
            has_held_delete: false,
        });
        if is_held {
            return (fresh, WriteStatus::Quarantined);
        }
        self.admit(self.rows.len() - 1);
        (fresh, WriteStatus::Admitted)
    }

    fn admit(&mut self, n: usize) {
        let row = &mut self.rows[n];
        row.state = RecordState::Live;
        let mut replaced = row.updates;
        if let Some(key) = row.content.key.clone() {
            let (head, tier) = self.keys.entry((row.namespace, key)).or_insert((n, row.tier));
            replaced = Some(std::mem::replace(head, n)).filter(|&old| old != n);
            *tier = row.tier.max(*tier);
        }
        if let Some(old) = replaced.map(|old| &mut self.rows[old]).filter(|old| old.is_live()) {
            old.end(self.now, RecordState::Replaced);
        }
    }

    /// Returns whether the delete takes place.
    pub fn delete(&mut self, n: usize, by: Option<Tier>) -> bool {
        let row = &mut self.rows[n];
        row.has_held_delete = by.is_some_and(|tier| tier < row.tier);
        if !row.has_held_delete {
            (row.state, row.deleted_by) = (RecordState::Deleted, by);
        }
        !row.has_held_delete
    }

    /// Returns whether the record comes back.
    pub fn undelete(&mut self, n: usize, by: Option<Tier>) -> bool {
        let row = &self.rows[n];
        let may_undo = by.is_none() || row.deleted_by.is_some_and(|tier| Some(tier) <= by);
        let head = row.content.key.as_ref().and_then(|key| self.head(row.namespace, key));
        let is_back = row.state == RecordState::Deleted
            && may_undo
            && (row.ended.is_some() || head.is_none_or(|head| head == n));
        if is_back {
            self.rows[n].state = row.ended.map_or(RecordState::Live, |(_, state)| state);
            self.expire();
        }
        is_back
    }

    pub fn release(&mut self, n: usize) {
        let row = &self.rows[n];
        if row.has_held_delete {
            self.delete(n, None);
            return;
        }
        let is_overtaken = match &row.content.key {
            Some(key) => self.head(row.namespace, key) > Some(n),
            None => row.updates.is_some_and(|old| {
                matches!(self.rows[old].ended, Some((_, RecordState::Replaced)))
            }),
        };
        let expired = row.content.expires_at.filter(|&time| time <= self.now);
        self.rows[n].live_from = self.now;
        match expired {
            Some(time) => self.rows[n].end(time, RecordState::Expired),
            None if is_overtaken => self.rows[n].end(self.now, RecordState::Replaced),
            None => self.admit(n),
        }
    }

    pub fn reject(&mut self, n: usize) {
        let row = &mut self.rows[n];
        if !std::mem::take(&mut row.has_held_delete) {
            row.state = RecordState::Rejected;
        }
    }
}
