//! The read paths. Each selects records its own way, and all are served through one gate.

mod flags;
pub(crate) mod gate;
mod get;
pub(crate) mod inspect;
mod list;
mod period;
mod relevance;
mod search;
mod serve;
pub(crate) mod standing;
mod ties;
