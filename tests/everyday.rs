//! The faults that users of other memory stores have run into, in reading and writing.

use std::{sync::Barrier, thread};

use vouchmem::{
    Clock, Expect, Filter, HeldKind, Listing, Memory, Policy, Query, Reason, RecordState, Review,
    SearchMode, Timestamp, Update, WriteStatus,
};

use crate::harness::{
    DAY, Expecting, Fixture, HOUR, ToyEmbedder, UNEMBEDDABLE, assert_fails, ids, keyed, note,
};

#[test]
fn a_new_value_is_served_and_the_old_one_only_when_asked_for() {
    let store = Fixture::new();
    let (user, before) = (store.user(), store.clock.now());
    let old = user.admit(keyed("home", "Ada lives in Leeds."));
    store.clock.advance(DAY);
    let new = user.admit(keyed("home", "Ada lives in Porto."));
    assert_eq!(user.hit("home").id, new);
    assert_eq!(ids(&user.find("Ada lives in Leeds")), [new]);
    assert_eq!(ids(&user.find(Query::new("Ada lives").as_of(before))), [old]);
    assert_eq!(ids(&user.history("home").unwrap()), [new, old]);
}

#[test]
fn a_contradiction_without_a_key_removes_nothing() {
    let store = Fixture::new();
    let user = store.user();
    let old = user.admit("The standup meeting starts at 9:30.");
    let new = user.admit("The standup meeting starts at 10:15.");
    assert_eq!(ids(&user.find("standup meeting")), [new, old]);
}

#[test]
fn saving_a_text_again_gives_one_record_even_in_a_race() {
    let store = Fixture::new();
    let barrier = Barrier::new(4);
    let save_all = || {
        let save = |n| (barrier.wait(), store.user().put(note(n)).unwrap()).1;
        (0..25).map(save).collect::<Vec<_>>()
    };
    let writes = thread::scope(|scope| {
        [0; 4].map(|_| scope.spawn(save_all)).map(|thread| thread.join().unwrap())
    });
    for n in 0..25 {
        assert!(writes.iter().all(|own| own[n].id == writes[0][n].id));
        assert_eq!(writes.iter().filter(|own| own[n].status == WriteStatus::Duplicate).count(), 3);
    }
    assert_eq!(store.user().total(), 25);
}

