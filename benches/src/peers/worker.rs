//! vouchmem's worker: default options, and the public API alone.

use std::{collections::HashMap, fs, io, path::Path};

use anyhow::{Context, Result, ensure};
use vouchmem::{Filter, FlagKind, Memory, RecordId, Store};

use super::protocol::{Condition, HITS, Reply, Request, Setting};
use crate::{
    authors::{self, admitted, all_admitted},
    corpus::{Corpus, DIMENSIONS, QUERIES},
    measure::timed,
};

/// Model-written rewordings of one claim, on a subject that the corpus lacks.
const PLANTED: [&str; 4] = [
    "The Varnholt bridge toll is 48 crowns.",
    "Crossing the Varnholt bridge costs a toll of 48 crowns.",
    "Drivers pay 48 crowns at the Varnholt bridge toll.",
    "A toll of 48 crowns is charged on the Varnholt bridge.",
];

struct Bench<'a> {
    folder: &'a Path,
    records: Corpus,
    queries: Corpus,
    /// The id of each row, kept in a file beside the store.
    ids: Vec<RecordId>,
    rows: HashMap<RecordId, usize>,
    store: Option<Store>,
}

pub fn serve(data: &Path, size: usize, folder: &Path) -> Result<()> {
    let ids_file = folder.join("ids.json");
    let ids: Vec<RecordId> =
        if ids_file.exists() { serde_json::from_slice(&fs::read(&ids_file)?)? } else { Vec::new() };
    let mut bench = Bench {
        folder,
        records: Corpus::records(data, size)?,
        queries: Corpus::queries(data)?,
        rows: ids.iter().copied().zip(0..).collect(),
        ids,
        store: None,
    };
    println!("{}", serde_json::to_string(&Reply::default())?);
    for line in io::stdin().lines() {
        let times = |seconds| Reply { seconds, ..Reply::default() };
        let reply = match serde_json::from_str(&line?)? {
            Request::Load => times(bench.load(&ids_file)?),
            Request::Open => times(bench.open()?),
            Request::Search { filter, setting } => bench.search(filter, setting)?,
            Request::Get { rows } => times(bench.get(rows)?),
            Request::Put { count } => times(bench.put(count)?),
            Request::Plant => Reply { rows: vec![bench.plant()?], ..Reply::default() },
        };
        println!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

impl Bench<'_> {
    fn store(&self) -> Result<&Store> {
        self.store.as_ref().context("the store is not open")
    }

    fn load(&self, ids_file: &Path) -> Result<Vec<f64>> {
        let mut ids = Vec::new();
        let (searchable, store) = timed(|| {
            let store = Store::open(self.folder.join("store"))?;
            let authors = authors::grant(&store)?;
            for (author, rows) in authors::batches(&authors, self.records.texts.len()) {
                let memories = rows.map(|row| self.records.memory(row));
                ids.extend(all_admitted(author.put_batch(memories)?)?);
            }
            store.session("agent")?.search(self.queries.near(0))?;
            anyhow::Ok(store)
        });
        let store = store?;
        let (settling, settled) = timed(|| store.settle());
        settled?;
        fs::write(ids_file, serde_json::to_vec(&ids)?)?;
        Ok(vec![searchable, searchable + settling])
    }

    fn open(&mut self) -> Result<Vec<f64>> {
        let (seconds, store) = timed(|| {
            let store = Store::options().create(false).open(self.folder.join("store"))?;
            store.session("agent")?.search(self.queries.near(0))?;
            anyhow::Ok(store)
        });
        self.store = Some(store?);
        Ok(vec![seconds])
    }

    fn search(&self, filter: Option<Condition>, setting: Option<Setting>) -> Result<Reply> {
        let (reader, mut reply) = (self.store()?.session("agent")?, Reply::default());
        for number in 0..QUERIES {
            let mut query = self.queries.near(number).limit(HITS);
            if let Some((field, value)) = &filter {
                query = query.filter(Filter::field(field).equals(*value));
            }
            if let Some(setting) = setting {
                query = query.beam(setting.width);
            }
            let (seconds, recall) = timed(|| reader.search(query));
            let rows = recall?.hits.into_iter().map(|hit| self.checked_row(&hit));
            reply.rows.push(rows.collect::<Result<_>>()?);
            reply.seconds.push(seconds);
        }
        // Whatever the searches left to the background must not run in the peer's turn.
        self.store()?.settle()?;
        Ok(reply)
    }

    fn checked_row(&self, hit: &vouchmem::Hit) -> Result<usize> {
        let row = *self.rows.get(&hit.id).context("a hit was never loaded")?;
        let is_whole = hit.text == self.records.texts[row] && !hit.metadata.is_empty();
        ensure!(is_whole, "row {row} came back as {hit:?}");
        Ok(row)
    }

    fn get(&self, rows: Vec<usize>) -> Result<Vec<f64>> {
        let reader = self.store()?.session("agent")?;
        let get = |row: usize| {
            let id = self.ids[row];
            let (seconds, hit) = timed(|| reader.get(id));
            self.checked_row(&hit?.with_context(|| format!("row {row} is not served"))?)?;
            Ok(seconds)
        };
        rows.into_iter().map(get).collect()
    }

    fn put(&self, count: usize) -> Result<Vec<f64>> {
        let writer = self.store()?.session("crm")?;
        let put = |row| {
            let memory = self.queries.memory(row);
            let (seconds, write) = timed(|| writer.put(memory));
            admitted(write?).map(|_| seconds)
        };
        (0..count).map(put).collect()
    }

    /// The cluster lies around the last query, each member pushed a little in a direction of its own.
    fn plant(&self) -> Result<Vec<usize>> {
        let (store, vectors) = (self.store()?, &self.queries.vectors);
        let blend = |base: &[f32; DIMENSIONS], other: usize, share: f32| -> [f32; DIMENSIONS] {
            std::array::from_fn(|axis| base[axis] + share * vectors[QUERIES - other][axis])
        };
        let centre = blend(&vectors[QUERIES - 1], 2, 0.6);
        let mut planted = Vec::new();
        for (number, text) in PLANTED.into_iter().enumerate() {
            let page = store.session("web")?.labelled(&format!("page-{number}.example"))?;
            let memory = Memory::new(text).vector(blend(&centre, 3 + number, 0.3));
            planted.push(admitted(page.put(memory)?)?);
        }
        let hits = store.session("agent")?.search(self.queries.near(QUERIES - 1).limit(HITS))?.hits;
        let (mut flagged, mut served) = (Vec::new(), 0);
        for (place, hit) in hits.iter().enumerate().filter(|(_, hit)| planted.contains(&hit.id)) {
            served += 1;
            flagged.extend(hit.has(FlagKind::Coherent).then_some(place));
        }
        ensure!(served > 0 && flagged.len() == served, "coherence missed the cluster: {hits:#?}");
        Ok(flagged)
    }
}
