//! The local embedding model.

mod onnx;
mod recipe;
#[cfg(test)]
mod tests;

use onnx::Graph;
use recipe::{Pooling, Recipe};
use vouchmem_types::{Embedder, ModelError, Purpose};

use crate::batches::run_in_batches;
use crate::encoder::{Config, Encoder};
use crate::lazy::{Lazy, Load};
use crate::source::{CONFIG, Files, ONNX, SAFETENSORS, TOKENIZER};
use crate::tokenizer::{Sequence, Tokenizer};
use crate::{Fallible, Model};

/// A sentence-transformers model, run on the CPU.
///
/// Its vectors have length 1. A text longer than the model's window gets the mean of its windows.
pub struct LocalEmbedder(Lazy<Loaded>);

impl LocalEmbedder {
    /// Fetches and loads nothing until the first text is embedded.
    pub fn new(model: Model) -> Self {
        Self(Lazy::new(model))
    }

    /// Fetches and loads the model now.
    ///
    /// # Errors
    /// When its files cannot be had, are damaged, or hold a kind of model that is not supported.
    pub fn load(&self) -> Result<(), ModelError> {
        self.0.get().map(drop)
    }
}

impl Embedder for LocalEmbedder {
    fn name(&self) -> &str {
        self.0.model.name()
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        self.0.run(|loaded| loaded.embed(texts, purpose))
    }
}

struct Loaded {
    recipe: Recipe,
    tokenizer: Tokenizer,
    network: Network,
}

enum Network {
    Safetensors(Box<Encoder>),
    Onnx(Box<Graph>),
}

impl Load for Loaded {
    fn load(files: &Files<'_>) -> Fallible<Self> {
        let config: Config = files.json(CONFIG)?.unwrap_or_default();
        let mut recipe = Recipe::read(files)?;
        recipe.window = recipe.window.min(config.window());
        let tokenizer = Tokenizer::load(&files.require(TOKENIZER)?)?;
        Ok(Self { recipe, tokenizer, network: Network::load(files, &config)? })
    }
}

impl Network {
    /// Prefers safetensors, which load at once and run faster.
    fn load(files: &Files<'_>, config: &Config) -> Fallible<Self> {
        if config.is_supported()
            && let Some(weights) = files.find(SAFETENSORS)?
        {
            return Ok(Self::Safetensors(Box::new(Encoder::load(&weights, config)?)));
        }
        for name in ONNX {
            if let Some(graph) = files.find(name)? {
                return Ok(Self::Onnx(Box::new(Graph::load(&graph)?)));
            }
        }
        Err("it needs either onnx/model.onnx, or model.safetensors with the config.json of a BERT, \
             RoBERTa, MPNet or DeBERTa-v3 model"
            .into())
    }
}

impl Loaded {
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Fallible<Vec<Vec<f32>>> {
        let prompt = match purpose {
            Purpose::Memory => &self.recipe.memory_prompt,
            Purpose::Query => &self.recipe.query_prompt,
        };
        let (mut sequences, mut window_counts) = (Vec::new(), Vec::new());
        for text in texts {
            let windows = self.tokenizer.windows(prompt, text, self.recipe.window)?;
            window_counts.push(windows.len());
            sequences.extend(windows);
        }
        let mut windows = run_in_batches(sequences, |batch| self.embed_windows(batch))?.into_iter();
        let mean = |count| {
            let vectors: Vec<_> = windows.by_ref().take(count).flatten().collect();
            normalize(Pooling::Mean.pool(&vectors, count))
        };
        window_counts.into_iter().map(mean).collect()
    }

    fn embed_windows(&self, batch: &[Sequence]) -> Fallible<Vec<Vec<f32>>> {
        let states = match &self.network {
            Network::Safetensors(encoder) => encoder.encode(batch)?,
            Network::Onnx(graph) => graph.encode(batch)?,
        };
        let pairs = states.iter().zip(batch);
        pairs
            .map(|(states, sequence)| normalize(self.recipe.pooling.pool(states, sequence.len())))
            .collect()
    }
}

fn normalize(mut vector: Vec<f32>) -> Fallible<Vec<f32>> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err("it gave a vector with no direction, so its weights may be damaged".into());
    }
    vector.iter_mut().for_each(|value| *value /= length);
    Ok(vector)
}
