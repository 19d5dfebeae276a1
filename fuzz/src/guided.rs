//! Runs a target under libFuzzer, for a budget of CPU time. libFuzzer itself counts wall time.

use std::{
    env, fs,
    path::PathBuf,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::Duration,
};

use rustix::{
    process::{Signal, getpid, kill_process},
    time::{ClockId, clock_gettime},
};

use crate::targets::{self, Target};

static TARGET: LazyLock<Box<dyn Target>> = LazyLock::new(|| targets::named(&setting("TARGET")));
static ACCEPTED: AtomicU64 = AtomicU64::new(0);

fn setting(name: &str) -> String {
    env::var(format!("VOUCHMEM_FUZZ_{name}")).expect("fuzz/run sets this variable")
}

fn start() {
    let corpus = PathBuf::from(setting("CORPUS"));
    for (number, seed) in TARGET.seeds().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a writable corpus");
    }
    let seconds: i64 = setting("SECONDS").parse().expect("a number of seconds");
    thread::spawn(move || {
        while clock_gettime(ClockId::ProcessCPUTime).tv_sec < seconds {
            thread::sleep(Duration::from_secs(1));
        }
        eprintln!("stat::accepted_inputs: {}", ACCEPTED.load(Ordering::Relaxed));
        // libFuzzer takes this as a request to finish.
        kill_process(getpid(), Signal::USR1)
    });
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    ACCEPTED.fetch_add(TARGET.feed(input).into(), Ordering::Relaxed);
});
