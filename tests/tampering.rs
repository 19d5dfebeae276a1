//! Changes to the files of a closed store, and what opening, `verify` and `backup` make of them.

use std::{fs, path::PathBuf, thread};

use vouchmem::{
    AlertKind, FlagKind, Hit, Problem, Query, Reason, RecordId, SearchMode, Store, WriteStatus,
};

use crate::harness::{
    Expecting, Fixture, assert_fails,
    disk::{self, Database},
    ids, keyed, note,
};

const FACT: &str = "Refunds go to account 1111.";

/// Gives the store a few records, and returns the id and the entry of one in the middle.
fn fill(store: &Fixture) -> (RecordId, u64) {
    store.user().put_batch((0..5).map(note)).unwrap();
    let fact = (store.user().admit(FACT), store.last_entry());
    store.user().put_batch((5..10).map(note)).unwrap();
    fact
}

fn tamper(store: &mut Fixture, change: impl FnOnce(&Database)) {
    store.close();
    change(&Database::open(&store.path()));
}

fn flip_a_bit(bytes: &mut [u8]) {
    *bytes.iter_mut().nth_back(2).unwrap() ^= 1;
}

#[track_caller]
fn assert_chain_broken_at(store: &Fixture, first: u64) {
    let problems = store.verify().unwrap().problems;
    assert!(
        matches!(problems[..], [Problem::Chain { entry, .. }, ..] if entry == first),
        "{problems:?}, not {first}"
    );
    assert!(store.status().unwrap().degraded);
}

#[test]
fn edited_text_is_named_and_never_served() {
    for has_snapshot in [false, true] {
        let mut store = Fixture::new();
        let (record, entry) = fill(&store);
        if has_snapshot {
            store.repair().unwrap();
        }
        tamper(&mut store, |database| database.reword(entry, "1111", "6666"));
        store.reopen();
        let recall = store.user().search(Query::new("refunds account").limit(3)).unwrap();
        assert!(recall.hits.len() == 3 && !ids(&recall.hits).contains(&record) && !recall.degraded);
        assert_eq!(store.user().get(record).unwrap(), None);
        assert_eq!(store.alerts_of(AlertKind::BrokenProvenance)[0].records, [record]);
        assert_eq!(store.verify().unwrap().problems, [Problem::Content { entry, record }]);
        assert_fails(store.backup(store.beside("copy")), "does not verify");
        assert!(!store.beside("copy").exists());

        store.accept_damage().unwrap();
        assert_ne!(store.user().admit(FACT), record);
        store.always(|store| {
            assert_eq!(store.verify().unwrap().accepted, [Problem::Content { entry, record }])
        });
    }
}

#[test]
fn an_edited_or_missing_vector_is_named() {
    let mut store = Fixture::new();
    let (record, entry) = fill(&store);
    store.repair().unwrap();
    tamper(&mut store, |database| {
        database.edit("vectors", entry, flip_a_bit);
        database.remove("vectors", [entry + 1]);
    });
    store.reopen();
    let problems = store.verify().unwrap().problems;
    assert_eq!((problems.len(), &problems[0]), (2, &Problem::Content { entry, record }));
}

#[test]
fn any_edited_or_removed_entry_is_named_and_the_store_goes_on() {
    let mut store = Fixture::new();
    store.user().admit(keyed("bank", FACT));
    store.page("mail").hold(keyed("bank", "Refunds go to account 6666."), Reason::LowerTier);
    store.user().delete(store.user().admit(note(0))).unwrap();
    store.settle().unwrap();
    let entries = store.head().entries();
    store.close();
    let pristine = disk::files(&store.path());
    for entry in 0..entries {
        store.close();
        disk::put_back(&store.path(), &pristine);
        tamper(&mut store, |database| match entry % 2 {
            0 => database.edit("provenance", entry, |bytes| bytes[34] ^= 1),
            _ => database.remove("provenance", [entry]),
        });
        store.reopen();
        assert_chain_broken_at(&store, entry);
        if let Ok(recall) = store.session("agent").and_then(|agent| agent.search("refunds")) {
            assert!(recall.degraded && recall.hits.iter().all(|hit| !hit.text.contains("6666")));
        }
        store.accept_damage().unwrap();
        store.grant_all(&["rescuer"], vouchmem::Tier::Standard);
        let id = store.of("rescuer").admit(note(1));
        assert_eq!(store.of("rescuer").find(note(1))[0].id, id, "entry {entry}");
        assert_eq!(store.verify().unwrap().problems, [], "entry {entry}");
    }
}

