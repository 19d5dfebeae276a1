//! The gate: what one session may be served at one time. No read goes around it.

use std::ops::Deref;

use vouchmem_index::DocSet;
use vouchmem_types::{Content, NamespaceNo, RecordNo, Timestamp};

use crate::{
    Filter, Metadata, Record, Result, Session, Target,
    engine::{Serving, view::View},
    state::{Row, State},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum When {
    Now,
    AsOf(Timestamp),
    /// Live, replaced or expired.
    Ever,
}

impl From<Option<Timestamp>> for When {
    fn from(as_of: Option<Timestamp>) -> Self {
        as_of.map_or(Self::Now, Self::AsOf)
    }
}

pub(crate) struct Gate<'a> {
    view: View<'a>,
    /// `None` if nothing has been written there yet.
    namespace: Option<NamespaceNo>,
    pub when: When,
    pub now: Timestamp,
    /// Records that this read has found broken. The log may not have been able to take that in.
    pub barred: &'a [RecordNo],
}

impl<'a> Deref for Gate<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> Gate<'a> {
    pub fn open(session: &'a Session, serving: &'a Serving, when: When) -> Result<Self> {
        let now = session.engine.now(&serving.state);
        session.check_reading(&serving.state, now)?;
        let namespace = serving.state.namespace_named(&session.namespace);
        let when = if let When::AsOf(time) = when { When::AsOf(time.min(now)) } else { when };
        Ok(Self {
            view: View::new(&session.engine.storage, serving, namespace),
            namespace,
            when,
            now,
            barred: &[],
        })
    }

    pub fn is_in_scope(&self, row: &Row) -> bool {
        self.namespace.is_some_and(|namespace| {
            namespace == row.namespace || self.state.covers(namespace, row.namespace)
        })
    }

    pub fn admits(&self, record: RecordNo) -> bool {
        self.admits_at(record, self.when)
    }

    pub fn admits_at(&self, record: RecordNo, when: When) -> bool {
        let row = self.state.row(record);
        let is_timely = match when {
            When::Now => {
                row.is_live() && row.details().expires_at.is_none_or(|time| self.now < time)
            }
            When::AsOf(time) => {
                row.was_live_at(time) && row.details().expires_at.is_none_or(|end| time < end)
            }
            When::Ever => row.is_in_history(),
        };
        is_timely && self.is_in_scope(row) && !self.barred.contains(&record)
    }

    pub fn find(&self, target: &Target) -> Option<RecordNo> {
        let record = match target {
            Target::Id(id) => self.state.find(*id),
            Target::Key(key) if self.when == When::Now => {
                self.state.keys[self.state.key_named(self.namespace?, key)?.0].head
            }
            Target::Key(key) => self.versions(key).find(|&version| self.admits(version)),
        };
        record.filter(|&record| self.admits(record))
    }

    /// All versions of a key in the session's own namespace, newest first, admitted or not.
    pub fn versions(&self, key: &str) -> impl Iterator<Item = RecordNo> {
        let docs = self
            .index
            .equal(crate::filter::fields::KEY, &vouchmem_index::Key::Text(key.to_owned()));
        docs.into_iter()
            .rev()
            .map(|doc| self.view.record(doc))
            .filter(|&record| Some(self.state.row(record).namespace) == self.namespace)
    }

    /// The documents to look among. `None` stands for all that the index shows.
    pub fn docs(&self, filter: Option<&Filter>) -> Result<Option<DocSet>> {
        let matching =
            filter.map(|filter| filter.select(self.state, self.index, self.records)).transpose()?;
        let Some(namespace) = self.namespace else { return Ok(Some(DocSet::new())) };
        let narrowed = matching.into_iter().chain(self.docs_under(namespace)).reduce(|a, b| a & b);
        if self.when == When::Now {
            let visible = self.index.visible();
            let hides_none = visible.len() == self.index.len() as u64;
            return Ok(narrowed.map(|docs| if hides_none { docs } else { docs & visible }));
        }
        let mut docs = narrowed.as_ref().map_or_else(
            || self.index.visible().clone(),
            |narrowed| narrowed & self.index.visible(),
        );
        if let When::AsOf(time) = self.when {
            docs.remove_range(
                self.records.partition_point(|&record| self.state.row(record).written_at <= time)
                    as u32..,
            );
        }
        let mut settle = |record: RecordNo| {
            let doc = self.state.row(record).doc;
            _ = if self.admits(record) { docs.insert(doc) } else { docs.remove(doc) };
        };
        // Only records whose life was not a plain one need a look, or the matches if they are fewer.
        let Some(tenant) = self.state.tenants.get(&self.state.tenant_of(namespace)) else {
            return Ok(Some(docs));
        };
        match &narrowed {
            Some(narrowed) if narrowed.len() < tenant.irregular.len() as u64 => {
                narrowed.iter().for_each(|doc| settle(self.view.record(doc)))
            }
            _ => {
                let is_match = |record: &RecordNo| {
                    narrowed
                        .as_ref()
                        .is_none_or(|narrowed| narrowed.contains(self.state.row(*record).doc))
                };
                tenant.irregular.iter().copied().filter(is_match).for_each(settle);
            }
        }
        Ok(Some(docs))
    }

    /// A record as the session may see it: its lineage stops at the namespace's edge.
    pub fn record(&self, record: RecordNo, content: Content) -> Record {
        Record::new(self.state, record, content, |parent| self.is_in_scope(parent))
    }
}

impl Record {
    pub(crate) fn new(
        state: &State,
        record: RecordNo,
        content: Content,
        shows: impl Fn(&Row) -> bool,
    ) -> Self {
        let row = state.row(record);
        let parents = |inferred| {
            let parents = row.details().parents.iter().filter(|parent| parent.inferred == inferred);
            parents
                .map(|parent| state.row(parent.record))
                .filter(|parent| shows(parent))
                .map(Row::id)
                .collect()
        };
        Self {
            id: row.id(),
            text: content.text,
            metadata: Metadata(content.metadata),
            key: row.key.map(|key| state.key_name(key).to_owned()),
            namespace: state.namespaces.name(row.namespace.0).to_owned(),
            source: state.sources.name(row.author.0).to_owned(),
            tier: row.tier,
            state: row.state,
            written_at: row.written_at,
            happened_at: content.happened_at,
            expires_at: row.details().expires_at,
            derived_from: parents(false),
            inferred_from: parents(true),
        }
    }
}
