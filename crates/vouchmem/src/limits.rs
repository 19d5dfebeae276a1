//! The bounds on input. Past one, a call is refused at once and changes nothing.

use crate::{Error, Result};

/// The bytes of one memory's text.
pub const TEXT_BYTES: usize = 1 << 20;
/// The bytes of a query's text.
pub const QUERY_BYTES: usize = 64 << 10;
/// The bytes of one memory's metadata, as JSON.
pub const METADATA_BYTES: usize = 64 << 10;
/// How deeply metadata can nest.
pub const METADATA_DEPTH: usize = 16;
/// The bytes of the dotted path to one metadata field.
pub const FIELD_PATH_BYTES: usize = 512;
/// The bytes of a key, a namespace, a source, a label or a conversation's name.
pub const NAME_BYTES: usize = 2048;
/// How deeply namespaces, or labels, can nest.
pub const NAME_DEPTH: usize = 16;
/// The labels directly under one source.
pub const LABELS: usize = 10_000_000;
/// The size of a vector.
pub const DIMENSIONS: usize = 4096;
/// The memories in one batch. An import has no such limit.
pub const BATCH: usize = 100_000;
/// The hits of one search, and the records of one page.
pub const HITS: usize = 10_000;
/// How deeply a filter can nest.
pub const FILTER_DEPTH: usize = 64;
/// The declared parents of one memory.
pub const PARENTS: usize = 1024;
/// The quarantined records of one root in one tenant.
pub const QUARANTINED: usize = 100_000;

pub(crate) fn check(what: &'static str, size: usize, limit: usize) -> Result<()> {
    if size > limit { Err(Error::TooLarge { what, size, limit }) } else { Ok(()) }
}

pub(crate) fn check_page(size: usize) -> Result<()> {
    check("the size of a page", size, HITS)?;
    if size == 0 { Err(Error::invalid("the size of a page is 0")) } else { Ok(()) }
}

/// Checks a key, or the name of a namespace, source, label or conversation.
pub(crate) fn check_name(what: &'static str, name: &str) -> Result<()> {
    check("the size of a name in bytes", name.len(), NAME_BYTES)?;
    if name.trim().is_empty() {
        Err(Error::Invalid(format!("the {what} is empty")))
    } else if name.contains(char::is_control) {
        Err(Error::Invalid(format!("the {what} {name:?} holds a control character")))
    } else {
        Ok(())
    }
}
