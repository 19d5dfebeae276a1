//! The features as the `vouchmem` program offers them: text in, and both models on.

pub mod cli;
pub mod mcp;

use std::{path::Path, process::Command};

use super::fixture::Fixture;

/// A call that runs the judge's model can take a second.
const CALLS: usize = 7;

fn command(program: &Path, fixture: &Fixture<'_>) -> Command {
    let mut command = Command::new(program);
    for setting in ["SEAL", "MODEL", "JUDGE", "KEYWORD_ONLY"] {
        command.env_remove(format!("VOUCHMEM_{setting}"));
    }
    command.arg("--dir").arg(fixture.path("store"));
    command
}

/// `CALLS` texts of the queries. Each `set` below 100 has its own.
fn texts<'a>(fixture: &Fixture<'a>, set: usize) -> Vec<&'a str> {
    let texts = &fixture.queries.texts;
    texts.iter().skip(set).step_by(texts.len() / CALLS).take(CALLS).map(String::as_str).collect()
}
