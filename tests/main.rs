//! Tests of vouchmem through its public API.

mod bad_input;
mod crash;
mod defenses;
mod everyday;
mod harness;
mod namespaces;
mod random;
mod recall;
mod stories;
mod tampering;
mod transfer;
