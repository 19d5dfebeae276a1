//! Builds a graph with hnsw_rs, away from the index.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hnsw_rs::prelude::{Distance, Hnsw};

use super::copies;
use super::flatten::{flatten, scrambled};
use super::graph::{DEGREE, Graph, Outline, mark};
use super::rows::{Row, Rows};
use crate::disk::Blob;
use crate::{Doc, DocSet};

/// The beam with which hnsw_rs looks for a new node's neighbours.
const CONSTRUCTION_BEAM: usize = 80;
const MOST_LAYERS: usize = 16;

/// A graph to be built. It holds all that it needs, so the index can go on changing.
pub struct Build {
    pub(super) index: u64,
    pub(super) rows: Arc<Rows>,
    pub(super) docs: Range<Doc>,
    pub(super) left_out: DocSet,
}

/// A finished graph, for [`Index::install`](crate::Index::install).
pub struct Built {
    pub(super) index: u64,
    pub(super) graph: Graph,
}

/// hnsw_rs is given row numbers as its points, so that it copies no vectors.
struct RowDistance(Arc<Rows>);

impl Distance<Row> for RowDistance {
    /// Never negative or NaN, on which hnsw_rs panics.
    fn eval(&self, a: &[Row], b: &[Row]) -> f32 {
        1.0 - self.0.between(a[0], b[0])
    }
}

impl Build {
    /// Builds the graph on this thread, always the same for the same documents. `None` once `cancel` is set.
    pub fn run(self, cancel: &AtomicBool) -> Option<Built> {
        let range = self.rows.of_docs(&self.docs);
        let included: Vec<Row> =
            range.clone().filter(|&row| !self.left_out.contains(self.rows.owner(row))).collect();
        let collapsed = copies::collapse(&self.rows, &included, cancel)?;

        let distance = RowDistance(Arc::clone(&self.rows));
        let hnsw =
            Hnsw::new(DEGREE / 2, collapsed.nodes.len(), MOST_LAYERS, CONSTRUCTION_BEAM, distance);
        let neighbours = link(&hnsw, &collapsed.nodes, &range, cancel);
        // Freeing its millions of small allocations would hold up a cancel. If no thread starts, they are freed here.
        drop(std::thread::Builder::new().name("vouchmem-free".into()).spawn(move || drop(hnsw)));
        let (links, entries) =
            flatten(&self.rows, range.start, &collapsed.nodes, neighbours?, cancel)?;

        let mut leads = vec![0; range.len().div_ceil(64)];
        for group in &collapsed.groups {
            mark(&mut leads, group.leader - range.start);
        }
        let graph = Graph {
            outline: Outline { docs: self.docs, left_out: self.left_out, entries },
            links: Blob::copy_of(&links),
            leads: Blob::copy_of(&leads),
            groups: Blob::copy_of(&collapsed.groups),
            members: Blob::copy_of(&collapsed.members),
        };
        Some(Built { index: self.index, graph })
    }
}

/// Inserts the nodes, and returns for each row in `range` the rows that it is linked to or from, on any layer.
fn link(
    hnsw: &Hnsw<'static, Row, RowDistance>,
    nodes: &[Row],
    range: &Range<Row>,
    cancel: &AtomicBool,
) -> Option<Vec<Vec<Row>>> {
    let go_on = || (!cancel.load(Ordering::Relaxed)).then_some(());
    let mut neighbours = vec![Vec::new(); range.len()];
    // Rows come in order of time, and so of topic. A scrambled order gives early nodes links that span the topics.
    for row in scrambled(nodes) {
        go_on()?;
        hnsw.insert((&[row], row as usize));
    }
    for layer in 0..=usize::from(hnsw.get_max_level_observed()) {
        for point in hnsw.get_point_indexation().get_layer_iterator(layer) {
            go_on()?;
            let row = point.get_origin_id() as Row;
            // Above its own layer a point lists only the stepping stones of its insertion.
            for neighbour in point.get_neighborhood_id().iter().take(layer + 1).flatten() {
                let other = neighbour.d_id as Row;
                neighbours[(row - range.start) as usize].push(other);
                neighbours[(other - range.start) as usize].push(row);
            }
        }
    }
    Some(neighbours)
}
