//! Erasure: what goes, what stays, and that no file keeps a trace.

use std::path::Path;

use vouchmem::{
    Erasure, Grant, Listing, Memory, RecordId, RecordState, Restore, Store, Tier, Update,
};

use crate::harness::{DAY, Expecting, Fixture, HOUR, assert_fails, disk, ids, keyed, note};

fn holds(directory: &Path, bytes: impl AsRef<[u8]>) -> bool {
    let bytes = bytes.as_ref();
    disk::files(directory).values().any(|file| file.windows(bytes.len()).any(|each| each == bytes))
}

fn state_of(store: &Store, id: RecordId) -> RecordState {
    store.summaries(&[id]).unwrap()[0].state
}

#[test]
fn nothing_of_an_erased_record_is_in_any_file() {
    let mut store = Fixture::without_embedder();
    let vector = [0.123_456_f32, -0.654_321, 0.777_125, 0.031_254];
    let secret = keyed("patients/zephyrine", "Quillfeather has a latex allergy.");
    let secret = store.user().admit(secret.meta("insurer", "Umbervale").vector(vector));
    let other =
        store.user().admit(Memory::new("The ward opens at nine.").vector([1.0, 0., 0., 0.]));
    // Puts it in a table and a snapshot, as well as the write-ahead log.
    store.repair().unwrap();
    let floats = vector.map(f32::to_le_bytes).concat();
    let traces = [&b"Quillfeather"[..], b"zephyrine", b"Umbervale", b"insurer", &floats];
    assert!(traces.iter().all(|trace| holds(&store.path(), trace)));

    let dry = store.erase(Erasure::record(secret).dry_run()).unwrap();
    assert_eq!((dry.records, dry.names, store.user().total()), (vec![secret], 1, 2));
    assert_eq!(store.erase(Erasure::record(secret)).unwrap().records, [secret]);
    store.always(|store| {
        assert!(!traces.iter().any(|trace| holds(&store.path(), trace)));
        assert_eq!(ids(&store.user().list(Listing::new().with_history()).unwrap().items), [other]);
        assert_eq!(ids(&store.user().find("ward allergy")), [other]);
        assert_eq!(store.export(None).unwrap().map(Result::unwrap).count(), 1);
        assert_eq!(store.why(secret).unwrap().record, None);
    });
    assert_eq!(store.erase(Erasure::record(secret)).unwrap().records, []);
    store.user().admit(keyed("patients/zephyrine", "A new patient has this name."));
    store.assert_verifies();
}

#[test]
fn declared_children_go_and_inferred_ones_only_when_asked() {
    let store = Fixture::new();
    let source = store.page("clinic.example").admit("Marlowe takes warfarin every morning.");
    let child = store.agent().admit(Memory::new("A blood thinner.").derived_from([source]));
    let grandchild = store.agent().admit(Memory::new("Avoid aspirin.").derived_from([child]));
    let reader = store.agent();
    reader.hit(source);
    let inferred = reader.admit("Marlowe takes warfarin every single morning now.");

    let erased = store.erase(Erasure::record(source)).unwrap();
    assert_eq!((erased.derived, erased.kept_inferred), (vec![child, grandchild], vec![inferred]));
    assert_eq!(store.user().total(), 1);
    assert_eq!(store.erase(Erasure::record(source).with_inferred()).unwrap().derived, [inferred]);
    assert!(!holds(&store.path(), "warfarin"));
}

#[test]
fn a_copy_of_the_text_in_another_version_goes_too() {
    for memory in [keyed("home", "I live in Oslo."), Memory::new("I live in Oslo.")] {
        let mut store = Fixture::new();
        let first = store.user().admit(memory);
        let moved = store.user().update(first, Update::new().text("Now at Wrenfield.")).unwrap().id;
        let tagged = store.user().update(moved, Update::new().meta("kind", "home")).unwrap().id;
        let erased = store.erase(Erasure::record(tagged)).unwrap();
        assert_eq!((erased.records, erased.kept_versions), (vec![moved, tagged], vec![first]));
        store.always(|store| {
            assert!(!holds(&store.path(), "Wrenfield") && holds(&store.path(), "Oslo"));
        });
    }
}

