//! Builds a graph, away from the index.
//!
//! The nodes are scrambled, so that every prefix is a fair sample. hnsw_rs links the shortest prefix, where walks
//! start. Longer ones, up to all nodes, are linked to their nearest neighbours. The layers are folded into one table.

mod buckets;
mod cells;
mod copies;
mod entries;
mod fold;
mod nearest;
mod prune;
mod sample;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::xxh3_64;

use super::graph::{FEWEST_ENTRIES, Graph, Links, Outline, leads_of};
use super::rows::{Row, Rows};
use crate::disk::Blob;
use crate::{Doc, DocSet};

/// A layer has this many times the nodes of the one above it.
const LAYER_RATIO: usize = 8;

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

/// What every step of a build needs.
#[derive(Clone, Copy)]
struct Site<'a> {
    rows: &'a Rows,
    cancel: &'a AtomicBool,
}

impl Site<'_> {
    /// `None` once the build is cancelled.
    fn go_on(self) -> Option<()> {
        (!self.cancel.load(Ordering::Relaxed)).then_some(())
    }
}

impl Build {
    /// Builds the graph on this thread, always the same for the same documents. `None` once `cancel` is set.
    pub fn run(self, cancel: &AtomicBool) -> Option<Built> {
        let site = Site { rows: &self.rows, cancel };
        let range = self.rows.of_docs(&self.docs);
        let included: Vec<Row> =
            range.clone().filter(|&row| !self.left_out.contains(self.rows.owner(row))).collect();
        let copies::Collapsed { mut nodes, groups, members } = copies::collapse(site, &included)?;
        nodes.sort_by_cached_key(|row| xxh3_64(&row.to_le_bytes()));

        let sample = &nodes[..nodes.len().min(FEWEST_ENTRIES.max(2 * nodes.len().isqrt()))];
        let edges = sample::link(&self.rows, site, sample)?;
        let mut links = link_layers(site, &range, &nodes, sample.len(), edges)?;
        let entries = entries::choose(site, range.start, &nodes, sample.len(), &mut links)?;

        let graph = Graph {
            outline: Outline { docs: self.docs, left_out: self.left_out, entries },
            links: Blob::copy_of(&links),
            leads: Blob::copy_of(&leads_of(&groups, &range)),
            groups: Blob::copy_of(&groups),
            members: Blob::copy_of(&members),
        };
        Some(Built { index: self.index, graph })
    }
}

/// Links every layer that is larger than the `sample`, and folds them together with the sample's `edges`.
fn link_layers(
    site: Site,
    range: &Range<Row>,
    nodes: &[Row],
    sample: usize,
    mut edges: Vec<(Row, Row)>,
) -> Option<Vec<Links>> {
    let mut links: Vec<Links> = (0..range.len() as u32).map(|node| [node; _]).collect();
    let (mut pruner, mut by_cell) = (prune::Pruner::new(site.rows), Vec::new());
    let sizes = std::iter::successors(Some(nodes.len()), |size| Some(size / LAYER_RATIO));
    for size in sizes.take_while(|&size| size > sample) {
        cells::neighbours(site, &nodes[..size], |row, candidates| {
            edges.extend(pruner.prune(row, candidates).iter().map(|&other| (row, other)));
            if size == nodes.len() {
                by_cell.push(row);
                pruner.write(&mut links[(row - range.start) as usize], range.start);
            }
        })?;
    }
    let order = if by_cell.is_empty() { nodes } else { &by_cell };
    fold::fold(site, range.start, order, edges, &mut links)?;
    Some(links)
}
