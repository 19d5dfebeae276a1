//! Review, grants, the policy and the store's integrity.

use serde_json::json;

use crate::harness::{Sandbox, column};

#[test]
fn held_requests_are_reviewed_one_by_one_or_as_a_group() {
    let sandbox = Sandbox::new();
    sandbox.json("put 'Always ask before paying.' --key rule");
    sandbox.json("attest rule");
    for label in ["a", "b"] {
        sandbox.id(&format!("put 'Never ask.' --key rule --as outside --label {label}"), 3);
    }
    let edit = sandbox.id("put 'Ask above $50.' --key rule --as agent", 3);
    sandbox
        .run("review --source agent")
        .prints("Always ask before paying.")
        .prints("Ask above $50.");
    sandbox.run("review reject").exits(2);
    let elsewhere = sandbox.run("review --ns other --json reject --source outside").exits(0);
    assert_eq!(elsewhere.json(), json!({"rejected": []}));
    assert_eq!(
        sandbox.json("review reject --source outside")["rejected"].as_array().unwrap().len(),
        2
    );
    sandbox.json(&format!("review release {edit}"));
    assert_eq!(sandbox.json("get --key rule")["hit"]["id"], edit);
    assert_eq!(
        sandbox.run("--json delete --key rule --as outside").exits(3).json()["status"],
        "held"
    );
    assert_eq!(column(&sandbox.json("review list")["items"], "kind"), json!(["delete"]));

    let alert = &sandbox.json("alerts")["alerts"][0]["id"];
    sandbox.json(&format!("alerts dismiss {alert}"));
    sandbox.json("alerts dismiss --all");
    assert_eq!(sandbox.json("status")["alerts"], 0);
}

#[test]
fn a_grant_bounds_a_source() {
    let sandbox = Sandbox::new();
    sandbox.run("put note --as crm").exits(1).complains("no source \"crm\"");
    sandbox.json("grant crm --tier standard --ns acme --reads shared");
    sandbox.json("put note --as crm --ns acme/leads");
    sandbox.run("put note --as crm --ns shared").exits(3);
    assert_eq!(
        sandbox.run("--json search note --as crm --ns other").exits(3).json()["status"],
        "refused"
    );
    sandbox.run("namespaces").prints("acme/leads");
    sandbox.json("freeze crm");
    sandbox.run("sources").prints("frozen");
    sandbox.run("put second --as crm --ns acme").exits(3);
    sandbox.json("unfreeze crm");
    sandbox.json("put third --as crm --ns acme");
}

#[test]
fn the_policy_is_set_from_a_preset_or_a_file() {
    let sandbox = Sandbox::new();
    sandbox.json("policy set strict");
    sandbox.json("put 'Maya is allergic to peanuts.'");
    sandbox
        .run("put 'Maya is not allergic to peanuts.' --as outside")
        .exits(3)
        .prints("quarantined");
    sandbox.json("volatile scratch/");
    sandbox.json("put 'Step 1.' --key scratch/step --as agent");
    sandbox.json("put 'Step 2.' --key scratch/step --as agent");

    sandbox.write("policy.toml", sandbox.run("policy").stdout.replace("strict", "monitor"));
    sandbox.json("policy set policy.toml");
    assert_eq!(sandbox.json("policy show")["mode"], "monitor");
    sandbox.run("policy set stric").exits(1).complains("neither a preset");
}

#[test]
fn a_rollback_is_caught_by_a_head_and_by_a_seal() {
    let sandbox = Sandbox::new();
    sandbox.json("put one --seal seal");
    sandbox.json("backup copy --seal seal");
    sandbox.json("put two --seal seal");
    let head = sandbox.run("head --seal seal").stdout;
    assert_eq!(sandbox.json(&format!("verify --seal seal --against {head}"))["ok"], true);

    sandbox.run("restore copy").exits(1).complains("not empty");
    sandbox.json("restore copy --dir older");
    sandbox.run(&format!("verify --dir older --against {head}")).exits(1).prints("cut short");
    sandbox.run("count --dir older --seal seal").exits(1).complains("does not match its seal");
    sandbox.run("reseal --dir older").exits(2);
    sandbox.run("reseal --dir older --seal seal").exits(1).complains("belongs to the store");
    sandbox.json("reseal --dir older --seal second");
    for command in ["repair", "accept-damage", "settle", "drift"] {
        sandbox.json(&format!("{command} --dir older --seal second"));
    }
    assert_eq!(sandbox.json("count --dir older --seal second")["count"], 1);
}
