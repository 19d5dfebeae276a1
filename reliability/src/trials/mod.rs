//! The trials. Each plays seeded rounds and counts what it met.

pub mod crash;
pub mod erasure;
pub mod failing_disk;
pub mod soak;
pub mod tampering;
