//! MPNet's attention bias, by the offset from a query to a key.

use super::layers::Loader;
use super::matrix::Matrix;
use crate::Fallible;

/// Buckets in each direction. Half hold one offset each, and the rest grow by a factor of √2.
const BUCKETS: usize = 16;

pub(super) struct OffsetBiases {
    by_bucket: Vec<Vec<f32>>,
}

impl OffsetBiases {
    pub fn load(loader: &Loader, heads: usize) -> Fallible<Self> {
        let table = loader.weights.tensor("encoder.relative_attention_bias.weight", heads)?;
        let by_bucket = (0..2 * BUCKETS).map(|bucket| table.look_up(bucket));
        Ok(Self { by_bucket: by_bucket.collect::<Fallible<_>>()? })
    }

    /// Adds the biases of one head to scores that have yet to be multiplied by `scale`.
    pub fn add_scores(&self, scores: &mut Matrix, head: usize, scale: f32) {
        for (key, scores) in scores.rows_mut().enumerate() {
            for (query, score) in scores.iter_mut().enumerate() {
                let bucket = match key.abs_diff(query) {
                    near if near < BUCKETS / 2 => near,
                    far => (far.pow(2).ilog2() as usize + 2).min(BUCKETS - 1),
                };
                *score += self.by_bucket[bucket + BUCKETS * usize::from(key > query)][head] / scale;
            }
        }
    }
}
