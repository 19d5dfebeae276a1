//! Drives the real executable.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod files;
mod harness;
mod incident;
mod manners;
mod mcp;
mod models;
mod operator;
mod page;
mod records;
mod sharing;
mod transfer;
