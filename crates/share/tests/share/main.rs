//! Connections to a store that another handle holds.
#![expect(clippy::unwrap_used, reason = "a failed step fails its test")]

mod guards;
mod takeover;

use vouchmem::Memory;
use vouchmem_share::{Caller, request::Put};

fn put(source: &str, memory: impl Into<Memory>) -> Put {
    Put { caller: Caller::new(source), memory: memory.into(), judge: false }
}
