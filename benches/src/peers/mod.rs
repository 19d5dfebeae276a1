//! vouchmem beside Qdrant Edge. Each runs in a worker process of its own, and they take turns.

mod protocol;
mod search;
pub mod worker;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};

use crate::{
    corpus::Corpus,
    measure::{Figure, machine, own_command, percentile, print_header},
};
use protocol::{Request, Worker};

const QDRANT_WORKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/qdrant_worker.py");
const REOPENS: usize = 3;
const GETS: usize = 5000;
const PUTS: usize = 200;
/// A prime, so that stepping by it visits rows all over the store.
const STRIDE: usize = 7919;

#[derive(Clone, Copy, Debug)]
enum Contender {
    Vouchmem,
    Qdrant,
}

struct Comparison<'a> {
    data: &'a Path,
    size: usize,
    stores: &'a Path,
    python: &'a Path,
}

/// Does the same with each contender: vouchmem, then its peer.
fn both<T>(mut act: impl FnMut(Contender) -> Result<T>) -> Result<[T; 2]> {
    Ok([act(Contender::Vouchmem)?, act(Contender::Qdrant)?])
}

pub fn run(data: &Path, size: usize, stores: Option<&Path>, python: &Path) -> Result<()> {
    let (records, queries) = (Corpus::records(data, size)?, Corpus::queries(data)?);
    let temporary = tempfile::tempdir()?;
    let comparison = Comparison { data, size, stores: stores.unwrap_or(temporary.path()), python };
    let is_reused =
        both(|contender| Ok(comparison.load_times_file(contender).exists()))?.contains(&true);
    let loads = both(|contender| comparison.load(contender))?;
    let reopens = both(|contender| comparison.reopen(contender))?;

    println!("## vouchmem and Qdrant Edge, {size} records\n");
    println!("On {}. A ratio above 1 is in vouchmem's favour.\n", machine()?);
    let mut workers = both(|contender| comparison.open(contender, &comparison.folder(contender)))?;
    search::compare(&mut workers, &records, &queries)?;
    let resident = both(|contender| workers[contender as usize].resident_bytes())?;
    let get = Request::Get { rows: (0..GETS).map(|step| step * STRIDE % size).collect() };
    let gets = both(|contender| Ok(workers[contender as usize].ask(&get)?.seconds))?;
    drop(workers);

    let mut flagged = 0;
    let puts = both(|contender| {
        let copy = tempfile::tempdir_in(comparison.stores)?;
        let mut worker = comparison.open_copy(contender, copy.path())?;
        let seconds = worker.ask(&Request::Put { count: PUTS })?.seconds;
        if let Contender::Vouchmem = contender {
            flagged = worker.ask(&Request::Plant)?.rows.concat().len();
        }
        Ok(seconds)
    })?;

    let median = |samples: Vec<f64>| Figure::Seconds(percentile(&samples, 50));
    println!();
    print_header(&["what", "vouchmem", "Qdrant Edge", "ratio"]);
    for (what, [ours, theirs]) in [
        ("bulk load until searchable", loads.each_ref().map(|times| Figure::Seconds(times[0]))),
        ("bulk load until settled", loads.each_ref().map(|times| Figure::Seconds(times[1]))),
        ("one durable put, p50", puts.map(median)),
        ("get by id, p50", gets.map(median)),
        ("reopen to first answer", reopens.map(median)),
        ("resident memory when serving", resident.map(Figure::Bytes)),
    ] {
        println!("| {what} | {ours} | {theirs} | {} |", theirs.over(ours));
    }
    println!("\nEvery write was admitted. A cluster planted after the timings was flagged as");
    println!("coherent in all {flagged} places that it took.\n");
    if is_reused {
        println!("A kept store was reused, and its load times are from the run that made it.\n");
    }
    Ok(())
}

impl Comparison<'_> {
    fn folder(&self, contender: Contender) -> PathBuf {
        self.stores.join(format!("{contender:?}-{}", self.size).to_lowercase())
    }

    /// Written last, so that it also marks a finished load.
    fn load_times_file(&self, contender: Contender) -> PathBuf {
        self.folder(contender).with_extension("json")
    }

    fn start(&self, contender: Contender, folder: &Path) -> Result<Worker> {
        let mut command = match contender {
            Contender::Vouchmem => own_command("worker", self.data),
            Contender::Qdrant => {
                let mut command = Command::new(self.python);
                command.args([QDRANT_WORKER, "--data"]).arg(self.data);
                command
            }
        };
        command.arg("--size").arg(self.size.to_string()).arg(folder);
        Worker::start(command)
    }

    fn load(&self, contender: Contender) -> Result<Vec<f64>> {
        let (folder, times_file) = (self.folder(contender), self.load_times_file(contender));
        if !(times_file.exists() && folder.exists()) {
            eprintln!("loading {} records into {contender:?}", self.size);
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(&folder)?;
            let seconds = self.start(contender, &folder)?.ask(&Request::Load)?.seconds;
            fs::write(&times_file, serde_json::to_vec(&seconds)?)?;
        }
        Ok(serde_json::from_slice(&fs::read(times_file)?)?)
    }

    fn reopen(&self, contender: Contender) -> Result<Vec<f64>> {
        let folder = self.folder(contender);
        let once = |_| Ok(self.start(contender, &folder)?.ask(&Request::Open)?.seconds[0]);
        (0..REOPENS).map(once).collect()
    }

    fn open(&self, contender: Contender, folder: &Path) -> Result<Worker> {
        let mut worker = self.start(contender, folder)?;
        worker.ask(&Request::Open)?;
        Ok(worker)
    }

    /// Writes go to a copy, so that a kept store stays as it was loaded.
    fn open_copy(&self, contender: Contender, copy: &Path) -> Result<Worker> {
        let original = self.folder(contender).join(".");
        // `cp` keeps Qdrant's sparse files sparse, and `sync` spares the first put the copy's pages.
        let copied = Command::new("cp").arg("-a").args([&original, copy]).status()?.success()
            && Command::new("sync").arg("-f").arg(copy).status()?.success();
        ensure!(copied, "cannot copy {} to {}", original.display(), copy.display());
        self.open(contender, copy)
    }
}
