//! A sync that fails, and a disk that fills, under an open store.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rand::prelude::*;
use vouchmem::{Error, Memory, Store};
use vouchmem_reliability::disk;

use crate::{
    hardware::{self, Recorder, SmallDisk, Syncs},
    run::{Round, Run},
    workload::{
        Activity::{self, Backup, Build, Erasure, Snapshot, Write},
        Driver, Ledger, Site, Template,
    },
};

const FOCUSES: [Activity; 5] = [Write, Snapshot, Backup, Erasure, Build];
/// Several writes go on after the first has failed, each in a lane of its own.
const LANES: u32 = 3;
const MOST_ATTEMPTS: usize = 200;
const PATIENCE: Duration = Duration::from_secs(12);
const PROBE: &str = "Written after the disk came back.";

/// Something wrong with the disk under a site.
trait Fault {
    const NAME: &str;
    /// An error must say one of these.
    const CAUSES: &[&str];
    /// Whether the open store may take writes again once the fault has ended.
    const PASSES: bool = true;

    fn begin(&mut self, focus: Activity, random: &mut StdRng) -> Result<()>;

    fn end(&mut self) -> Result<()>;

    /// Whether the fault has come and gone, so that no error is to be waited for.
    fn is_over(&self) -> bool {
        false
    }

    fn after_close(&mut self, _: &mut Round<'_>) -> Result<()> {
        Ok(())
    }
}

/// One sync fails. The power is cut at the end, to show up any write that rested on it.
struct FailedSync<'a> {
    site: &'a Path,
    record: &'a Path,
}

impl Fault for FailedSync<'_> {
    const NAME: &'static str = "failed sync";
    const CAUSES: &'static [&'static str] = &["Input/output error"];
    const PASSES: bool = false;

    fn begin(&mut self, focus: Activity, random: &mut StdRng) -> Result<()> {
        let syncs =
            Syncs::FailingAfter(random.random_range(0..if focus == Write { 4 } else { 40 }));
        hardware::with_recorder(|recorder| recorder.set_syncs(syncs)).context("no recorder")
    }

    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    fn is_over(&self) -> bool {
        hardware::with_recorder(|recorder| recorder.has_failed_a_sync()) == Some(true)
    }

    fn after_close(&mut self, round: &mut Round<'_>) -> Result<()> {
        hardware::record_syncs(None);
        Ok(hardware::cut_power(self.site, self.record, round)?)
    }
}

const NO_SPACE: &[&str] = &["No space left"];

/// Spread over orders of magnitude, so that small and large files are both caught half written.
fn spare_bytes(focus: Activity, random: &mut StdRng) -> usize {
    2_f64.powf(random.random_range(8.0..if focus == Backup { 21.0 } else { 18.0 })) as usize
}

impl Fault for SmallDisk {
    const NAME: &'static str = "full tmpfs";
    const CAUSES: &'static [&'static str] = NO_SPACE;

    fn begin(&mut self, focus: Activity, random: &mut StdRng) -> Result<()> {
        self.fill(spare_bytes(focus, random))
    }

    fn end(&mut self) -> Result<()> {
        self.free()
    }
}

/// Needs no right to mount.
struct RefusedWrites<'a>(&'a Path);

impl Fault for RefusedWrites<'_> {
    const NAME: &'static str = "simulated full disk";
    const CAUSES: &'static [&'static str] = NO_SPACE;

    fn begin(&mut self, focus: Activity, random: &mut StdRng) -> Result<()> {
        hardware::limit_space(Some((&self.0.canonicalize()?, spare_bytes(focus, random))));
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        hardware::limit_space(None);
        Ok(())
    }
}

pub fn failed_syncs(run: &mut Run) -> Result<()> {
    let template = Template::filled(LANES)?;
    let result = run.rounds(run.size(200, 10), |round| {
        let (site, record) = (&round.folder.join("site"), &round.folder.join("record"));
        disk::put_back(site, &template.files);
        hardware::record_syncs(Some(Recorder::start(site, record, Syncs::Honoured)?));
        play(FailedSync { site, record }, &template, Site(site), round)
    });
    hardware::record_syncs(None);
    result
}

