//! Runs an embedding model of any architecture from its ONNX graph.

use std::path::Path;

use rten::{ModelOptions, Value};

use crate::Fallible;
use crate::tokenizer::{Sequence, Token};

pub(crate) struct Graph(rten::Model);

impl Graph {
    pub fn load(path: &Path) -> Fallible<Self> {
        let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(path);
        Ok(Self(model.map_err(|error| format!("{} cannot be read ({error})", path.display()))?))
    }

    /// For each sequence, the final states of its tokens, one after another.
    pub fn encode(&self, batch: &[Sequence]) -> Fallible<Vec<Vec<f32>>> {
        let longest = batch.iter().map(Vec::len).max().unwrap_or_default();
        let mut inputs = Vec::new();
        for &node in self.0.input_ids() {
            let name = self.0.node_info(node).and_then(|info| info.name()).unwrap_or_default();
            let value: fn(&Token) -> i32 = match name {
                "input_ids" => |token| token.id.cast_signed(),
                "token_type_ids" => |token| token.segment.into(),
                "attention_mask" => |_| 1,
                _ => return Err(format!("its graph takes an unknown input, {name:?}").into()),
            };
            let padded = batch.iter().flat_map(|sequence| {
                (0..longest).map(move |position| sequence.get(position).map_or(0, value))
            });
            inputs
                .push((node, Value::from_shape([batch.len(), longest], padded.collect())?.into()));
        }
        let output = *self.0.output_ids().first().ok_or("its graph has no output")?;
        let states = self.0.run(inputs, &[output], None)?.pop();
        match states.and_then(|states| states.into_shape_vec::<f32, 3>().ok()) {
            Some(([count, length, size], states))
                if (count, length) == (batch.len(), longest) && size > 0 =>
            {
                let rows = states.chunks_exact(longest * size).zip(batch);
                Ok(rows.map(|(row, sequence)| row[..sequence.len() * size].to_vec()).collect())
            }
            _ => Err("the first output of its graph is not a vector for each token".into()),
        }
    }
}
