//! The ids, records, log entries and traits that the vouchmem crates share.

mod models;

pub use models::{Embedder, Entailment, Inference, Judge, ModelError, Pair, Purpose, Relation};
