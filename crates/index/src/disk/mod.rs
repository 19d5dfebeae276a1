//! Immutable parts, which are inlined in the manifest or kept in files named by their hash.

mod blob;
mod column;
mod folder;
mod manifest;

pub(crate) use blob::{Blob, Line};
pub(crate) use column::{Column, SavedColumn};
pub(crate) use folder::{Inventory, Loader, Saver};
pub use manifest::with_checksum;
pub(crate) use manifest::{Part, ensure, seal, unseal};
