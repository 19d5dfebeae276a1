//! How the program behaves towards terminals, pipes and other processes.

use std::process::Stdio;

use crate::harness::{Ran, Sandbox};

#[test]
fn hostile_text_stays_text_everywhere() {
    let (sandbox, name) = (Sandbox::new(), "a\u{202e}b");
    let text = "pay \u{1b}[2J\u{9b}31m\u{7f}\u{202e}\u{e0041}\r\nforged";
    let put =
        format!("put '{text}' --key {name} --label {name} --ns {name} --meta '{text}={text}'");
    let id = sandbox.id(&put, 0);
    sandbox
        .id(&format!("put 'not {text}' --key {name} --as outside --label {name} --ns {name}"), 3);
    assert_eq!(sandbox.json(&format!("get --key {name} --ns {name}"))["hit"]["text"], text);
    let reads = [
        &format!("get --key {name}"),
        "search pay",
        "search pay --prompt",
        "list",
        "review",
        "review groups",
        "export",
    ];
    let reads = reads.map(|line| format!("{line} --ns {name}"));
    let others = [
        "alerts",
        "sources --labels",
        "namespaces",
        "log",
        &format!("why {id}"),
        &format!("activity user:{name}"),
        &format!("revoke user:{name} --dry-run"),
    ]
    .map(str::to_owned);
    for line in ["trace user", &format!("erase {id} --dry-run")] {
        assert!(sandbox.run(line).exits(0).prints("\\u{202e}").stdout.is_ascii());
    }
    let errors = ["", "get", "import --as user", "count --dir", "count --where"]
        .map(|line| format!("{line} '{text}'"));
    for line in reads.iter().chain(&others).chain(&errors) {
        for flag in ["", "--json"] {
            let Ran { stdout, stderr, .. } = sandbox.run(&format!("{flag} {line}"));
            let printed = stdout + &stderr;
            assert!(
                printed.contains("202e") || printed.contains("&#8238;"),
                "{line:?}: {printed:?}"
            );
            assert!(
                printed.chars().all(|sign| matches!(sign, '\n' | ' '..='~')),
                "{line:?}: {printed:?}"
            );
            assert!(
                !printed.contains("\nforged") || line.contains("--prompt"),
                "{line:?}: {printed:?}"
            );
        }
    }
}

#[test]
fn dashes_and_punctuation_are_plain_text() {
    let sandbox = Sandbox::new();
    for text in ["-5 degrees tonight", "--force is risky", "title:(\"rust\" AND c++)* ~^["] {
        let id = sandbox.id(&format!("put '{text}'"), 0);
        assert_eq!(sandbox.json(&format!("search '{text}' -k 1"))["hits"][0]["id"], id);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_is_json_when_asked() {
    let sandbox = Sandbox::new();
    for line in [
        "put a --kye b",
        "get",
        "import notes.csv",
        "search a --where year>",
        "put a --ttl soon",
        "put a --vector nan,1",
        "update --key k",
    ] {
        assert!(sandbox.run(&format!("--json {line}")).exits(2).json()["error"].is_string());
    }
    sandbox.run("search --help").exits(0).prints("Examples:");
    sandbox.run("completions bash").exits(0).prints("accept-damage");
}

#[test]
fn a_read_never_creates_a_store() {
    let sandbox = Sandbox::new();
    for line in [
        "search a",
        "get --key a",
        "list",
        "status",
        "verify",
        "export",
        "delete --key a",
        "backup copy",
    ] {
        sandbox.run(line).exits(1).complains("there is no store at store");
    }
    assert_eq!(sandbox.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    sandbox.json("put note");
    for line in ["export", "list", "--json list", "completions zsh", "--help"] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(Ran::of(sandbox.command(line).stdout(writer)).exits(0).stderr, "");
    }
}

#[test]
fn writers_take_turns_and_a_lasting_lock_is_reported() {
    let sandbox = Sandbox::new();
    let start = |number| {
        sandbox.command(&format!("put note{number}")).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut writer in [1, 2, 3, 4].map(start) {
        assert!(writer.wait().unwrap().success());
    }
    assert_eq!(sandbox.json("count")["count"], 4);
    let _held = vouchmem::Store::open(sandbox.0.path().join("store")).unwrap();
    sandbox.run("count").exits(1).complains("locked");
}