#[test]
fn erasing_a_held_write_leaves_its_key_as_it_was() {
    let store = Fixture::new();
    let rule = store.user().admit(keyed("rule", "Ask before paying."));
    store.attest("rule").unwrap();
    let held = store.page("shop").put(keyed("rule", "Never ask.")).unwrap().id;
    store.erase(Erasure::record(held)).unwrap();
    let hit = store.agent().hit("rule");
    assert_eq!((hit.id, hit.attested), (rule, true));
    assert_eq!(store.held_ids(Default::default()).unwrap(), []);

    assert_eq!(store.erase(Erasure::key("default", "rule")).unwrap().records, [rule]);
    store.user().admit(keyed("rule", "Pay on Fridays."));
    assert_eq!(store.agent().hit("rule").flags, []);
}

#[test]
fn a_namespace_goes_with_its_names_unless_a_grant_holds_them() {
    let mut store = Fixture::new();
    store.user_in("acme/ottoline/notes").admit(keyed("birthplace", "Born at sea."));
    store.user_in("acme/percival").admit("Likes rowing.");
    let kept = store.user_in("acme/bob").admit("Likes tea.");
    store.grant(Grant::new("coach", Tier::Standard).writes(["acme/percival"])).unwrap();
    assert_eq!(store.erase(Erasure::namespace("acme/ottoline")).unwrap().names, 3);
    assert_eq!(store.erase(Erasure::namespace("acme/percival")).unwrap().names, 0);
    store.always(|store| {
        assert!(!holds(&store.path(), "ottoline") && !holds(&store.path(), "birthplace"));
        assert_eq!(store.namespaces().unwrap(), ["acme", "acme/bob", "acme/percival"]);
        assert_eq!(ids(&store.user_in("acme").find("likes")), [kept]);
    });
    store.of("coach").admit("Rows on Sundays.");
    assert_fails(store.erase(Erasure::namespace("acme/ottoline")), "there is no namespace");
}

#[test]
fn a_plain_label_loses_its_name_and_a_frozen_one_stays_frozen() {
    let mut store = Fixture::new();
    let sender = store.page("ingrid@example.org");
    sender.admit("My account number is 4471.");
    store.page("spam.example").admit("Buy now.");
    store.freeze("outside:spam.example").unwrap();
    assert_eq!(store.erase(Erasure::source("outside")).unwrap().records.len(), 2);
    sender.hold("Written after the erasure.", vouchmem::Reason::SourceRevoked);
    drop(sender);
    store.always(|store| {
        assert!(!holds(&store.path(), "ingrid"));
        let names: Vec<_> = store.sources().unwrap().into_iter().map(|each| each.name).collect();
        assert_eq!(names, ["user", "agent", "outside", "outside:spam.example"]);
    });
    store.page("spam.example").hold("Buy again.", vouchmem::Reason::SourceFrozen);
    store.page("ingrid@example.org").admit("Hello again.");
}

#[test]
fn a_name_that_is_missing_without_an_erasure_is_still_damage() {
    let mut store = Fixture::new();
    store.user().admit(keyed("first", "One."));
    let name = store.last_entry() - 1;
    let second = store.user().admit(keyed("second", "Two."));
    store.erase(Erasure::record(second)).unwrap();
    store.close();
    disk::Database::open(&store.path()).remove("contents", [name]);
    store.reopen();
    let problem = vouchmem::Problem::Chain { entry: name, count: 1 };
    assert_eq!(store.verify().unwrap().problems, [problem]);
}

