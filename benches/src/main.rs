//! The benchmarks. `./dev bench` sets them up and runs them; README.md says what they measure.

mod authors;
mod corpus;
mod features;
mod figure;
mod inputs;
mod measure;
mod peers;
mod pipe;
mod rows;
mod scale;
mod setup;
mod truth;
mod worker;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use setup::{Setup, Shelf};

/// Times vouchmem on one core, and prints Markdown. With no command, runs `peers` and `features`.
#[derive(Parser)]
#[command(bin_name = "./dev bench")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The folder that make-data fills
    #[arg(long, global = true, env = "VOUCHMEM_BENCH_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Keep the loaded stores in this folder, and reuse those already there
    #[arg(long, global = true, value_name = "DIR")]
    stores: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// vouchmem beside other embedded stores, on the same records and queries
    Peers(peers::Arguments),
    /// Each feature through the API, the CLI and MCP, and search on unusual inputs
    Features(features::Arguments),
    /// One store of millions of records
    Scale(scale::Arguments),
    #[command(hide = true)]
    Worker(worker::server::Arguments),
    /// Prints the bytes that serving every namespace of a store takes
    #[command(hide = true)]
    Resident { store: PathBuf },
}

fn main() -> Result<()> {
    let Arguments { command, data, stores } = Arguments::parse();
    let data = data.context("name the data folder with --data, or run ./dev bench")?;
    // Threads and child processes inherit this.
    let core = core_affinity::get_core_ids().and_then(|mut cores| cores.pop());
    ensure!(core.is_some_and(core_affinity::set_for_current), "cannot pin to one core");

    let setup = || anyhow::Ok(Setup { data: data.clone(), shelf: Shelf::new(stores.as_deref())? });
    match command {
        None => {
            peers::run(&setup()?, &Parser::parse_from(["peers"]))?;
            features::run(&setup()?, &Parser::parse_from(["features"]))
        }
        Some(Command::Peers(arguments)) => peers::run(&setup()?, &arguments),
        Some(Command::Features(arguments)) => features::run(&setup()?, &arguments),
        Some(Command::Scale(arguments)) => scale::run(&setup()?, &arguments),
        Some(Command::Worker(arguments)) => worker::server::serve(&data, arguments),
        Some(Command::Resident { store }) => features::namespaces::print_resident(&data, &store),
    }
}
