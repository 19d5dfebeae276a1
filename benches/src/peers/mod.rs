//! vouchmem beside other embedded stores. Each runs in a worker process, and they take turns.

mod arena;
mod contender;
mod load;
mod models;
mod plot;
mod search;
mod serving;
mod survey;
mod table;
mod writes;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::{
    figure::print_heading,
    setup::{self, Setup, is_chosen},
    worker::protocol::Request,
};
use arena::Arena;
use contender::Contender;

#[derive(Parser)]
pub struct Arguments {
    /// How many records to load, up to the number in the data
    #[arg(long, value_delimiter = ',', default_value = "10000,100000", value_name = "N")]
    #[arg(value_parser = setup::size())]
    sizes: Vec<usize>,
    /// Time only these parts
    #[arg(long, value_delimiter = ',', value_name = "PART")]
    only: Vec<Part>,
    /// Load only these peers
    #[arg(long, value_delimiter = ',', value_name = "PEER")]
    peers: Vec<Contender>,
    /// Where to draw latency against recall, at the last size
    #[arg(long, value_name = "FILE")]
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/latency-recall.svg"))]
    plot: PathBuf,
    /// A Python that has the packages of benches/python/requirements.txt
    #[arg(long, env = "VOUCHMEM_PYTHON", default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Loading, which every part but `models` needs anyway
    Load,
    /// Vector search, and the plot
    Search,
    Hybrid,
    /// Durable puts
    Writes,
    /// Gets, reopening and memory
    Serving,
    Models,
}

const LEGEND: &str = "A ratio above 1 is in vouchmem's favour.";

pub fn run(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let chosen = |part| is_chosen(&arguments.only, part);
    if arguments.only != [Part::Models] {
        for &size in &arguments.sizes {
            compare(&Arena::new(setup, arguments, size)?, chosen)?;
        }
    }
    if chosen(Part::Models) {
        print_heading("The models", LEGEND)?;
        models::compare(setup, arguments)?;
    }
    Ok(())
}

fn compare(arena: &Arena<'_>, chosen: impl Fn(Part) -> bool) -> Result<()> {
    print_heading(&format!("Beside the peers, {} records", arena.size), LEGEND)?;
    table::start();
    let (mut each_store, versions) = load::compare(arena)?;
    if chosen(Part::Writes) {
        each_store.extend(writes::compare(arena)?);
    }
    if chosen(Part::Serving) {
        each_store.extend(serving::compare(arena)?);
    }
    if chosen(Part::Hybrid) {
        search::compare_hybrid(arena)?;
    }
    let surveys = if chosen(Part::Search) { search::compare(arena)? } else { Vec::new() };
    println!();
    table::print_each_store(&arena.stores, &each_store);
    if let Some(unfiltered) = surveys.first() {
        survey::print(&surveys);
        let file = &arena.arguments.plot;
        fs::write(file, plot::draw(unfiltered, arena.size))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    arena.open(Contender::Vouchmem)?.worker.ask(&Request::Plant)?;
    println!(
        "Every write was admitted, and a cluster planted afterwards was flagged as coherent.\n"
    );
    println!("Versions: {versions}.\n");
    arena.setup.shelf.print_if_reused();
    Ok(())
}
