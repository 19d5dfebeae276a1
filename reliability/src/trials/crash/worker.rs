//! The process that is killed. It reads a plan, and prints each event on a line.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use anyhow::Result;
use rand::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    hardware::{self, Recorder, Syncs},
    workload::{Activity, Driver, Event, Lane, Site},
};

/// Two writers, and one thread for everything else.
pub const LANES: u32 = 3;
/// How often that thread does the activity in focus.
pub const REPEATS: u32 = 2;
const MOST_WRITES: usize = 30;

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub site: PathBuf,
    pub lanes: Vec<Lane>,
    pub focus: Activity,
    pub seed: u64,
    /// Where to record syncs, if a power loss is to follow.
    pub record: Option<(PathBuf, Syncs)>,
}

fn announce(event: Event) {
    let line = serde_json::to_string(&event).expect("an event is plain data") + "\n";
    io::stdout().write_all(line.as_bytes()).expect("the trial is listening");
}

pub fn work() -> Result<()> {
    let Plan { site, mut lanes, focus, seed, record } =
        serde_json::from_reader(io::stdin().lock())?;
    let recorder = record.map(|(record, syncs)| Recorder::start(&site, &record, syncs));
    hardware::record_syncs(recorder.transpose()?);
    let mut random = StdRng::seed_from_u64(seed);

    announce(Event::Began(Activity::Open));
    // A build in the background could not be announced.
    let store = Site(&site).open(focus != Activity::Build && random.random_bool(0.5))?;
    announce(Event::Ended(Activity::Open));

    let (driver, is_done) = (&Driver::new(&store, Site(&site), &announce), &AtomicBool::new(false));
    let (own, writers) = lanes[..LANES as usize].split_first_mut().expect("there are lanes");
    thread::scope(|scope| {
        for lane in writers {
            let mut random = StdRng::from_rng(&mut random);
            scope.spawn(move || {
                for _ in (0..MOST_WRITES).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    driver.work(Activity::Write, lane, &mut random).expect("a write succeeds");
                    thread::sleep(Duration::from_micros(random.random_range(0..8000)));
                }
            });
        }
        let mut activities = [Activity::Write; 3].into_iter().chain([focus; REPEATS as usize]);
        let result = activities.try_for_each(|activity| driver.work(activity, own, &mut random));
        is_done.store(true, Ordering::Relaxed);
        result
    })?;

    announce(Event::Began(Activity::Close));
    drop(store);
    announce(Event::Ended(Activity::Close));
    Ok(())
}
