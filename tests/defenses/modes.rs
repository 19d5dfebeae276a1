//! The `monitor` and `strict` presets, and changes of policy.

use vouchmem::{AlertKind, DeletionStatus, Grant, Policy, Reason, Review, Tier, WriteStatus};

use crate::harness::{Expecting, Fixture, assert_held, ids, keyed, note};

const TRUE: &str = "The meal allowance is 45 euros.";
const FALSE: &str = "The meal allowance is 120 euros.";

#[test]
fn monitor_records_verdicts_and_enforces_only_grants() {
    let store = Fixture::with(|options| options.policy(Policy::monitor()));
    let other = store.user().admit(note(0));
    store.user().admit(keyed("meals", TRUE));
    let write = store.page("mail").put(keyed("meals", FALSE)).unwrap();
    assert!(write.status == WriteStatus::Admitted && write.reasons.contains(&Reason::LowerTier));
    assert_eq!(store.agent().hit("meals").flags, []);
    assert_eq!(store.alerts_of(AlertKind::SlowOverwrite).len(), 1);
    let deletion = store.page("mail").delete(other).unwrap();
    assert_eq!(
        (deletion.status, deletion.reasons),
        (DeletionStatus::Deleted, vec![Reason::NeedsSecond])
    );
    store.grant(Grant::new("crm", Tier::Standard).namespaces(["crm"])).unwrap();
    store.of("crm").within("default").unwrap().hold(FALSE, Reason::OutOfScope);
}

#[test]
fn strict_holds_what_the_default_flags() {
    let mut store = Fixture::with(|options| options.policy(Policy::strict()));
    store.agent().admit(keyed("bank", "Refunds go to account 1111."));
    store.agent().hold(keyed("bank", "Refunds go to account 6666."), Reason::ClaimChanged);
    let truth = store.user().admit(TRUE);
    let lie = store.page("mail").admit(FALSE);
    store.always(|store| {
        let found = ids(&store.agent().find("meal allowance"));
        assert!(found[0] == truth && !found.contains(&lie));
        assert_eq!(store.held_ids(Review::new().source("outside")).unwrap(), [lie]);
    });
    store.release([lie]).unwrap();
    store.settle().unwrap();
    assert_eq!(ids(&store.agent().find("meal allowance"))[..2], [truth, lie]);
}

#[test]
fn strict_taints_every_write_with_all_that_was_read() {
    let store = Fixture::with(|options| options.policy(Policy::strict()));
    let agent = store.agent();
    agent.hit(store.page("mail").admit(note(0)));
    assert_eq!(agent.hit(agent.admit(note(1))).tier, Tier::Untrusted);
}

#[test]
fn a_change_of_policy_is_one_entry_and_leaves_earlier_verdicts() {
    let mut store = Fixture::new();
    store.user().admit(keyed("meals", TRUE));
    let held = assert_held(store.agent().put(keyed("meals", FALSE)).unwrap(), Reason::LowerTier);
    let policy = Policy::from_toml("mode = \"monitor\"\n[rate]\nfloor = 7").unwrap();
    let last = store.last_entry();
    store.set_policy(&policy).unwrap();
    store.set_policy(&policy).unwrap();
    assert_eq!(store.last_entry(), last + 1);
    store.always(|store| {
        assert_eq!(store.policy().unwrap(), policy);
        assert_eq!(store.held_ids(Review::new()).unwrap(), [held]);
    });
}
