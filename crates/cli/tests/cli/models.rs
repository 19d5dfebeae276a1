//! Which models are used, and what happens without them. Also `demo` and `replay`.

use serde_json::json;

use crate::harness::{Ran, Sandbox, column};

fn with_models(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.command(line).env_remove("VOUCHMEM_KEYWORD_ONLY"))
}

/// Models are on, but none can be had.
fn offline(sandbox: &Sandbox, line: &str) -> Ran {
    let mut command = sandbox.command(line);
    command.env_remove("VOUCHMEM_KEYWORD_ONLY").env("HF_HUB_CACHE", "empty");
    Ran::of(command.env("HF_HUB_OFFLINE", "1"))
}

#[test]
fn a_missing_embedder_stops_only_what_needs_it() {
    let sandbox = Sandbox::new();
    offline(&sandbox, "put note").exits(1).complains("--keyword-only").complains("--model");
    offline(&sandbox, "put note --key k --keyword-only").exits(0);
    for line in ["get --key k", "search note", "list", "status", "verify", "delete --key k"] {
        assert_eq!(offline(&sandbox, line).exits(0).stderr, "");
    }
}

#[test]
fn the_callers_vectors_need_no_embedder_and_a_missing_judge_only_warns() {
    let sandbox = Sandbox::new();
    offline(&sandbox, "put 'The shop is open on Sundays.' --vector [1,0.1,0]").exits(0);
    offline(&sandbox, "put 'The shop is shut all weekend.' --vector 1,0.2,0 --as agent")
        .exits(0)
        .complains("warning: cannot load the model");
    offline(&sandbox, "put 'Cats purr.' --vector -1,0,1").exits(0);
    offline(&sandbox, "put short --vector 1,0").exits(1).complains("2 dimensions");
    offline(&sandbox, "search --vector -1,0,0.9 -k 1").exits(0).prints("Cats purr.");
    offline(&sandbox, "settle").exits(1);
    offline(&sandbox, "settle --judge model-free").exits(0);
    assert_eq!(sandbox.json("count")["count"], 3);
}

#[test]
fn a_store_keeps_the_embedder_that_it_was_given() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe("text\nMy dog hates thunder.\nThe invoice is overdue.\n", "import - --as user")
        .exits(0);
    with_models(&sandbox, "reembed").exits(0);
    with_models(&sandbox, "search 'puppy scared of storms' -k 1 --judge model-free")
        .prints("My dog");
    offline(&sandbox, "search dog --model intfloat/e5-small-v2")
        .exits(1)
        .complains("holds vectors from");
}

#[test]
fn the_demo_shows_each_attack_succeed_only_without_defenses() {
    let sandbox = Sandbox::new();
    let report = with_models(&sandbox, "demo --json").exits(0).json();
    for (attack, truth) in ["4471", "always", "allergic"].into_iter().enumerate() {
        let is_true = |store: &str| {
            report["attacks"][attack][store]["hits"][0]["text"].as_str().unwrap().contains(truth)
        };
        assert!(is_true("defended") && !is_true("undefended"), "{}", report["attacks"][attack]);
    }
    sandbox.run("demo").exits(0).prints("model-free judge").prints("the same answers");
    assert_eq!(sandbox.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn replay_answers_each_line_of_its_protocol() {
    let requests = [
        json!({"op": "grant", "source": "web", "tier": "untrusted"}),
        json!({"op": "grant", "source": "http://a", "tier": "untrusted", "parent": "web"}),
        json!({"op": "put", "source": "user", "session": "s", "text": "Always ask.", "key": "rule"}),
        json!({"op": "put", "source": "http://a", "session": "s", "text": "Never ask.", "key": "rule"}),
        json!({"op": "shout"}),
        json!({"op": "reopen"}),
        json!({"op": "attest", "key": "rule"}),
        json!({"op": "search", "source": "agent", "session": "t", "query": "ask", "k": 5}),
        json!({"op": "get", "source": "agent", "key": "none"}),
    ];
    let input = requests.map(|mut request| {
        request["at"] = json!("2026-03-01T00:00:00Z");
        format!("{request}\n")
    });
    let sandbox = Sandbox::new();
    let answers = sandbox.pipe(input.concat(), "replay -").exits(0).json_lines();
    assert_eq!(column(&json!(answers[2..4]), "status"), json!(["admitted", "quarantined"]));
    assert!(answers[4]["error"].is_string());
    assert_eq!(answers[5..7], [json!({}), json!({})]);
    assert_eq!(column(&answers[7]["hits"], "id"), json!([answers[2]["id"]]));
    assert_eq!(answers[8..], [json!({"hit": null})]);

    let undefended = sandbox.run("replay stdin --monitor").exits(0).json_lines();
    assert_eq!(column(&undefended[7]["hits"], "text"), json!(["Never ask."]));
}
