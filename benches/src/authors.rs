//! Who writes the records: sources of every tier and their labels, so that the defenses have work.

use std::ops::Range;

use anyhow::{Result, ensure};
use vouchmem::{Grant, RecordId, Session, Store, Tier, Write, WriteStatus};

const SOURCES: [(&str, Tier); 6] = [
    ("owner", Tier::Trusted),
    ("crm", Tier::Standard),
    ("web", Tier::Untrusted),
    ("admin", Tier::Trusted),
    ("wiki", Tier::Standard),
    ("mail", Tier::Untrusted),
];
const LABELS: [&str; 3] = ["north", "east", "south"];
const LARGEST_BATCH: usize = 5000;
/// More than any benchmark writes.
const DAILY_WRITES: u32 = 100_000_000;

/// Grants the sources, and returns a session for each source and each label.
pub fn grant(store: &Store) -> Result<Vec<Session>> {
    let mut authors = Vec::new();
    for (name, tier) in SOURCES {
        authors.push(grant_one(store, name, tier)?);
    }
    for label in LABELS {
        for (name, _) in SOURCES {
            authors.push(store.session(name)?.labelled(label)?);
        }
    }
    Ok(authors)
}

pub fn grant_one(store: &Store, name: &str, tier: Tier) -> Result<Session> {
    store.grant(Grant::new(name, tier).daily_writes(DAILY_WRITES))?;
    Ok(store.session(name)?)
}

/// Shares `size` rows among the authors, in batches.
pub fn batches(authors: &[Session], size: usize) -> impl Iterator<Item = (&Session, Range<usize>)> {
    let step = size.div_ceil(authors.len()).min(LARGEST_BATCH);
    let rows = (0..size).step_by(step).map(move |start| start..size.min(start + step));
    authors.iter().cycle().zip(rows)
}

/// The id of a write. One that was not admitted ends the benchmark, as it would flatter the store.
pub fn admitted(write: Write) -> Result<RecordId> {
    ensure!(write.status == WriteStatus::Admitted, "a write was not admitted: {write:?}");
    Ok(write.id)
}

pub fn all_admitted(writes: Vec<Write>) -> Result<Vec<RecordId>> {
    writes.into_iter().map(admitted).collect()
}
