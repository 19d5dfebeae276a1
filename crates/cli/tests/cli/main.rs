//! Drives the real executable.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod files;
mod harness;
mod manners;
mod models;
mod operator;
mod records;
mod transfer;
