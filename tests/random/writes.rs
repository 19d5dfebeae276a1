//! Random changes, each made to the store and to the model.

use rand::Rng;
use vouchmem::{DeletionStatus, Error, Expect, RecordState, Tier, Update, Write};

use super::{CITIES, KEYS, NAMESPACES, Run, TAGS, TIERS, model::Content};
use crate::harness::{HOUR, assert_fails};

impl Run {
    fn content(&mut self) -> Content {
        if let Some(n) =
            self.row(|row| row.content.expires_at.is_none()).filter(|_| self.chance(0.15))
        {
            return self.model.rows[n].content.clone();
        }
        let lifetime = HOUR * self.random.random_range(1..60);
        Content {
            text: self.text(),
            key: self.chance(0.3).then(|| self.pick(&KEYS).to_owned()),
            year: self.chance(0.7).then(|| self.random.random_range(2019..2026)),
            tags: TAGS.into_iter().filter(|_| self.chance(0.3)).collect(),
            city: self.chance(0.5).then(|| self.pick(&CITIES)),
            happened_at: self.chance(0.3).then(|| self.past_time()),
            expires_at: self.chance(0.15).then_some(self.model.now + lifetime),
        }
    }

    #[track_caller]
    fn follow(
        &mut self,
        writer: (Tier, &'static str),
        content: Content,
        updates: Option<usize>,
        write: Write,
    ) {
        assert_eq!((write.id, write.status), self.model.put(writer, content, updates, write.id));
    }

    pub(super) fn put_batch(&mut self) {
        let writer = (self.pick(&TIERS), self.pick(&NAMESPACES));
        let contents: Vec<_> = (0..self.pick(&[1, 1, 1, 2, 9])).map(|_| self.content()).collect();
        let memories = contents.iter().map(Content::memory);
        if self.chance(0.05) {
            return assert_fails(
                self.session(writer).put_batch(memories.chain([" ".into()])),
                "empty",
            );
        }
        let writes = self.session(writer).put_batch(memories).unwrap();
        assert_eq!(writes.len(), contents.len());
        for (content, write) in contents.into_iter().zip(writes) {
            self.follow(writer, content, None, write);
        }
    }

    pub(super) fn compare_and_set(&mut self) {
        let (writer, key) = ((self.pick(&TIERS), self.pick(&NAMESPACES)), self.pick(&KEYS));
        let content = Content { key: Some(key.to_owned()), ..self.content() };
        let value = self.model.value(writer.1, key).map(|row| row.id);
        let other = self.row(|row| row.content.key.is_some()).map(|n| self.model.rows[n].id);
        let expected = self.pick(&[value, value, other, None]);
        let memory = content.memory().expect(expected.map_or(Expect::Absent, Expect::Version));
        match self.session(writer).put(memory) {
            Ok(write) if expected == value => self.follow(writer, content, None, write),
            Err(Error::Conflict { current }) if expected != value => assert_eq!(current, value),
            other => panic!("{other:?} where {expected:?} was expected of {value:?}"),
        }
    }

    pub(super) fn update(&mut self) {
        let Some(n) = self.row(|row| row.is_in_history()) else { return };
        let old = self.model.rows[n].clone();
        let (mut content, mut tier) = (old.content.clone(), old.tier);
        let update = match self.random.random_range(0..4) {
            0 => Update::new()
                .meta("year", *content.year.insert(self.random.random_range(2019..2026))),
            1 => {
                (content.city, content.expires_at) = (None, None);
                Update::new().remove_meta("place").never_expire()
            }
            _ => {
                (content.text, tier) = (self.text(), self.pick(&TIERS));
                let update = Update::new().text(&content.text);
                if tier == old.tier {
                    update
                } else {
                    // A field that was carried over would keep its author's tier.
                    (content.year, content.city) = (None, None);
                    content.tags = if content.tags.is_empty() { TAGS.into() } else { Vec::new() };
                    update.remove_meta("year").remove_meta("place").meta("tags", &content.tags)
                }
            }
        };
        let tenant = old.namespace.split('/').next().unwrap();
        match self.session((tier, tenant)).update(old.id, update) {
            Ok(write) if old.is_live() => self.follow(
                (tier, old.namespace),
                content,
                old.content.key.is_none().then_some(n),
                write,
            ),
            Err(Error::Conflict { .. }) if !old.is_live() => {}
            other => panic!("{other:?} for an update of {old:?}"),
        }
    }

    pub(super) fn rollback(&mut self) {
        let Some(n) = self.row(|row| row.is_in_history() && row.content.key.is_some()) else {
            return;
        };
        let old = self.model.rows[n].clone();
        let write = self.session((old.tier, old.namespace)).rollback(old.id).unwrap();
        self.follow(
            (old.tier, old.namespace),
            Content { expires_at: None, ..old.content },
            None,
            write,
        );
    }

    pub(super) fn delete(&mut self) {
        let Some(n) = self.row(|_| true) else { return };
        let (row, tier) = (self.model.rows[n].clone(), self.pick(&TIERS));
        let session = self.session((tier, row.namespace));
        let deletion = match &row.content.key {
            Some(key) if row.is_live() => session.delete(key.as_str()),
            _ => session.delete(row.id),
        };
        if row.is_in_history() {
            let is_deleted = deletion.unwrap().status == DeletionStatus::Deleted;
            assert_eq!(is_deleted, self.model.delete(n, Some(tier)));
        } else {
            assert_fails(deletion, "no record");
        }
    }

    pub(super) fn undelete(&mut self) {
        let Some(n) = self.row(|row| row.state == RecordState::Deleted) else { return };
        let (row, by) = (self.model.rows[n].clone(), self.chance(0.7).then(|| self.pick(&TIERS)));
        let result = match by {
            Some(tier) => self.session((tier, row.namespace)).undelete(row.id),
            None => self.store.undelete(row.id),
        };
        assert_eq!(result.is_ok(), self.model.undelete(n, by), "{result:?} for {row:?} by {by:?}");
    }

    pub(super) fn review(&mut self) {
        let Some(n) = self.row(|row| row.awaits_review()) else { return };
        if self.chance(0.7) {
            self.store.release([self.model.rows[n].id]).unwrap();
            self.model.release(n);
        } else {
            self.store.reject([self.model.rows[n].id]).unwrap();
            self.model.reject(n);
        }
    }
}
