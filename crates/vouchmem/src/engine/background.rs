//! The threads that do what no caller should wait for: judging, building graphs, and tidying.

use std::{
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{Engine, Serving};
use crate::{Progress, Result};

/// Lets a run of writes gather, so that the threads do not contend with each one.
const GATHER: Duration = Duration::from_millis(50);
/// How far the marker, the seal and the stored receipts can trail.
const TIDY_EVERY: Duration = Duration::from_secs(1);
const FIRST_SWEEP: Duration = Duration::from_secs(60);
const SWEEP_EVERY: Duration = Duration::from_secs(3600);
const RECORDS_PER_ROUND: usize = 256;
/// A commit of this many entries is taken for part of a bulk load. Heavy work waits for the load
/// to end, since it would slow it down and then have to be done again.
const BULK_ENTRIES: u64 = 512;
const LULL: Duration = Duration::from_secs(1);
const LONGEST_WAIT_FOR_LULL: Duration = Duration::from_secs(30);
const UNTIL_RAISED: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Signals {
    judging: Signal,
    builds: Signal,
    /// Never raised: it is only there to be waited on until the store closes.
    tidying: Signal,
    last_bulk_commit: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    fn raise(&self) {
        if !std::mem::replace(&mut *self.raised.lock(), true) {
            self.changed.notify_one();
        }
    }

    /// Waits until raised, or for at most `timeout`, and then for work to gather.
    fn wait(&self, engine: &Engine, timeout: Duration) -> bool {
        let is_open = || !engine.closing.load(Ordering::Relaxed);
        let mut raised = self.raised.lock();
        self.changed.wait_while_for(&mut raised, |raised| !*raised && is_open(), timeout);
        self.changed.wait_while_for(&mut raised, |_| is_open(), GATHER);
        *raised = false;
        is_open()
    }
}

impl Signals {
    pub fn raise(&self, serving: &Serving, new_entries: u64) {
        if new_entries >= BULK_ENTRIES {
            *self.last_bulk_commit.lock() = Some(Instant::now());
        }
        if !serving.state.unexamined.is_empty() {
            self.judging.raise();
        }
        if serving.indexes.builds_due() > 0 {
            self.builds.raise();
        }
    }

    fn is_loading(&self) -> bool {
        self.last_bulk_commit.lock().is_some_and(|at| at.elapsed() < LULL)
    }

    pub fn wake_all(&self) {
        for signal in [&self.judging, &self.builds, &self.tidying] {
            let _raised = signal.raised.lock();
            signal.changed.notify_all();
        }
    }
}

pub(super) fn spawn(engine: &Arc<Engine>) -> Vec<JoinHandle<()>> {
    [Engine::run_judging, Engine::run_builds, Engine::run_tidying]
        .map(|run| (run, engine.clone()))
        .map(|(run, engine)| thread::spawn(move || run(&engine)))
        .into()
}

fn warn_of(result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "background work failed, and will be tried again");
    }
}

impl Engine {
    /// Waits for `signal`, and then for a bulk load to end. False once the store is closing.
    fn await_turn(&self, signal: &Signal, timeout: Duration) -> bool {
        let mut is_open = signal.wait(self, timeout);
        let since = Instant::now();
        while is_open && self.signals.is_loading() && since.elapsed() < LONGEST_WAIT_FOR_LULL {
            is_open = signal.wait(self, GATHER);
        }
        is_open
    }

    /// Wakes by the clock too, to take up what a failing judge has left.
    fn run_judging(&self) {
        while self.await_turn(&self.signals.judging, TIDY_EVERY) {
            while !self.closing.load(Ordering::Relaxed) && !self.judge_failure.is_recent() {
                let examined = self.examine(RECORDS_PER_ROUND, &mut |_| {});
                let has_backlog = examined.is_ok()
                    && self.serving.read().state.unexamined.len() >= RECORDS_PER_ROUND;
                warn_of(examined);
                if !has_backlog {
                    break;
                }
            }
        }
    }

    fn run_builds(&self) {
        while self.await_turn(&self.signals.builds, UNTIL_RAISED) {
            self.build_graphs(&mut |_| {});
        }
    }

    fn run_tidying(&self) {
        let (mut last_lull, mut next_sweep) = (Instant::now(), Instant::now() + FIRST_SWEEP);
        while self.signals.tidying.wait(self, TIDY_EVERY) {
            warn_of(self.storage.mark().map_err(Into::into).and_then(|()| self.tidy_receipts()));
            if !self.signals.is_loading() || last_lull.elapsed() >= LONGEST_WAIT_FOR_LULL {
                warn_of(self.snapshot_if_due(false));
                last_lull = Instant::now();
            }
            if Instant::now() >= next_sweep {
                warn_of(self.reclaim_space(&mut |_| {}));
                next_sweep = Instant::now() + SWEEP_EVERY;
            }
        }
    }

    /// Finishes an erasure that the disk cut short, and erases what expired long ago.
    pub fn reclaim_space(&self, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        self.purge_if_owed(progress)?;
        self.sweep_expired(progress)
    }

    /// Builds every graph that is due. Searches scan meanwhile.
    pub fn build_graphs(&self, progress: &mut dyn FnMut(Progress)) {
        let _building = self.building.lock();
        for done in 0.. {
            let Some((tenant, build)) = self.serving.write().indexes.next_build() else { break };
            progress(Progress { stage: "building graphs", done, total: None });
            let Some(built) = build.run(&self.closing) else { break };
            self.serving.write().indexes.install(tenant, built);
        }
    }
}
