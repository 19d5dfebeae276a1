//! The bulk load of every store.

use anyhow::Result;

use super::{
    arena::Arena,
    contender::Contender::{Lance, Qdrant},
    table::{Goal, Line},
};
use crate::{figure::Figure, worker::protocol::Request};

/// Also returns what each worker says that it runs.
pub fn compare(arena: &Arena<'_>) -> Result<(Vec<Line>, String)> {
    let loads: Vec<(f64, f64, String)> = arena.each(|contender| {
        arena.setup.shelf.make(&arena.store(contender), |folder| {
            let mut worker = arena.start(contender, folder)?;
            let (load, settle) = (worker.time(&Request::Load)?, worker.time(&Request::Settle)?);
            Ok((load, load + settle, format!("{contender} {}", worker.version)))
        })
    })?;
    let rate = |seconds| Figure::rate(arena.size, seconds);
    let answering = loads.iter().map(|load| rate(load.0));
    let answering = Line::new("bulk load until a first answer", &arena.stores, answering);
    let settled = loads.iter().map(|load| rate(load.1));
    let settled = Line::new("bulk load until indexed and settled", &arena.stores, settled);

    for (peer, times) in [(Lance, 1.0), (Qdrant, 10.0)] {
        let what = "bulk load until searchable (the peer: until indexed)";
        settled.hold_against(what, answering.ours(), peer, Goal::Times(times));
    }
    for line in [&answering, &settled] {
        [Lance, Qdrant].into_iter().for_each(|peer| line.compare(peer, Goal::None));
    }
    let versions: Vec<_> = loads.into_iter().map(|load| load.2).collect();
    Ok((vec![answering, settled], versions.join("; ")))
}
