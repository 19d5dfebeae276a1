//! Kills, and power losses.
//!
//! A round is one store that crashes several times over. A copy is checked after each crash, so the
//! next worker has to recover the store itself, and may be killed at that.

pub mod worker;

use std::{
    collections::BTreeMap,
    env,
    io::{BufRead, BufReader, Read, Write as _},
    os::unix::process::ExitStatusExt,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rand::prelude::*;
use vouchmem_reliability::disk;

use self::worker::{LANES, Plan, REPEATS};
use crate::{
    hardware::{self, Syncs},
    run::{Counts, Round, Run},
    workload::{
        Activity::{self, Backup, Build, Close, Erasure, Open, Snapshot, Write},
        Event, Ledger, Site, Template,
    },
};

const CRASHES_PER_ROUND: u64 = 5;
const FOCUSES: [Activity; 11] =
    [Write, Build, Backup, Erasure, Open, Write, Snapshot, Build, Backup, Erasure, Close];

pub fn kills(run: &mut Run) -> Result<()> {
    let mut crasher = Crasher::new()?;
    run.rounds(run.size(1000, 25) / CRASHES_PER_ROUND, |round| crasher.play(round, None))
}

pub fn power_losses(run: &mut Run) -> Result<()> {
    let mut crasher = Crasher::new()?;
    run.rounds(run.size(200, 15) / CRASHES_PER_ROUND, |round| {
        crasher.play(round, Some(Syncs::Honoured))
    })?;

    let controls = run.size(20, 4);
    run.rounds(1, |round| {
        let mut caught = 0;
        for number in 0..controls {
            let folder = tempfile::tempdir_in(round.folder)?;
            let (random, counts) = (StdRng::from_rng(&mut round.random), &mut Counts::default());
            let mut control = Round { number, random, folder: folder.path(), counts };
            caught += usize::from(crasher.play(&mut control, Some(Syncs::Ignored)).is_err());
        }
        round.counts.add("control: rounds on a disk that ignores syncs", controls as usize);
        round.counts.add("control: of those, rounds that failed", caught);
        ensure!(caught > 0, "the trial passes on a disk that ignores syncs");
        Ok(())
    })
}

struct Crasher {
    templates: [Template; 2],
    /// How long each activity last took, to spread the kills over it.
    durations: BTreeMap<Activity, Duration>,
}

impl Crasher {
    fn new() -> Result<Self> {
        let templates = [Template::empty(LANES), Template::filled(LANES)?];
        Ok(Self { templates, durations: BTreeMap::new() })
    }

    fn play(&mut self, round: &mut Round<'_>, syncs: Option<Syncs>) -> Result<()> {
        let (site, copy) = (round.folder.join("site"), round.folder.join("copy"));
        let template = &self.templates[round.in_turn(&[0, 1])];
        disk::put_back(&site, &template.files);
        let (mut lanes, mut crashes) = (template.lanes.clone(), 0);
        for turn in round.number * CRASHES_PER_ROUND.. {
            let focus = FOCUSES[turn as usize % FOCUSES.len()];
            let record = syncs.map(|syncs| (round.folder.join("record"), syncs));
            let plan =
                Plan { site: site.clone(), lanes, focus, seed: round.random.random(), record };
            let (ledger, was_killed) = self.run_and_kill(&plan, &mut round.random)?;
            if let Some((record, _)) = &plan.record {
                hardware::cut_power(&site, record, round)?;
            }
            if was_killed {
                crashes += 1;
                let hit = [focus, Write, Close].into_iter().find(|&hit| ledger.is_under_way(hit));
                round.counts.one("crashes");
                round.counts.one(hit.map_or("crashes between operations".to_owned(), |hit| {
                    format!("crashes in: {}", hit.name())
                }));
            }
            disk::put_back(&copy, &disk::files(&site));
            lanes = ledger
                .check_site(Site(&copy), round)
                .with_context(|| format!("after crash {crashes}, aimed at {}", focus.name()))?;
            disk::put_back(&Site(&site).backups(), &disk::Files::new());
            if crashes == CRASHES_PER_ROUND {
                break;
            }
        }
        Ok(())
    }

    /// Returns what the worker announced, and whether the kill came before it had finished.
    fn run_and_kill(&mut self, plan: &Plan, random: &mut StdRng) -> Result<(Ledger, bool)> {
        let mut worker = Command::new(env::current_exe()?)
            .arg("--worker")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        worker.stdin.take().context("no pipe")?.write_all(&serde_json::to_vec(plan)?)?;
        let mut to_let_pass = match plan.focus {
            // Now and then a worker is spared, to time what is otherwise always cut short.
            _ if !self.durations.contains_key(&plan.focus) || random.random_ratio(1, 30) => {
                i32::MAX
            }
            Open | Close => 0,
            Write => random.random_range(0..8),
            _ => random.random_range(0..REPEATS as i32),
        };
        let (mut ledger, mut starts) = (Ledger::new(&plan.lanes), BTreeMap::new());
        for line in BufReader::new(worker.stdout.take().context("no pipe")?).lines() {
            let event = serde_json::from_str(&line?)?;
            ledger.note(event);
            match event {
                Event::Began(activity) if to_let_pass >= 0 => {
                    starts.insert(activity, Instant::now());
                    to_let_pass -= i32::from(activity == plan.focus);
                    if to_let_pass < 0 {
                        thread::sleep(self.durations[&activity].mul_f64(random.random()));
                        worker.kill()?;
                    }
                }
                Event::Ended(activity) if to_let_pass >= 0 => {
                    self.durations.insert(activity, starts[&activity].elapsed());
                }
                _ => {}
            }
        }
        let (status, mut complaint) = (worker.wait()?, String::new());
        worker.stderr.take().context("no pipe")?.read_to_string(&mut complaint)?;
        let was_killed = status.signal() == Some(libc::SIGKILL);
        ensure!(
            complaint.is_empty() && (was_killed || status.success()),
            "the worker failed by itself ({status}): {complaint}"
        );
        Ok((ledger, was_killed))
    }
}
