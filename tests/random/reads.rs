//! Random reads, each checked against the model.

use rand::Rng;
use vouchmem::{Hit, Listing, Query, RecordId, Review, SearchMode, Timestamp};

use super::{KEYS, NAMESPACES, Run, TIERS, filters::Test, model::Row, source_of};
use crate::harness::{Expecting, ids};

impl Run {
    fn matches(&self, namespace: &str, as_of: Option<Timestamp>, test: &Test) -> Vec<&Row> {
        let is_timely = |row: &Row| as_of.map_or(row.is_live(), |time| row.was_live_at(time));
        self.model
            .rows
            .iter()
            .filter(|row| row.is_under(namespace) && is_timely(row) && test(row))
            .collect()
    }

    /// Checks every field of the hits against the rows with their ids.
    fn checked(&self, hits: &[Hit]) -> Vec<RecordId> {
        for hit in hits {
            let row = self.model.rows.iter().find(|row| row.id == hit.id).unwrap();
            let content = &row.content;
            assert_eq!(
                (&hit.text, &hit.key, &hit.metadata, hit.happened_at, hit.expires_at),
                (
                    &content.text,
                    &content.key,
                    &content.metadata(),
                    content.happened_at,
                    content.expires_at
                )
            );
            assert_eq!(
                (&*hit.namespace, &*hit.source, hit.tier, hit.state, hit.written_at),
                (row.namespace, source_of(row.tier), row.tier, row.state, row.written_at)
            );
        }
        ids(hits)
    }

    pub(super) fn get(&mut self) {
        let (namespace, key, time) = (self.pick(&NAMESPACES), self.pick(&KEYS), self.past_time());
        let (tier, row) = (self.pick(&TIERS), self.row(|_| true));
        let session = self.session((tier, namespace));
        let id = |hit: Option<Hit>| self.checked(hit.as_slice()).pop();
        if let Some(row) = row.map(|n| &self.model.rows[n]) {
            let served = |is_timely: bool| (is_timely && row.is_under(namespace)).then_some(row.id);
            assert_eq!(id(session.get(row.id).unwrap()), served(row.is_live()));
            assert_eq!(id(session.get_as_of(row.id, time).unwrap()), served(row.was_live_at(time)));
        }
        let versions = self.model.rows.iter().rev().filter(|row| {
            row.namespace == namespace
                && row.content.key.as_deref() == Some(key)
                && row.is_in_history()
        });
        let then = versions.clone().find(|row| row.was_live_at(time));
        assert_eq!(
            id(session.get(key).unwrap()),
            self.model.value(namespace, key).map(|row| row.id)
        );
        assert_eq!(id(session.get_as_of(key, time).unwrap()), then.map(|row| row.id));
        assert_eq!(
            self.checked(&session.history(key).unwrap()),
            versions.map(|row| row.id).collect::<Vec<_>>()
        );
    }

    pub(super) fn list(&mut self) {
        let (namespace, (filter, test)) = (self.pick(&NAMESPACES), self.filter(2));
        let as_of = self.chance(0.3).then(|| self.past_time());
        let listing = Listing::new().filter(filter).limit(self.random.random_range(5..60));
        let mut listing = as_of.into_iter().fold(listing, Listing::as_of);
        let (with_history, newest_first) = (as_of.is_none() && self.chance(0.3), self.chance(0.5));
        let mut rows = self.matches(namespace, as_of, &test);
        if with_history {
            let is_listed =
                |row: &&Row| row.is_under(namespace) && row.is_in_history() && test(row);
            (listing, rows) =
                (listing.with_history(), self.model.rows.iter().filter(is_listed).collect());
        }
        if newest_first {
            listing = listing.newest_first();
            rows.reverse();
        }
        let (session, mut listed) = (self.store.user_in(namespace), Vec::new());
        assert_eq!(session.count(listing.clone()).unwrap(), rows.len() as u64, "{listing:?}");
        loop {
            let page = session.list(listing.clone()).unwrap();
            assert_eq!(page.total, rows.len() as u64);
            listed.extend(self.checked(&page.items));
            let Some(cursor) = page.next else { break };
            listing = listing.after(cursor);
        }
        assert_eq!(listed, rows.iter().map(|row| row.id).collect::<Vec<_>>(), "{listing:?}");
    }

    pub(super) fn search(&mut self) {
        let Some(n) = self.row(|_| true) else { return };
        let mode = self.pick(&[SearchMode::Vector, SearchMode::Keyword, SearchMode::Hybrid]);
        let (text, limit) = (self.model.rows[n].content.text.clone(), self.pick(&[1, 5, 10, 40]));
        let (namespace, as_of) =
            (self.pick(&NAMESPACES), self.chance(0.25).then(|| self.past_time()));
        let mut query =
            as_of.into_iter().fold(Query::new(&text).mode(mode).limit(limit), Query::as_of);
        let mut test: Test = Box::new(|_| true);
        if self.chance(0.7) {
            let filter;
            (filter, test) = self.filter(2);
            query = query.filter(filter);
        }
        let mut rows = self.matches(namespace, as_of, &test);
        if mode == SearchMode::Keyword {
            rows.retain(|row| text.split(' ').any(|word| row.content.text.contains(word)));
        }
        let hits = self.store.user_in(namespace).find(query.clone());
        let mut found = self.checked(&hits);
        found.sort();
        found.dedup();
        assert_eq!(found.len(), limit.min(rows.len()), "{query:?}");
        assert!(found.iter().all(|&id| rows.iter().any(|row| row.id == id)), "{query:?}");
        if limit >= 10 && rows.iter().any(|row| row.content.text == text) {
            assert!(hits.iter().any(|hit| hit.text == text), "{query:?} missed its own text");
        }
    }

    pub(super) fn check_all(&self) {
        let exported = self.store.export(None).unwrap().map(|item| item.unwrap().record);
        let states: Vec<_> = exported.map(|record| (record.id, record.state)).collect();
        assert_eq!(states.len(), self.model.rows.len());
        for (row, state) in self.model.rows.iter().zip(states) {
            assert_eq!(state, (row.id, row.state), "{row:?}");
        }
        let waiting = self.model.rows.iter().filter(|row| row.awaits_review());
        assert_eq!(
            self.store.held_ids(Review::new()).unwrap(),
            waiting.map(|row| row.id).collect::<Vec<_>>()
        );
        self.store.assert_verifies();
    }
}
