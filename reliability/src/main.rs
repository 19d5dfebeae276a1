//! Runs the trials of `docs/reliability.md`, and prints their counts.

mod hardware;
mod run;
mod trials;
mod workload;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::run::Run;

#[derive(Clone, Copy, ValueEnum)]
enum Trial {
    /// Kills a working process at random points.
    Kills,
    /// Kills it, and drops or damages what it had not synced.
    PowerLoss,
    /// Makes a sync fail.
    FailedSync,
    /// Fills the disk.
    FullDisk,
    /// Changes keys and values through RocksDB.
    Edits,
    /// Changes one byte of one file.
    Flips,
    /// Scans every file for what was erased.
    Erasure,
    /// Runs mixed work on eight threads.
    Soak,
}

/// Puts vouchmem through crashes, tampering, races and failing disks. Needs Linux.
#[derive(Parser)]
#[command(name = "./dev reliability")]
struct Arguments {
    /// The trials to run; by default, all.
    trials: Vec<Trial>,
    /// Run a few rounds of each.
    #[arg(long)]
    quick: bool,
    /// Fixes the operations and the faults. The timing of threads and kills still varies.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run only this round, as named by a failure.
    #[arg(long)]
    round: Option<u64>,
    /// Be the process that is killed.
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> anyhow::Result<ExitCode> {
    let arguments = Arguments::parse();
    anyhow::ensure!(cfg!(target_os = "linux"), "the trials need Linux");
    if arguments.worker {
        return trials::crash::worker::work().map(|()| ExitCode::SUCCESS);
    }
    run::count_panics();
    let all = Trial::value_variants();
    let mut has_passed = true;
    for trial in if arguments.trials.is_empty() { all } else { &arguments.trials } {
        let mut run = Run::new(arguments.seed, arguments.quick, arguments.round);
        let name = trial.to_possible_value().expect("no trial is hidden");
        println!("{}, seed {}", name.get_name(), arguments.seed);
        match trial {
            Trial::Kills => trials::crash::kills(&mut run),
            Trial::PowerLoss => trials::crash::power_losses(&mut run),
            Trial::FailedSync => trials::failing_disk::failed_syncs(&mut run),
            Trial::FullDisk => trials::failing_disk::full_disks(&mut run),
            Trial::Edits => trials::tampering::edits(&mut run),
            Trial::Flips => trials::tampering::flips(&mut run),
            Trial::Erasure => trials::erasure::scans(&mut run),
            Trial::Soak => trials::soak::soak(&mut run),
        }?;
        has_passed &= run.report();
    }
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
