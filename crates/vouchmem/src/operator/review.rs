//! The review queue, and the alerts.

use serde::{Deserialize, Serialize};
use vouchmem_types::{
    Reason, RecordId, RecordNo, RecordState, Timestamp,
    event::{Delete, Dismiss, Reject, Release},
    worded_enum,
};

use crate::{
    Alert, Error, Page, Record, Result, Store,
    api::{namespace, verdict::as_sentences},
    engine::{Commit, Durability},
    limits,
    state::State,
};

worded_enum! {
    /// What is waiting for review.
    #[non_exhaustive]
    pub enum HeldKind: "a kind of held request" {
        /// A quarantined record.
        Write = "write",
        /// A request to delete a record that is still served.
        Delete = "delete",
    }
}

/// A request that waits for the operator. It goes by its record's id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Held {
    /// Whether it is a write or a delete.
    pub kind: HeldKind,
    /// The record that was written, or that would be deleted.
    pub record: Record,
    /// For a write, the record that is served in its place.
    pub current: Option<Record>,
    /// The sources that asked.
    pub asked_by: Vec<String>,
    /// When it was first asked for.
    pub asked_at: Timestamp,
    /// Why it is held.
    #[serde(flatten, with = "as_sentences")]
    pub reasons: Vec<Reason>,
}

/// Which held requests to list. By default: all, oldest first, 100 a page.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Review {
    source: Option<String>,
    namespace: Option<String>,
    limit: usize,
    after: Option<RecordId>,
}

impl Default for Review {
    fn default() -> Self {
        Self { source: None, namespace: None, limit: 100, after: None }
    }
}

impl Review {
    /// The first page of all held requests.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this source and its labels.
    pub fn source(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// Only those in this namespace and below it.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// The size of a page.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Goes on from a page's [`next`](Page::next).
    pub fn after(self, cursor: RecordId) -> Self {
        Self { after: Some(cursor), ..self }
    }

    /// The matches on all pages, oldest first.
    fn select(&self, state: &State) -> Result<Vec<RecordNo>> {
        self.namespace.as_deref().into_iter().try_for_each(namespace::check)?;
        let source = self.source.as_deref().map(|source| state.source(source)).transpose()?;
        let is_from = |asker| source.is_none_or(|source| state.is_under(asker, source));
        let writes = state.quarantined.iter().filter(|&&record| is_from(state.row(record).author));
        let deletes = state
            .held_deletes
            .iter()
            .filter(|(_, asked)| asked.iter().any(|asked| is_from(asked.by)))
            .map(|(record, _)| record);
        let is_within = |record: &RecordNo| {
            let path = state.namespaces.name(state.row(*record).namespace.0);
            self.namespace.as_deref().is_none_or(|outer| namespace::covers(outer, path))
        };
        let mut records: Vec<_> = writes
            .chain(deletes)
            .copied()
            .filter(|record| is_within(record) && !state.row(*record).broken)
            .collect();
        records.sort();
        Ok(records)
    }
}

impl Store {
    /// One page of the writes and deletes that wait for review.
    ///
    /// # Errors
    /// When the source or the cursor is unknown, or the page is too large.
    pub fn held(&self, review: Review) -> Result<Page<Held>> {
        limits::check_page(review.limit)?;
        let serving = self.engine.serving()?;
        let state = &serving.state;
        let records = review.select(state)?;
        let cursor = review.after.map(|id| state.existing(id)).transpose()?;
        let rest = &records[records.partition_point(|&record| Some(record) <= cursor)..];
        let page = &rest[..rest.len().min(review.limit)];
        let items = page
            .iter()
            .filter_map(|&record| self.describe(state, record).transpose())
            .collect::<Result<_>>()?;
        let next =
            page.last().filter(|_| page.len() < rest.len()).map(|&last| state.row(last).id());
        Ok(Page { items, total: records.len() as u64, next })
    }

    /// The ids of all that a review would list, on every page, to release or reject as a group.
    ///
    /// # Errors
    /// When the source is unknown.
    pub fn held_ids(&self, review: Review) -> Result<Vec<RecordId>> {
        let serving = self.engine.serving()?;
        Ok(review
            .select(&serving.state)?
            .into_iter()
            .map(|record| serving.state.row(record).id())
            .collect())
    }

