//! `log`: the entries of the chain, for people to read.

use serde::{Deserialize, Serialize};
use vouchmem_storage::Link;
use vouchmem_types::{
    RecordId, Sequence, Timestamp,
    event::{Entry, Event},
};

use super::narrate;
use crate::{Result, Store, limits, state::State};

/// How many entries are read at a time. The chain can only be checked forwards.
const WINDOW: Sequence = 1024;
const MOST_RECORDS: usize = 16;

/// Which entries to list. By default: the newest 100, less the store's own bookkeeping.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct LogQuery {
    source: Option<String>,
    record: Option<RecordId>,
    since: Option<Timestamp>,
    before: Option<u64>,
    limit: usize,
    has_bookkeeping: bool,
}

impl Default for LogQuery {
    fn default() -> Self {
        Self {
            source: None,
            record: None,
            since: None,
            before: None,
            limit: 100,
            has_bookkeeping: false,
        }
    }
}

impl LogQuery {
    /// The first page, newest first.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only what this source and its labels did, and what was done to them.
    pub fn source(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// Only what concerns this record.
    pub fn record(self, id: RecordId) -> Self {
        Self { record: Some(id), ..self }
    }

    /// Only what happened from this time on.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Goes on from a page's [`next`](LogPage::next).
    pub fn before(self, entry: u64) -> Self {
        Self { before: Some(entry), ..self }
    }

    /// The size of a page.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Lists names, snapshots and the judge's progress too.
    pub fn with_bookkeeping(self) -> Self {
        Self { has_bookkeeping: true, ..self }
    }
}

/// One entry of the log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its position, from 0.
    pub entry: u64,
    /// When it was written.
    pub at: Timestamp,
    /// Its kind, such as `put` or `revoke`.
    pub kind: String,
    /// The source that acted, or that was acted on.
    pub source: Option<String>,
    /// The first 16 of the records that it concerns.
    pub records: Vec<RecordId>,
    /// What happened. It can quote a key or a namespace, so treat it as data.
    pub description: String,
}

/// One page of the log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogPage {
    /// The entries, newest first.
    pub entries: Vec<LogEntry>,
    /// The cursor for the next page, or `None` on the last.
    pub next: Option<u64>,
}

impl LogEntry {
    pub(super) fn new(state: &State, sequence: Sequence, entry: &Entry) -> Self {
        let records = narrate::records(&entry.event);
        let known = records.filter_map(|record| state.rows.get(record.0 as usize));
        Self {
            entry: sequence,
            at: entry.at,
            kind: entry.event.kind().to_lowercase(),
            source: narrate::source(&entry.event).map(|by| state.sources.name(by.0).to_owned()),
            records: known
                .filter(|row| row.exists())
                .map(|row| row.id())
                .take(MOST_RECORDS)
                .collect(),
            description: narrate::describe(state, &entry.event),
        }
    }
}

impl Store {
    /// One page of the log. Damaged entries are left out; [`verify`](Self::verify) names them.
    ///
    /// # Errors
    /// When the source or the record is unknown, or the page is too large.
    pub fn log(&self, query: LogQuery) -> Result<LogPage> {
        limits::check_page(query.limit)?;
        let serving = self.engine.serving()?;
        let source = query.source.map(|name| serving.state.source(&name)).transpose()?;
        let record = query.record.map(|id| serving.state.existing(id)).transpose()?;
        let first = record.map_or(0, |record| serving.state.row(record).sequence);
        drop(serving);

        let mut end = self.head().entries().min(query.before.unwrap_or(u64::MAX));
        let mut entries = Vec::new();
        while end > first && entries.len() <= query.limit {
            let start = end.saturating_sub(WINDOW).max(first);
            let window = self.sound_entries(start);
            let window = window.take_while(|read| !matches!(read, Ok((at, _)) if *at >= end));
            let window = window.collect::<Result<Vec<_>>>()?;
            let is_last = window.first().is_some_and(|(_, entry)| Some(entry.at) < query.since);
            let state = &self.engine.serving()?.state;
            let is_wanted = |event: &Event| {
                let actor = narrate::source(event).filter(|by| by.0 < state.sources.len());
                (query.has_bookkeeping || !narrate::is_bookkeeping(event))
                    && source
                        .is_none_or(|source| actor.is_some_and(|by| state.is_under(by, source)))
                    && record.is_none_or(|record| narrate::concerns(event, record))
            };
            let wanted = (window.iter().rev())
                .filter(|(_, entry)| Some(entry.at) >= query.since && is_wanted(&entry.event))
                .take(query.limit + 1 - entries.len());
            entries.extend(wanted.map(|(sequence, entry)| LogEntry::new(state, *sequence, entry)));
            end = if is_last { first } else { start };
        }
        let has_more = entries.len() > query.limit;
        entries.truncate(query.limit);
        Ok(LogPage { next: entries.last().filter(|_| has_more).map(|last| last.entry), entries })
    }

    pub(super) fn sound_entries(
        &self,
        from: Sequence,
    ) -> impl Iterator<Item = Result<(Sequence, Entry)>> {
        self.engine.storage.chain(from, self.head()).filter_map(|link| match link {
            Ok(Link::Sound(sequence, entry)) => Some(Ok((sequence, entry))),
            Ok(Link::Damaged(_)) => None,
            Err(error) => Some(Err(error.into())),
        })
    }
}
