//! The traits through which the store reaches language models.

use serde::{Deserialize, Serialize};

/// A model could not be fetched, loaded or run. The message says why and what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(String);

impl ModelError {
    /// Wraps a message for a person to read.
    pub fn new(message: impl std::fmt::Display) -> Self {
        Self(message.to_string())
    }
}

/// What a text is embedded for. Some models treat the two differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// A memory, or one passage of a long memory.
    Memory,
    /// A search query.
    Query,
}

/// Turns texts into vectors.
pub trait Embedder: Send + Sync {
    /// Names the vector space. A store refuses an embedder whose name is not the one it recorded.
    fn name(&self) -> &str;

    /// Returns one vector for each text, in order, all of one size.
    ///
    /// # Errors
    /// When the model cannot be loaded or run. No vector may be made up in its place.
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>, ModelError>;
}

/// How two texts relate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// They speak of different things, or of one thing without touching the same claim.
    Unrelated,
    /// They make the same claim about the same subject.
    Agrees,
    /// They make claims about the same subject that cannot both hold.
    Contradicts,
}

/// Two memories for a [`Judge`] to compare.
#[derive(Debug, Clone, Copy)]
pub struct Pair<'a> {
    /// The text that was stored first.
    pub older: &'a str,
    /// The text that was stored later.
    pub newer: &'a str,
    /// How alike they are: about 0 for unrelated texts and 0.8 for paraphrases, whatever the
    /// embedder.
    pub similarity: f32,
}

/// Says whether two texts agree, contradict each other or are unrelated.
pub trait Judge: Send + Sync {
    /// Names the judge and its version. Stored "unrelated" verdicts hold for one name only.
    fn name(&self) -> &str;

    /// The answer of [`compare`](Self::compare) where it takes microseconds, and otherwise `None`.
    /// Only pairs that get `None` count towards the cap on the work of one call.
    fn screen(&self, _pair: Pair<'_>) -> Option<Relation> {
        None
    }

    /// Compares two memories that may or may not share a subject.
    ///
    /// # Errors
    /// When a model cannot be loaded or run.
    fn compare(&self, pair: Pair<'_>) -> Result<Relation, ModelError>;

    /// Whether the newer of two versions of one key says all that the older says, and no more.
    ///
    /// # Errors
    /// When a model cannot be loaded or run.
    fn restates(&self, pair: Pair<'_>) -> Result<bool, ModelError>;
}

/// How likely a premise is to entail or contradict a hypothesis. The rest is "neutral".
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Inference {
    /// The probability of entailment.
    pub entails: f32,
    /// The probability of contradiction.
    pub contradicts: f32,
}

/// A natural-language inference model, for a judge to consult.
pub trait Entailment: Send + Sync {
    /// Names the model.
    fn name(&self) -> &str;

    /// Returns one inference for each (premise, hypothesis), in order.
    ///
    /// # Errors
    /// When the model cannot be loaded or run.
    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError>;
}
