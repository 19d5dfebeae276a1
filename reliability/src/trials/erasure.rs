//! A scan of every byte of a store for each trace of an erased record.
//!
//! The families that hold text and vectors are not compressed. The control shows that: before the
//! erasure, the same scan must find every trace.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use rand::{distr::Uniform, prelude::*};
use vouchmem::{Erasure, Memory, Query, RecordId, Session, Store};
use vouchmem_index::{Code, Document, Index};
use vouchmem_reliability::{BASE_RECORDS, disk, note, options};

use crate::run::{Round, Run};

const DIMENSIONS: usize = 1024;

#[derive(Debug, Clone, Copy)]
enum Scope {
    Record,
    Key,
    Namespace,
    Source,
}

/// Of length 1 exactly, so that it is stored as it is.
fn random_vector(random: &mut StdRng) -> Vec<f32> {
    let size = (DIMENSIONS as f32).sqrt().recip();
    (0..DIMENSIONS).map(|_| if random.random() { size } else { -size }).collect()
}

/// The digit keeps it from being stemmed.
fn random_word(random: &mut StdRng) -> String {
    let letters = Uniform::new_inclusive('a', 'z').expect("a range");
    random.sample_iter(letters).take(14).chain(['7']).collect()
}

/// Part of the vector as the index stores it. An index of one vector is little else.
fn int8_code(vector: &[f32]) -> Result<Vec<u8>> {
    let mut index = Index::new(Default::default());
    index.add(&Document { codes: vec![Code::new(vector)], ..Document::default() });
    let manifest = index.save(Path::new("a small index needs no folder"))?;
    Ok(manifest[manifest.len() / 2..][..32].to_vec())
}

/// What must go, by kind.
#[derive(Default)]
struct Traces(Vec<(&'static str, Vec<u8>)>);

impl Traces {
    fn word(&mut self, kind: &'static str, random: &mut StdRng) -> String {
        let word = random_word(random);
        self.0.push((kind, word.clone().into()));
        word
    }

    fn memory(&mut self, random: &mut StdRng) -> Result<Memory> {
        let (word, vector) = (self.word("text", random), random_vector(random));
        let hash = xxhash_rust::xxh3::xxh3_64(word.as_bytes());
        self.0.extend([
            ("floats", vector[..64].iter().flat_map(|value| value.to_le_bytes()).collect()),
            ("int8 code", int8_code(&vector)?),
            ("keyword hash", hash.to_ne_bytes().into()),
        ]);
        let (name, value) = (self.word("field name", random), self.word("field value", random));
        Ok(Memory::new(format!("The password is {word}")).meta(&name, value).vector(vector))
    }

    /// The position of each trace that some file holds, with that file.
    fn found_in(&self, store: &Path) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        for (path, bytes) in disk::files(store) {
            let is_here = |&number: &usize| memmem::find(&bytes, &self.0[number].1).is_some();
            found
                .extend((0..self.0.len()).filter(is_here).map(|n| (n, path.display().to_string())));
        }
        found
    }

    fn check_gone(&self, store: &Path, when: &str) -> Result<()> {
        let found = self.found_in(store).into_iter();
        let left: Vec<_> = found.map(|(number, file)| (self.0[number].0, file)).collect();
        ensure!(left.is_empty(), "{when}, the files still hold {left:?}");
        Ok(())
    }
}

/// Writes what is to be erased, in each state that the scope covers.
fn plant(scope: Scope, store: &Store, traces: &mut Traces, random: &mut StdRng) -> Result<Erasure> {
    let user = store.session("user")?;
    let mut name =
        |kind, is_erased| if is_erased { traces.word(kind, random) } else { "kept".into() };
    let key = name("key", true);
    let namespace = format!("default/{}", name("namespace", matches!(scope, Scope::Namespace)));
    let label = name("label", matches!(scope, Scope::Source));
    let page = store.session("outside")?.labelled(&label)?.within(&namespace)?;
    let writer =
        if matches!(scope, Scope::Source) { page.clone() } else { user.within(&namespace)? };
    let mut put = |session: &Session, adjust: &dyn Fn(Memory) -> Memory| -> Result<RecordId> {
        Ok(session.put(adjust(traces.memory(random)?))?.id)
    };
    let keyed = |memory: Memory| memory.key(&key);

    let first = put(&writer, &keyed)?;
    put(&store.session("agent")?, &|memory| memory.derived_from([first]))?;
    if !matches!(scope, Scope::Record) {
        put(&writer, &keyed)?;
        // Held, unless the page is the key's own writer.
        put(&page, &keyed)?;
    }
    if matches!(scope, Scope::Namespace | Scope::Source) {
        writer.delete(put(&writer, &|memory| memory)?)?;
    }
    user.search("password")?;
    Ok(match scope {
        Scope::Record => Erasure::record(first),
        Scope::Key => Erasure::key(namespace, key),
        Scope::Namespace => Erasure::namespace(namespace),
        Scope::Source => Erasure::source(format!("outside:{label}")),
    })
}

fn scan(round: &mut Round<'_>) -> Result<()> {
    let scope = round.in_turn(&[Scope::Record, Scope::Key, Scope::Namespace, Scope::Source]);
    let is_saved = round.in_turn(&[true, true, false]);
    let (path, random) = (round.folder.join("store"), &mut round.random);
    let options = options().choose_embedder(|_| None).background_work(random.random());
    let store = options.open(&path)?;
    let bystanders = |numbers: std::ops::Range<usize>, random: &mut StdRng| {
        let memory = |number| Memory::new(note(number)).vector(random_vector(random));
        store.session("user")?.put_batch(numbers.map(memory))
    };
    let (before, all) =
        (random.random_range(1..40), [40, BASE_RECORDS as usize][random.random_range(0..2)]);
    let mut traces = Traces::default();
    bystanders(0..before, random)?;
    let erasure = plant(scope, &store, &mut traces, random)?;
    bystanders(before..all, random)?;
    if is_saved {
        store.settle()?;
        store.backup(round.folder.join("earlier"))?;
    }

    let found: BTreeSet<_> = traces.found_in(&path).into_iter().map(|(number, _)| number).collect();
    for (number, (kind, _)) in traces.0.iter().enumerate() {
        // Until a snapshot, codes and hashes are in no file, and the write-ahead log may split a value.
        ensure!(found.contains(&number) || !is_saved, "the control misses a {kind}");
        round
            .counts
            .add(format!("found before, and gone after: {kind}"), found.contains(&number).into());
    }

    store.erase(erasure)?;
    traces.check_gone(&path, "when erase returns")?;
    store.backup(round.folder.join("later"))?;
    traces.check_gone(&round.folder.join("later"), "in a later backup")?;
    drop(store);
    let store = options.open(&path)?;
    store.repair()?;
    traces.check_gone(&path, "after a reopen and a repair")?;
    ensure!(store.verify()?.is_ok(), "the store does not verify");
    let hits = store.session("user")?.search(Query::new(note(0)))?.hits;
    ensure!(hits.first().context("nothing is found")?.text == note(0));
    ensure!(store.export(None)?.count() == all, "the other records are not as they were");
    round.counts.one(format!("erasures of a {scope:?}").to_lowercase());
    Ok(())
}

pub fn scans(run: &mut Run) -> Result<()> {
    run.rounds(run.size(120, 6), scan)
}
