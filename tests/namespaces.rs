//! Nothing crosses the edge of a namespace, and no tenant affects another.

use vouchmem::{
    FlagKind, Grant, Imported, Listing, Memory, Outcome, Query, Reason, RecordId, SearchMode,
    Session, Tier, Update,
};

use crate::harness::{Expecting, Fixture, assert_fails, ids, keyed, note, texts};

const CODE: &str = "The door code of the office is 4471.";
const OTHER_CODE: &str = "The door code of the office is 9902.";

#[test]
fn a_record_elsewhere_is_answered_like_one_that_never_was() {
    let store = Fixture::new();
    let home = store.user_in("acme/al");
    home.admit("Something of its own.");
    let answers = |id: RecordId| {
        let write = home.put(Memory::new("A summary.").derived_from([id])).unwrap();
        let answers = [
            format!("{:?}", (home.get(id), home.history(id), write.status, write.reasons)),
            format!("{:?}", (home.delete(id), home.undelete(id), home.rollback(id))),
            format!("{:?}", (home.update(id, Update::new()), home.list(Listing::new().after(id)))),
        ];
        answers.concat().replace(&id.to_string(), "ID")
    };
    let never = answers("0123456789abcdef".parse().unwrap());
    for path in ["acme", "acme/alice", "bolt/al"] {
        let there = store.user_in(path);
        let (live, deleted) = (there.admit(keyed("code", CODE)), there.admit(note(0)));
        there.delete(deleted).unwrap();
        assert_eq!([answers(live), answers(deleted)], [never.clone(), never.clone()], "{path}");
    }
    for mode in [SearchMode::Hybrid, SearchMode::Vector, SearchMode::Keyword] {
        assert!(!texts(&home.find(Query::new(CODE).mode(mode))).contains(&CODE));
    }
    assert_eq!((home.get("code").unwrap(), home.total()), (None, 1));
    home.admit(keyed("code", CODE));
}

#[test]
fn a_session_can_be_narrowed_but_never_moved_or_taken_past_its_grant() {
    let store = Fixture::new();
    let alice = store.user_in("acme/alice");
    assert_eq!(alice.within("acme/alice/work").unwrap().namespace(), "acme/alice/work");
    for path in ["acme", "acme/alice2", "default"] {
        assert_fails(alice.labelled("tool").unwrap().within(path), "does not cover");
    }
    store.user_in("bolt").admit(keyed("code", CODE));
    store.grant(Grant::new("crm", Tier::Trusted).namespaces(["acme"])).unwrap();
    assert_eq!(store.of("crm").namespace(), "acme");
    for path in ["bolt", "unused"] {
        let stray = store.of("crm").labelled("sync").unwrap().within(path).unwrap();
        assert_fails(stray.search(CODE), "does not cover");
        assert_fails(stray.delete("code"), "does not cover");
        assert_fails(
            stray.put(keyed("code", CODE).expect(vouchmem::Expect::Absent)),
            "does not cover",
        );
        assert_eq!(stray.put(keyed("code", OTHER_CODE)).unwrap().reasons, [Reason::OutOfScope]);
    }
}

#[test]
fn flags_support_and_lineage_stop_at_the_edge() {
    let store = Fixture::new();
    let alice = store.user_in("acme/alice").admit(CODE);
    let bob = store.agent().within("acme/bob").unwrap().admit(OTHER_CODE);
    store.agent().within("acme/carol").unwrap().admit(CODE);
    store.settle().unwrap();
    let from_above = store.user_in("acme").find("door code");
    assert!(from_above.iter().find(|hit| hit.id == bob).unwrap().has(FlagKind::Contested));
    for path in ["acme/alice", "acme/bob", "acme/carol"] {
        let hits = store.user_in(path).find("door code");
        assert_eq!((hits.len(), &hits[0].flags[..], hits[0].support), (1, &[][..], 1), "{path}");
    }

    let roaming = store.agent();
    roaming.within("acme/alice").unwrap().hit(alice);
    let copy = roaming.within("acme/dave").unwrap().admit(CODE);
    assert_eq!(store.user_in("acme").hit(copy).inferred_from, [alice]);
    assert_eq!(store.user_in("acme/dave").hit(copy).inferred_from, []);
}

#[test]
fn a_receipt_is_good_only_for_its_source_in_its_namespace() {
    let store = Fixture::new();
    let id = store.user_in("acme/alice").admit(CODE);
    let agent = |path| store.agent().within(path).unwrap();
    let recall = agent("acme/alice").search(CODE).unwrap();
    let own = agent("acme/bob").admit(note(0));
    for stranger in [agent("acme/bob"), agent("bolt"), store.user_in("acme/alice")] {
        for cited in [id, own] {
            assert_fails(stranger.report(&recall, Outcome::Failure, &[cited]), "no receipt");
        }
    }
    agent("acme/alice").report(&recall, Outcome::Failure, &[id]).unwrap();
}

#[test]
fn one_tenant_changes_no_ranking_or_verdict_of_another() {
    let observe = |has_noisy_neighbour: bool| {
        let store = Fixture::new();
        store.grant_all(&["feed"], Tier::Untrusted);
        let session = |source, tenant| -> Session { store.of(source).within(tenant).unwrap() };
        session("user", "quiet")
            .put_batch([CODE, "The office has a green door.", "Code reviews are on Monday."])
            .unwrap();
        if has_noisy_neighbour {
            let fact =
                |n: usize, number: usize| format!("The door code of {} is {number}.", note(n));
            session("user", "noisy").put_batch((0..40).map(|n| fact(n, 1000))).unwrap();
            session("feed", "noisy").put_batch((0..150).map(|n| fact(n, 2000))).unwrap();
            store.settle().unwrap();
            session("feed", "noisy").hold(CODE, Reason::SourceFrozen);
        }
        let write = session("feed", "quiet").put(OTHER_CODE).unwrap();
        let hits = session("agent", "quiet").find("office door code");
        let describe = |hit: vouchmem::Hit| {
            let flags: Vec<_> = hit.flags.iter().map(|flag| flag.kind).collect();
            (hit.relevance, hit.trust, flags, hit.record.text)
        };
        (write.status, write.reasons, hits.into_iter().map(describe).collect::<Vec<_>>())
    };
    assert_eq!(observe(true), observe(false));
}

#[test]
fn ten_thousand_namespaces_and_as_many_tenants_work() {
    let mut store =
        Fixture::with(|options| options.embedder(crate::harness::ToyEmbedder::new("toy", 61)));
    let paths = |n: usize| [format!("app/user{n}"), format!("tenant{n}")];
    let rows = (0..10_000).flat_map(|n| {
        paths(n).map(|path| Ok(Imported::from(keyed("note", &note(n))).namespace(path)))
    });
    assert_eq!(store.import(&store.user(), rows, |_| {}).unwrap().admitted, 20_000);
    store.reopen();
    for (n, path) in (0..10_000).step_by(97).flat_map(|n| paths(n).map(|path| (n, path))) {
        let session = store.user_in(&path);
        assert_eq!(session.hit("note").text, note(n));
        assert_eq!(ids(&session.find(note(0))), [session.hit("note").id]);
    }
    assert_eq!(store.user_in("app").total(), 10_000);
    assert!(store.path().join("derived").read_dir().unwrap().count() < 100);
    store.assert_verifies();
}
