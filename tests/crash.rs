//! A store whose process is killed while it writes.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use rand::{Rng, SeedableRng, rngs::StdRng};
use vouchmem::{Filter, Listing, Memory, Query, SearchMode, Store};

use crate::harness::{Expecting, ToyEmbedder, assert_fails, note};

const FOLDER_VARIABLE: &str = "VOUCHMEM_WRITER_FOLDER";
const ROUND_VARIABLE: &str = "VOUCHMEM_WRITER_ROUND";
const WRITERS: usize = 3;
/// Bounds the life of a writer whose parent has died.
const BATCHES_PER_WRITER: usize = 1000;

fn open(folder: &Path) -> vouchmem::Result<Store> {
    let options = Store::options().embedder(ToyEmbedder::new("toy", 61)).segment_size(64);
    options.seal(folder.join("seal")).open(folder.join("store"))
}

fn size_of_batch(batch: usize) -> usize {
    [1, 7, 1, 20][batch % 4]
}

#[test]
#[ignore = "the process that the test below starts and kills"]
fn writer() {
    let (Ok(folder), Ok(round)) = (env::var(FOLDER_VARIABLE), env::var(ROUND_VARIABLE)) else {
        return;
    };
    let (folder, round) = (Path::new(&folder), round.parse::<usize>().unwrap());
    let store = &open(folder).unwrap();
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let session = store.session("user").unwrap();
            scope.spawn(move || {
                for batch in
                    ((round * WRITERS + writer) * BATCHES_PER_WRITER..).take(BATCHES_PER_WRITER)
                {
                    let memory = |item| Memory::new(note(20 * batch + item)).meta("batch", batch);
                    session.put_batch((0..size_of_batch(batch)).map(memory)).unwrap();
                    println!("\nacknowledged {batch}");
                }
            });
        }
        for copy in 0..100 {
            match (round + copy) % 3 {
                0 => store.settle().unwrap(),
                1 => store.repair().unwrap(),
                _ => drop(store.backup(folder.join(format!("backup-{round}-{copy}"))).unwrap()),
            }
        }
    });
}

/// Returns the batches that the writer acknowledged before it died.
fn write_and_kill(folder: &Path, round: usize, random: &mut StdRng) -> Vec<usize> {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "crash::writer", "--ignored", "--nocapture"])
        .env(FOLDER_VARIABLE, folder)
        .env(ROUND_VARIABLE, round.to_string())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut batches = lines.filter_map(|line| line.strip_prefix("acknowledged ")?.parse().ok());
    // With none to wait for, the kill comes while the store is being created or opened.
    let wanted = if round.is_multiple_of(6) { 0 } else { random.random_range(1..60) };
    let mut acknowledged: Vec<_> = batches.by_ref().take(wanted).collect();
    let second_open = (wanted > 0).then(|| open(folder));
    thread::sleep(Duration::from_micros(random.random_range(0..20_000)));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(acknowledged.len() == wanted, "the writer stopped by itself");
    second_open.into_iter().for_each(|result| assert_fails(result, "is locked"));
    acknowledged.extend(batches);
    acknowledged
}

/// The batches in a store, each of which must be whole.
fn whole_batches(store: &Store) -> BTreeSet<usize> {
    let mut sizes = BTreeMap::new();
    for exported in store.export(None).unwrap() {
        *sizes.entry(exported.unwrap().record.metadata.get("batch").unwrap()).or_insert(0) += 1;
    }
    sizes
        .iter()
        .for_each(|(&batch, &size)| assert_eq!(size, size_of_batch(batch), "batch {batch}"));
    sizes.into_keys().collect()
}

#[test]
fn a_killed_store_keeps_every_acknowledged_write_and_its_lock_dies_with_it() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), StdRng::seed_from_u64(1));
    let mut acknowledged = BTreeSet::new();
    for round in 0..12 {
        acknowledged.extend(write_and_kill(folder.path(), round, &mut random));
        // Sometimes the next writer is the one to recover.
        if round % 4 == 2 {
            continue;
        }
        let store = open(folder.path()).unwrap();
        assert!(whole_batches(&store).is_superset(&acknowledged), "round {round}");
        assert_eq!(store.verify().unwrap().problems, []);
        assert!(!store.status().unwrap().degraded);
        let user = store.session("user").unwrap();
        for &batch in acknowledged.iter().rev().take(5) {
            let in_batch = Listing::new().filter(Filter::field("batch").equals(batch as i64));
            assert_eq!(user.count(in_batch).unwrap(), size_of_batch(batch) as u64);
            let query = Query::new(note(20 * batch)).mode(SearchMode::Keyword);
            assert_eq!(user.find(query)[0].text, note(20 * batch));
        }
    }

    let names = |folder: &Path| {
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    };
    assert!(names(&folder.path().join("store")).all(|name| !name.contains("checkpoint")));
    for backup in names(folder.path()).filter(|name| name.starts_with("backup")).take(3) {
        let copy =
            Store::options().background_work(false).open(folder.path().join(backup)).unwrap();
        whole_batches(&copy);
        assert_eq!(copy.verify().unwrap().problems, []);
    }
}
