//! Links the sample of nodes at which walks start, with hnsw_rs. A small graph is all sample.

use std::sync::Arc;

use hnsw_rs::prelude::{Distance, Hnsw};

use super::Site;
use crate::vector::graph::DEGREE;
use crate::vector::rows::{Row, Rows};

/// The beam with which hnsw_rs looks for a new node's neighbours.
const CONSTRUCTION_BEAM: usize = 64;
const MOST_LAYERS: usize = 16;

/// hnsw_rs is given row numbers as its points, so that it copies no vectors.
struct RowDistance(Arc<Rows>);

impl Distance<Row> for RowDistance {
    /// Never negative or NaN, on which hnsw_rs panics.
    fn eval(&self, a: &[Row], b: &[Row]) -> f32 {
        1.0 - self.0.between(a[0], b[0])
    }
}

/// The links of every layer.
pub(super) fn link(rows: &Arc<Rows>, site: Site, sample: &[Row]) -> Option<Vec<(Row, Row)>> {
    let distance = RowDistance(Arc::clone(rows));
    let hnsw = Hnsw::new(DEGREE / 2, sample.len(), MOST_LAYERS, CONSTRUCTION_BEAM, distance);
    for &row in sample {
        site.go_on()?;
        hnsw.insert((&[row], row as usize));
    }
    let mut edges = Vec::new();
    for layer in 0..=usize::from(hnsw.get_max_level_observed()) {
        for point in hnsw.get_point_indexation().get_layer_iterator(layer) {
            // Above its own layer a point lists only the stepping stones of its insertion.
            for neighbour in point.get_neighborhood_id().iter().take(layer + 1).flatten() {
                edges.push((point.get_origin_id() as Row, neighbour.d_id as Row));
            }
        }
    }
    Some(edges)
}
