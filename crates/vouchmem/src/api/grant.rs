//! What the operator allows a source.

use serde::{Deserialize, Serialize};
use vouchmem_types::{Tier, Timestamp};

/// A source's tier and reach. By default it covers every namespace and never ends.
///
/// ```
/// use vouchmem::{Grant, Tier};
///
/// let grant = Grant::new("crm-sync", Tier::Standard).namespaces(["acme/customers"]).daily_writes(50_000);
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Grant {
    pub(crate) name: String,
    pub(crate) tier: Tier,
    pub(crate) parent: Option<String>,
    pub(crate) reads: Option<Vec<String>>,
    pub(crate) writes: Option<Vec<String>>,
    pub(crate) expires_at: Option<Timestamp>,
    pub(crate) daily_writes: Option<u32>,
}

impl Grant {
    /// A grant for the source with this name.
    pub fn new(name: impl Into<String>, tier: Tier) -> Self {
        Self {
            name: name.into(),
            tier,
            parent: None,
            reads: None,
            writes: None,
            expires_at: None,
            daily_writes: None,
        }
    }

    /// Makes the source a label of `parent`, known as `parent:name`. A label is never above its
    /// parent, in tier or in reach, and is never an extra vote.
    pub fn label_of(self, parent: impl Into<String>) -> Self {
        Self { parent: Some(parent.into()), ..self }
    }

    /// Lets it read and write only these namespaces and their children.
    pub fn namespaces(self, namespaces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let granted = self.reads(namespaces);
        Self { writes: granted.reads.clone(), ..granted }
    }

    /// Lets it read only these namespaces and their children.
    pub fn reads(self, namespaces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { reads: Some(namespaces.into_iter().map(Into::into).collect()), ..self }
    }

    /// Lets it write only these namespaces and their children.
    pub fn writes(self, namespaces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { writes: Some(namespaces.into_iter().map(Into::into).collect()), ..self }
    }

    /// Ends the grant at this time.
    pub fn expires_at(self, time: Timestamp) -> Self {
        Self { expires_at: Some(time), ..self }
    }

    /// Vouches for this many writes a day in each tenant, as a bulk job needs.
    pub fn daily_writes(self, writes: u32) -> Self {
        Self { daily_writes: Some(writes), ..self }
    }
}
