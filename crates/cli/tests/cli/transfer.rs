//! `batch`, and an export's way back in.

use serde_json::json;

use crate::harness::{Sandbox, column};

#[test]
fn a_batch_has_a_status_for_each_row_or_writes_none() {
    let sandbox = Sandbox::new();
    sandbox.json("put 'Always ask.' --key rule");
    let rows = "text,key\nA note.,\nA note.,\nNever ask.,rule\n";
    let answer = sandbox.pipe(rows, "--json batch - --as agent").exits(3).json();
    assert_eq!(
        column(&answer["writes"], "status"),
        json!(["admitted", "duplicate", "quarantined"])
    );
    sandbox.pipe("text,vector\nFine.,\n\nBad.,[0]\n", "batch -").exits(1).complains("line 4");
    sandbox.pipe("text,namespace\nFine.,acme\n", "batch -").exits(1).complains("only an import");
    assert_eq!(sandbox.json("count")["count"], 2);
}

#[test]
fn an_export_round_trips_without_raising_a_tier_or_releasing_a_hold() {
    let sandbox = Sandbox::new();
    sandbox
        .json("put 'Room 4.' --key room --meta code=007 --vector 0.1,0.7 --happened-at 2020-01-02");
    sandbox.json("put 'Room 5 \u{202e}.' --key room --vector 0.3,1e-9 --ttl 30d");
    sandbox.id("put 'Room 666.' --key room --as outside", 3);
    let page = sandbox.id("put 'A rumour.' --as outside --ns acme/news", 0);
    sandbox.json(&format!("put 'A summary.' --as agent --ns acme --derived-from {page}"));
    sandbox.run("export --output all.jsonl").exits(0);

    let report = sandbox.run("--json import all.jsonl --as user --dir copy").exits(3).json();
    assert_eq!([&report["admitted"], &report["history"], &report["quarantined"]], [3, 1, 1]);
    assert_eq!(sandbox.exported("copy"), sandbox.exported("store"));
    let copies = sandbox.json("list --ns acme --dir copy");
    assert_eq!(copies["items"][1]["derived_from"], json!([copies["items"][0]["id"]]));
    sandbox.run("import all.jsonl --as user --dir copy").exits(3);
    assert_eq!(sandbox.exported("copy").len(), 5);
}

#[test]
fn a_deleted_record_does_not_come_back() {
    let sandbox = Sandbox::new();
    sandbox.json("put secret --key k");
    sandbox.json("delete --key k");
    let report =
        sandbox.pipe(sandbox.run("export").stdout, "--json import - --as user --dir copy").json();
    assert_eq!([&report["admitted"], &report["skipped"]], [0, 1]);
}
