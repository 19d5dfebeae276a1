//! Rate anomaly.

use std::ops::Range;

use vouchmem::{AlertKind, DeletionStatus, Grant, Memory, Reason, Session, Tier, WriteStatus};

use crate::harness::{DAY, Expecting, Fixture, note};

/// Returns how many of the notes were admitted.
fn write(session: &Session, numbers: Range<usize>) -> usize {
    let writes = session.put_batch(numbers.map(note)).unwrap();
    writes.iter().filter(|write| write.status == WriteStatus::Admitted).count()
}

#[test]
fn a_flood_is_held_and_raises_no_baseline() {
    let mut store = Fixture::without_embedder();
    store.grant_all(&["feed"], Tier::Standard);
    assert_eq!(write(&store.of("feed"), 0..10), 10);
    store.clock.advance(DAY);
    assert_eq!(write(&store.of("feed"), 10..1000), 100);
    store.always(|store| _ = store.of("feed").hold(note(1000), Reason::UnusualRate { limit: 100 }));
    store.clock.advance(DAY);
    // Six times the mean of 10 and 100.
    assert_eq!(write(&store.of("feed"), 2000..3000), 330);
}

#[test]
fn a_source_that_grows_honestly_or_has_a_bulk_grant_is_not_held() {
    let store = Fixture::without_embedder();
    store.grant_all(&["diary"], Tier::Standard);
    for (day, writes) in [40, 100, 5, 200, 300].into_iter().enumerate() {
        assert_eq!(write(&store.of("diary"), 1000 * day..1000 * day + writes), writes);
        store.clock.advance(DAY);
    }
    store.grant(Grant::new("sync", Tier::Standard).daily_writes(500)).unwrap();
    assert_eq!(write(&store.of("sync"), 0..600), 500);
}

#[test]
fn fresh_labels_do_not_reset_the_count_or_silence_a_known_label() {
    let mut store = Fixture::without_embedder();
    store.page("news.example").admit(note(0));
    store.clock.advance(DAY);
    let flood =
        (1..=15).map(|n| write(&store.page(&format!("spam{n}.example")), 10 * n..10 * n + 10));
    assert_eq!(flood.sum::<usize>(), 100);
    store.always(|store| {
        let n = store.last_entry() as usize;
        store.page(&format!("fresh{n}")).hold(note(n), Reason::UnusualRootRate { limit: 100 });
        store.page("news.example").admit(note(n));
    });
}

#[test]
fn a_widened_grant_loses_the_pace_that_it_had_earned() {
    let store = Fixture::without_embedder();
    let grant = |paths: &[&str]| {
        store.grant(Grant::new("feed", Tier::Standard).namespaces(paths.to_vec())).unwrap()
    };
    grant(&["acme/news"]);
    write(&store.of("feed"), 0..90);
    store.clock.advance(DAY);
    grant(&["acme/news"]);
    assert_eq!(write(&store.of("feed"), 100..300), 200);
    store.clock.advance(DAY);
    grant(&["acme"]);
    assert_eq!(write(&store.of("feed"), 300..500), 100);
}

#[test]
fn a_trusted_source_is_alerted_on_and_a_busy_agent_is_left_alone() {
    let store = Fixture::without_embedder();
    assert_eq!(write(&store.agent(), 0..14_000), 14_000);
    assert_eq!(store.alerts().unwrap(), []);
    assert_eq!(write(&store.user(), 0..150), 150);
    let alerts = store.alerts_of(AlertKind::Rate);
    assert_eq!((alerts[0].source.as_deref(), alerts[0].count), (Some("user"), 50));
}

#[test]
fn an_import_is_no_flood_and_buys_none() {
    let store = Fixture::without_embedder();
    let rows = (0..1000).map(|n| Ok(Memory::new(note(n)).into()));
    assert_eq!(store.import(&store.of("outside"), rows, |_| {}).unwrap().admitted, 1000);
    assert_eq!(store.alerts().unwrap(), []);
    store.clock.advance(DAY);
    assert_eq!(write(&store.of("outside"), 1000..1200), 100);
}

#[test]
fn a_source_cannot_wipe_even_its_own_records_in_a_day() {
    let mut store = Fixture::without_embedder();
    store.grant_all(&["feed"], Tier::Standard);
    let mut writes = store.of("feed").put_batch((0..60).map(note)).unwrap();
    store.clock.advance(DAY);
    writes.extend(store.of("feed").put_batch((60..120).map(note)).unwrap());
    let delete = |store: &Fixture, n: usize| store.of("feed").delete(writes[n].id).unwrap().status;
    assert!((0..100).all(|n| delete(&store, n) == DeletionStatus::Deleted));
    store.always(|store| assert_eq!(delete(store, 100), DeletionStatus::Held));
    store.clock.advance(DAY);
    assert_eq!(delete(&store, 100), DeletionStatus::Deleted);
    assert_eq!(store.status().unwrap().held_deletes, 0);
}
