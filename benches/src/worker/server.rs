//! vouchmem's worker: the default policy, and the public API alone.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Instant,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use vouchmem::{Filter, Hit, Query, RecordId, Store, Target};

use super::{
    planting::plant,
    protocol::{self, HITS, Reply, Request, Setting},
};
use crate::{
    authors::{self, admitted, all_admitted},
    corpus::{Corpus, key},
    measure::{own_command, timed},
    rows::fields,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    size: usize,
    #[arg(long)]
    no_background_work: bool,
    folder: PathBuf,
}

pub fn command(data: &Path, size: usize, folder: &Path) -> Command {
    let mut command = own_command("worker", data);
    command.arg("--size").arg(size.to_string()).arg(folder);
    command
}

struct Server {
    arguments: Arguments,
    records: Corpus,
    queries: Corpus,
    /// The id of each row, kept in a file beside the store.
    ids: Vec<RecordId>,
    rows: HashMap<RecordId, usize>,
    store: Option<Store>,
}

pub fn serve(data: &Path, arguments: Arguments) -> Result<()> {
    let ids_file = arguments.folder.join("ids.json");
    let ids: Vec<RecordId> =
        if ids_file.exists() { serde_json::from_slice(&fs::read(&ids_file)?)? } else { Vec::new() };
    let mut server = Server {
        records: Corpus::records(data, arguments.size)?,
        queries: Corpus::queries(data)?,
        rows: ids.iter().copied().zip(0..).collect(),
        ids,
        store: None,
        arguments,
    };
    let version = format!("{}, {}", env!("CARGO_PKG_VERSION"), vouchmem_index::instruction_set());
    protocol::serve(&version, |request| server.answer(request, &ids_file))
}

impl Server {
    fn answer(&mut self, request: Request, ids_file: &Path) -> Result<Reply> {
        match request {
            Request::Load => self.load(ids_file),
            Request::Settle => self.settle(),
            Request::Open => self.start(|_, _| Ok(())),
            Request::Search { queries, filter, setting } => {
                let filter = filter.map(|(field, value)| Filter::field(field).equals(value as i64));
                let query =
                    |row| filter.iter().cloned().fold(self.queries.near(row), Query::filter);
                self.search(queries.into_iter().map(query), setting)
            }
            Request::Hybrid { queries, setting } => {
                self.search(queries.into_iter().map(|row| self.queries.hybrid(row)), setting)
            }
            Request::Get { rows } => self.get(rows.into_iter().map(|row| self.ids[row].into())),
            Request::GetByKey { rows } => self.get(rows.into_iter().flat_map(key).map(Into::into)),
            Request::Put { rows } => self.put(&rows, 1).map(|(_, calls)| Reply::times(calls)),
            Request::PutFromThreads { rows, threads } => {
                self.put(&rows, threads).map(|(in_all, _)| Reply::times([in_all]))
            }
            Request::Verify => {
                let store = self.store()?;
                let (seconds, verification) = timed(|| store.verify())?;
                ensure!(verification.is_ok(), "the store does not verify: {verification:?}");
                Ok(Reply::times([seconds]))
            }
            Request::Plant => plant(self.store()?, &self.queries).map(|()| Reply::default()),
            Request::Embed { .. } => bail!("a store's worker has no model"),
        }
    }

    fn store(&self) -> Result<&Store> {
        self.store.as_ref().context("the store is not open")
    }

    /// Times opening the store, `fill`, and a first answer.
    fn start(&mut self, fill: impl FnOnce(&Self, &Store) -> Result<()>) -> Result<Reply> {
        let options = Store::options().background_work(!self.arguments.no_background_work);
        let (seconds, store) = timed(|| {
            let store = options.open(self.arguments.folder.join("store"))?;
            fill(self, &store)?;
            let hits = store.session("agent")?.search(self.queries.near(0))?.hits;
            ensure!(!hits.is_empty(), "the store is empty");
            Ok(store)
        })?;
        self.store = Some(store);
        Ok(Reply::times([seconds]))
    }