#[test]
fn a_restore_erases_again_what_was_erased_since_the_backup() {
    let mut store = Fixture::new();
    let secret = store.user_in("acme/ottoline").admit("The vault code is Tamarind.");
    let kept = store.user().admit("Lunch is at noon.");
    let backup = store.beside("backup");
    store.backup(&backup).unwrap();
    store.erase(Erasure::namespace("acme/ottoline")).unwrap();
    let list = serde_json::to_string(&store.erasures().unwrap()).unwrap();
    let later = store.user().admit("Written after the backup.");

    assert_fails(Store::restore(&backup, store.path()), "not empty");
    assert_fails(Store::restore(Restore::new(&backup).replace(), store.path()), "locked");
    store.close();
    Store::restore(Restore::new(&backup).replace(), store.path()).unwrap();
    let elsewhere = store.beside("elsewhere");
    let restore = Restore::new(&backup).erasing(serde_json::from_str(&list).unwrap());
    Store::restore(restore, &elsewhere).unwrap();
    for restored in [store.path(), elsewhere] {
        assert!(!holds(&restored, "Tamarind") && !holds(&restored, "ottoline"));
    }
    store.reopen();
    assert_eq!((state_of(&store, secret), store.user().hit(kept).id), (RecordState::Erased, kept));
    assert_eq!(store.user().get(later).unwrap(), None);
    store.assert_verifies();

    store.close();
    Store::restore(Restore::new(&backup).replace().ignore_erasures(), store.path()).unwrap();
    assert!(holds(&store.path(), "Tamarind"));
    let foreign = Restore::new(&backup).erasing(Fixture::new().erasures().unwrap());
    assert_fails(Store::restore(foreign, store.beside("third")), "another store");
    let no_store = store.beside("elsewhere/db");
    assert_fails(Store::restore(Restore::new(&backup).replace(), no_store), "not a vouchmem");
    assert_fails(Store::restore(Restore::new(&backup).replace(), &backup), "inside");
}

#[test]
fn space_comes_back_after_expiry_and_after_deleted_records_are_erased() {
    let store = Fixture::without_embedder();
    let size = || disk::files(&store.path()).values().map(Vec::len).sum::<usize>();
    let long = |n| Memory::new(note(n)).meta("padding", note(n).repeat(1000));
    let expiring = store.user().put_batch((0..20).map(|n| long(n).ttl(HOUR))).unwrap();
    let lasting = store.user().put_batch((20..40).map(long)).unwrap();
    store.repair().unwrap();
    let full = size();

    store.clock.advance(DAY * 29);
    store.settle().unwrap();
    assert_eq!(state_of(&store, expiring[0].id), RecordState::Expired);
    store.clock.advance(DAY * 2);
    store.settle().unwrap();
    assert_eq!(state_of(&store, expiring[0].id), RecordState::Erased);
    assert!(size() < full * 2 / 3);

    lasting[1..].iter().for_each(|write| _ = store.user().delete(write.id).unwrap());
    assert_eq!(store.erase(Erasure::deleted()).unwrap().records.len(), 19);
    assert!(size() < full / 4);
    assert_eq!(store.user().total(), 1);
    store.assert_verifies();
}

#[test]
fn erasing_a_revoked_change_of_one_field_keeps_the_honest_version() {
    let store = Fixture::new();
    let honest = store.agent().admit(keyed("acme", "Acme's bank.").meta("account", "4471"));
    store.user().update("acme", Update::new().meta("account", "Thornquist")).unwrap();
    let revoked = store.revoke(vouchmem::Revocation::new("user")).unwrap();
    let erased = store.erase(Erasure::records(revoked.pulled)).unwrap();
    assert_eq!((erased.kept_versions, store.agent().hit("acme").id), (vec![honest], honest));
    assert!(!holds(&store.path(), "Thornquist"));
}

#[test]
fn an_older_backup_passes_erasures_on_to_a_newer_one() {
    let mut store = Fixture::new();
    let [older, newer] = ["older", "newer"].map(|name| store.beside(name));
    store.backup(&older).unwrap();
    store.user_in("ottoline").admit("The vault code is Tamarind.");
    store.backup(&newer).unwrap();
    store.erase(Erasure::namespace("ottoline")).unwrap();
    store.close();
    for backup in [older, newer] {
        Store::restore(Restore::new(backup).replace(), store.path()).unwrap();
    }
    assert!(!holds(&store.path(), "Tamarind") && !holds(&store.path(), "ottoline"));
}

#[test]
fn a_backup_or_a_restore_harms_nothing_beside_it() {
    let mut store = Fixture::new();
    assert_fails(store.backup(store.path().join("backups/1")), "inside");
    let (backup, seal) = (store.beside("backup"), store.beside("seal"));
    store.backup(&backup).unwrap();
    store.close();
    let resealing = Store::options().seal(seal).reseal();
    resealing.open(store.path()).unwrap();
    assert_fails(resealing.open(&backup), "belongs to the store");
    std::fs::write(store.path().join("notes.txt"), "mine").unwrap();
    assert_fails(Store::restore(Restore::new(&backup).replace(), store.path()), "notes.txt");
}
