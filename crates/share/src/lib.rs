//! One vouchmem directory, used by many processes at once.
//!
//! The process that has the store open is its *holder*, and serves the others on a Unix socket in
//! the directory. A [`Connection`] is the holder or talks to it, and takes over when it leaves.
//!
//! ```
//! use vouchmem::{Memory, Store};
//! use vouchmem_share::{Caller, Connection, request};
//!
//! # let folder = tempfile::tempdir()?;
//! // A host that embeds the library switches the socket on.
//! let store = Store::open(folder.path())?;
//! let server = vouchmem_share::serve(&store)?;
//!
//! // Any other process of the same user:
//! let connection = Connection::open(folder.path(), Store::options())?;
//! let memory = Memory::new("The standup is at 9:30.");
//! let write = connection.call(request::Put { caller: Caller::new("user"), memory, judge: false })?;
//! assert!(store.session("agent")?.get(write.id)?.is_some());
//!
//! drop((server, store));
//! assert_eq!(connection.call(request::Status {})?.records.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # No write is lost or doubled
//!
//! Just before a change reaches the log, the holder sends the client its answer and the head that
//! the log will have. A client whose holder vanishes therefore either has no such announcement,
//! and asks again, or has one, and asks the next holder whether the log passes through that head.

mod caller;
mod connection;
mod error;
mod exchange;
mod holder;
pub mod request;
mod socket;
mod streams;
mod wire;

pub use caller::Caller;
pub use connection::Connection;
pub use error::{Error, ErrorKind, Result};
pub use holder::{Holder, Server, serve};
pub use request::Request;
pub use streams::{Progress, Streams};
