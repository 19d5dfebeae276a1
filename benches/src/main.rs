//! The benchmarks. `./dev bench` sets them up and runs them; README.md says what they measure.

mod authors;
mod corpus;
mod features;
mod measure;
mod peers;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, builder::RangedU64ValueParser};

/// Times vouchmem on one core, and prints Markdown tables. With no command, runs both benchmarks.
#[derive(Parser)]
#[command(bin_name = "./dev bench")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The folder that make-data fills
    #[arg(long, global = true, env = "VOUCHMEM_BENCH_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// How many records to load
    #[arg(long, global = true, default_value_t = 100_000, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(features::SMALL as u64..))]
    size: usize,
    /// Keep the stores that `peers` loads in this folder, and reuse those already there
    #[arg(long, global = true, value_name = "DIR")]
    stores: Option<PathBuf>,
    /// A Python that has the packages of requirements.txt
    #[arg(long, global = true, env = "VOUCHMEM_PYTHON", default_value = "python3")]
    python: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// vouchmem beside Qdrant Edge, on the same records and queries
    Peers,
    /// Each feature at 1,000 records and at --size
    Features,
    /// vouchmem's side of `peers`
    #[command(hide = true)]
    Worker { store: PathBuf },
    /// Prints the bytes that serving every namespace of a store takes
    #[command(hide = true)]
    Resident { store: PathBuf },
}

fn main() -> Result<()> {
    let Arguments { command, data, size, stores, python } = Arguments::parse();
    let data = data.context("name the data folder with --data, or run ./dev bench")?;
    // Threads and child processes inherit this.
    let core = core_affinity::get_core_ids().and_then(|mut cores| cores.pop());
    anyhow::ensure!(core.is_some_and(core_affinity::set_for_current), "cannot pin to one core");

    let peers = || peers::run(&data, size, stores.as_deref(), &python);
    match command {
        None => peers().and_then(|()| features::run(&data, size)),
        Some(Command::Peers) => peers(),
        Some(Command::Features) => features::run(&data, size),
        Some(Command::Worker { store }) => peers::worker::serve(&data, size, &store),
        Some(Command::Resident { store }) => features::namespaces::print_resident(&data, &store),
    }
}
