//! Incident response: seeing where a memory came from and what a source did, and undoing that.

pub(crate) mod activity;
pub(crate) mod log;
mod narrate;
pub(crate) mod revoke;
pub(crate) mod summary;
pub(crate) mod trace;
pub(crate) mod why;
