//! Tests of vouchmem through its public API.

mod bad_input;
mod defenses;
mod erasure;
mod everyday;
mod harness;
mod incident;
mod namespaces;
mod random;
mod recall;
mod stories;
mod tampering;
mod transfer;
