//! DeBERTa's sequence-classification head.

use std::path::Path;

use super::layers::Dense;
use super::{Config, Encoder, Wanted, loader, spans};
use crate::Fallible;
use crate::tokenizer::Sequence;

pub(crate) struct Classifier {
    encoder: Encoder,
    pooler: Dense,
    labels: Dense,
}

impl Classifier {
    pub fn load(weights: &Path, config: &Config) -> Fallible<Self> {
        let loader = loader(weights, config)?;
        Ok(Self {
            encoder: Encoder::from_layers(&loader, config)?,
            pooler: loader.square("pooler.dense")?,
            labels: loader.dense("classifier", config.hidden_size, config.id2label.len())?,
        })
    }

    /// The probability of each label, for each sequence.
    pub fn classify(&self, batch: &[Sequence]) -> Fallible<Vec<Vec<f32>>> {
        let firsts = self.encoder.states(batch, &spans(batch), Wanted::FirstTokens)?;
        let mut pooled = self.pooler.apply(&firsts);
        pooled.gelu();
        let mut labels = self.labels.apply(&pooled);
        labels.softmax(1.0);
        Ok((0..batch.len()).map(|column| labels.column(column).collect()).collect())
    }
}
