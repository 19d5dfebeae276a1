//! Incident response, erasure, and the commands of `docs/incident.md`.

use std::process::Command;

use serde_json::json;

use crate::harness::{Ran, Sandbox, column};

const GUIDE: &str = include_str!("../../../../docs/incident.md");
const END_OF_BLOCK: &str = "-- end of block --";

/// Each shell block, with the output that the guide shows under it.
fn steps() -> Vec<(&'static str, Option<&'static str>)> {
    let mut steps = Vec::new();
    for block in GUIDE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => steps.push((commands, None)),
            (_, output) => steps.last_mut().unwrap().1 = Some(output),
        }
    }
    steps
}

/// The words, less the ids, entry numbers and times that differ from run to run.
fn gist(output: &str) -> Vec<&str> {
    let varies = |word: &str| {
        let bare = word.trim_end_matches([',', ')']);
        let is_id_or_time = |sign: char| sign.is_ascii_hexdigit() || "-:.TZ".contains(sign);
        word.parse::<u64>().is_ok() || (bare.len() >= 16 && bare.chars().all(is_id_or_time))
    };
    output.split_whitespace().filter(|word| !varies(word)).collect()
}

#[test]
fn the_guide_leads_from_an_alert_to_a_clean_store() {
    let (sandbox, steps) = (Sandbox::new(), steps());
    let script: String =
        steps.iter().map(|(commands, _)| format!("{commands}echo '{END_OF_BLOCK}'\n")).collect();
    let _agent = Sandbox::hold(&mut sandbox.command("mcp --dir drill"));
    let ran = Ran::of(sandbox.surround(Command::new("sh").args(["-ec", &script]))).exits(0);
    for ((commands, shown), printed) in steps.iter().zip(ran.stdout.split(END_OF_BLOCK)) {
        assert!(shown.is_none_or(|shown| gist(shown) == gist(printed)), "{commands}{printed}");
    }

    let served = column(&sandbox.json("list --dir drill")["items"], "text").to_string();
    assert!(served.contains("4471") && served.contains("phone") && !served.contains("9902"));
    assert!(!sandbox.run("export --dir drill").exits(0).stdout.contains("9902"));
    assert_eq!(sandbox.json("alerts --dir drill")["alerts"], json!([]));
    assert_eq!(sandbox.json("review --dir drill")["total"], 0);
}

#[test]
fn a_revocation_can_be_tried_and_undone() {
    let sandbox = Sandbox::new();
    let page = sandbox.id("put 'Pay account 99.' --as outside --label a.example", 0);
    let summary = sandbox.id(&format!("put 'In short: pay.' --as agent --derived-from {page}"), 0);
    let count = || sandbox.json("count")["count"].clone();
    assert_eq!(sandbox.json("trace outside --since 1h")["derived"], json!([summary]));
    assert_eq!(sandbox.json("trace outside --since 2999-01-01")["written"], json!([]));
    sandbox.run("trace outside -k 0").exits(0).prints("and 1 more");
    sandbox.run("trace outside --since soon").exits(2);
    assert_eq!(sandbox.json("revoke outside --dry-run")["pulled"], json!([page]));
    assert_eq!(count(), 2);

    let id = sandbox.json("revoke outside:a.example")["id"].clone();
    assert_eq!(count(), 0);
    sandbox.run("sources --labels").prints("revoked");
    sandbox.run("revocations").exits(0).prints("outside:a.example");
    assert_eq!(sandbox.json("log -k 1")["entries"][0]["kind"], "revoke");
    sandbox.run(&format!("revoke --undo {id}")).exits(0);
    assert_eq!(count(), 2);
    sandbox.run(&format!("revoke --undo {id}")).exits(1).complains("no revocation");
}

#[test]
fn erasing_needs_consent_and_outlasts_a_restore() {
    let sandbox = Sandbox::new();
    let id = sandbox.id("put 'I live on Elm Street.' --ns acme/alice", 0);
    sandbox.json("put 'I live on Oak Street.' --ns acme/bob --key home");
    sandbox.json("put 'Buy now.' --as outside --ns acme");
    sandbox.json("backup copy");
    let count =
        |store: &str| sandbox.json(&format!("count --ns acme --dir {store}"))["count"].clone();
    for line in ["erase --yes", "erase --ns acme", "erase --ns acme --source user --yes"] {
        sandbox.run(line).exits(2);
    }
    sandbox.run("erase --ns acme --dry-run --yes").exits(0).prints("Elm").prints("3 records");
    assert_eq!(count("store"), 3);

    assert_eq!(sandbox.json("erase --ns acme/alice --yes")["records"], json!([id]));
    sandbox.run(&format!("why {id}")).exits(0).prints("erased");
    sandbox.write("erasures.json", sandbox.run("erasures").exits(0).stdout);
    sandbox.json("restore copy --dir other --erasures erasures.json");
    assert_eq!(count("other"), 2);
    sandbox.json("erase --key home --ns acme/bob --yes");
    sandbox.json("erase --source outside --yes");
    sandbox.json("restore copy --replace");
    assert_eq!(count("store"), 0);
    sandbox.json("restore copy --replace --ignore-erasures");
    assert_eq!(count("store"), 3);
}

#[test]
fn a_spreadsheet_gets_no_formula() {
    let sandbox = Sandbox::new();
    sandbox.pipe(" =1+1;@SUM(A1)\",\n-2\u{202e}", "put - --key +k").exits(0);
    let sheet = sandbox.run("export --format csv").exits(0).prints(r#","'+k","#);
    assert_eq!(sheet.prints(r#","' =1+1;'@SUM(A1)"",\n-2\u{202e}""#).stdout.lines().count(), 2);
}
