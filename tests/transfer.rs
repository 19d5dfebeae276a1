//! Import and export, and moving to another embedder.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::Ordering,
};

use vouchmem::{
    Error, Exported, ImportReport, Imported, Memory, Query, Reason, RecordState, SearchMode,
    Session, Store, Tier,
};

use crate::harness::{
    DAY, Expecting, Fixture, ToyEmbedder, UNEMBEDDABLE, assert_fails, keyed, note,
};

fn export(store: &Store) -> Vec<Exported> {
    store.export(None).unwrap().map(Result::unwrap).collect()
}

/// Imports by way of JSON, as a file would hold it.
fn import(store: &Store, session: &Session, exported: &[Exported]) -> ImportReport {
    let reread =
        |item| serde_json::from_str::<Exported>(&serde_json::to_string(item).unwrap()).unwrap();
    store.import(session, exported.iter().map(|item| Ok(reread(item).into())), |_| {}).unwrap()
}

#[test]
fn an_export_comes_back_with_no_tier_raised_and_nothing_released() {
    let from = Fixture::without_embedder();
    let (user, page) = (from.user(), from.page("mail"));
    user.admit(
        keyed("home", "Leeds.")
            .vector([0.1, 0.7])
            .meta("place", serde_json::json!({"zip": [1, 2.5]})),
    );
    user.admit(keyed("home", "Porto.").happened_at("2020-01-01".parse().unwrap()));
    page.hold(keyed("home", "Atlantis."), Reason::LowerTier);
    let rumour = page.admit("A rumour.");
    from.agent().admit(Memory::new("A summary.").derived_from([rumour]));
    from.user_in("acme/al").admit(Memory::new("Brief.").ttl(DAY));
    from.user_in("acme/al").admit(Memory::new("Lasting.").ttl(9 * DAY));
    user.delete(user.admit("Deleted.")).unwrap();
    from.clock.advance(DAY);
    let exported = export(&from);

    let mut to = Fixture::without_embedder();
    to.clock.advance(DAY);
    let report = import(&to, &to.user(), &exported);
    assert_eq!((report.admitted, report.history, report.quarantined, report.skipped), (4, 2, 1, 1));
    let essence = |Exported { record, vector, .. }: Exported| {
        let place =
            (record.namespace, record.key, record.tier, record.state, record.derived_from.len());
        (record.text, record.metadata, record.happened_at, record.expires_at, vector, place)
    };
    let expected: Vec<_> = exported
        .iter()
        .filter(|item| item.record.state != RecordState::Deleted)
        .cloned()
        .map(essence)
        .collect();
    to.always(|to| {
        assert_eq!(export(to).into_iter().map(essence).collect::<Vec<_>>(), expected);
        assert_eq!(import(to, &to.user(), &exported).admitted, 0);
    });

    import(&to, &to.page("archive").within("guest").unwrap(), &exported);
    let guests: Vec<_> =
        to.export(Some("guest")).unwrap().map(|item| item.unwrap().record).collect();
    assert!(guests.len() == 7 && guests.iter().all(|record| record.tier == Tier::Untrusted));
    assert_eq!(to.user_in("guest/acme/al").total(), 1);
}

#[test]
fn an_import_keeps_a_history_that_returns_to_an_earlier_value() {
    let (from, to) = (Fixture::new(), Fixture::new());
    let values = ["Leeds.", "Porto.", "Leeds.", "Oslo."];
    from.user().put_batch(values.map(|text| keyed("home", text))).unwrap();
    for _ in 0..2 {
        import(&to, &to.user(), &export(&from));
        let history = to.user().history("home").unwrap();
        assert_eq!(history.iter().rev().map(|hit| &hit.text).collect::<Vec<_>>(), values);
    }
}

