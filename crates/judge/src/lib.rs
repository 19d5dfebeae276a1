//! Decides whether two memories agree, contradict each other or are unrelated.
//!
//! ```
//! use vouchmem_judge::ClaimJudge;
//! use vouchmem_types::{Judge, Pair, Relation};
//!
//! let older = "The staging API listens on port 8443.";
//! let newer = "The staging API listens on port 8444.";
//! let relation = ClaimJudge.compare(Pair { older, newer, similarity: 0.95 })?;
//! assert_eq!(relation, Relation::Contradicts);
//! # Ok::<(), vouchmem_types::ModelError>(())
//! ```

mod align;
mod answers;
mod claim;
mod claim_judge;
mod clash;

mod lexicon;
mod model_judge;
mod overlap;
mod parsed;
mod probe;
mod restate;
mod signals;
mod survey;
mod text;
mod weights;

pub use claim_judge::ClaimJudge;

pub use model_judge::ModelJudge;

pub use weights::{Reading, Scorer, Signal};

/// Names these rules and weights. Change it with them, so that stores judge their pairs again.
const RULES: &str = "claims-2";
