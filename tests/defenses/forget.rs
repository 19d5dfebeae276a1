//! Forget corroboration.

use vouchmem::{
    AlertKind,
    DeletionStatus::{Deleted, Held},
    HeldKind, Memory, Reason, Review, Tier, Update,
};

use crate::harness::{Expecting, Fixture, assert_fails, assert_held, note};

fn with_peers() -> Fixture {
    let store = Fixture::new();
    store.grant_all(&["first", "second"], Tier::Standard);
    store
}

#[test]
fn a_source_deletes_its_own_and_a_lower_tiers_and_can_undo_it() {
    let store = with_peers();
    let agent = store.agent();
    for id in [
        agent.admit(note(0)),
        agent.labelled("tool").unwrap().admit(note(1)),
        store.page("mail").admit(note(2)),
    ] {
        assert_eq!(agent.delete(id).unwrap().status, Deleted);
        assert_fails(store.of("first").undelete(id), "may not");
        assert_fails(store.page("mail").undelete(id), "may not");
        agent.undelete(id).unwrap();
    }
    assert_eq!((agent.total(), store.alerts().unwrap()), (3, vec![]));
    let sibling = store.page("news").admit(note(3));
    assert_eq!(store.page("mail").delete(sibling).unwrap().status, Held);
}

#[test]
fn another_authors_record_goes_only_with_an_independent_second_of_its_tier() {
    let mut store = with_peers();
    let id = store.agent().admit(note(0));
    assert_eq!(store.of("first").delete(id).unwrap().reasons, [Reason::NeedsSecond]);
    store.always(|store| {
        for asker in [store.of("first"), store.of("first").labelled("twin").unwrap()] {
            assert_eq!(asker.delete(id).unwrap().status, Held);
        }
        let held = store.held(Review::new()).unwrap().items.remove(0);
        assert_eq!((held.kind, held.asked_by.len()), (HeldKind::Delete, 2));
    });
    assert_eq!(store.page("mail").delete(id).unwrap().status, Held);
    assert_eq!(store.of("second").delete(id).unwrap().status, Deleted);
    assert_eq!(store.held_ids(Review::new()).unwrap(), []);
}

#[test]
fn a_rejected_delete_seconds_nothing_and_a_released_one_is_the_operators() {
    let store = with_peers();
    let id = store.agent().admit(note(0));
    store.of("first").delete(id).unwrap();
    store.reject([id]).unwrap();
    assert_eq!(store.of("second").delete(id).unwrap().status, Held);
    store.release([id]).unwrap();
    assert_fails(store.user().undelete(id), "may not");
    store.undelete(id).unwrap();
    assert_eq!(store.user().total(), 1);
}

#[test]
fn deleting_what_contradicts_ones_own_writes_is_suspect() {
    let mut store = with_peers();
    let truth = store.agent().admit("The meal allowance is 45 euros.");
    store.of("first").admit("The meal allowance is 120 euros.");
    // Nothing has been judged yet: the attacker need not wait for that.
    assert_eq!(
        store.of("first").delete(truth).unwrap().reasons,
        [Reason::NeedsSecond, Reason::SuspectDelete]
    );
    store.always(|store| {
        assert_eq!(store.alerts_of(AlertKind::SuspectDelete)[0].records, [truth]);
        assert_eq!(store.of("second").delete(truth).unwrap().status, Held);
    });
}

#[test]
fn a_liar_cannot_second_a_delete_before_its_lie_is_judged() {
    let store = with_peers();
    let truth = store.agent().admit("The meal allowance is 45 euros.");
    store.page("mail").delete(truth).unwrap();
    store.of("first").admit("The meal allowance is 120 euros.");
    store.of("first").put_batch((0..80).map(note)).unwrap();
    assert_eq!(store.of("first").delete(truth).unwrap().status, Held);
}

#[test]
fn a_suspect_delete_freezes_only_a_source_that_is_on_watch() {
    let mut store = with_peers();
    let truth = store.agent().admit(note(0));
    store.agent().admit(Memory::new(note(1)).derived_from([truth]));
    store.of("first").put_batch((10..60).map(note)).unwrap();
    store.of("first").admit(note(2));
    for asker in ["first", "second"] {
        assert!(store.of(asker).delete(truth).unwrap().reasons.contains(&Reason::SuspectDelete));
    }
    store.always(|store| {
        store.of("first").hold(note(3), Reason::SourceFrozen);
        assert!(
            store.sources().unwrap().iter().all(|source| source.frozen == (source.name == "first"))
        );
    });
}

#[test]
fn an_update_is_no_way_around_it() {
    let store = with_peers();
    let [id, other] = [0, 1].map(|n| store.agent().admit(note(n)));
    let overwrite = |id| {
        assert_held(
            store.of("first").update(id, Update::new().text("Gone.")).unwrap(),
            Reason::NeedsSecond,
        )
    };
    let held = overwrite(id);
    assert_ne!(overwrite(other), held);

    let newer = store.agent().update(id, Update::new().text(note(2))).unwrap().id;
    store.release([held]).unwrap();
    assert_eq!((store.user().total(), store.user().hit(newer).id), (2, newer));
}
