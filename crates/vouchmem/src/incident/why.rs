//! `why`: where one record came from, and what has been decided about it.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordId, RecordNo, Timestamp, event::Event};

use super::{log::LogEntry, narrate, summary::Summary};
use crate::{Hit, Record, Result, Session, Store, state::State};

/// The most records in each of an answer's lists.
const MOST_LISTED: usize = 200;

/// All that the store knows of one record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Why {
    /// The record in brief.
    pub summary: Summary,
    /// The record in full; `None` if it is erased or does not match its entry.
    pub record: Option<Record>,
    /// The record with its trust, support and flags, if it is served now.
    pub hit: Option<Hit>,
    /// Why it was held or doubted, in sentences.
    pub reasons: Vec<String>,
    /// What it derives from, nearest first, up to the records that derive from nothing.
    pub ancestors: Vec<Summary>,
    /// What derives from it, oldest first.
    pub descendants: Vec<Summary>,
    /// The links among the record, its ancestors and its descendants.
    pub derivations: Vec<Derivation>,
    /// The version that it replaced or, if it is held, would replace.
    pub replaces: Option<Summary>,
    /// The version that took its place.
    pub replaced_by: Option<Summary>,
    /// The records that the judge found to contradict it.
    pub contradicts: Vec<Summary>,
    /// The records that the judge found to agree with it.
    pub agrees: Vec<Summary>,
    /// Its trust when it was written, and after each outcome that moved it.
    pub trust: Vec<TrustAt>,
    /// The entries of the log that concern it, oldest first.
    pub entries: Vec<LogEntry>,
    /// Whether a list stops at 200 although there is more.
    pub is_cut_short: bool,
}

/// One record derives from another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Derivation {
    /// The older record.
    pub parent: RecordId,
    /// The record made from it.
    pub child: RecordId,
    /// Whether the store inferred the link from what the writer had read.
    pub inferred: bool,
}

/// A record's trust from one time on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrustAt {
    /// When.
    pub at: Timestamp,
    /// The trust.
    pub trust: f32,
}

impl Store {
    /// Explains a record in any state: its lineage, the judge's verdicts, and its history in the log.
    ///
    /// # Errors
    /// When the id is unknown.
    pub fn why(&self, id: RecordId) -> Result<Why> {
        let serving = self.engine.serving()?;
        let record = serving.state.existing(id)?;
        let row = serving.state.row(record);
        let (from, starting_trust) = (row.sequence, row.details().starting_trust);
        let mut trust = vec![TrustAt { at: row.written_at, trust: starting_trust }];
        let home = row.is_live().then(|| serving.state.namespaces.name(row.tenant.0).to_owned());
        drop(serving);
        let onlooker =
            home.map(|home| Session::onlooker(self.engine.clone(), &home)).transpose()?;
        let hit = onlooker.map(|onlooker| onlooker.get(id)).transpose()?.flatten();

        let mut entries = Vec::new();
        for entry in self.sound_entries(from) {
            let (sequence, entry) = entry?;
            if let Event::Outcome(outcome) = &entry.event {
                let changes = outcome.changes.iter().filter(|change| change.record == record);
                let at = entry.at;
                trust.extend(changes.map(|to| TrustAt { at, trust: starting_trust * to.trust }));
            }
            if entries.len() <= MOST_LISTED && narrate::concerns(&entry.event, record) {
                entries.push((sequence, entry));
            }
        }

        let serving = self.engine.serving()?;
        let (state, storage) = (&serving.state, &self.engine.storage);
        let details = state.row(record).details();
        let (ancestors, descendants) =
            (ancestors(state, record), state.descendants(&[record], true));
        let summary = |record| Summary::new(state, storage, record);
        let summaries = |records: &[RecordNo]| {
            records.iter().take(MOST_LISTED).copied().map(summary).collect::<Result<Vec<_>>>()
        };
        let lengths = [&ancestors, &descendants, &details.opponents, &details.allies].map(Vec::len);
        let shown = ancestors.iter().take(MOST_LISTED).chain(descendants.iter().take(MOST_LISTED));
        Ok(Why {
            summary: summary(record)?,
            record: self.read_record(state, record)?,
            hit,
            reasons: details.reasons.iter().map(ToString::to_string).collect(),
            derivations: derivations(state, &shown.copied().chain([record]).collect()),
            ancestors: summaries(&ancestors)?,
            descendants: summaries(&descendants)?,
            replaces: details.replaces.map(summary).transpose()?,
            replaced_by: details.successor.map(summary).transpose()?,
            contradicts: summaries(&details.opponents)?,
            agrees: summaries(&details.allies)?,
            trust,
            is_cut_short: lengths.into_iter().chain([entries.len()]).any(|n| n > MOST_LISTED),
            entries: (entries.iter().take(MOST_LISTED))
                .map(|(sequence, entry)| LogEntry::new(state, *sequence, entry))
                .collect(),
        })
    }
}

/// Breadth first, and no further than an answer can show.
fn ancestors(state: &State, record: RecordNo) -> Vec<RecordNo> {
    let (mut found, mut next) = (IndexSet::from([record]), 0);
    while let Some(&child) = found.get_index(next).filter(|_| found.len() <= MOST_LISTED + 1) {
        found.extend(state.row(child).details().parents.iter().map(|parent| parent.record));
        next += 1;
    }
    found.into_iter().skip(1).collect()
}

fn derivations(state: &State, among: &IndexSet<RecordNo>) -> Vec<Derivation> {
    let of_child = |&child: &RecordNo| {
        let row = state.row(child);
        let parents = row.details().parents.iter().filter(|parent| among.contains(&parent.record));
        parents.map(|parent| Derivation {
            parent: state.row(parent.record).id(),
            child: row.id(),
            inferred: parent.inferred,
        })
    };
    among.iter().flat_map(of_child).collect()
}
