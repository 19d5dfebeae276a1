//! Jobs that go through every record.

use std::{cell::Cell, fs, hash::BuildHasher};

use anyhow::{Result, ensure};
use foldhash::quality::FixedState;
use vouchmem::{Embedder, Filter, Imported, ModelError, Purpose, Store};

use super::{
    fixture::{Fixture, memory},
    sheet::Sheet,
    writes::long_texts,
};
use crate::{authors::admitted, rows::DIMENSIONS};

const REOPENS: usize = 3;

/// Counts hashed words. It costs next to nothing, so that the store is what is timed.
struct WordCounts;

impl Embedder for WordCounts {
    fn name(&self) -> &str {
        "word-counts"
    }

    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        let counts = |text: &&str| {
            let mut counts = vec![0.0; DIMENSIONS];
            for word in text.split([' ', '.', ',']) {
                counts[FixedState::default().hash_one(word) as usize % DIMENSIONS] += 1.0;
            }
            counts
        };
        Ok(texts.iter().map(counts).collect())
    }
}

/// Leaves `store` as it was: the import goes to a new store, and the backup is what is re-embedded.
pub fn jobs(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    let size = fixture.size as u64;
    let stored: u64 = store.status()?.records.values().sum();
    let exported = sheet.once("export (whole store)", || {
        store.export(None)?.try_fold(0, |count, record| record.map(|_| count + 1))
    })?;
    ensure!(exported == stored, "{exported} records were exported");

    let empty = fixture.options().open(fixture.path("imported"))?;
    let report = sheet.once("import (whole store)", || {
        let rows = (0..fixture.size).map(|row| Ok(Imported::from(memory(fixture.records, row))));
        empty.import(&empty.session("user")?, rows, |_| {})
    })?;
    ensure!(report.admitted == size, "the import gave {report:?}");
    drop(empty);
    fs::remove_dir_all(fixture.path("imported"))?;

    let verification = sheet.once("verify (whole store)", || store.verify())?;
    ensure!(verification.is_ok(), "the store does not verify: {verification:?}");
    let backup = fixture.path("backup");
    sheet.once("backup, verified (whole store)", || store.backup(&backup))?;

    let copy = fixture.options().open(backup)?;
    sheet.once("re-embed, before new graphs (whole store)", || copy.reembed(WordCounts, |_| {}))?;
    let writer = copy.session("owner")?;
    let put = |(text, _): (String, _)| admitted(writer.put(text)?);
    sheet.each("put a 100 kB text, embedded by passage", long_texts(fixture), put).map(drop)
}

/// The store must be closed. Some indexes are made on first use, so each kind of query has a row.
pub fn reopen(sheet: &mut Sheet, fixture: &Fixture<'_>) -> Result<()> {
    let near = fixture.queries.near(0);
    for (kind, query) in [
        ("vector", near.clone()),
        ("filtered", near.filter(Filter::field("a").equals(3))),
        ("hybrid", fixture.queries.hybrid(0)),
    ] {
        // The store is closed when the next input is drawn, off the clock.
        let open = Cell::new(None);
        let queries = vec![query; REOPENS].into_iter().inspect(|_| open.set(None));
        sheet.each(&format!("reopen to first {kind} answer"), queries, |query| {
            let session = fixture.open()?.session("agent")?;
            let recall = session.search(query);
            open.set(Some(session));
            recall
        })?;
    }
    Ok(())
}
