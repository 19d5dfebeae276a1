//! The local natural-language inference model.

use vouchmem_types::{Entailment, Inference, ModelError};

use crate::batches::run_in_batches;
use crate::encoder::{Classifier, Config};
use crate::lazy::{Lazy, Load};
use crate::source::{CONFIG, Files, SAFETENSORS, TOKENIZER};
use crate::tokenizer::Tokenizer;
use crate::{Fallible, Model};

const PAIR_TOKENS: usize = 256;

/// A DeBERTa-v3 inference model, run on the CPU.
///
/// It reads at most 256 tokens of a pair, cutting the end of the longer text first. A pair's
/// result does not depend on its batch.
pub struct LocalEntailment(Lazy<Loaded>);

impl LocalEntailment {
    /// Fetches and loads nothing until the first inference.
    pub fn new(model: Model) -> Self {
        Self(Lazy::new(model))
    }

    /// Fetches and loads the model now.
    ///
    /// # Errors
    /// When its files cannot be had, are damaged, or hold another kind of model.
    pub fn load(&self) -> Result<(), ModelError> {
        self.0.get().map(drop)
    }
}

impl Entailment for LocalEntailment {
    fn name(&self) -> &str {
        self.0.model.name()
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        self.0.run(|loaded| loaded.infer(pairs))
    }
}

struct Loaded {
    tokenizer: Tokenizer,
    classifier: Classifier,
    entailment_label: usize,
    contradiction_label: usize,
}

impl Load for Loaded {
    fn load(files: &Files<'_>) -> Fallible<Self> {
        let config: Config = crate::source::read_json(&files.require(CONFIG)?)?;
        let label = |wanted: &str| {
            let is_wanted = |index: &usize| {
                config.id2label.get(index).is_some_and(|label| label.eq_ignore_ascii_case(wanted))
            };
            let found = (0..config.id2label.len()).find(is_wanted);
            found.ok_or_else(|| format!("it has no {wanted:?} label; choose a three-way NLI model"))
        };
        let (entailment_label, contradiction_label) =
            (label("entailment")?, label("contradiction")?);
        if !(config.is_deberta() && config.is_supported()) {
            return Err("it is not a DeBERTa-v3 model; choose one that is".into());
        }
        Ok(Self {
            tokenizer: Tokenizer::load(&files.require(TOKENIZER)?)?,
            classifier: Classifier::load(&files.require(SAFETENSORS)?, &config)?,
            entailment_label,
            contradiction_label,
        })
    }
}

impl Loaded {
    fn infer(&self, pairs: &[(&str, &str)]) -> Fallible<Vec<Inference>> {
        let sequences = pairs
            .iter()
            .map(|(premise, hypothesis)| self.tokenizer.pair(premise, hypothesis, PAIR_TOKENS));
        let labels = run_in_batches(sequences.collect::<Fallible<_>>()?, |batch| {
            self.classifier.classify(batch)
        })?;
        let inference = |labels: &Vec<f32>| Inference {
            entails: labels[self.entailment_label],
            contradicts: labels[self.contradiction_label],
        };
        Ok(labels.iter().map(inference).collect())
    }
}
