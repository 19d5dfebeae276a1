//! What only the operator can do. Each act that changes the store is an entry in the log.

mod backup;
pub(crate) mod export;
mod grants;
pub(crate) mod import;
mod keys;
mod reembed;
pub(crate) mod review;
pub(crate) mod status;
pub(crate) mod verify;