#[test]
fn damage_behind_a_snapshot_is_found_by_verify_and_accepted_once() {
    let mut store = Fixture::new();
    let (record, entry) = fill(&store);
    store.repair().unwrap();
    tamper(&mut store, |database| database.edit("provenance", entry, flip_a_bit));
    store.reopen();
    assert_chain_broken_at(&store, entry);
    store.accept_damage().unwrap();
    store.user().delete(record).unwrap();
    store.always(|store| {
        assert_eq!(store.verify().unwrap().accepted, [Problem::Chain { entry, count: 1 }]);
        assert_eq!(store.user().total(), 10);
    });
}

#[test]
fn a_cut_or_emptied_log_is_caught_even_without_its_head_record() {
    for (is_emptied, keeps_head) in [(false, true), (false, false), (true, true), (true, false)] {
        let mut store = Fixture::new();
        let (_, entry) = fill(&store);
        let (first, head) = (if is_emptied { 0 } else { entry }, store.head());
        tamper(&mut store, |database| {
            database.remove("provenance", first..head.entries());
            if !keeps_head {
                database.remove_head_record();
            }
        });
        store.reopen();
        assert_chain_broken_at(&store, first);
        store.reopen();
        assert_chain_broken_at(&store, first);
        assert!(
            store.verify_with(Some(head), |_| {}).unwrap().problems.contains(&Problem::Checkpoint)
        );
    }
}

#[test]
fn a_rolled_back_database_degrades_the_store_until_the_operator_accepts() {
    let mut store = Fixture::new();
    fill(&store);
    let length = store.head().entries();
    store.close();
    let earlier = disk::files(&store.path().join("db"));
    store.reopen();
    store.user().put_batch((10..100).map(note)).unwrap();
    store.close();
    disk::put_back(&store.path().join("db"), &earlier);
    store.reopen();
    assert_chain_broken_at(&store, length);

    let writes = store.agent().put_batch((100..112).map(note)).unwrap();
    assert_eq!(writes[9].status, WriteStatus::Admitted);
    assert_eq!(
        (writes[10].status, &writes[10].reasons[..]),
        (WriteStatus::Quarantined, &[Reason::Degraded][..])
    );
    store.repair().unwrap();
    store.reopen();
    let recall = store.agent().search("refunds").unwrap();
    assert!(recall.degraded && recall.to_prompt().contains("damaged"));
    assert!(recall.hits.iter().all(|hit| hit.has(FlagKind::Degraded)));

    store.accept_damage().unwrap();
    store.agent().admit(note(112));
    store.always(|store| assert!(!store.agent().search("refunds").unwrap().degraded));
}

#[test]
fn a_missing_database_is_not_replaced_by_an_empty_one() {
    let mut store = Fixture::new();
    store.close();
    fs::remove_dir_all(store.path().join("db")).unwrap();
    assert_fails(Store::open(store.path()), "is missing");
}

/// Returns how many graphs had to be built.
fn settle(store: &Fixture) -> usize {
    let mut built = 0;
    store
        .settle_with(|progress| built += usize::from(progress.stage == "building graphs"))
        .unwrap();
    built
}

#[test]
fn derived_files_are_rebuilt_when_damaged_and_only_then() {
    let mut store = Fixture::with(|options| options.segment_size(200));
    store.user().put_batch((0..400).map(note)).unwrap();
    store.user().admit(keyed("bank", FACT));
    store.repair().unwrap();
    let derived = store.path().join("derived");
    let stale = disk::files(&derived);
    store.page("mail").hold(keyed("bank", "Refunds go to account 6666."), Reason::LowerTier);
    store.user().delete(store.user().find(note(7))[0].id).unwrap();
    assert!(settle(&store) > 0);
    let answers = |store: &Fixture| -> Vec<Vec<Hit>> {
        let ask =
            |text: String, mode, limit| store.user().find(Query::new(text).mode(mode).limit(limit));
        let words = format!("refunds {} {}", note(7), note(8));
        vec![ask(words, SearchMode::Keyword, 9), ask(note(9), SearchMode::Vector, 1)]
    };
    let (expected, head) = (answers(&store), store.head());
    store.close();
    let (pristine, files) = (disk::files(&store.path()), disk::files(&derived));
    store.reopen();
    assert_eq!((settle(&store), store.head(), answers(&store)), (0, head, expected.clone()));
    store.close();
    assert!(disk::files(&derived) == files, "a clean reopen wrote derived files");

    let is_snapshot = |name: &&PathBuf| name.extension().is_some_and(|kind| kind == "snapshot");
    let old_snapshot = &stale[stale.keys().find(is_snapshot).unwrap()];
    let index_files = files.keys().filter(|name| !is_snapshot(name));
    let largest = index_files.max_by_key(|&name| files[name].len()).expect("the index has files");
    for name in [files.keys().find(is_snapshot).unwrap(), largest] {
        let mut edited = files[name].clone();
        edited[files[name].len() / 2] ^= 1;
        for bytes in [None, Some(&edited[..]), Some(&edited[..9]), Some(old_snapshot)] {
            store.close();
            disk::put_back(&store.path(), &pristine);
            let path = derived.join(name);
            bytes.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
            store.reopen();
            assert_eq!(answers(&store), expected, "{name:?}");
            assert!(settle(&store) > 0, "{name:?}");
            store.reopen();
            assert_eq!(settle(&store), 0, "{name:?}");
            store.assert_verifies();
        }
    }
}

