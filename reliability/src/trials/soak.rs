//! Eight threads of mixed work on one store, with backups and erasures under way.
//!
//! The work goes in spells. Each starts with all threads racing for the same limits, and ends with
//! a check of the store against the model.

use std::{
    fs,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rand::prelude::*;
use vouchmem::{Erasure, Error, Expect, Grant, Memory, Session, Store, Tier, WriteStatus};
use vouchmem_reliability::note;

use crate::{
    run::{Round, Run},
    workload::{Activity, Driver, Lane, Ledger, Site, TENANT, Template},
};

const THREADS: usize = 8;
const SPELL: Duration = Duration::from_secs(3);
/// A writer erases when its lane has grown past this, so the store's size is steady.
const LANE_RECORDS: usize = 300;
const MOST_MEMORY_MIB: usize = 512;
const QUOTA: usize = 10;
const ATTEMPTS_PER_THREAD: usize = 3;
const RULE: &str = "Always ask before paying.";

/// A daily quota, a key's budget of overwrites, and a counter kept by compare and set.
struct Race {
    limited: Session,
    user: Session,
}

impl Race {
    fn new(store: &Store, spell: usize) -> Result<Self> {
        let (source, tenant) = (format!("racer{spell}"), format!("race{spell}"));
        store.grant(Grant::new(&source, Tier::Standard).daily_writes(QUOTA as u32))?;
        let user = store.session("user")?.within(&tenant)?;
        user.put(Memory::new("0").key("counter"))?;
        user.put(Memory::new(RULE).key("rule"))?;
        store.attest_in(&tenant, "rule")?;
        Ok(Self { limited: store.session(&source)?.within(&tenant)?, user })
    }

    /// Returns how many writes under the quota, and how many overwrites, were admitted.
    fn run(&self, thread: usize) -> Result<[usize; 2]> {
        let mut admitted = [0; 2];
        for attempt in thread * ATTEMPTS_PER_THREAD..(thread + 1) * ATTEMPTS_PER_THREAD {
            let restated = Memory::new(RULE.to_owned() + &" ".repeat(attempt + 1)).key("rule");
            let writes = [self.limited.put(note(attempt))?, self.user.put(restated)?];
            for (count, write) in admitted.iter_mut().zip(writes) {
                *count += usize::from(write.status == WriteStatus::Admitted);
            }
            while !self.increment()? {}
        }
        Ok(admitted)
    }

    fn increment(&self) -> Result<bool> {
        let last = self.user.get("counter")?.context("no counter")?;
        let next = Memory::new((last.text.parse::<usize>()? + 1).to_string()).key("counter");
        match self.user.put(next.expect(Expect::Version(last.id))) {
            Err(Error::Conflict { .. }) => Ok(false),
            write => Ok(write.map(|_| true)?),
        }
    }

    fn check(self, store: &Store, admitted: &[[usize; 2]]) -> Result<()> {
        let [writes, overwrites] =
            [0, 1].map(|n| admitted.iter().map(|both| both[n]).sum::<usize>());
        let budget = store.policy()?.drift.overwrites as usize;
        ensure!(writes == QUOTA, "{writes} writes were admitted under a quota of {QUOTA}");
        ensure!(
            overwrites == budget,
            "{overwrites} overwrites were admitted on a budget of {budget}"
        );
        let counter = self.user.get("counter")?.context("no counter")?.text.parse::<usize>()?;
        ensure!(counter == THREADS * ATTEMPTS_PER_THREAD, "the counter is at {counter}");
        Ok(store.erase(Erasure::namespace(self.user.namespace())).map(drop)?)
    }
}

/// Returns how many reads it checked.
fn work(store: &Store, driver: &Driver<'_>, lane: &mut Lane, random: &mut StdRng) -> Result<usize> {
    let (start, mut reads) = (Instant::now(), 0);
    while start.elapsed() < SPELL {
        let activity = match (lane.number, random.random_range(0..100)) {
            _ if lane.items.len() > LANE_RECORDS => Activity::Erasure,
            (0, 0..4) => Activity::Backup,
            (1, 0..4) => Activity::Erasure,
            (2, 0) => Activity::Snapshot,
            (_, 50..90) => {
                lane.check_reads(store, random)?;
                reads += 1;
                continue;
            }
            (_, 90..) => {
                // Across all lanes, and so into whatever is being erased.
                let hits = store
                    .session("agent")?
                    .within(TENANT)?
                    .search(note(random.random_range(0..999)))?
                    .hits;
                ensure!(hits.iter().all(Lane::is_intact), "a search serves {hits:?}");
                reads += 1;
                continue;
            }
            _ => Activity::Write,
        };
        driver.work(activity, lane, random)?;
    }
    Ok(reads)
}

fn spell(
    store: &Store,
    number: usize,
    lanes: &mut [Lane],
    round: &mut Round<'_>,
) -> Result<Ledger> {
    let (site, ledger) = (Site(round.folder), Mutex::new(Ledger::new(lanes)));
    let announce = |event| ledger.lock().note(event);
    let (driver, race) = (Driver::new(store, site, &announce), Race::new(store, number)?);
    let start = Barrier::new(THREADS);
    let results: Result<Vec<_>> = thread::scope(|scope| {
        let threads = Vec::from_iter(lanes.iter_mut().map(|lane| {
            let (mut random, driver, race, start) =
                (StdRng::from_rng(&mut round.random), &driver, &race, &start);
            scope.spawn(move || {
                start.wait();
                Ok((race.run(lane.number as usize)?, work(store, driver, lane, &mut random)?))
            })
        }));
        threads.into_iter().map(|thread| thread.join().expect("no thread panics")).collect()
    });
    let (admitted, reads): (Vec<_>, Vec<_>) = results?.into_iter().unzip();
    race.check(store, &admitted)?;
    round.counts.one("races for a quota, a budget and a counter, each met exactly");
    round.counts.add("reads checked", reads.iter().sum());
    Ok(ledger.into_inner())
}

fn peak_resident_mib() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
    Ok(words.nth(1).context("no VmHWM")?.parse::<usize>()? >> 10)
}

pub fn soak(run: &mut Run) -> Result<()> {
    let length = Duration::from_secs(run.size(600, 4));
    run.rounds(1, |round| {
        let (site, mut lanes) = (Site(round.folder), Template::empty(THREADS as u32).lanes);
        let (store, start, mut peaks) = (site.open(true)?, Instant::now(), [0; 5]);
        for number in (0..).take_while(|_| start.elapsed() < length) {
            let fifth = (start.elapsed().div_duration_f64(length) * 5.0) as usize;
            // Resets the high-water mark.
            fs::write("/proc/self/clear_refs", "5")?;
            let ledger = spell(&store, number, &mut lanes, round)?;
            peaks[fifth.min(4)] = peak_resident_mib()?.max(peaks[fifth.min(4)]);
            ledger.check_served(&store, &mut round.random)?;
            ledger.check_backups(site, round)?;
            ledger.count(&lanes, round);
        }
        round.counts.add("seconds", start.elapsed().as_secs() as usize);
        round.counts.add("entries in the log", store.head().entries() as usize);
        for (fifth, &peak) in (1..).zip(&peaks).filter(|&(_, &peak)| peak > 0) {
            round.counts.add(format!("MiB resident at most, in fifth {fifth} of the run"), peak);
        }
        ensure!(peaks.iter().all(|&peak| peak <= MOST_MEMORY_MIB), "memory is not bounded");
        drop(store);
        Ledger::new(&lanes).check_site(site, round).map(drop)
    })
}
