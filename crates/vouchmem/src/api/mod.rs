//! The values that callers pass in and get back.

pub(crate) mod alert;
pub(crate) mod grant;
pub(crate) mod hit;
pub(crate) mod listing;
pub(crate) mod memory;
pub(crate) mod metadata;
pub(crate) mod namespace;
pub(crate) mod prompt;
pub(crate) mod query;
pub(crate) mod verdict;
