//! Runs BERT, RoBERTa, MPNet and DeBERTa-v3 encoders straight from a safetensors file.
//!
//! The sequences of a batch lie side by side, unpadded, as the columns of one matrix.

mod attention;
#[cfg(target_arch = "x86_64")]
mod bfloat;
mod classifier;
mod config;
mod distances;
mod layers;
mod matrix;
mod offsets;
mod product;
mod weights;

use std::ops::Range;
use std::path::Path;

use attention::{Attention, Order};
pub(crate) use classifier::Classifier;
pub(crate) use config::Config;
use distances::Distances;
use layers::{Dense, Loader, Norm};
use matrix::Matrix;
use offsets::OffsetBiases;
use weights::{Tensor, Weights};

use crate::Fallible;
use crate::tokenizer::Sequence;

pub(crate) struct Encoder {
    words: Tensor,
    segments: Option<Tensor>,
    positions: Option<Tensor>,
    first_position: usize,
    order: Order,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    attention: Attention,
    attention_output: Dense,
    attention_norm: Norm,
    expand: Dense,
    contract: Dense,
    output_norm: Norm,
}

#[derive(PartialEq)]
enum Wanted {
    AllTokens,
    FirstTokens,
}

impl Encoder {
    pub fn load(weights: &Path, config: &Config) -> Fallible<Self> {
        Self::from_layers(&loader(weights, config)?, config)
    }

    fn from_layers(loader: &Loader, config: &Config) -> Fallible<Self> {
        let table = |kind| loader.table(&format!("embeddings.{kind}_embeddings"));
        let layers = (0..config.num_hidden_layers).map(|index| Layer::load(loader, config, index));
        let order = if config.is_deberta() {
            Order::Distances(Distances::load(loader, config)?)
        } else if config.is_mpnet() {
            Order::Offsets(OffsetBiases::load(loader, config.num_attention_heads)?)
        } else {
            Order::InEmbeddings
        };
        Ok(Self {
            words: table("word")?,
            segments: (config.type_vocab_size > 0).then(|| table("token_type")).transpose()?,
            positions: (!config.is_deberta()).then(|| table("position")).transpose()?,
            first_position: config.first_position(),
            order,
            norm: loader.norm("embeddings.LayerNorm")?,
            layers: layers.collect::<Fallible<_>>()?,
        })
    }

    /// For each sequence, the final states of its tokens, one after another.
    pub fn encode(&self, batch: &[Sequence]) -> Fallible<Vec<Vec<f32>>> {
        let spans = spans(batch);
        let states = self.states(batch, &spans, Wanted::AllTokens)?;
        let tokens = |span: Range<usize>| span.flat_map(|token| states.column(token)).collect();
        Ok(spans.into_iter().map(tokens).collect())
    }

    fn states(
        &self,
        batch: &[Sequence],
        spans: &[Range<usize>],
        wanted: Wanted,
    ) -> Fallible<Matrix> {
        let mut states = self.embed(batch)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let mut context = layer.attention.apply(&states, spans, &self.order);
            if wanted == Wanted::FirstTokens && index + 1 == self.layers.len() {
                (states, context) = (states.first_columns(spans), context.first_columns(spans));
            }
            layer.attention_output.add_to(&mut states, &context);
            layer.attention_norm.apply(&mut states);
            let mut expanded = layer.expand.apply(&states);
            expanded.gelu();
            layer.contract.add_to(&mut states, &expanded);
            layer.output_norm.apply(&mut states);
        }
        Ok(states)
    }

    fn embed(&self, batch: &[Sequence]) -> Fallible<Matrix> {
        let mut states = Matrix::zeros(self.words.columns, batch.iter().map(Vec::len).sum());
        let tokens = batch.iter().flat_map(|sequence| sequence.iter().zip(self.first_position..));
        for (column, (token, position)) in tokens.enumerate() {
            states.add_to_column(column, &self.words.look_up(token.id as usize)?);
            if let Some(segments) = &self.segments {
                states.add_to_column(column, &segments.look_up(token.segment.into())?);
            }
            if let Some(positions) = &self.positions {
                states.add_to_column(column, &positions.look_up(position)?);
            }
        }
        self.norm.apply(&mut states);
        Ok(states)
    }
}

impl Layer {
    fn load(loader: &Loader, config: &Config, index: usize) -> Fallible<Self> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let (hidden, wide) = (config.hidden_size, config.intermediate_size);
        let (projections, output, norm) = if config.is_mpnet() {
            (["attn.q", "attn.k", "attn.v"], "attn.o", "LayerNorm")
        } else if config.is_deberta() {
            (
                ["self.query_proj", "self.key_proj", "self.value_proj"],
                "output.dense",
                "output.LayerNorm",
            )
        } else {
            (["self.query", "self.key", "self.value"], "output.dense", "output.LayerNorm")
        };
        let attention = |part| name(&format!("attention.{part}"));
        let [query, key, value] = projections.map(|part| loader.square(&attention(part)));
        Ok(Self {
            attention: Attention::new(query?, key?, value?, config.num_attention_heads),
            attention_output: loader.square(&attention(output))?,
            attention_norm: loader.norm(&attention(norm))?,
            expand: loader.dense(&name("intermediate.dense"), hidden, wide)?,
            contract: loader.dense(&name("output.dense"), wide, hidden)?,
            output_norm: loader.norm(&name("output.LayerNorm"))?,
        })
    }
}

/// `config` must be a supported one.
fn loader(weights: &Path, config: &Config) -> Fallible<Loader> {
    let (hidden_size, epsilon) = (config.hidden_size, config.layer_norm_eps.unwrap_or(1e-12));
    Ok(Loader { weights: Weights::open(weights)?, hidden_size, epsilon })
}

/// The columns that each sequence takes.
fn spans(batch: &[Sequence]) -> Vec<Range<usize>> {
    let mut end = 0;
    let span = |sequence: &Sequence| {
        end += sequence.len();
        end - sequence.len()..end
    };
    batch.iter().map(span).collect()
}
