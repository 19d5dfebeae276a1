//! The search rows: each store's cheapest settings for a recall, raced in turns.

use anyhow::{Context, Result};

use super::{
    arena::{Arena, Entrant},
    contender::Contender::{self, Lance, Vouchmem, VouchmemAvx2},
    survey::Survey,
    table::{Goal, print_row},
};
use crate::{
    corpus::{Corpus, query_rows},
    figure::Figure,
    rows::QUERIES,
    worker::{
        protocol::{Request, Setting},
        task::{RECALLS, Task, Trial},
    },
};

const TURNS: usize = 3;
const TIMES_THE_PEER: f64 = 2.0;
const HYBRID_QUERIES: usize = 200;

type Lap = (Contender, Trial);

pub fn compare(arena: &Arena<'_>) -> Result<Vec<Survey>> {
    let queries = Corpus::queries(&arena.setup.data)?;
    let tasks = Task::all(&arena.records, arena.size, &queries, &query_rows(QUERIES));
    let mut entrants = arena.each(|contender| arena.open(contender))?;
    let mut capped = arena.open(VouchmemAvx2)?;
    let mut surveys = Vec::new();
    for task in &tasks {
        let survey = Survey::take(task, &mut entrants)?;
        // Like the others, it has answered every query before it is timed.
        task.attempt(&mut capped.worker, None)?;
        for recall in RECALLS.map(Some).into_iter().chain([None]) {
            let runners = entrants.iter_mut().zip(&survey.curves).filter(|(_, it)| !it.is_outpaced);
            let mut runners: Vec<_> =
                runners.map(|(it, curve)| (it, curve.settings(recall))).collect();
            if recall.is_some() && capped.worker.version.ends_with("avx2") {
                runners.push((&mut capped, survey.curves[0].settings(recall)));
            }
            print_rows(arena, task, recall, &race(task, runners)?)?;
        }
        surveys.push(survey);
    }
    Ok(surveys)
}

/// Times the settings in turns, so that a change in the machine's load falls on all alike.
fn race(task: &Task, mut runners: Vec<(&mut Entrant, Vec<Option<Setting>>)>) -> Result<Vec<Lap>> {
    let mut turn = || {
        let mut laps = Vec::new();
        for (entrant, settings) in &mut runners {
            for &setting in &*settings {
                laps.push((entrant.contender, task.attempt(&mut entrant.worker, setting)?));
            }
        }
        anyhow::Ok(laps)
    };
    let mut laps = turn()?;
    for _ in 1..TURNS {
        laps.iter_mut().zip(turn()?).for_each(|(all, lap)| all.1.seconds.extend(lap.1.seconds));
    }
    Ok(laps)
}

/// The peer's lap that is best at a percentile. One that missed the recall counts only if all did.
fn fastest_peer(laps: &[Lap], recall: f64, percent: usize) -> Result<&Lap> {
    let rank =
        |(_, trial): &&Lap| (trial.recall < recall, trial.percentile(percent).cost().to_bits());
    let peers = laps.iter().filter(|lap| !matches!(lap.0, Vouchmem | VouchmemAvx2));
    peers.min_by_key(rank).context("no peer ran")
}

fn print_rows(arena: &Arena<'_>, task: &Task, recall: Option<f64>, laps: &[Lap]) -> Result<()> {
    let ours = &laps[0].1;
    let Some(recall) = recall else {
        let (peer, theirs) = fastest_peer(laps, 0.0, 50)?;
        let what = format!("search, {}, defaults (recall {:.3}), p50", task.name, ours.recall);
        let peer = format!("{peer} (recall {:.3})", theirs.recall);
        print_row(&what, ours.percentile(50), peer, theirs.percentile(50), Goal::None);
        return Ok(());
    };
    let row = |kind: &str, percent, ours: &Trial, peer: Contender, theirs: &Trial| {
        let goal = if ours.recall >= recall {
            Goal::Times(TIMES_THE_PEER)
        } else {
            Goal::MissedRecall(TIMES_THE_PEER, ours.recall)
        };
        let what = format!("search, {}, recall >= {recall}, {kind}, p{percent}", task.name);
        let peer = match theirs.recall {
            reached if reached < recall => format!("{peer} (recall only {reached:.4})"),
            _ => peer.to_string(),
        };
        print_row(&what, ours.percentile(percent), peer, theirs.percentile(percent), goal);
    };
    for percent in [50, 99] {
        let (peer, theirs) = fastest_peer(laps, recall, percent)?;
        row("repeated", percent, ours, *peer, theirs);
    }
    let (peer, theirs) = fastest_peer(laps, recall, 50)?;
    if let Some((_, capped)) = laps.iter().find(|lap| lap.0 == VouchmemAvx2) {
        row("repeated, on AVX2", 50, capped, *peer, theirs);
    }
    let [mut we, mut they] = [arena.open(Vouchmem)?, arena.open(*peer)?];
    let ours = task.attempt(&mut we.worker, ours.setting)?;
    let theirs = task.attempt(&mut they.worker, theirs.setting)?;
    [50, 99].into_iter().for_each(|percent| row("first time", percent, &ours, *peer, &theirs));
    Ok(())
}

/// vouchmem runs at its defaults, and LanceDB at its cheapest setting, whatever its recall.
pub fn compare_hybrid(arena: &Arena<'_>) -> Result<()> {
    if !arena.stores.contains(&Lance) {
        return Ok(());
    }
    let [mut we, mut they] = [arena.open(Vouchmem)?, arena.open(Lance)?];
    let mut pass = |queries: Vec<usize>| {
        let ours = we.worker.ask(&Request::Hybrid { queries: queries.clone(), setting: None })?;
        let theirs = they.worker.ask(&Request::Hybrid { queries, setting: Lance.cheapest() })?;
        anyhow::Ok([ours.seconds, theirs.seconds])
    };
    // Both load their keyword index for the first query, which is not among those timed.
    pass(vec![1])?;
    for kind in ["first time", "repeated"] {
        let seconds = pass(query_rows(HYBRID_QUERIES))?;
        for percent in [50, 99] {
            let [ours, theirs] = seconds.each_ref().map(|it| Figure::percentile(it, percent));
            let what = format!("hybrid search, {kind}, p{percent}");
            print_row(&what, ours, Lance, theirs, Goal::Times(TIMES_THE_PEER));
        }
    }
    Ok(())
}