    fn describe(&self, state: &State, number: RecordNo) -> Result<Option<Held>> {
        let Some(record) = self.read_record(state, number)? else { return Ok(None) };
        let row = state.row(number);
        if let Some(asked) = state.held_deletes.get(&number) {
            let mut reasons = Vec::new();
            for reason in asked.iter().flat_map(|asked| &asked.reasons) {
                reasons.extend(Some(reason).filter(|reason| !reasons.contains(*reason)));
            }
            let asked_by =
                asked.iter().map(|asked| state.sources.name(asked.by.0).to_owned()).collect();
            return Ok(Some(Held {
                kind: HeldKind::Delete,
                record,
                current: None,
                asked_by,
                asked_at: asked[0].at,
                reasons,
            }));
        }
        let current = row
            .key
            .map_or(row.details().replaces, |key| state.keys[key.0].head)
            .filter(|&current| state.row(current).is_live());
        Ok(Some(Held {
            kind: HeldKind::Write,
            current: current.map(|current| self.read_record(state, current)).transpose()?.flatten(),
            asked_by: vec![record.source.clone()],
            asked_at: row.written_at,
            reasons: row.details().reasons.clone(),
            record,
        }))
    }

    pub(crate) fn read_record(&self, state: &State, record: RecordNo) -> Result<Option<Record>> {
        Ok(state
            .row(record)
            .read_content(&self.engine.storage)?
            .map(|content| Record::new(state, record, content, |_| true)))
    }

    /// Carries out held requests: a write is admitted, and a delete takes place. A released
    /// version becomes its key's baseline, unless a newer one has been admitted since.
    ///
    /// # Errors
    /// When one of the records has nothing waiting. Then none is released.
    pub fn release(&self, ids: impl IntoIterator<Item = RecordId>) -> Result<()> {
        self.decide(ids, |commit, record| match commit.state().row(record).state {
            RecordState::Quarantined => commit.push(Release { record }),
            _ => commit.push(Delete {
                record,
                by: None,
                held: false,
                seconds: true,
                reasons: Vec::new(),
            }),
        })
    }

    /// Turns down held requests: a write is never served, and the target of a delete stays.
    ///
    /// # Errors
    /// When one of the records has nothing waiting. Then none is rejected.
    pub fn reject(&self, ids: impl IntoIterator<Item = RecordId>) -> Result<()> {
        self.decide(ids, |commit, record| commit.push(Reject { record }))
    }

    fn decide(
        &self,
        ids: impl IntoIterator<Item = RecordId>,
        act: impl Fn(&mut Commit<'_>, RecordNo) -> Result<()>,
    ) -> Result<()> {
        let ids: Vec<_> = ids.into_iter().collect();
        self.engine.commit(Durability::Synced, |commit| {
            let state = commit.state();
            let is_held = |record: &RecordNo| {
                state.quarantined.contains(record) || state.held_deletes.contains_key(record)
            };
            let find = |id| {
                state.find(id).filter(is_held).ok_or_else(|| {
                    Error::Invalid(format!("nothing is waiting for review under the id {id}"))
                })
            };
            let records =
                ids.into_iter().map(find).collect::<Result<std::collections::BTreeSet<_>>>()?;
            records.into_iter().try_for_each(|record| act(commit, record))
        })
    }

    /// Brings back a deleted record, whoever deleted it.
    ///
    /// # Errors
    /// When there is no such deleted record, or its key has been written since.
    pub fn undelete(&self, id: RecordId) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            commit.undelete(commit.deleted(id, commit.state().find(id))?, None)
        })
    }

    /// The alerts that have not been dismissed, oldest first.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn alerts(&self) -> Result<Vec<Alert>> {
        let serving = self.engine.serving()?;
        Ok(serving
            .state
            .alerts
            .open
            .iter()
            .map(|(&id, alert)| Alert::new(&serving.state, id, alert))
            .collect())
    }

    /// Takes an alert off the queue. A repeat of it opens a new one.
    ///
    /// # Errors
    /// When no open alert has this id.
    pub fn dismiss(&self, alert: u64) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            if commit.state().alerts.open.contains_key(&alert) {
                commit.push(Dismiss { alert })
            } else {
                Err(Error::Invalid(format!("there is no open alert {alert}")))
            }
        })
    }
}
