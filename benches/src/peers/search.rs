//! The search rows: each contender's cheapest setting for a recall, timed in alternating turns.

use std::fmt;

use anyhow::Result;

use super::protocol::{Condition, HITS, Request, Setting, Worker};
use crate::{
    corpus::{Corpus, DIMENSIONS},
    measure::{Figure, percentile, print_header},
};

const TARGETS: [f64; 2] = [0.95, 0.99];
const WIDTHS: [usize; 21] =
    [10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 256, 384, 512];
/// Qdrant gets the fastest of these ways to rescore. vouchmem has no such choice.
const OVERSAMPLINGS: [&[Option<f64>]; 2] = [&[None], &[None, Some(1.0), Some(1.2), Some(2.0)]];
const TURNS: usize = 5;

/// A filter, and the true nearest rows of each query under it.
struct Task {
    name: &'static str,
    filter: Option<Condition>,
    truth: Vec<Vec<usize>>,
}

/// One setting, and what it has given so far.
#[derive(Clone)]
struct Trial {
    setting: Option<Setting>,
    recall: f64,
    seconds: Vec<f64>,
}

pub fn compare(workers: &mut [Worker; 2], records: &Corpus, queries: &Corpus) -> Result<()> {
    print_header(&[
        "top-10 search",
        "recall",
        "vouchmem p50",
        "Qdrant Edge p50",
        "ratio",
        "vouchmem p99",
        "Qdrant Edge p99",
        "ratio",
        "vouchmem: beam, recall",
        "Qdrant Edge: ef, rescoring, recall",
    ]);
    for task in tasks(records, queries) {
        let mut ladders = [Vec::new(), Vec::new()];
        for (side, worker) in workers.iter_mut().enumerate() {
            for &oversampling in OVERSAMPLINGS[side] {
                ladders[side].push(task.climb(worker, oversampling)?);
            }
        }
        for target in TARGETS {
            let finalists = ladders.each_ref().map(|ladders| finalists(ladders, target));
            task.print_row(Some(target), &task.race(workers, finalists)?);
        }
        let defaults = [0, 1].map(|_| vec![None]);
        task.print_row(None, &task.race(workers, defaults)?);
    }
    Ok(())
}

fn tasks(records: &Corpus, queries: &Corpus) -> Vec<Task> {
    // The field of a filter holds the row's number modulo `period`.
    let filters = [
        ("no filter", None),
        ("10% filter", Some(("a", 10, 3))),
        ("1% filter", Some(("b", 100, 7))),
    ];
    let task = |(name, filter): (_, Option<(&str, usize, u32)>)| {
        let (first, step) = filter.map_or((0, 1), |(_, period, value)| (value as usize, period));
        let nearest = |query| {
            let rows = records.vectors.iter().enumerate().skip(first).step_by(step);
            let mut scored: Vec<_> = rows.map(|(row, vector)| (dot(query, vector), row)).collect();
            scored.select_nth_unstable_by(HITS - 1, |a, b| b.0.total_cmp(&a.0));
            scored[..HITS].iter().map(|&(_, row)| row).collect()
        };
        let filter = filter.map(|(field, _, value)| (field.to_owned(), value));
        Task { name, filter, truth: queries.vectors.iter().map(nearest).collect() }
    };
    filters.map(task).into()
}

/// Sums in lanes, which the compiler can vectorise.
fn dot(left: &[f32; DIMENSIONS], right: &[f32; DIMENSIONS]) -> f32 {
    let mut lanes = [0.0; 16];
    for (left, right) in left.as_chunks::<16>().0.iter().zip(right.as_chunks::<16>().0) {
        lanes = std::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    lanes.iter().sum()
}

/// The first rung of each ladder that reaches the target or, if none does, the one that comes closest.
fn finalists(ladders: &[Vec<Trial>], target: f64) -> Vec<Option<Setting>> {
    let best = ladders.iter().flatten().map(|trial| trial.recall).fold(0.0, f64::max);
    let reaches = |trial: &&Trial| trial.recall >= target.min(best);
    ladders.iter().filter_map(|ladder| Some(ladder.iter().find(reaches)?.setting)).collect()
}

impl Task {
    fn attempt(&self, worker: &mut Worker, setting: Option<Setting>) -> Result<Trial> {
        let reply = worker.ask(&Request::Search { filter: self.filter.clone(), setting })?;
        let found = |(truth, rows): (&Vec<usize>, &Vec<usize>)| {
            truth.iter().filter(|row| rows.contains(row)).count()
        };
        let found: usize = self.truth.iter().zip(&reply.rows).map(found).sum();
        let recall = found as f64 / (HITS * self.truth.len()) as f64;
        Ok(Trial { setting, recall, seconds: reply.seconds })
    }

    /// Widens the search until it meets every target.
    fn climb(&self, worker: &mut Worker, oversampling: Option<f64>) -> Result<Vec<Trial>> {
        let mut ladder: Vec<Trial> = Vec::new();
        for width in WIDTHS {
            let trial = self.attempt(worker, Some(Setting { width, oversampling }))?;
            let is_enough = TARGETS.iter().all(|&target| trial.recall >= target);
            ladder.push(trial);
            if is_enough {
                break;
            }
        }
        Ok(ladder)
    }

    /// Times the settings in turns, so that a change in the machine's load falls on all alike.
    /// Returns each side's fastest, with the samples of all its turns.
    fn race(
        &self,
        workers: &mut [Worker; 2],
        settings: [Vec<Option<Setting>>; 2],
    ) -> Result<[Trial; 2]> {
        let untimed = |setting| Trial { setting, recall: 0.0, seconds: Vec::new() };
        let mut sides = settings.map(|side| side.into_iter().map(untimed).collect::<Vec<_>>());
        for _ in 0..TURNS {
            for (worker, trials) in workers.iter_mut().zip(&mut sides) {
                for trial in trials {
                    let turn = self.attempt(worker, trial.setting)?;
                    trial.recall = turn.recall;
                    trial.seconds.extend(turn.seconds);
                }
            }
        }
        Ok(sides.map(|mut trials| {
            trials
                .sort_by(|a, b| percentile(&a.seconds, 50).total_cmp(&percentile(&b.seconds, 50)));
            trials.swap_remove(0)
        }))
    }

    fn print_row(&self, target: Option<f64>, trials: &[Trial; 2]) {
        let is_short = |trial: &Trial| target.is_some_and(|target| trial.recall < target);
        let [median, tail] = [50, 99].map(|percent| {
            let [ours, theirs] =
                trials.each_ref().map(|trial| Figure::Seconds(percentile(&trial.seconds, percent)));
            let ratio =
                if trials.iter().any(is_short) { "-".to_owned() } else { theirs.over(ours) };
            format!("{ours} | {theirs} | {ratio}")
        });
        let [ours, theirs] = trials
            .each_ref()
            .map(|trial| format!("{trial}{}", if is_short(trial) { " (short)" } else { "" }));
        let goal = target.map_or("defaults".to_owned(), |target| format!(">= {target}"));
        println!("| {} | {goal} | {median} | {tail} | {ours} | {theirs} |", self.name);
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Setting { width, oversampling }) = self.setting {
            write!(formatter, "{width}, ")?;
            oversampling.iter().try_for_each(|times| write!(formatter, "{times}x, "))?;
        }
        write!(formatter, "{:.4}", self.recall)
    }
}
