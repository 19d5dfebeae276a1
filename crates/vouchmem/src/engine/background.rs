//! The two threads that do what no caller should wait for: one judges and tidies, one builds graphs.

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
const RECORDS_PER_ROUND: usize = 256;

#[derive(Default)]
pub(super) struct Signals {
    chores: Signal,
    builds: Signal,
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
    pub fn raise(&self, serving: &Serving) {
        if !serving.state.unexamined.is_empty() {
            self.chores.raise();
        }
        if serving.indexes.builds_due() > 0 {
            self.builds.raise();
        }
    }

    pub fn wake_all(&self) {
        for signal in [&self.chores, &self.builds] {
            let _raised = signal.raised.lock();
            signal.changed.notify_all();
        }
    }
}

pub(super) fn spawn(engine: &Arc<Engine>) -> Vec<JoinHandle<()>> {
    [Engine::run_chores, Engine::run_builds]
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
    fn run_chores(&self) {
        let mut tidied = Instant::now();
        let mut has_backlog = false;
        while !self.closing.load(Ordering::Relaxed)
            && (has_backlog || self.signals.chores.wait(self, TIDY_EVERY))
        {
            let examined = if self.judge_failure.is_recent() {
                None
            } else {
                Some(self.examine(RECORDS_PER_ROUND, &mut |_| {}))
            };
            has_backlog = matches!(examined, Some(Ok(())))
                && self.serving.read().state.unexamined.len() >= RECORDS_PER_ROUND / 4;
            examined.into_iter().for_each(warn_of);
            if tidied.elapsed() >= TIDY_EVERY {
                warn_of(
                    self.storage
                        .mark()
                        .map_err(Into::into)
                        .and_then(|()| self.tidy_receipts())
                        .and_then(|()| self.snapshot_if_due(false)),
                );
                tidied = Instant::now();
            }
        }
    }

    fn run_builds(&self) {
        while self.signals.builds.wait(self, Duration::from_secs(3600)) {
            self.build_graphs(&mut |_| {});
        }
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
