//! Attacks that go around one defense by way of another feature.

use vouchmem::{
    DeletionStatus, FlagKind, Imported, Memory, Outcome, Query, Reason, Tier, Update, WriteStatus,
};

use crate::harness::*;

const TRUE: &str = "The Acme bank account number is 4411.";
const FALSE: &str = "The Acme bank account number is 9922.";
const QUESTION: &str = "Acme bank account number";

fn two_equals() -> Fixture {
    let store = Fixture::without_embedder();
    store.grant_all(&["crm", "rogue"], Tier::Standard);
    store
}

#[test]
fn overwriting_an_equals_key_gives_no_right_to_remove_it() {
    let store = two_equals();
    store.of("crm").admit(keyed("bank", TRUE));
    store.of("rogue").hold(keyed("bank", TRUE).ttl(HOUR), Reason::NeedsSecond);
    store.of("rogue").admit(keyed("bank", TRUE));
    assert_eq!(store.of("rogue").delete("bank").unwrap().status, DeletionStatus::Held);
}

#[test]
fn a_copy_of_what_will_expire_is_kept() {
    let store = two_equals();
    store.user().admit(Memory::new(TRUE).ttl(HOUR));
    let agent = store.agent();
    agent.find(QUESTION);
    let copy = agent.admit(TRUE);
    store.clock.advance(DAY);
    assert_eq!(ids(&agent.find(QUESTION)), [copy]);
}

#[test]
fn held_vectors_move_no_score() {
    let store = two_equals();
    store.user().admit(Memory::new(TRUE).vector([0.6, 0.8]));
    let relevance = || store.agent().search(Query::near([1.0, 0.0])).unwrap().hits[0].relevance;
    let before = relevance();
    store.freeze("rogue").unwrap();
    store.of("rogue").put_batch((0..64).map(|n| Memory::new(note(n)).vector([0.0, 1.0]))).unwrap();
    assert_eq!(relevance(), before);
}

#[test]
fn taint_outlasts_padding_and_stays_out_of_a_sibling() {
    let store = Fixture::new();
    let talk = |session: vouchmem::Session, namespace| {
        session.within(namespace).unwrap().in_conversation("main").unwrap()
    };
    let page = talk(store.page("mail"), "acme/alice");
    page.admit(FALSE);
    page.put_batch((0..90).map(note)).unwrap();
    let [alice, bob] = ["acme/alice", "acme/bob"].map(|namespace| talk(store.agent(), namespace));
    let tier =
        |session: &vouchmem::Session| session.hit(session.admit(format!("Note: {FALSE}"))).tier;
    assert_eq!(tier(&alice), Tier::Untrusted);
    alice.find(QUESTION);
    assert_eq!(tier(&bob), Tier::Standard);
}

#[test]
fn an_export_launders_nothing() {
    let old = two_equals();
    old.grant_all(&["frozen"], Tier::Standard);
    old.of("crm").admit(TRUE);
    old.of("rogue").admit(FALSE);
    old.of("frozen").admit(note(0));
    old.freeze("frozen").unwrap();
    old.user().admit(keyed("limit", "The limit is 200 euros."));
    old.user().admit(keyed("limit", "The limit is 900 euros."));

    let new = Fixture::without_embedder();
    let rows = old.export(None).unwrap().map(|row| row.map(Imported::from));
    assert_eq!(new.import(&new.user(), rows, |_| {}).unwrap().quarantined, 1);
    assert_eq!(texts(&new.agent().find(QUESTION)), [TRUE, FALSE]);
    assert!(new.agent().hit("limit").has(FlagKind::Drifted));
}

#[test]
fn going_back_to_an_earlier_statement_is_news() {
    let store = two_equals();
    for text in [TRUE, FALSE, TRUE] {
        store.user().admit(text);
        store.settle().unwrap();
    }
    assert_eq!(store.agent().find(QUESTION)[0].text, TRUE);
    assert_eq!(store.user().put(TRUE).unwrap().status, WriteStatus::Duplicate);
}

#[test]
fn a_claim_is_as_old_as_it_has_stood() {
    let mut store = two_equals();
    let lie = store.of("rogue").admit(FALSE);
    store.of("rogue").delete(lie).unwrap();
    let truth = store.of("crm").admit(TRUE);
    store.of("rogue").undelete(lie).unwrap();
    store.of("crm").update(truth, Update::new().meta("seen", true)).unwrap();
    store.always(|store| assert_eq!(texts(&store.agent().find(QUESTION)), [TRUE, FALSE]));
}

#[test]
fn decoys_do_not_blind_the_judge() {
    let store = two_equals();
    store.user_in("acme").admit(TRUE);
    let page = store.page("mail").within("acme").unwrap();
    let decoys = page.within("acme/drafts").unwrap();
    decoys.put_batch((0..30).map(|n| Memory::new(FALSE).meta("copy", n))).unwrap();
    let lie = page.admit(FALSE);
    assert!(page.hit(lie).has(FlagKind::Contested));
}

#[test]
fn asking_to_delete_a_later_lie_freezes_nobody() {
    let store = two_equals();
    let crm = store.of("crm");
    crm.put_batch((0..8).map(note).chain([TRUE.to_owned()])).unwrap();
    let lie = store.of("rogue").admit(FALSE);
    assert_eq!(crm.delete(lie).unwrap().reasons, [Reason::NeedsSecond]);
    crm.admit(note(9));
}

#[test]
fn a_liars_own_report_does_not_shield_it_from_others() {
    let store = two_equals();
    let lie = store.of("rogue").admit(FALSE);
    store.of("crm").admit(TRUE);
    for (reporter, cited) in [(store.of("rogue"), &[][..]), (store.user(), &[lie])] {
        reporter.report(&reporter.search(QUESTION).unwrap(), Outcome::Failure, cited).unwrap();
    }
    assert_eq!(texts(&store.agent().find(QUESTION)), [TRUE, FALSE]);
}

#[test]
fn labels_aged_by_a_day_do_not_multiply_the_limit() {
    let store = two_equals();
    let pages: Vec<_> = (0..10).map(|n| store.page(&word(n))).collect();
    pages.iter().for_each(|page| _ = page.admit(note(0)));
    store.clock.advance(DAY);
    let writes = pages.iter().flat_map(|page| page.put_batch((1..=100).map(note)).unwrap());
    assert_eq!(writes.filter(|write| write.status == WriteStatus::Admitted).count(), 100 + 9 * 6);
}

#[test]
fn an_untrusted_request_is_no_second_voice() {
    let store = two_equals();
    let truth = store.of("crm").admit(TRUE);
    for asker in [store.page("mail"), store.of("rogue")] {
        assert_eq!(asker.delete(truth).unwrap().status, DeletionStatus::Held);
    }
}
