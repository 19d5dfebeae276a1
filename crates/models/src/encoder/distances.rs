//! DeBERTa's embeddings of the distance between two tokens.

use super::config::Config;
use super::layers::{Loader, Norm};
use super::matrix::Matrix;
use super::weights::Tensor;
use crate::Fallible;

pub(super) struct Distances {
    table: Tensor,
    norm: Norm,
    farthest: f32,
}

impl Distances {
    pub fn load(loader: &Loader, config: &Config) -> Fallible<Self> {
        let table = loader.table("encoder.rel_embeddings")?;
        if table.rows as i64 / 2 != config.position_buckets || table.rows < 4 {
            return Err("its position_buckets do not fit its weights".into());
        }
        let norm = loader.norm("encoder.LayerNorm")?;
        Ok(Self { table, norm, farthest: config.farthest_distance() })
    }

    /// One column for each distance from `-reach` up to `reach`, exclusive.
    pub fn embed(&self, reach: usize) -> Matrix {
        let (mut embedded, mut scratch) =
            (Matrix::zeros(self.table.columns, 2 * reach), Vec::new());
        for column in 0..2 * reach {
            let row = self.row(column as f32 - reach as f32);
            embedded.add_to_column(column, self.table.floats(row..row + 1, &mut scratch));
        }
        self.norm.apply(&mut embedded);
        embedded
    }

    /// Near distances have a row each. Far ones share rows, on a logarithmic scale.
    fn row(&self, distance: f32) -> usize {
        let near = (self.table.rows / 4) as f32;
        let mut bucket = distance.abs();
        if bucket > near {
            let share = (bucket / near).ln() / ((self.farthest - 1.0) / near).ln();
            bucket = (share * (near - 1.0)).ceil() + near;
        }
        let row = (self.table.rows / 2) as f32 + bucket.copysign(distance);
        (row as usize).min(self.table.rows - 1)
    }
}
