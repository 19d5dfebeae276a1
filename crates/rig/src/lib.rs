//! A vouchmem [`Session`](vouchmem::Session) as the vector store of a [rig](rig_core) agent.
//!
//! ```
//! use rig_agent::AgentBuilder;
//! use vouchmem::Store;
//! use vouchmem_rig::SessionIndex;
//!
//! # let (folder, model) = (tempfile::tempdir()?, rig_core::test_utils::MockCompletionModel::text("ok"));
//! let store = Store::open(folder.path())?;
//! let memory = SessionIndex::new(store.session("agent")?);
//! let agent = AgentBuilder::new(model).dynamic_context(5, memory).build();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![allow(clippy::result_large_err, reason = "rig's traits fix the error type")]

mod document;
mod filter;
mod index;
mod insert;

pub use index::SessionIndex;
pub use insert::WritesHeld;