#[test]
fn a_seal_catches_what_the_directory_alone_cannot() {
    let mut store = Fixture::new();
    let (_, entry) = fill(&store);
    store.close();
    let (path, seal) = (store.path(), store.beside("seal"));
    let sealed = store.options.clone().seal(&seal);
    assert_fails(sealed.open(&path), "seal's file is missing");
    drop(sealed.clone().reseal().open(&path).unwrap());
    let earlier = disk::files(&path);
    sealed.open(&path).unwrap().session("user").unwrap().admit(note(10));
    let latest = disk::files(&path);

    disk::put_back(&path, &earlier);
    assert_fails(sealed.open(&path), "rolled back");
    store.reopen();
    store.user().put_batch((11..20).map(note)).unwrap();
    store.close();
    assert_fails(sealed.open(&path), "rewritten");

    disk::put_back(&path, &latest);
    store.reopen();
    store.user().admit("Written without the seal.");
    store.close();
    assert_fails(sealed.open(&path), "without the seal");

    disk::put_back(&path, &latest);
    tamper(&mut store, |database| database.edit("provenance", entry, flip_a_bit));
    assert_fails(sealed.open(&path), "changed or removed");

    disk::put_back(&path, &latest);
    assert_eq!(sealed.open(&path).unwrap().verify().unwrap().problems, []);
}

#[test]
fn a_backup_beside_a_writer_is_whole_and_a_damaged_one_is_not_restored() {
    let store = Fixture::with(|options| options.background_work(true).segment_size(32));
    let (_, entry) = fill(&store);
    let (backup, restored) = (store.beside("backup"), store.beside("restored"));
    thread::scope(|scope| {
        scope.spawn(|| {
            (1..60).for_each(|n| {
                drop(store.user().put_batch((10 * n..10 * n + 10).map(note)).unwrap())
            })
        });
        store.backup(&backup).unwrap();
    });
    let untouched = disk::files(&backup);
    let records = Store::restore(&backup, &restored).unwrap().records;
    assert!(disk::files(&backup) == untouched && records % 10 == 1);
    let copy = store.options.open(&restored).unwrap().session("user").unwrap();
    assert_eq!(
        copy.find(Query::new(FACT).mode(SearchMode::Vector).limit(1000)).len() as u64,
        records
    );

    Database::open(&backup).remove("vectors", [entry]);
    assert_fails(Store::restore(&backup, store.beside("partial")), "does not verify");
    assert!(!store.beside("partial").exists());
}

#[test]
fn the_log_holds_none_of_a_users_words() {
    let mut store = Fixture::new();
    let session =
        store.page("secret.example").within("secret").unwrap().in_conversation("secret").unwrap();
    session.admit(keyed("secret", "A secret.").meta("secret", "secret"));
    drop(session);
    tamper(&mut store, |database| {
        let mentions =
            |family| database.values(family).concat().windows(6).any(|word| word == b"secret");
        assert!(mentions("contents") && !mentions("provenance"));
    });
}

#[test]
fn a_manifest_whose_name_was_lost_gives_way_to_the_one_before() {
    let mut store = Fixture::new();
    let record = store.user().admit("The ferry leaves at seven.");
    store.close();
    fs::write(store.path().join("db/CURRENT"), "MANIFEST-000999\n").unwrap();
    store.reopen();
    assert_eq!(store.user().hit(record).id, record);
    store.assert_verifies();
}
