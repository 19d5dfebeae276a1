//! Bad input gets an error that names its cause, and changes nothing.

use std::{fs, time::Duration};

use vouchmem::{
    Expect, Filter, Grant, Listing, Memory, Metadata, Outcome, Policy, Query, ReceiptId, RecordId,
    Review, SearchMode, Store, Tier, Update, limits,
};

use crate::harness::{Expecting, Fixture, assert_fails, disk, keyed, texts};

#[test]
fn a_bad_memory_is_refused_alone_and_in_a_batch() {
    let store = Fixture::without_embedder();
    let id = store.user().admit(Memory::new("Three dimensions.").vector([1.0, 0.0, 0.0]));
    let (head, session) = (store.head(), store.user_in("unused"));
    let fine = || Memory::new("A fine text.");
    let nested = (0..=limits::METADATA_DEPTH)
        .fold(serde_json::json!(1), |inner, _| serde_json::json!([inner]));
    let cases = [
        (Memory::new(""), "text is empty"),
        (Memory::new(" \n\t"), "text is empty"),
        (Memory::new("x".repeat(limits::TEXT_BYTES + 1)), "size of the text"),
        (fine().vector([1.0, f32::NAN, 0.0]), "NaN"),
        (fine().vector([f32::INFINITY, 0.0, 0.0]), "infinity"),
        (fine().vector([0.0, -0.0, 0.0]), "all zeros"),
        (fine().vector([]), "empty"),
        (fine().vector([1.0, 2.0]), "has 2 dimensions, but this store's vectors have 3"),
        (fine().vector([1.0; limits::DIMENSIONS + 1]), "limit of 4096"),
        (fine().key(""), "key is empty"),
        (fine().key("a\nb"), "control character"),
        (fine().key("k".repeat(limits::NAME_BYTES + 1)), "size of a name"),
        (fine().meta("deep", nested), "depth of the metadata"),
        (fine().meta("big", "x".repeat(limits::METADATA_BYTES)), "size of the metadata"),
        (fine().ttl(Duration::ZERO), "expire before"),
        (fine().expect(Expect::Absent), "needs a key"),
        (fine().key("k").expect(Expect::Version(id)), "no value"),
        (fine().derived_from(vec![id; limits::PARENTS + 1]), "number of parents"),
    ];
    for (memory, cause) in cases {
        assert_fails(session.put(memory.clone()), cause);
        let batch = || session.put_batch([fine().key("first"), memory.clone()]);
        assert_fails(batch(), cause);
        assert_fails(batch(), "item 2");
    }
    assert_fails(session.put_batch(std::iter::repeat("endless")), "size of the batch");
    assert_eq!(session.put_batch(Vec::<Memory>::new()).unwrap(), []);
    assert_eq!(store.head(), head);
}

#[test]
fn a_bad_read_is_refused() {
    let store = Fixture::without_embedder();
    let user = store.user();
    user.admit(Memory::new("Three dimensions.").vector([1.0, 0.0, 0.0]));
    let head = store.head();
    let filtered = |filter| Query::new("three").filter(filter);
    let deep = (0..limits::FILTER_DEPTH).fold(Filter::key().exists(), |filter, _| !filter);
    let cases = [
        (Query::new(" "), "query is empty"),
        (Query::default(), "neither text nor a vector"),
        (Query::new("x".repeat(limits::QUERY_BYTES + 1)), "size of the query"),
        (Query::new("three").limit(usize::MAX), "number of hits"),
        (Query::new("three").mode(SearchMode::Vector), "needs a vector"),
        (Query::near([1.0, 0.0, 0.0]).mode(SearchMode::Keyword), "needs text"),
        (Query::near([f32::NAN, 0.0, 0.0]), "NaN"),
        (Query::near([0.0; 3]), "all zeros"),
        (Query::near([1.0; 4]), "has 4 dimensions"),
        (filtered(Filter::field("year").above(f64::NAN)), "NaN"),
        (filtered(Filter::tier().equals("admin")), "not a tier"),
        (filtered(Filter::written_at().above("yesterday")), "not an instant"),
        (filtered(deep), "depth of the filter"),
    ];
    cases.into_iter().for_each(|(query, cause)| assert_fails(user.search(query), cause));
    assert_fails(user.list(Listing::new().limit(0)), "size of a page");
    assert_fails(store.held(Review::new().limit(0)), "size of a page");
    assert_fails(store.held(Review::new().namespace("acme/")), "not a namespace");
    assert_fails("[1]".parse::<Metadata>(), "must be an object");
    assert_eq!(store.head(), head);
}