pub fn full_disks(run: &mut Run) -> Result<()> {
    let (template, probe) = (Template::filled(LANES)?, tempfile::tempdir()?);
    match SmallDisk::mount(probe.path()).map(drop) {
        Ok(()) => run.rounds(run.size(100, 5), |round| {
            let (small_disk, site) = (SmallDisk::mount(round.folder)?, round.folder.join("site"));
            disk::put_back(&site, &template.files);
            play(small_disk, &template, Site(&site), round)
        })?,
        Err(error) => {
            println!("  no tmpfs can be mounted, so a full disk is only simulated: {error}")
        }
    }
    let result = run.rounds(run.size(100, 5), |round| {
        let site = round.folder.join("site");
        disk::put_back(&site, &template.files);
        play(RefusedWrites(&site), &template, Site(&site), round)
    });
    hardware::limit_space(None);
    result
}

fn check_error<F: Fault>(error: &Error) -> Result<()> {
    let message = error.to_string();
    let is_clear =
        F::CAUSES.iter().chain(&["full or failing"]).any(|cause| message.contains(cause));
    ensure!(is_clear && !message.contains("damaged"), "an error hides its cause: {message}");
    Ok(())
}

fn probe(store: &Store) -> vouchmem::Result<()> {
    store.session("user")?.put(Memory::new(PROBE).key("probe")).map(drop)
}

fn play<F: Fault>(
    mut fault: F,
    template: &Template,
    site: Site<'_>,
    round: &mut Round<'_>,
) -> Result<()> {
    let (focus, mut lanes) = (round.in_turn(&FOCUSES), template.lanes.clone());
    let (ledger, random) = (Mutex::new(Ledger::new(&lanes)), &mut round.random);
    let store = site.open(random.random_bool(0.5))?;
    let announce = |event| ledger.lock().note(event);
    let driver = Driver::new(&store, site, &announce);
    (0..5).try_for_each(|_| driver.work(Write, &mut lanes[0], random))?;

    fault.begin(focus, random)?;
    let mut attempts = (0..MOST_ATTEMPTS).take_while(|_| !fault.is_over());
    let error = attempts.find_map(|_| driver.work(focus, &mut lanes[0], random).err());
    ensure!(error.is_some() || fault.is_over(), "the fault was never met");
    let hit = [Write, focus].into_iter().find(|&activity| ledger.lock().is_under_way(activity));
    let hit = hit.map_or("background work".to_owned(), Activity::name);
    let later =
        lanes[1..LANES as usize].iter_mut().map(|lane| driver.work(Write, lane, random).err());
    let context = format!("{} in {hit}", F::NAME);
    later
        .chain([error])
        .flatten()
        .try_for_each(|error| check_error::<F>(&error))
        .context(context.clone())?;
    ledger.lock().check_served(&store, random).context(format!("reading after a {context}"))?;
    round.counts.one(format!("{} in: {hit}", F::NAME));

    fault.end()?;
    // RocksDB looks for free space every five seconds, which is too long to wait in every round.
    let (start, waits) = (Instant::now(), F::PASSES && round.number.is_multiple_of(7));
    let mut probed = probe(&store);
    while waits && probed.is_err() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(200));
        probed = probe(&store);
    }
    probed.as_ref().err().map_or(Ok(()), check_error::<F>)?;
    drop(store);
    fault.after_close(round)?;
    ledger.lock().check_site(site, round).context(format!("reopening after a {context}"))?;
    let store = site.open(false)?;
    let is_kept = store.session("user")?.get("probe")?.is_some();
    ensure!(is_kept || probed.is_err(), "a write acknowledged after a {context} is lost");
    probe(&store).context("writing after a reopen")?;
    let when = match (probed.is_ok(), waits) {
        (true, _) => "without a reopen",
        (false, true) => "only after a reopen",
        (false, false) => "after a reopen",
    };
    round.counts.one(format!("{}, then writes work {when}", F::NAME));
    Ok(())
}
