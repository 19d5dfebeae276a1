//! What a fresh process takes to reopen a store, to get records from it, and to serve it.

use anyhow::Result;

use super::{
    arena::Arena,
    contender::Contender::{self, Qdrant, Sqlite, Vouchmem},
    table::{Goal, Line},
};
use crate::{
    corpus::{STRIDE, query_rows},
    figure::Figure,
    rows::QUERIES,
    worker::{
        protocol::Request,
        task::{FILTERS, condition},
    },
};

const REOPENS: usize = 3;
const LINES: [&str; 4] = [
    "get by id, first time, p50",
    "get by id, repeated, p50",
    "reopen to first answer",
    "resident memory when serving",
];

pub fn compare(arena: &Arena<'_>) -> Result<Vec<Line>> {
    let figures = arena.each(|contender| measure(arena, contender))?;
    let line = |n: usize| Line::new(LINES[n], &arena.stores, figures.iter().map(|all| all[n]));
    let [first, repeated, reopen, resident] = std::array::from_fn(line);

    let mut ours = arena.open(Vouchmem)?;
    let rows = spread(arena.size / 10, Vouchmem).into_iter().map(|row| row * 10).collect();
    let by_key = Request::GetByKey { rows };
    for line in [&first, &repeated] {
        line.compare(Sqlite, Goal::Times(1.0));
        let figure = Figure::median(&ours.worker.ask(&by_key)?.seconds);
        line.hold_against(&line.what.replace("id", "key"), figure, Sqlite, Goal::Times(1.0));
    }
    reopen.compare(Qdrant, Goal::Times(10.0));
    resident.compare(Qdrant, Goal::Times(2.0));
    Ok(vec![first, repeated, reopen, resident])
}

/// The stores that no target for reads names take milliseconds a call, and get fewer.
fn calls(contender: Contender) -> usize {
    if matches!(contender, Vouchmem | Qdrant) { QUERIES } else { QUERIES / 50 }
}

/// Rows from all over the first `size`, none twice.
fn spread(size: usize, contender: Contender) -> Vec<usize> {
    let count = if contender == Sqlite { QUERIES } else { calls(contender) };
    (0..count.min(size)).map(|step| step * STRIDE % size).collect()
}

/// The figures of `LINES`.
fn measure(arena: &Arena<'_>, contender: Contender) -> Result<[Figure; 4]> {
    let copy = arena.setup.shelf.copy(&arena.store(contender))?;
    let mut reopens = Vec::new();
    let mut reopen = || {
        let mut worker = arena.start(contender, copy.path())?;
        reopens.push(worker.time(&Request::Open)?);
        anyhow::Ok(worker)
    };
    (2..REOPENS).try_for_each(|_| reopen().map(drop))?;

    let (mut worker, get) = (reopen()?, Request::Get { rows: spread(arena.size, contender) });
    let (first, repeated) = (worker.ask(&get)?.seconds, worker.ask(&get)?.seconds);
    drop(worker);

    let mut worker = reopen()?;
    for (_, filter) in FILTERS {
        let (queries, filter) = (query_rows(calls(contender)), condition(filter));
        worker.ask(&Request::Search { queries, filter, setting: None })?;
    }
    let [first, repeated, reopen] = [first, repeated, reopens].map(|it| Figure::median(&it));
    Ok([first, repeated, reopen, worker.resident()?])
}