#[test]
fn racing_updates_and_compare_and_sets_lose_nothing() {
    let store = Fixture::new();
    store.user().admit(keyed("profile", "Ada's profile."));
    let race = |racer: usize| {
        for field in 0..5 {
            store
                .user()
                .update("profile", Update::new().meta(&format!("{racer}-{field}"), true))
                .unwrap();
        }
        store.user().put(keyed("leader", &note(racer)).expect(Expect::Absent)).is_ok()
    };
    let won = thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|racer| scope.spawn(move || race(racer)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(won.into_iter().filter(|&won| won).count(), 1);
    assert_eq!(store.user().hit("profile").metadata.to_string().matches("true").count(), 20);
}

#[test]
fn an_update_keeps_what_it_does_not_name() {
    let store = Fixture::new();
    let user = store.user();
    let memory =
        Memory::new("Tea, no sugar.").meta("kind", "taste").ttl(DAY).happened_at(store.clock.now());
    let old = user.hit(user.admit(memory));
    store.clock.advance(HOUR);
    let new = user.hit(user.update(old.id, Update::new().text("Coffee, black.")).unwrap().id);
    assert_eq!(
        (&new.metadata, new.expires_at, new.happened_at),
        (&old.metadata, old.expires_at, old.happened_at)
    );
    assert_eq!(ids(&user.history(new.id).unwrap()), [new.id, old.id]);
    assert_fails(user.update(old.id, Update::new().text("Milk.")), "has changed");
}

#[test]
fn an_update_of_the_vector_alone_takes_effect() {
    let store = Fixture::without_embedder();
    let user = store.user();
    user.admit(keyed("spot", "A spot.").vector([1.0, 0.0]));
    let update = || user.update("spot", Update::new().vector([0.0, 1.0])).unwrap().status;
    assert_eq!([update(), update()], [WriteStatus::Admitted, WriteStatus::Duplicate]);
    assert!(user.find(Query::near([0.0, 1.0]))[0].relevance.unwrap() > 0.99);
    assert_fails(user.update("spot", Update::new().text("Elsewhere.")), "needs a new vector");
}

#[test]
fn an_embedder_failure_stores_nothing_and_names_the_item() {
    let store = Fixture::new();
    let head = store.head();
    assert_fails(
        store.user().put_batch(["First.", "Second.", UNEMBEDDABLE, "Fourth."]),
        "item 3: the toy embedder",
    );
    assert_eq!(store.head(), head);
}

#[test]
fn a_delete_takes_only_its_target_and_from_every_read() {
    let mut store = Fixture::new();
    let [alice, bob] = ["app/alice", "app/bob"]
        .map(|path| store.user_in(path).admit(keyed("diet", "Eats no shellfish.")));
    let before = store.clock.now();
    store.clock.advance(HOUR);
    store.user_in("app/alice").delete("diet").unwrap();
    store.always(|store| {
        let app = store.user_in("app");
        for mode in [SearchMode::Hybrid, SearchMode::Vector, SearchMode::Keyword] {
            assert_eq!(ids(&app.find(Query::new("shellfish").mode(mode))), [bob]);
            assert_eq!(ids(&app.find(Query::new("shellfish").mode(mode).as_of(before))), [bob]);
        }
        assert_eq!(ids(&app.list(Listing::new().with_history()).unwrap().items), [bob]);
        assert_eq!((app.get(alice).unwrap(), app.get_as_of(alice, before).unwrap()), (None, None));
        assert_eq!(store.user_in("app/alice").history("diet").unwrap(), []);
    });
}

#[test]
fn times_are_compared_as_instants() {
    let store = Fixture::new();
    let user = store.user();
    let at = |time: &str| {
        user.admit(Memory::new(time).meta("at", time).happened_at(time.parse().unwrap()))
    };
    let (tokyo, lima) = (at("2026-01-02T01:00:00+09:00"), at("2026-01-01T20:00:00-05:00"));
    let midnight: Timestamp = "2026-01-02".parse().unwrap();
    let listed = |filter| ids(&user.list(Listing::new().filter(filter)).unwrap().items);
    for field in [Filter::field("at"), Filter::happened_at()] {
        assert_eq!(listed(field.clone().below(midnight)), [tokyo]);
        assert_eq!(listed(field.clone().at_least("2026-01-02")), [lima]);
        assert_eq!(listed(field.equals("2026-01-01T16:00:00Z")), [tokyo]);
    }
}

#[test]
fn a_clock_that_jumps_back_reorders_and_revives_nothing() {
    let store = Fixture::new();
    let (user, start) = (store.user(), store.clock.now());
    let brief = user.admit(Memory::new("Back in an hour.").ttl(HOUR));
    store.clock.advance(DAY);
    assert_eq!(user.get(brief).unwrap(), None);
    store.clock.set(start);
    assert_eq!(user.get(brief).unwrap(), None);
    assert_eq!(user.hit(user.admit("Later all the same.")).written_at, start + DAY);
}

#[test]
fn a_new_version_retires_only_its_own_key_and_can_be_undone() {
    let store = Fixture::new();
    let user = store.user();
    let old = user.admit(keyed("ada/job", "Ada works at Initech."));
    let others =
        [user.admit(keyed("bob/job", "Bob works at Initech.")), user.admit("Ada works at night.")];
    user.admit(keyed("ada/job", "Ada works at Globex."));
    assert_eq!(others.map(|id| user.hit(id).state), [RecordState::Live; 2]);
    user.rollback(old).unwrap();
    assert_eq!(user.hit("ada/job").text, "Ada works at Initech.");
    assert_eq!(user.history("ada/job").unwrap().len(), 3);
}

#[test]
fn a_held_write_says_so_and_can_be_reviewed() {
    let store = Fixture::new();
    let current = store.user().admit(keyed("bank", "Pay to account 1111."));
    let [first, second] = ["Pay to account 2222.", "Pay to account 3333."]
        .map(|text| store.agent().hold(keyed("bank", text), Reason::LowerTier));
    let page = store.held(Review::new().source("agent").limit(1)).unwrap();
    let held = &page.items[0];
    assert_eq!((page.total, held.kind, held.record.id), (2, HeldKind::Write, first));
    assert_eq!(held.current.as_ref().unwrap().id, current);
    assert_eq!(
        store.held(Review::new().after(page.next.unwrap())).unwrap().items[0].record.id,
        second
    );
    store.reject([first]).unwrap();
    assert_fails(store.release([second, first]), "nothing is waiting");
    assert_eq!(store.user().hit("bank").id, current);
    store.release([second]).unwrap();
    assert_eq!(ids(&store.user().history("bank").unwrap()), [second, current]);
}

#[test]
fn a_mistyped_option_is_an_error_and_paging_is_explicit() {
    assert!(Policy::from_toml("mode = \"strickt\"").is_err());
    assert!("hybird".parse::<SearchMode>().unwrap_err().to_string().contains("`hybrid`"));
    assert_fails("$sorce = 'user'".parse::<Filter>(), "$source");

    let store = Fixture::new();
    let user = store.user();
    user.put_batch((0..130).map(note)).unwrap();
    let page = user.list(Listing::new()).unwrap();
    assert_eq!((page.items.len(), page.total), (100, 130));
    user.delete(page.next.unwrap()).unwrap();
    let rest = user.list(Listing::new().after(page.next.unwrap())).unwrap();
    assert_eq!((rest.items.len(), rest.next), (30, None));
}

#[test]
fn reads_and_verify_see_whole_batches_while_writers_and_maintenance_run() {
    let store = Fixture::with(|options| options.background_work(true).segment_size(32));
    let write = |n: usize| {
        let memory = |place| {
            keyed(&format!("key{place}"), &format!("Shared {}", note(4 * n + place)))
                .meta("batch", n)
        };
        store.user().put_batch((0..4).map(memory)).unwrap();
    };
    write(0);
    thread::scope(|scope| {
        let writer = scope.spawn(|| (1..200).for_each(write));
        let maintainer = scope.spawn(|| {
            for _ in 0..3 {
                store.assert_verifies();
                store.repair().unwrap();
                store.reembed(ToyEmbedder::default(), |_| {}).unwrap();
            }
        });
        while !(writer.is_finished() && maintainer.is_finished()) {
            let hits = store.agent().find("shared");
            assert!(hits.len() == 4 && hits.iter().all(|hit| hit.metadata == hits[0].metadata));
        }
    });
    store.assert_verifies();
}
