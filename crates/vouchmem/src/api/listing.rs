//! Going through records in order of writing, a page at a time.

use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordId, Timestamp};

use crate::Filter;

/// Which records to list. By default: the live ones, oldest first, 100 a page.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Listing {
    pub(crate) filter: Option<Filter>,
    pub(crate) limit: usize,
    pub(crate) after: Option<RecordId>,
    pub(crate) newest_first: bool,
    pub(crate) as_of: Option<Timestamp>,
    pub(crate) with_history: bool,
}

impl Default for Listing {
    fn default() -> Self {
        Self {
            filter: None,
            limit: 100,
            after: None,
            newest_first: false,
            as_of: None,
            with_history: false,
        }
    }
}

impl Listing {
    /// The first page of all live records.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists only the records that match. Several filters must all match.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter.after(self.filter));
        self
    }

    /// The size of a page.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Goes on from a page's [`next`](Page::next). A cursor stays good whatever is written or deleted.
    pub fn after(self, cursor: RecordId) -> Self {
        Self { after: Some(cursor), ..self }
    }

    /// Starts from the newest record.
    pub fn newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }

    /// Lists what was live at a past time, less what has since been deleted.
    pub fn as_of(self, time: Timestamp) -> Self {
        Self { as_of: Some(time), ..self }
    }

    /// Lists replaced and expired versions too.
    pub fn with_history(self) -> Self {
        Self { with_history: true, ..self }
    }
}

/// One page of a longer list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Page<T> {
    /// The items on this page.
    pub items: Vec<T>,
    /// How many items there are on all pages.
    pub total: u64,
    /// The cursor for the next page, or `None` on the last.
    pub next: Option<RecordId>,
}
