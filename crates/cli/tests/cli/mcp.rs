//! The MCP server, as the official Python client sees it.

use crate::harness::{Ran, Sandbox, python};

fn check(scenario: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/scenarios.py");
    Ran::of(Sandbox::new().surround(python().args([script, scenario]))).exits(0);
}

#[test]
fn the_tools_work_and_none_is_the_operators() {
    check("tools");
}

#[test]
fn answers_teach_no_thresholds() {
    check("discretion");
}

#[test]
fn the_handshake_needs_no_model() {
    check("no_model");
}

#[test]
fn one_of_two_servers_is_killed_in_mid_write_and_the_other_goes_on() {
    check("killed");
}

#[test]
fn a_bad_launch_fails_at_once_and_keeps_stdout_clean() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("mcp --as nobody").exits(1).complains("grant it first").stdout, "");
    assert_eq!(sandbox.run("mcp").exits(0).stdout, "");
}
