//! Gets, listings and searches, on a settled store.

use anyhow::{Context, Result, ensure};
use vouchmem::{Filter, Listing, Query, SearchMode, Session, Tier};

use super::{
    fixture::{CALLS, Fixture, VERSIONS, versioned_key},
    sheet::Sheet,
};

const PAGE: usize = 20;

pub fn all(sheet: &mut Sheet, fixture: &Fixture<'_>, reader: &Session) -> Result<()> {
    [gets, listings, searches].iter().try_for_each(|part| part(sheet, fixture, reader))
}

fn gets(sheet: &mut Sheet, fixture: &Fixture<'_>, reader: &Session) -> Result<()> {
    let keys = || (0..CALLS).map(versioned_key);
    let ids = fixture.some_ids(CALLS);
    let mut hits = sheet.each("get by id", ids, |id| reader.get(id))?;
    hits.extend(sheet.each("get by key", keys(), |key| reader.get(key))?);
    hits.extend(
        sheet.each("get as of", keys(), |key| reader.get_as_of(key, fixture.loaded.midway))?,
    );
    ensure!(hits.iter().all(Option::is_some), "a get found nothing");

    let name = format!("history of {VERSIONS} versions");
    let histories = sheet.each(&name, keys(), |key| reader.history(key))?;
    ensure!(histories.iter().all(|history| history.len() == VERSIONS), "a history is incomplete");
    Ok(())
}

fn listings(sheet: &mut Sheet, fixture: &Fixture<'_>, reader: &Session) -> Result<()> {
    let deep = *fixture.loaded.ids.iter().nth_back(2 * PAGE).context("too few records")?;
    let (page, tenth) = (Listing::new().limit(PAGE), Filter::field("a").equals(3));
    for (name, listing) in [
        ("first page", page.clone()),
        ("deep cursor", page.clone().after(deep)),
        ("filtered", page.clone().filter(tenth.clone())),
        ("as of", page.as_of(fixture.loaded.midway)),
    ] {
        let name = format!("list {PAGE}, {name}");
        let pages = sheet.each(&name, vec![listing; CALLS], |listing| reader.list(listing))?;
        ensure!(pages.iter().all(|page| page.items.len() == PAGE), "{name}: a page is short");
    }
    for (name, listing) in
        [("count", Listing::new()), ("count, filtered", Listing::new().filter(tenth))]
    {
        let counts = sheet.each(name, vec![listing; CALLS], |listing| reader.count(listing))?;
        ensure!(!counts.contains(&0), "{name}: nothing was counted");
    }
    Ok(())
}

fn searches(sheet: &mut Sheet, fixture: &Fixture<'_>, reader: &Session) -> Result<()> {
    let queries = fixture.queries;
    let words = |row: usize| Query::new(&queries.texts[row]);
    let hybrid = |row: usize| queries.hybrid(row);
    let mut time = |name: &str, least_hits: usize, query: &dyn Fn(usize) -> Query| {
        let queries = fixture.query_rows().map(query);
        let recalls = sheet.each(name, queries, |query| reader.search(query))?;
        let hits: usize = recalls.iter().map(|recall| recall.hits.len()).sum();
        ensure!(hits >= least_hits * recalls.len(), "{name}: only {hits} hits in all");
        Ok(())
    };
    time("vector search", 10, &|row| queries.near(row))?;
    time("keyword search", 1, &|row| words(row).mode(SearchMode::Keyword))?;
    time("hybrid search", 10, &hybrid)?;
    for (name, filter) in [
        ("equality", Filter::field("a").equals(3)),
        ("range", Filter::field("year").at_least(1990).and(Filter::field("year").below(2005))),
        ("set", Filter::field("b").one_of([7, 21, 42, 63, 84])),
        ("existence", Filter::field("review.stars").exists()),
        ("not", !Filter::field("a").equals(3)),
        ("source", Filter::source().equals("wiki")),
        ("tier", Filter::tier().above(Tier::Untrusted)),
        ("key prefix", Filter::key().starts_with("notes/")),
        ("time", Filter::written_at().at_least(fixture.loaded.midway)),
    ] {
        let name = format!("vector search, filter: {name}");
        time(&name, 10, &|row| queries.near(row).filter(filter.clone()))?;
    }
    time("vector search as of", 10, &|row| queries.near(row).as_of(fixture.loaded.midway))?;
    time("hybrid search within 1,000 tokens", 1, &|row| hybrid(row).token_budget(1000))
}