    fn load(&mut self, ids_file: &Path) -> Result<Reply> {
        let mut ids = Vec::new();
        let reply = self.start(|server, store| {
            for (author, rows) in authors::batches(&authors::grant(store)?, server.arguments.size) {
                let memories = rows.map(|row| server.records.record(row));
                ids.extend(all_admitted(author.put_batch(memories)?)?);
            }
            Ok(())
        })?;
        fs::write(ids_file, serde_json::to_vec(&ids)?)?;
        Ok(reply)
    }

    fn settle(&self) -> Result<Reply> {
        let (store, start) = (self.store()?, Instant::now());
        let (mut graphs, mut minutes) = (None, 0);
        store.settle_with(|progress| {
            let elapsed = start.elapsed();
            if progress.stage == "judging" {
                graphs.get_or_insert(elapsed.as_secs_f64());
            }
            if elapsed.as_secs() / 60 > minutes {
                minutes = elapsed.as_secs() / 60;
                eprintln!("  after {minutes} min: {progress:?}");
            }
        })?;
        let in_all = start.elapsed().as_secs_f64();
        ensure!(store.status()?.unjudged == 0, "settling left records unjudged");
        let graphs = graphs.unwrap_or(in_all);
        Ok(Reply::times([graphs, in_all - graphs]))
    }

    fn search(
        &self,
        queries: impl Iterator<Item = Query>,
        setting: Option<Setting>,
    ) -> Result<Reply> {
        let reader = self.store()?.session("agent")?;
        let reply = Reply::of(queries.map(|query| {
            let query = setting.iter().fold(query.limit(HITS), |query, it| query.beam(it.width));
            let (seconds, recall) = timed(|| reader.search(query))?;
            let rows = recall.hits.iter().map(|hit| self.checked_row(hit));
            Ok((seconds, rows.collect::<Result<_>>()?))
        }))?;
        // Saved now, so that the background thread does not do it in a peer's turn.
        self.store()?.save_receipts()?;
        Ok(reply)
    }

    fn get(&self, targets: impl Iterator<Item = Target>) -> Result<Reply> {
        let reader = self.store()?.session("agent")?;
        Reply::of(targets.map(|target| {
            let (seconds, hit) = timed(|| reader.get(target))?;
            Ok((seconds, vec![self.checked_row(&hit.context("a record is not served")?)?]))
        }))
    }

    fn checked_row(&self, hit: &Hit) -> Result<usize> {
        let row = *self.rows.get(&hit.id).context("a hit was never loaded")?;
        let has_field = |(name, value)| hit.metadata.get(name) == Some(value);
        let is_whole = hit.text == self.records.text(row) && fields(row).into_iter().all(has_field);
        ensure!(is_whole, "row {row} came back as {hit:?}");
        Ok(row)
    }

    /// The time in all, and that of each call.
    fn put(&self, rows: &[usize], threads: usize) -> Result<(f64, Vec<f64>)> {
        let mut shares = Vec::new();
        for rows in rows.chunks(rows.len().div_ceil(threads)) {
            let memories: Vec<_> = rows.iter().map(|&row| self.queries.memory(row)).collect();
            shares.push((self.store()?.session("crm")?, memories));
        }
        let (in_all, calls) = timed(|| -> Result<Vec<Vec<f64>>> {
            thread::scope(|scope| {
                let writers = Vec::from_iter(shares.into_iter().map(|(writer, memories)| {
                    let put = move |memory| Ok(timed(|| admitted(writer.put(memory)?))?.0);
                    scope.spawn(|| memories.into_iter().map(put).collect::<Result<Vec<_>>>())
                }));
                let ended = writers.into_iter().map(|writer| writer.join());
                ended.map(|end| end.map_err(|_| anyhow!("a writer panicked"))?).collect()
            })
        })?;
        // The judging of these records must not fall in a peer's turn.
        self.store()?.settle()?;
        Ok((in_all, calls.concat()))
    }
}
