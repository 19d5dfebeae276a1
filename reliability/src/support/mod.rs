//! What the trials share with the tests: a toy embedder, made-up texts, a specimen of a store,
//! and access to its files.

pub mod disk;
mod embedder;
mod specimen;
mod words;

pub use embedder::{ToyEmbedder, UNEMBEDDABLE};
pub use specimen::{BASE_RECORDS, make_specimen, options};
pub use words::{note, word};
