//! What only the operator can do. Each act that changes the store is an entry in the log.

pub(crate) mod backup;
pub(crate) mod erase;
pub(crate) mod erasure;
pub(crate) mod export;
mod grants;
pub(crate) mod hosting;
pub(crate) mod import;
mod keys;
mod reembed;
pub(crate) mod restore;
pub(crate) mod review;
pub(crate) mod status;
mod unused_names;
pub(crate) mod verify;
