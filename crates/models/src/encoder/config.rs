//! The parts of `config.json` that shape an encoder.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Fields that other architectures lack are zero or empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub id2label: BTreeMap<usize, String>,
    pub(super) model_type: String,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_attention_heads: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) layer_norm_eps: Option<f32>,
    pub(super) type_vocab_size: usize,
    pub(super) position_buckets: i64,
    max_position_embeddings: Option<usize>,
    max_relative_positions: i64,
    hidden_act: String,
    pooler_hidden_act: Option<String>,
    position_embedding_type: Option<String>,
    pad_token_id: Option<u16>,
    relative_attention: bool,
    share_att_key: bool,
    position_biased_input: bool,
    norm_rel_ebd: String,
    pos_att_type: serde_json::Value,
    conv_kernel_size: usize,
}

impl Config {
    pub fn is_deberta(&self) -> bool {
        self.model_type == "deberta-v2"
    }

    pub(super) fn is_mpnet(&self) -> bool {
        self.model_type == "mpnet"
    }

    /// Whether [`Encoder`](super::Encoder) computes what this architecture asks for.
    pub fn is_supported(&self) -> bool {
        let positions_are_supported = match self.model_type.as_str() {
            "bert" | "roberta" | "xlm-roberta" => {
                self.position_embedding_type.as_deref().is_none_or(|kind| kind == "absolute")
            }
            "mpnet" => true,
            "deberta-v2" => self.is_deberta_v3(),
            _ => false,
        };
        positions_are_supported
            && self.hidden_act == "gelu"
            && self.hidden_size.min(self.intermediate_size).min(self.num_hidden_layers) > 0
            && self.hidden_size.is_multiple_of(self.num_attention_heads)
    }

    fn is_deberta_v3(&self) -> bool {
        let terms = self.pos_att_type.to_string();
        self.relative_attention
            && self.share_att_key
            && !self.position_biased_input
            && self.norm_rel_ebd == "layer_norm"
            && self.pooler_hidden_act.as_deref().is_none_or(|activation| activation == "gelu")
            && self.conv_kernel_size == 0
            && terms.contains("c2p")
            && terms.contains("p2c")
    }

    /// The row of the position table that the first token takes.
    pub(super) fn first_position(&self) -> usize {
        match self.model_type.as_str() {
            "roberta" | "xlm-roberta" | "mpnet" => usize::from(self.pad_token_id.unwrap_or(1)) + 1,
            _ => 0,
        }
    }

    /// The most tokens that a sequence may have.
    pub fn window(&self) -> usize {
        self.max_position_embeddings.unwrap_or(512).saturating_sub(self.first_position())
    }

    /// The distance at which DeBERTa's position buckets run out.
    pub(super) fn farthest_distance(&self) -> f32 {
        match self.max_relative_positions {
            ..1 => self.window() as f32,
            distance => distance as f32,
        }
    }
}