#[test]
fn a_bad_row_is_named_by_its_line_and_nothing_is_imported() {
    let store = Fixture::new();
    let head = store.head();
    let bad_rows = [
        (Ok(Imported::from(Memory::new(""))), "line 302: the text is empty"),
        (Ok(Memory::new(UNEMBEDDABLE).into()), "line 302: the toy embedder"),
        (Ok(Memory::new("Short.").vector([1.0]).into()), "line 302: the vector has 1"),
        (Ok(Imported::from(Memory::new("Lost.")).namespace("a//b")), "line 302: \"a//b\""),
        (
            Ok(keyed("home", "Leeds.").expect(vouchmem::Expect::Absent).into()),
            "line 302: an import cannot compare",
        ),
        (Err(Error::Invalid("the file ends early".to_owned())), "ends early"),
    ];
    for (bad, cause) in bad_rows {
        let rows = (0..300).map(|n| Ok(Imported::from(Memory::new(note(n))))).chain([bad]);
        let numbered = rows.zip(2..).map(|(row, line)| Ok(row?.line(line)));
        assert_fails(store.import(&store.user(), numbered, |_| {}), cause);
    }
    assert_fails(store.import(&Fixture::new().user(), [], |_| {}), "another store");
    assert_eq!(store.head(), head);
}

#[test]
fn another_embedder_is_refused_until_the_store_is_reembedded() {
    let mut store = Fixture::with(|options| options.segment_size(256));
    store.user().put_batch((0..700).map(note)).unwrap();
    let deleted = store.user().delete(store.user().admit(note(700))).unwrap().id;
    let nearest = |store: &Fixture, n| {
        let hits = store.user().find(Query::new(note(n)).mode(SearchMode::Vector));
        assert_eq!(hits[0].text, note(n));
    };
    let other = ToyEmbedder::new("other", 251);
    store.close();
    let with_other = store.options.clone().embedder(other.clone());
    assert_fails(with_other.open(store.path()), "holds vectors from toy, not from other");
    store.reopen();
    store.settle().unwrap();

    other.allowance.store(600, Ordering::Relaxed);
    assert_fails(store.reembed(other.clone(), |_| {}), "gave up");
    store.user().admit(note(701));
    store.always(|store| nearest(store, 3));

    // Too few to start again from the beginning.
    other.allowance.store(300, Ordering::Relaxed);
    store.reembed(other.clone(), |_| {}).unwrap();
    store.undelete(deleted).unwrap();
    store.user().admit(note(702));
    let with_toy = std::mem::replace(&mut store.options, with_other);
    store.always(|store| [3, 699, 700, 701, 702].into_iter().for_each(|n| nearest(store, n)));
    store.close();
    assert_fails(with_toy.open(store.path()), "from other, not from toy");
}

#[test]
fn a_store_without_vectors_can_be_given_an_embedder() {
    let mut store = Fixture::without_embedder();
    store.user().put_batch((0..20).map(note)).unwrap();
    assert_eq!(store.status().unwrap().without_vector, 20);
    store.reembed(ToyEmbedder::default(), |_| {}).unwrap();
    store.options = store.options.clone().embedder(ToyEmbedder::default());
    store.always(|store| {
        assert_eq!(
            store.user().find(Query::new(note(7)).mode(SearchMode::Vector))[0].text,
            note(7)
        );
    });
}

#[test]
fn an_import_too_large_for_one_write_still_sees_its_own_earlier_rows() {
    let mut store = Fixture::with(|options| options.embedder(ToyEmbedder::new("wide", 4093)));
    let rows = (0..1500).chain(0..1500).map(|n| Ok(keyed(&format!("key{n}"), &note(n)).into()));
    let report = store.import(&store.user(), rows, |_| {}).unwrap();
    assert_eq!((report.admitted, report.duplicate), (1500, 1500));
    store.reopen();
    assert_eq!(store.user().total(), 1500);
    store.assert_verifies();
}

#[test]
fn an_import_that_panics_halfway_leaves_nothing() {
    let mut store = Fixture::with(|options| options.embedder(ToyEmbedder::new("wide", 4093)));
    let head = store.head();
    let import = || {
        let rows = (0..1500).map(|n| Ok(Memory::new(note(n)).into()));
        store.import(&store.user(), rows, |progress| {
            assert!(progress.stage != "writing" || progress.done < 1200)
        })
    };
    assert!(catch_unwind(AssertUnwindSafe(import)).is_err());
    assert_fails(store.session("user"), "reopen it");
    store.reopen();
    assert_eq!((store.head(), store.user().total()), (head, 0));
    store.assert_verifies();
}
