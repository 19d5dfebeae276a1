//! The quick cut of every trial.
#![cfg(target_os = "linux")]

use std::process::Command;

#[test]
fn every_trial_passes_a_few_rounds() {
    let mut trials = Command::new(env!("CARGO_BIN_EXE_vouchmem-reliability"));
    let status = trials.arg("--quick").env("TMPDIR", env!("CARGO_TARGET_TMPDIR")).status().unwrap();
    assert!(status.success());
}
