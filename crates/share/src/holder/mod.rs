//! The side of the process that has the store open.

pub(crate) mod job;
pub(crate) mod server;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
pub use server::Server;
use vouchmem::{Embedder, Session, Store};

use crate::Result;

/// Finds the embedder that a [`Reembed`](crate::request::Reembed) names.
pub(crate) type FindEmbedder = dyn Fn(&str) -> Box<dyn Embedder> + Send + Sync;

/// Lets other processes of this user work on `store`, as its operator, until the [`Server`] is dropped.
///
/// # Errors
/// When the socket cannot be made, or the store is being served already.
pub fn serve(store: &Store) -> Result<Server> {
    Server::start(Arc::new(Desk::new(store.clone(), None)))
}

/// What the process that holds a store tells each client.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Holder {
    /// Its process id.
    pub process: u32,
    /// The seal that it keeps.
    pub seal: Option<PathBuf>,
    /// The name of its embedder, which embeds for every client.
    pub embedder: Option<String>,
}

/// The store, with what its requests have in common.
pub(crate) struct Desk {
    pub store: Store,
    pub find_embedder: Option<Arc<FindEmbedder>>,
    seal: Option<PathBuf>,
    /// While a session of a conversation lives, the next need not read its receipts back.
    recent_sessions: Mutex<VecDeque<Session>>,
}

impl Desk {
    pub fn new(store: Store, find_embedder: Option<Arc<FindEmbedder>>) -> Self {
        let seal = store.seal().map(resolved);
        Self { store, find_embedder, seal, recent_sessions: Mutex::default() }
    }

    fn holder(&self) -> Holder {
        let (seal, embedder) = (self.seal.clone(), self.store.embedder_name());
        Holder { process: std::process::id(), seal, embedder }
    }
}

/// One spelling for each file, so that processes can compare their seals.
pub(crate) fn resolved(file: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    file.to_string_lossy().into_owned().into()
}
