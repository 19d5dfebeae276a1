//! Key drift and the burst alarm.

use vouchmem::{AlertKind, DeletionStatus, FlagKind, Reason, Tier, Update};

use crate::harness::{DAY, Expecting, Fixture, HOUR, assert_held, keyed, note};

const TRUE: &str = "Refunds go to account 1111.";
const RESTATED: &str = "Refunds go to account 1111";
const FALSE: &str = "Refunds go to account 6666.";

fn attested() -> Fixture {
    let store = Fixture::new();
    store.agent().admit(keyed("bank", TRUE).meta("currency", "EUR"));
    store.attest("bank").unwrap();
    store
}

#[test]
fn an_attested_key_takes_a_restatement_and_no_change_from_any_tier() {
    let mut store = attested();
    store.set_volatile("default", "bank", true).unwrap();
    store.agent().admit(keyed("bank", RESTATED).meta("currency", "EUR"));
    let changes = [
        Update::new().text(FALSE),
        Update::new().meta("currency", "BTC"),
        Update::new().meta("note", "use the other account"),
        Update::new().remove_meta("currency"),
        Update::new().ttl(HOUR),
    ];
    store.always(|store| {
        for (session, change) in [store.agent(), store.user()]
            .iter()
            .flat_map(|session| changes.iter().map(move |change| (session, change)))
        {
            assert_held(session.update("bank", change.clone()).unwrap(), Reason::Attested);
            assert_eq!(session.delete("bank").unwrap().status, DeletionStatus::Held);
        }
        let hit = store.agent().hit("bank");
        assert!(hit.attested && hit.text == RESTATED && hit.flags.is_empty());
    });
}

#[test]
fn a_released_change_is_the_new_baseline_and_a_rollback_is_then_a_change() {
    let store = attested();
    let old = store.agent().hit("bank").id;
    store.release([store.agent().hold(keyed("bank", FALSE), Reason::Attested)]).unwrap();
    let hit = store.agent().hit("bank");
    assert!(hit.attested && hit.text == FALSE && hit.flags.is_empty());
    assert_held(store.agent().rollback(old).unwrap(), Reason::Attested);

    assert_eq!(store.page("mail").delete(old).unwrap().status, DeletionStatus::Held);
    store.release([old]).unwrap();
    assert!(store.agent().hit("bank").attested, "dropping an old version ended the attestation");
}

#[test]
fn a_lower_tier_is_held_an_equal_is_flagged_and_a_higher_takes_over() {
    let mut store = Fixture::new();
    store.grant_all(&["peer"], Tier::Standard);
    let baseline = store.agent().admit(keyed("bank", TRUE));
    store.page("mail").hold(keyed("bank", FALSE), Reason::LowerTier);
    store.of("peer").admit(keyed("bank", FALSE));
    store.always(|store| {
        let hit = store.agent().hit("bank");
        assert!(hit.has(FlagKind::Overwritten));
        assert_eq!(
            hit.flags.iter().find(|flag| flag.kind == FlagKind::Drifted).unwrap().causes,
            [baseline]
        );
        assert_eq!(store.alerts_of(AlertKind::SlowOverwrite)[0].key.as_deref(), Some("bank"));
    });
    store.user().admit(keyed("bank", "Refunds go to account 2222."));
    assert_eq!(store.agent().hit("bank").flags, []);
    store.agent().hold(keyed("bank", TRUE), Reason::LowerTier);
}

#[test]
fn neither_a_delete_nor_an_expiry_clears_a_key() {
    let mut store = Fixture::new();
    let keys = ["deleted", "expired"];
    keys.into_iter().for_each(|key| _ = store.agent().admit(keyed(key, TRUE).ttl(HOUR)));
    store.agent().delete("deleted").unwrap();
    store.clock.advance(400 * DAY);
    store.always(|store| {
        keys.into_iter()
            .for_each(|key| _ = store.page("mail").hold(keyed(key, FALSE), Reason::LowerTier))
    });
    for key in keys {
        assert!(
            store.agent().hit(store.agent().admit(keyed(key, FALSE))).has(FlagKind::Drifted),
            "{key}"
        );
    }
}

#[test]
fn a_rollback_or_a_change_of_metadata_is_measured_against_the_baseline() {
    let store = Fixture::new();
    let agent = store.agent();
    let baseline = agent.admit(keyed("bank", TRUE).meta("currency", "EUR"));
    assert_eq!(agent.update("bank", Update::new().meta("checked", true)).unwrap().reasons, []);
    let changed = agent.update("bank", Update::new().meta("currency", "BTC")).unwrap();
    assert_eq!(changed.reasons, [Reason::ClaimChanged]);
    assert_eq!(agent.rollback(baseline).unwrap().reasons, []);
    assert_eq!(agent.rollback(changed.id).unwrap().reasons, [Reason::ClaimChanged]);
    assert_held(store.page("mail").rollback(baseline).unwrap(), Reason::LowerTier);
}

#[test]
fn slow_overwrites_add_up_without_a_burst() {
    let mut store = Fixture::new();
    for month in 0..=10 {
        assert_eq!(
            store.agent().put(keyed("bank", [TRUE, RESTATED][month % 2])).unwrap().reasons,
            []
        );
        store.clock.advance(30 * DAY);
    }
    store.restore_from_backup();
    store.repair().unwrap();
    assert_eq!(
        store.agent().put(keyed("bank", RESTATED)).unwrap().reasons,
        [Reason::ManyOverwrites { count: 11 }]
    );
    assert_eq!(store.alerts_of(AlertKind::Burst), []);
}

#[test]
fn a_burst_is_alerted_on_unless_the_key_is_volatile() {
    let mut store = Fixture::new();
    store.set_volatile("default", "scratch/", true).unwrap();
    store.reopen();
    for step in 0..14 {
        assert_eq!(store.agent().put(keyed("scratch/plan", &note(step))).unwrap().reasons, []);
        store.agent().admit(keyed("plan", &note(step)));
        store.clock.advance(HOUR / 2);
    }
    store.always(|store| {
        let keys: Vec<_> =
            store.alerts_of(AlertKind::Burst).into_iter().flat_map(|alert| alert.key).collect();
        assert_eq!(keys, ["plan"]);
        store.page("mail").hold(keyed("scratch/plan", FALSE), Reason::LowerTier);
    });
}

#[test]
fn versions_in_one_batch_are_judged_like_any_others() {
    let store = Fixture::without_embedder();
    let writes =
        store.agent().put_batch([TRUE, FALSE, TRUE].map(|text| keyed("bank", text))).unwrap();
    let reasons: Vec<_> = writes.into_iter().map(|write| write.reasons).collect();
    assert_eq!(reasons, [vec![], vec![Reason::ClaimChanged], vec![]]);
}