#[test]
fn an_unknown_source_id_or_name_is_refused() {
    let store = Fixture::new();
    let user = store.user();
    let live = user.admit(keyed("home", "Ada lives in Leeds."));
    let (head, id) = (store.head(), "0123456789abcdef".parse::<RecordId>().unwrap());
    assert_fails(store.session("admin"), "no source \"admin\"");
    assert_fails(store.freeze("admin"), "no source");
    assert_fails(store.grant(Grant::new("label", Tier::Standard).label_of("admin")), "no source");
    assert_fails(store.grant(Grant::new("a:b", Tier::Standard)), "colon");
    assert_fails(
        store.grant(Grant::new("crm", Tier::Standard).namespaces(["a//b"])),
        "not a namespace",
    );
    assert_fails(user.labelled(""), "label is empty");
    assert_fails(user.in_conversation("\0"), "control character");
    ["/a", "a/", "a/../b"]
        .into_iter()
        .for_each(|path| assert_fails(user.within(path), "not a namespace"));
    assert_eq!(user.get(id).unwrap(), None);
    assert_eq!(user.history(id).unwrap(), []);
    assert_fails(user.delete(id), "no record with id 0123456789abcdef");
    assert_fails(user.delete("work"), "no record with key \"work\"");
    assert_fails(user.update(id, Update::new().text("New.")), "no record");
    assert_fails(user.update(live, Update::new().text("")), "text is empty");
    assert_fails(user.rollback(id), "no record");
    assert_fails(user.undelete(live), "no deleted record");
    assert_fails(user.list(Listing::new().after(id)), "not a cursor");
    assert_fails(
        user.report("0".repeat(32).parse::<ReceiptId>().unwrap(), Outcome::Success, &[]),
        "no receipt",
    );
    assert_fails(store.attest("work"), "no record");
    assert_fails(store.release([live]), "nothing is waiting");
    assert_fails(store.reject([id]), "nothing is waiting");
    assert_fails(store.dismiss(7), "no open alert");
    let mut policy = Policy::default();
    policy.rate.floor = 0;
    assert_fails(store.set_policy(&policy), "rate.floor");
    assert_eq!(store.head(), head);
}

#[test]
fn a_directory_that_is_no_store_of_ours_is_left_alone() {
    let mut store = Fixture::new();
    let foreign = store.beside("photos");
    fs::create_dir(&foreign).unwrap();
    fs::write(foreign.join("cat.jpg"), "a cat").unwrap();
    let before = disk::files(&foreign);
    assert_fails(Store::open(&foreign), "not a vouchmem store");
    assert_fails(Store::open(foreign.join("cat.jpg")), "not a vouchmem store");
    assert_fails(Store::restore(&foreign, store.beside("new")), "not a vouchmem store");
    assert_fails(store.backup(&foreign), "not empty");
    assert_fails(Store::options().create(false).open(store.beside("new")), "there is no store");
    assert!(!store.beside("new").exists());

    assert_fails(Store::open(store.path()), "is locked");
    store.user().admit("The first handle still works.");
    store.close();
    assert_fails(Store::restore(store.path(), &foreign), "not empty");
    assert_eq!((disk::files(&foreign), foreign.read_dir().unwrap().count()), (before, 1));

    fs::write(store.path().join("FORMAT"), "vouchmem 99\n").unwrap();
    let before = disk::files(&store.path());
    assert_fails(Store::open(store.path()), "newer version");
    assert_eq!(disk::files(&store.path()), before);
}

#[test]
fn a_query_is_plain_text_whatever_its_punctuation() {
    for store in [Fixture::new(), Fixture::without_embedder()] {
        let user = store.user();
        user.put_batch(["The kettle is descaled monthly.", "Parking costs nothing."]).unwrap();
        for sign in [
            "\"",
            "'",
            "(",
            ")",
            "[",
            "{",
            "*",
            "?",
            "-",
            "+",
            "!",
            "^",
            "~",
            ":",
            "\\",
            "/",
            "%",
            "\0",
            "🫖",
            " AND NOT ",
        ] {
            assert_eq!(
                texts(&user.find(format!("{sign}kettle{sign}")))[0],
                "The kettle is descaled monthly.",
                "{sign}"
            );
            assert_eq!(user.find(Query::new(sign).mode(SearchMode::Keyword)), [], "{sign}");
        }
    }
}

#[test]
fn input_at_the_limits_is_taken() {
    let mut store = Fixture::without_embedder();
    let (key, text) = ("k".repeat(limits::NAME_BYTES), "y".repeat(limits::TEXT_BYTES));
    let axis = |place: usize, length: f32| {
        (0..limits::DIMENSIONS).map(|n| if n == place { length } else { 0.0 }).collect::<Vec<_>>()
    };
    store.user().admit(keyed(&key, &text).vector(axis(0, f32::MAX)).ttl(Duration::MAX));
    let tiny = store.user().admit(Memory::new("Tiny.").vector(axis(4095, 1e-44)));
    store.always(|store| {
        assert_eq!(store.user().hit(key.as_str()).text, text);
        let hits = store.user().find(Query::near(axis(4095, 1.0)).limit(limits::HITS));
        assert_eq!((hits.len(), hits[0].id), (2, tiny));
        assert!(hits[0].relevance.unwrap() > 0.99);
    });
}
