//! The poisoning defenses of vouchmem: facts in, verdicts out.
//!
//! Nothing here does I/O or reads a clock. Each defense is one module, named as
//! `docs/defenses.md` names it, with its own section of the [`Policy`].

pub mod anomaly;
mod arrange;
pub mod coherence;
pub mod contradiction;
pub mod drift;
pub mod echo;
pub mod forget;
pub mod growth;
pub mod outcome;
pub mod provenance;
pub mod rate;
pub mod retention;
pub mod rivals;
mod settings;
pub mod taint;
pub mod track_record;
mod verdict;

pub use arrange::{Arrangement, arrange};
pub use settings::{InvalidPolicy, Mode, Policy};
pub use verdict::Verdict;

/// The places of a search in which rivals are ordered, clusters start and pairs are judged. Past
/// them, hits come by relevance with their stored flags, which keeps a search's cost linear.
pub const GUARDED_PLACES: usize = 128;
