//! The local embedding and entailment models of vouchmem.
//!
//! ```
//! use vouchmem_models::{LocalEmbedder, Model};
//! use vouchmem_types::{Embedder, Purpose};
//!
//! let embedder = LocalEmbedder::new(Model::default_embedder());
//! let vectors = embedder.embed(&["Always ask me before paying."], Purpose::Memory)?;
//! assert_eq!(vectors[0].len(), 384);
//! # Ok::<(), vouchmem_types::ModelError>(())
//! ```

mod batches;
mod cache;
mod embedder;
mod encoder;
mod entailment;
mod lazy;
mod source;
mod tokenizer;

pub use cache::Cached;
pub use embedder::LocalEmbedder;
pub use entailment::LocalEntailment;
pub use source::{Download, Model};

/// The error is the cause alone. It becomes a `ModelError` that names the model on its way out.
type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
