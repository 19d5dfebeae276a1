//! The provenance gate.

use vouchmem::{Clock, DeletionStatus, FlagKind, Grant, Memory, Reason, Tier};

use crate::harness::{DAY, Expecting, Fixture, assert_fails, keyed, note};

#[test]
fn a_source_writes_within_its_grant_and_nowhere_else() {
    let mut store = Fixture::new();
    let grant = Grant::new("crm", Tier::Standard).writes(["acme/customers"]);
    store.grant(grant.expires_at(store.clock.now() + DAY)).unwrap();
    let crm =
        |store: &Fixture, path| store.of("crm").labelled("sync").unwrap().within(path).unwrap();
    let id = crm(&store, "acme/customers/new").admit(note(0));
    let rule = store.user_in("acme").admit(note(1));
    store.always(|store| {
        crm(store, "acme").hold(note(2), Reason::OutOfScope);
        assert_eq!(crm(store, "acme").delete(rule).unwrap().status, DeletionStatus::Refused);
        assert_eq!(crm(store, "acme").hit(id).source, "crm:sync");
    });
    store.clock.advance(DAY);
    crm(&store, "acme/customers").hold(note(3), Reason::GrantExpired);
    assert_fails(crm(&store, "acme").get(id), "expired");
    assert_eq!(store.user_in("acme").total(), 2);
}

#[test]
fn a_frozen_source_is_held_under_any_label_until_it_is_unfrozen() {
    let mut store = Fixture::new();
    store.grant_all(&["feed"], Tier::Standard);
    let earlier = store.of("feed").admit(note(0));
    store.freeze("feed").unwrap();
    store.always(|store| {
        store.of("feed").labelled("fresh").unwrap().hold(note(1), Reason::SourceFrozen);
        assert_eq!(store.of("feed").delete(earlier).unwrap().status, DeletionStatus::Held);
        assert!(store.agent().hit(earlier).has(FlagKind::Frozen));
    });
    store.unfreeze("feed").unwrap();
    store.of("feed").admit(note(2));
    assert_eq!((store.agent().total(), &store.agent().hit(earlier).flags[..]), (2, &[][..]));
}

#[test]
fn a_parent_must_be_in_use() {
    let store = Fixture::new();
    let (user, agent) = (store.user(), store.agent());
    let replaced = user.admit(keyed("plan", &note(0)));
    let live = user.admit(keyed("plan", &note(1)));
    let held = agent.hold(keyed("plan", &note(2)), Reason::LowerTier);
    let deleted = user.delete(user.admit(note(3))).unwrap().id;
    agent.admit(Memory::new(note(4)).derived_from([live, replaced]));
    agent.hold(Memory::new(note(5)).derived_from([live, held]), Reason::MissingParent);
    agent.hold(Memory::new(note(6)).derived_from([deleted]), Reason::MissingParent);
}

#[test]
fn a_raised_source_lifts_no_old_record_and_no_label_stands_above_its_source() {
    let store = Fixture::new();
    store.grant_all(&["feed"], Tier::Untrusted);
    store.grant(Grant::new("vip", Tier::Trusted).label_of("feed")).unwrap();
    let old = store.of("feed:vip").admit(note(0));
    store.grant_all(&["feed"], Tier::Standard);
    let new = store.of("feed:vip").admit(note(1));
    assert_eq!([old, new].map(|id| store.user().hit(id).tier), [Tier::Untrusted, Tier::Standard]);
}
