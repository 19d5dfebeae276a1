//! Durable writes, each of which must take effect.

use anyhow::{Result, ensure};
use vouchmem::{DeletionStatus, Expect, Memory, Query, SearchMode, Session, Store, Update};

use super::{
    fixture::{CALLS, Fixture, HOUR},
    sheet::Sheet,
};
use crate::authors::{admitted, all_admitted};

const BATCH: usize = 50;
const BATCHES: usize = 10;
/// One for each long text. No other record has them.
const LAST_WORDS: [&str; 5] = ["quorvane", "blenthic", "zarmuk", "plovrith", "dwennock"];
const LONG_TEXT_BYTES: usize = 100_000;

pub fn all(sheet: &mut Sheet, fixture: &Fixture<'_>, store: &Store) -> Result<()> {
    for part in [puts, changes, expiry, long_text] {
        part(sheet, fixture, &store.session("crm")?)?;
        store.settle()?;
    }
    Ok(())
}

fn puts(sheet: &mut Sheet, fixture: &Fixture<'_>, writer: &Session) -> Result<()> {
    let fresh = |row| fixture.queries.memory(row);
    sheet.each("put", (0..CALLS).map(fresh), |memory| admitted(writer.put(memory)?))?;
    let batch = |number| (0..BATCH).map(|n| fresh(CALLS + number * BATCH + n)).collect::<Vec<_>>();
    let name = format!("put a batch of {BATCH}");
    sheet.each(&name, (0..BATCHES).map(batch), |batch| all_admitted(writer.put_batch(batch)?))?;
    Ok(())
}

/// Takes each of some keys through its whole life.
fn changes(sheet: &mut Sheet, fixture: &Fixture<'_>, writer: &Session) -> Result<()> {
    let key = |number| format!("drafts/{number}");
    let version = |first_row, number| fixture.queries.memory(first_row + number).key(key(number));
    let unused = CALLS + BATCH * BATCHES;
    let firsts = all_admitted(writer.put_batch((0..CALLS).map(|number| version(unused, number)))?)?;

    let swaps = firsts.iter().enumerate();
    let swaps =
        swaps.map(|(number, &id)| version(unused + CALLS, number).expect(Expect::Version(id)));
    sheet.each("compare-and-set", swaps, |memory| admitted(writer.put(memory)?))?;
    sheet.each("update one field", (0..CALLS).map(key), |key| {
        admitted(writer.update(key, Update::new().meta("done", true))?)
    })?;
    let heads = sheet.each("rollback", firsts, |id| admitted(writer.rollback(id)?))?;
    let deletions = sheet.each("delete", &heads, |&id| writer.delete(id))?;
    let is_done = deletions.iter().all(|deletion| deletion.status == DeletionStatus::Deleted);
    ensure!(is_done, "a delete was held or refused");
    sheet.each("undelete", heads, |id| writer.undelete(id)).map(drop)
}

/// One record expires before each search, and the search is for that record.
fn expiry(sheet: &mut Sheet, fixture: &Fixture<'_>, writer: &Session) -> Result<()> {
    let rows = (0..fixture.queries.texts.len()).rev().take(CALLS);
    let memories = rows.clone().zip(1..).map(|(row, n)| fixture.queries.memory(row).ttl(n * HOUR));
    let ids = sheet.each("put with an expiry", memories, |memory| admitted(writer.put(memory)?))?;
    let queries = rows.map(|row| fixture.queries.near(row));
    let queries = queries.inspect(|_| fixture.clock.advance(HOUR));
    let recalls =
        sheet.each("first search after an expiry", queries, |query| writer.search(query))?;
    for (id, recall) in ids.into_iter().zip(recalls) {
        ensure!(recall.hits.iter().all(|hit| hit.id != id), "an expired record was served");
    }
    Ok(())
}

/// Texts of `LONG_TEXT_BYTES`, each with the word that ends it.
pub fn long_texts<'a>(
    fixture: &'a Fixture<'_>,
) -> impl Iterator<Item = (String, &'static str)> + 'a {
    LAST_WORDS.into_iter().enumerate().map(|(number, last_word)| {
        let mut text = String::new();
        let mut sentences = fixture.queries.texts.iter().cycle().skip(number * CALLS);
        while text.len() < LONG_TEXT_BYTES {
            text.extend(sentences.next().into_iter().flat_map(|sentence| [sentence, ". "]));
        }
        (text + last_word, last_word)
    })
}

fn long_text(sheet: &mut Sheet, fixture: &Fixture<'_>, writer: &Session) -> Result<()> {
    let (texts, last_words): (Vec<_>, Vec<_>) = long_texts(fixture).unzip();
    let memories = texts.into_iter().zip(&fixture.queries.vectors);
    let memories = memories.map(|(text, &vector)| Memory::new(text).vector(vector));
    let ids = sheet.each("put a 100 kB text", memories, |memory| admitted(writer.put(memory)?))?;
    let queries = last_words.into_iter().map(|word| Query::new(word).mode(SearchMode::Keyword));
    let recalls = sheet
        .each("find it by its last word, and judge it", queries, |query| writer.search(query))?;
    for (id, recall) in ids.into_iter().zip(recalls) {
        ensure!(recall.hits.iter().any(|hit| hit.id == id), "the end of a long text was not found");
    }
    Ok(())
}
