//! Writing and reading records.

use serde_json::json;

use crate::harness::{Sandbox, column};

#[test]
fn a_memory_is_stored_found_and_deleted() {
    let sandbox = Sandbox::new();
    let id = sandbox.id("put 'Ada lives in Lisbon.' --key home --meta year=2021 --ttl 90h", 0);
    sandbox
        .run("put 'Ada lived in Porto.' --meta year=2015 --ns default/old")
        .exits(0)
        .prints("admitted");
    let hit = &sandbox.json(&format!("get {id}"))["hit"];
    assert_eq!(
        (&hit["text"], &hit["metadata"]),
        (&json!("Ada lives in Lisbon."), &json!({"year": 2021}))
    );
    assert!(hit["expires_at"].is_string());
    let hits = &sandbox.json("search Ada -k 5 --where 'year < 2020'")["hits"];
    assert_eq!(column(hits, "text"), json!(["Ada lived in Porto."]));
    sandbox.run("search Lisbon --prompt").exits(0).prints(">\nAda lives in Lisbon.\n</memory>");
    assert_eq!(sandbox.json("search Lisbon --tokens 5")["hits"], json!([]));

    assert_eq!(sandbox.json("delete --key home")["status"], "deleted");
    assert_eq!(sandbox.run("--json get --key home").exits(1).json(), json!({"hit": null}));
    sandbox.run(&format!("undelete {id} --as agent")).exits(3);
    sandbox.run(&format!("undelete {id}")).exits(0);
    sandbox.run("get --key home").exits(0).prints("Lisbon");
}

#[test]
fn metadata_is_typed_only_where_nothing_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.json(
        "put x --key k --meta n=5 --meta code=007 --meta version=1.10 --meta on=true --meta sum=a=b \
         --meta long=89014103211118510720123 --meta 'tags=[1, \"b\"]' --meta 'quoted=\"5\"'",
    );
    let expected = json!({
        "n": 5, "code": "007", "version": "1.10", "on": true, "sum": "a=b",
        "long": "89014103211118510720123", "tags": [1, "b"], "quoted": "5",
    });
    assert_eq!(sandbox.json("get --key k")["hit"]["metadata"], expected);
}

#[test]
fn a_key_has_versions() {
    let sandbox = Sandbox::new();
    let first = sandbox.id("put 'Room 4.' --key room --meta floor=2 --if-absent", 0);
    let then = sandbox.json("get --key room")["hit"]["written_at"].as_str().unwrap().to_owned();
    sandbox.run("put 'Room 5.' --key room --if-absent").exits(1).complains(&first);
    sandbox.json("update --key room --text 'Room 6.' --meta wing=east");
    sandbox.run(&format!("put 'Room 7.' --key room --if-version {first}")).exits(1);
    assert_eq!(
        sandbox.json("get --key room")["hit"]["metadata"],
        json!({"floor": 2, "wing": "east"})
    );
    assert_eq!(sandbox.json(&format!("get --key room --as-of {then}"))["hit"]["id"], first);
    assert_eq!(sandbox.json(&format!("search room --as-of {then}"))["hits"][0]["id"], first);
    sandbox.json(&format!("rollback {first}"));
    let versions = &sandbox.json("history --key room")["versions"];
    assert_eq!(column(versions, "text"), json!(["Room 4.", "Room 6.", "Room 4."]));
    assert_eq!(sandbox.json("count --with-history")["count"], 3);
}

#[test]
fn a_list_says_when_there_is_more() {
    let sandbox = Sandbox::new();
    sandbox.pipe("text\none\ntwo\nthree\n", "batch -").exits(0);
    let cursor = sandbox.json("list --limit 2")["next"].as_str().unwrap().to_owned();
    sandbox
        .run("list --limit 2")
        .prints(&format!("2 of 3 records. For more, add --after {cursor}"));
    let rest = sandbox.json(&format!("list --after {cursor}"));
    assert_eq!((column(&rest["items"], "text"), &rest["next"]), (json!(["three"]), &json!(null)));
}

#[test]
fn lineage_lowers_a_tier_and_a_failure_lowers_trust() {
    let sandbox = Sandbox::new();
    let page = sandbox.id("put 'The shop closes at six.' --as outside --label shop.example", 0);
    sandbox.json(&format!("put 'Go early.' --key plan --as agent --derived-from {page}"));
    assert_eq!(sandbox.json("get --key plan")["hit"]["tier"], "untrusted");
    let receipt = sandbox.json("search shop")["search"].as_str().unwrap().to_owned();
    sandbox.json(&format!("report {receipt} failure {page}"));
    let hit = &sandbox.json(&format!("get {page}"))["hit"];
    assert_eq!(hit["source"], "outside:shop.example");
    assert!(hit["trust"].as_f64().unwrap() < 1.0);
}

#[test]
fn text_comes_from_standard_input_within_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.pipe("two\nlines\n", "put - --key k").exits(0);
    assert_eq!(sandbox.json("get --key k")["hit"]["text"], "two\nlines");
    sandbox.pipe("a".repeat(2 << 20), "put -").exits(1).complains("past the limit");
    sandbox.pipe([0xff, 0x41], "put -").exits(1).complains("UTF-8");
}
