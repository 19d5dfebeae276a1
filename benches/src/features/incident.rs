//! What an operator does about an attack.

use anyhow::{Context, Result, ensure};
use vouchmem::{Erasure, LogQuery, Review, Revocation, Store};

use super::{
    fixture::{CALLS, Fixture, SUSPECT, VENDOR},
    sheet::Sheet,
};
use crate::rows::QUERIES;

/// For the calls that may go through much of the store.
const FEW_CALLS: usize = 5;
const HELD: usize = 1000;

pub fn all(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    explain(sheet, fixture, store)?;
    revoke(sheet, fixture, store)?;
    review(sheet, fixture, store)
}

fn explain(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    let derived = || fixture.loaded.derived.iter().copied().take(FEW_CALLS);
    let whys = sheet.each("why, of a derived record", derived(), |id| store.why(id))?;
    ensure!(whys.iter().all(|why| why.ancestors.len() >= 2), "why missed a parent");

    for (name, query) in [
        ("newest page", LogQuery::new()),
        ("one source's", LogQuery::new().source("admin")),
        ("one old record's", LogQuery::new().record(fixture.loaded.ids[0])),
    ] {
        let name = format!("log, {name}");
        let pages = sheet.each(&name, vec![query; FEW_CALLS], |query| store.log(query))?;
        ensure!(pages.iter().all(|page| !page.entries.is_empty()), "{name}: no entries");
    }
    sheet.once("activity of every source (whole store)", || store.activity(None))?;
    sheet.each("status", [(); FEW_CALLS], |()| store.status()).map(drop)
}

fn revoke(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    let reader = store.session("agent")?;
    // Gives `trace` recalls to go through.
    (0..QUERIES).try_for_each(|row| reader.search(fixture.queries.near(row)).map(drop))?;
    let expected = [fixture.size / 10, fixture.loaded.derived.len()];
    let trace = sheet.once("trace a tenth of the store", || store.trace(VENDOR, None))?;
    ensure!([trace.written.len(), trace.derived.len()] == expected, "the trace is incomplete");
    ensure!(!trace.recalls.is_empty(), "the trace has no recalls");

    sheet.once("revoke it, dry run", || store.revoke(Revocation::new(VENDOR).dry_run()))?;
    let revoked =
        sheet.once("revoke it, with its descendants", || store.revoke(Revocation::new(VENDOR)))?;
    ensure!([revoked.pulled.len(), revoked.derived.len()] == expected, "too little was revoked");
    let (id, child) = (revoked.id.context("the revocation has no id")?, fixture.loaded.derived[0]);
    ensure!(reader.get(child)?.is_none(), "a revoked record is served");
    sheet.once("undo the revocation", || store.undo_revocation(id))?;
    ensure!(reader.get(child)?.is_some(), "the undo did not bring a record back");
    Ok(())
}

fn review(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    let held = fixture.hold(store, QUERIES..QUERIES + HELD)?;
    let group = || Review::new().source(SUSPECT);
    let name = format!("review: list 20 of {HELD} held");
    let pages = sheet.each(&name, vec![group().limit(20); CALLS], |page| store.held(page))?;
    ensure!(pages.iter().all(|page| page.items.len() == 20), "{name}: a page is short");
    sheet.each("review: release one", &held[..CALLS / 2], |&id| store.release([id]))?;
    sheet.each("review: reject one", &held[CALLS / 2..CALLS], |&id| store.reject([id]))?;
    let name = format!("review: reject a group of {}", HELD - CALLS);
    sheet.once(&name, || store.reject(store.held_ids(group())?))?;
    ensure!(store.held_ids(group())?.is_empty(), "the queue is not empty");
    Ok(store.settle()?)
}

pub fn erase(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    let (reader, id) = (store.session("agent")?, fixture.loaded.ids[1]);
    let source = || Erasure::source(VENDOR);
    sheet.once("erase a tenth of the store, dry run", || store.erase(source().dry_run()))?;
    sheet.once("erase one record", || store.erase(Erasure::record(id)))?;
    ensure!(reader.get(id)?.is_none(), "an erased record is served");
    let queries = fixture.query_rows().map(|row| fixture.queries.near(row));
    sheet.each("vector search after that, unsettled", queries, |query| reader.search(query))?;
    let erased = sheet.once("erase a tenth of the store", || store.erase(source()))?;
    ensure!(erased.records.len() == fixture.size / 10, "too little was erased");
    sheet.once("settle after erasing", || store.settle())
}
