//! Each feature at several sizes, to show which grow with the store.

mod fixture;
mod incident;
pub mod namespaces;
mod programs;
mod reads;
mod sheet;
mod whole_store;
mod writes;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::{
    corpus::Corpus,
    figure::print_heading,
    inputs,
    setup::{self, Setup, is_chosen},
};
use fixture::{CALLS, Fixture};
use sheet::Sheet;

/// There is one small namespace for this many records of the largest size, at every size.
const RECORDS_PER_NAMESPACE: usize = 10;
const MOST_NAMESPACES: usize = 10_000;

#[derive(Parser)]
pub struct Arguments {
    /// How many records to load. Those past the real ones are derived from them
    #[arg(long, value_delimiter = ',', default_value = "1000,100000", value_name = "N")]
    #[arg(value_parser = setup::size())]
    sizes: Vec<usize>,
    /// Time only these parts
    #[arg(long, value_delimiter = ',', value_name = "PART")]
    only: Vec<Part>,
    /// How many records each store of `inputs` has
    #[arg(long, default_value_t = 20_000, value_name = "N", value_parser = setup::size())]
    input_size: usize,
    /// Another corpus that make-data has embedded [default: `other` in the data folder]
    #[arg(long, value_name = "DIR")]
    other_data: Option<PathBuf>,
    /// The vouchmem program
    #[arg(long, env = "VOUCHMEM_PROGRAM", default_value = "vouchmem", value_name = "FILE")]
    program: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Gets, listings, searches and reopening
    Reads,
    /// Export, import, verify, backup and re-embedding
    Jobs,
    /// why, trace, log, revoke and the review queue
    Incident,
    /// The command line, with text in and the models on
    Cli,
    /// The MCP server, likewise
    Mcp,
    Writes,
    /// Many small namespaces and tenants
    Namespaces,
    Erase,
    /// Latency and recall on inputs that nothing was tuned to
    Inputs,
}

pub fn run(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let Arguments { sizes, only, input_size, other_data, .. } = arguments;
    if *only != [Part::Inputs] {
        let largest = sizes.iter().copied().max().unwrap_or_default();
        let corpora = (&Corpus::records(&setup.data, largest)?, &Corpus::queries(&setup.data)?);
        print_heading("Features", &format!("A call's time is the median of up to {CALLS}."))?;
        let mut sheet = Sheet::start(sizes);
        for &size in sizes {
            let fixture = Fixture::new(setup, corpora, size, &mut sheet)?;
            let namespaces = MOST_NAMESPACES.min(largest / RECORDS_PER_NAMESPACE);
            measure(&mut sheet, &fixture, arguments, namespaces)?;
            sheet.next_size();
        }
        println!();
        setup.shelf.print_if_reused();
    }
    if is_chosen(only, Part::Inputs) {
        let other = other_data.clone().unwrap_or_else(|| setup.data.join("other"));
        inputs::run(&setup.data, &other, *input_size)?;
    }
    Ok(())
}

/// What changes the store least comes first, so that it runs at the stated size.
fn measure(
    sheet: &mut Sheet,
    fixture: &Fixture<'_>,
    arguments: &Arguments,
    small_namespaces: usize,
) -> Result<()> {
    let parts = Part::value_variants().iter().filter(|&&part| is_chosen(&arguments.only, part));
    for part in parts {
        fixture.catch_up_clock();
        match part {
            Part::Reads => {
                reads::all(sheet, fixture, &fixture.open()?.session("agent")?)?;
                whole_store::reopen(sheet, fixture)?;
            }
            Part::Jobs => whole_store::jobs(sheet, fixture, &fixture.open()?)?,
            Part::Incident => incident::all(sheet, fixture, &fixture.open()?)?,
            Part::Cli => programs::cli::all(sheet, fixture, &arguments.program)?,
            Part::Mcp => programs::mcp::all(sheet, fixture, &arguments.program)?,
            Part::Writes => writes::all(sheet, fixture, &fixture.open()?)?,
            Part::Namespaces => namespaces::small(sheet, fixture, small_namespaces)?,
            Part::Erase => incident::erase(sheet, fixture, &fixture.open()?)?,
            Part::Inputs => {}
        }
    }
    Ok(())
}
