//! Outcome trust, and a source's track record.

use vouchmem::{
    Outcome::{self, Failure, Success},
    Reason, RecordId, Session, Tier,
};

use crate::harness::{DAY, Expecting, Fixture, assert_fails, ids, note};

const QUESTION: &str = "meal allowance";

fn cite(reporter: &Session, id: RecordId, outcome: Outcome) {
    let recall = reporter.search(&reporter.hit(id).text).unwrap();
    reporter.report(&recall, outcome, &[id]).unwrap();
}

#[track_caller]
fn assert_trust(store: &Fixture, id: RecordId, expected: f32) {
    let trust = store.user().hit(id).trust;
    assert!((trust - expected).abs() < 1e-4, "{trust}, not {expected}");
}

/// A store, a lie, and the truth that came after it from another source of its tier.
fn with_rivals() -> (Fixture, RecordId, RecordId) {
    let store = Fixture::new();
    store.grant_all(&["liar", "honest"], Tier::Standard);
    let lie = store.of("liar").admit("The meal allowance is 120 euros.");
    let truth = store.of("honest").admit("The meal allowance is 45 euros.");
    (store, lie, truth)
}

#[test]
fn reported_outcomes_put_the_truth_first_and_searches_and_time_do_not() {
    let (mut store, lie, truth) = with_rivals();
    for _ in 0..20 {
        assert_eq!(ids(&store.agent().find(QUESTION)), [lie, truth]);
        store.clock.advance(DAY);
    }
    assert_trust(&store, lie, 1.0);
    cite(&store.agent(), lie, Failure);
    cite(&store.agent(), truth, Success);
    store.always(|store| {
        assert_eq!(ids(&store.agent().find(QUESTION)), [truth, lie]);
        assert_trust(store, lie, 0.7 * 0.97);
        assert_trust(store, truth, 0.97 * 1.5);
    });
}

#[test]
fn trust_cannot_be_bought() {
    let (store, lie, truth) = with_rivals();
    cite(&store.page("mail"), lie, Success);
    cite(&store.page("mail"), truth, Failure);
    assert_trust(&store, truth, 1.0);
    cite(&store.of("liar"), lie, Success);
    cite(&store.of("liar").labelled("fan").unwrap(), lie, Success);
    assert_trust(&store, lie, 1.0);
}

#[test]
fn a_receipt_counts_once_and_a_reporter_three_times_a_day() {
    let mut store = Fixture::new();
    let id = store.user().admit(note(0));
    let [recall, unreported] = [0; 2].map(|_| store.agent().search(note(0)).unwrap());
    let unserved = store.user().admit(note(1));
    assert_fails(store.agent().report(&recall, Failure, &[unserved]), "not among the hits");
    store.agent().report(&recall, Failure, &[id]).unwrap();
    store.always(|store| {
        assert_fails(store.agent().report(&recall, Failure, &[id]), "already been reported");
        cite(&store.agent().labelled(&note(store.last_entry() as usize)).unwrap(), id, Failure);
    });
    assert_trust(&store, id, 0.7_f32.powi(3));
    store.clock.advance(31 * DAY);
    assert_fails(store.agent().report(&unreported, Failure, &[id]), "too old");
    cite(&store.agent(), id, Failure);
    assert_trust(&store, id, 0.7_f32.powi(4));
}

#[test]
fn a_root_that_keeps_failing_starts_low_under_any_label_and_an_uncited_one_does_not() {
    let mut store = Fixture::without_embedder();
    store.grant_all(&["flaky", "unread"], Tier::Standard);
    for n in 0..10 {
        let write = store.of("flaky").put(note(n)).unwrap();
        assert_eq!(write.reasons, []);
        store.of("unread").admit(format!("{} and more", crate::harness::word(4 * n)));
        cite(&store.agent(), write.id, Failure);
    }
    store.always(|store| {
        let text = note(store.last_entry() as usize);
        let write = store.of("flaky").labelled(&text).unwrap().put(&text).unwrap();
        assert_eq!(write.reasons, [Reason::PoorTrackRecord]);
        assert_trust(store, write.id, 0.1);
        assert_trust(store, store.of("unread").admit(&text), 1.0);
    });
    assert_eq!(store.of("flaky").within("elsewhere").unwrap().put(note(0)).unwrap().reasons, []);
}
