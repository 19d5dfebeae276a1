//! Who a request acts as.

use serde::{Deserialize, Serialize};
use vouchmem::{Session, Store};

/// Describes a [`Session`], so that whichever process holds the store can make it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// The source, or a known label written as `source:label`.
    pub source: String,
    /// As for [`Session::labelled`].
    pub label: Option<String>,
    /// As for [`Session::within`].
    pub namespace: Option<String>,
    /// As for [`Session::in_conversation`]. Only with one does what was served in one request
    /// taint what is written in the next.
    pub conversation: Option<String>,
}

impl Caller {
    /// The source alone, in its usual namespace.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), label: None, namespace: None, conversation: None }
    }

    pub(crate) fn session(&self, store: &Store) -> vouchmem::Result<Session> {
        let mut session = store.session(&self.source)?;
        if let Some(namespace) = &self.namespace {
            session = session.within(namespace)?;
        }
        if let Some(conversation) = &self.conversation {
            session = session.in_conversation(conversation)?;
        }
        self.label.iter().try_fold(session, |session, label| session.labelled(label))
    }
}
