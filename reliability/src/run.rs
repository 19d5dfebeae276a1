//! One run of a trial: its seeded rounds, its counts and its failures.

use std::{
    collections::BTreeMap,
    panic::{self, AssertUnwindSafe},
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Result, anyhow};
use rand::prelude::*;
use tempfile::TempDir;

/// How many failed rounds leave their folder behind.
const KEPT_FOLDERS: u64 = 3;

static PANICS: AtomicU64 = AtomicU64::new(0);

/// Makes a panic on any thread, the store's own included, fail the round.
pub fn count_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PANICS.fetch_add(1, Ordering::Relaxed);
        print(panic);
    }));
}

#[derive(Default)]
pub struct Counts(BTreeMap<String, u64>);

impl Counts {
    pub fn add(&mut self, what: impl Into<String>, count: usize) {
        *self.0.entry(what.into()).or_default() += count as u64;
    }

    pub fn one(&mut self, what: impl Into<String>) {
        self.add(what, 1);
    }
}

pub struct Round<'a> {
    pub number: u64,
    pub random: StdRng,
    /// An empty folder of the round's own.
    pub folder: &'a Path,
    pub counts: &'a mut Counts,
}

impl Round<'_> {
    /// Goes through `choices` in step with the rounds, so that a short run meets each.
    pub fn in_turn<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.number as usize % choices.len()]
    }
}

pub struct Run {
    seed: u64,
    is_quick: bool,
    only_round: Option<u64>,
    pub counts: Counts,
    failures: u64,
}

impl Run {
    pub fn new(seed: u64, is_quick: bool, only_round: Option<u64>) -> Self {
        Self { seed, is_quick, only_round, counts: Counts::default(), failures: 0 }
    }

    pub fn size(&self, full: u64, quick: u64) -> u64 {
        if self.is_quick { quick } else { full }
    }

    /// Plays `count` rounds. One that fails is reported, and the rest go on.
    pub fn rounds(
        &mut self,
        count: u64,
        mut play: impl FnMut(&mut Round<'_>) -> Result<()>,
    ) -> Result<()> {
        for number in self.only_round.map_or(0..count, |round| round..round + 1) {
            let folder = TempDir::with_prefix("vouchmem-reliability-")?;
            let random = StdRng::seed_from_u64(self.seed.rotate_left(32) ^ number);
            let mut round =
                Round { number, random, folder: folder.path(), counts: &mut self.counts };
            let result = panic::catch_unwind(AssertUnwindSafe(|| play(&mut round)));
            let result = result.ok().filter(|_| PANICS.load(Ordering::Relaxed) == 0);
            PANICS.store(0, Ordering::Relaxed);
            if let Err(error) = result.unwrap_or_else(|| Err(anyhow!("a thread panicked"))) {
                self.failures += 1;
                println!("  FAILED with --seed {} --round {number}: {error:#}", self.seed);
                if self.failures <= KEPT_FOLDERS {
                    println!("  its files are in {}", folder.keep().display());
                }
            }
        }
        Ok(())
    }

    /// Prints the counts, and returns whether the trial passed.
    pub fn report(self) -> bool {
        self.counts.0.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));
        println!("{:>10}  failures\n", self.failures);
        self.failures == 0
    }
}
