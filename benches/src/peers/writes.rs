//! Durable puts. The disk's speed wanders, so all take short turns.

use anyhow::Result;
use rocksdb::{DB, WriteOptions};

use super::{
    arena::Arena,
    contender::Contender::{Chroma, Sqlite},
    table::{Goal, Line, print_row},
};
use crate::{
    corpus::Corpus, figure::Figure, measure::timed, rows::QUERIES, worker::protocol::Request,
};

const TURNS: usize = 5;
const PUTS_A_TURN: usize = 40;
const THREADS: usize = 8;
const THREADED_PUTS_A_TURN: usize = QUERIES / TURNS - PUTS_A_TURN;

pub fn compare(arena: &Arena<'_>) -> Result<Vec<Line>> {
    let mut entrants = arena.each(|contender| arena.open(contender))?;
    let (folder, queries) = (tempfile::tempdir()?, Corpus::queries(&arena.setup.data)?);
    let database = DB::open_default(folder.path())?;
    let (mut puts, mut raw, mut threaded) = (vec![Vec::new(); entrants.len()], Vec::new(), 0.0);
    for turn in Vec::from_iter(0..QUERIES).chunks(QUERIES / TURNS) {
        let (single, shared) = turn.split_at(PUTS_A_TURN);
        for (entrant, puts) in entrants.iter_mut().zip(&mut puts) {
            puts.extend(entrant.worker.ask(&Request::Put { rows: single.to_vec() })?.seconds);
        }
        for &row in single {
            raw.push(put_raw(&database, &queries, row)?);
        }
        let request = Request::PutFromThreads { rows: shared.to_vec(), threads: THREADS };
        threaded += entrants[0].worker.time(&request)?;
    }

    let medians = puts.iter().map(|seconds| Figure::median(seconds));
    let medians = Line::new("one durable put, p50", &arena.stores, medians);
    let (peer, raw) = ("a raw synced RocksDB write", Figure::median(&raw));
    print_row(medians.what, medians.ours(), peer, raw, Goal::Times(0.6));
    medians.compare(Chroma, Goal::Times(10.0));

    let rates = puts.iter().map(|seconds| Figure::rate(seconds.len(), seconds.iter().sum()));
    let rates = Line::new("durable puts from one thread", &arena.stores, rates);
    let what = format!("durable puts from {THREADS} threads (the peer: from one)");
    let ours = Figure::rate(TURNS * THREADED_PUTS_A_TURN, threaded);
    rates.hold_against(&what, ours, Sqlite, Goal::Times(2.0));
    Ok(vec![medians, rates])
}

/// Writes a text and its vector as one value, with RocksDB's defaults.
fn put_raw(database: &DB, queries: &Corpus, row: usize) -> Result<f64> {
    let floats = queries.vector(row).map(f32::to_le_bytes);
    let value = [queries.text(row).as_bytes(), floats.as_flattened()].concat();
    let mut synced = WriteOptions::new();
    synced.set_sync(true);
    Ok(timed(|| database.put_opt(row.to_be_bytes(), &value, &synced))?.0)
}
