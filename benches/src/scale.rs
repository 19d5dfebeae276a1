//! One store of millions of derived records, beside one of the real records alone.

use std::{fmt::Display, path::Path, process::Command};

use anyhow::{Context, Result};
use clap::Parser;

use crate::{
    corpus::{Corpus, query_rows},
    figure::{Figure, print_header, print_heading, verdict},
    setup::{self, Setup},
    worker::{
        Worker,
        protocol::{Request, Setting},
        server,
        task::{RECALLS, Task, Trial},
    },
};

/// Each costs a pass over every vector, to find its true neighbours.
const QUERIES: usize = 200;
const BEAMS: [usize; 7] = [16, 32, 64, 128, 256, 512, 1024];
const MOST_GROWTH: f64 = 25.0;
const MOST_RESIDENT: Figure = Figure::Bytes(4e9);

#[derive(Parser)]
pub struct Arguments {
    /// How many records to load
    #[arg(long, default_value_t = 4_200_000, value_name = "N", value_parser = setup::size())]
    size: usize,
    /// The size that growth is measured from
    #[arg(long, default_value_t = 100_000, value_name = "N", value_parser = setup::size())]
    baseline: usize,
    /// Measure the large store as loaded, with no graphs and no judging, which take the most time
    #[arg(long)]
    unsettled: bool,
}

struct Subject<'a> {
    setup: &'a Setup,
    size: usize,
    name: String,
}

pub fn run(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let [small, large] = [arguments.baseline, arguments.size].map(|size| Subject {
        setup,
        size,
        name: format!("scale-{size}"),
    });
    small.load()?;
    small.settle()?;
    let baseline = small.tasks()?;
    let mut worker = small.open()?.1;
    let baseline = baseline.map(|task| task.attempt(&mut worker, None));
    drop(worker);

    let legend = "Records past the real ones are derived from them. Background work is off.";
    print_heading(&format!("Scale: {} records", large.size), legend)?;
    print_header(["what", "measured", "target", "result"]);
    let (seconds, peak) = large.load()?;
    let rate = Figure::rate(large.size, seconds);
    print_row("bulk load until searchable", format!("{}, {rate}", Figure::Seconds(seconds)));
    print_row("peak memory while loading", Figure::Bytes(peak));
    if !arguments.unsettled {
        let (seconds, peak) = large.settle()?;
        print_row("settle: graphs", Figure::Seconds(seconds[0]));
        print_row("settle: judging", Figure::Seconds(seconds[1]));
        print_row("peak memory while settling", Figure::Bytes(peak));
    }
    print_row("size on disk", disk_use(&setup.shelf.folder(&large.name).join("store"))?);

    let tasks = large.tasks()?;
    let (seconds, mut worker) = large.open()?;
    print_row("reopen to first answer", Figure::Seconds(seconds));
    for (task, baseline) in tasks.iter().zip(baseline) {
        let (trial, baseline) = (task.attempt(&mut worker, None)?, baseline?);
        let growth = trial.percentile(50).over(baseline.percentile(50));
        println!(
            "| search, {}, first time | {} | under {MOST_GROWTH}x the {} at {} records | {growth}, {} |",
            task.name,
            describe(&trial),
            baseline.percentile(50),
            small.size,
            verdict(growth.0 < MOST_GROWTH),
        );
    }
    print_resident("vector searches", &worker)?;
    widen(&tasks[0], &mut worker)?;
    let hybrid = |queries| Request::Hybrid { queries, setting: None };
    print_row("the first hybrid search", Figure::Seconds(worker.time(&hybrid(vec![1]))?));
    let seconds = worker.ask(&hybrid(query_rows(QUERIES / 4)))?.seconds;
    print_row("hybrid search, first time, p50", Figure::median(&seconds));
    print_resident("hybrid searches too", &worker)?;
    print_row("verify", Figure::Seconds(worker.time(&Request::Verify)?));
    println!("\nEvery write was admitted.\n");
    setup.shelf.print_if_reused();
    Ok(())
}

/// Prints a row for each recall that a wider beam reaches, and the widest if one is not reached.
fn widen(task: &Task, worker: &mut Worker) -> Result<()> {
    let mut unreached = RECALLS.to_vec();
    for width in BEAMS {
        let trial = task.attempt(worker, Some(Setting { width, oversampling: None }))?;
        if trial.recall >= unreached[0] || Some(&width) == BEAMS.last() {
            print_row(&format!("search, {}, repeated, beam {width}", task.name), describe(&trial));
        }
        unreached.retain(|&recall| trial.recall < recall);
        if unreached.is_empty() {
            break;
        }
    }
    Ok(())
}

fn describe(trial: &Trial) -> String {
    format!(
        "p50 {}, p99 {}, recall {:.3}",
        trial.percentile(50),
        trial.percentile(99),
        trial.recall
    )
}

fn print_row(what: &str, measured: impl Display) {
    println!("| {what} | {measured} | - | - |");
}

fn print_resident(after: &str, worker: &Worker) -> Result<()> {
    let resident = worker.resident()?;
    let result = verdict(resident.cost() < MOST_RESIDENT.cost());
    println!("| resident memory after {after} | {resident} | under {MOST_RESIDENT} | {result} |");
    Ok(())
}

fn disk_use(folder: &Path) -> Result<Figure> {
    let output = Command::new("du").args(["--summarize", "--block-size=1"]).arg(folder).output()?;
    let report = String::from_utf8(output.stdout)?;
    Ok(Figure::Bytes(report.split_whitespace().next().context("du failed")?.parse()?))
}

impl Subject<'_> {
    fn start(&self) -> Result<Worker> {
        let folder = self.setup.shelf.folder(&self.name);
        Worker::start(
            server::command(&self.setup.data, self.size, &folder).arg("--no-background-work"),
        )
    }

    /// The seconds and the peak memory.
    fn load(&self) -> Result<(f64, f64)> {
        self.setup.shelf.make(&self.name, |_| {
            let mut worker = self.start()?;
            Ok((worker.time(&Request::Load)?, worker.peak()?))
        })
    }

    /// The seconds of each stage, and the peak memory.
    fn settle(&self) -> Result<(Vec<f64>, f64)> {
        self.setup.shelf.once(&self.name, "settled", || {
            let mut worker = self.open()?.1;
            Ok((worker.ask(&Request::Settle)?.seconds, worker.peak()?))
        })
    }

    fn open(&self) -> Result<(f64, Worker)> {
        let mut worker = self.start()?;
        Ok((worker.time(&Request::Open)?, worker))
    }

    fn tasks(&self) -> Result<[Task; 3]> {
        self.setup.shelf.once(&self.name, "truth", || {
            let records = Corpus::records(&self.setup.data, self.size)?;
            let queries = Corpus::queries(&self.setup.data)?;
            Ok(Task::all(&records, self.size, &queries, &query_rows(QUERIES)))
        })
    }
}
