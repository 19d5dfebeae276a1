//! Vector search: graphs over consecutive ranges of documents, and a scanned tail after them.

mod beam;
mod build;
mod code;
mod estimate;
mod graph;
mod rows;
mod scan;
mod search;
mod simd;
mod sketch;
mod walk;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::disk::{Loader, SavedColumn, Saver, ensure};
use crate::{Doc, DocSet, Error, Options, hidden};
pub use build::{Build, Built};
pub use code::Code;
use graph::{Graph, Outline, SavedGraph};
use rows::{Rows, SavedRows};
pub use simd::instruction_set;
use sketch::Sketches;

/// A new graph takes in the one before it unless that is over this many times its size.
const MERGE_RATIO: usize = 4;
/// The most rows in a graph, which bounds the memory of a build: about 600 bytes a row.
const LARGEST_GRAPH: usize = 1 << 20;

pub(crate) struct Vectors {
    /// Tells this index's builds from those of any other.
    identity: u64,
    segment_size: usize,
    rows: Rows,
    sketches: Option<Sketches>,
    segments: Vec<Segment>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedVectors {
    rows: SavedRows,
    sketches: Option<SavedColumn>,
    graphs: Vec<SavedGraph>,
}

struct Segment {
    graph: Graph,
    /// The documents that are in the graph but hidden, or visible but left out.
    drift: u64,
}

impl Segment {
    fn new(graph: Graph, visible: &DocSet) -> Self {
        let drift = hidden(graph.outline.docs.clone(), visible)
            .symmetric_difference_len(&graph.outline.left_out);
        Self { graph, drift }
    }

    fn docs(&self) -> &Range<Doc> {
        &self.graph.outline.docs
    }
}

impl Vectors {
    pub fn new(options: Options) -> Self {
        static INDEXES: AtomicU64 = AtomicU64::new(0);
        Self {
            identity: INDEXES.fetch_add(1, Ordering::Relaxed),
            segment_size: options.segment_size.max(1),
            rows: Rows::new(),
            sketches: None,
            segments: Vec::new(),
        }
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    pub fn add(&mut self, codes: &[Code]) {
        self.rows.add(codes);
        Sketches::update(&mut self.sketches, &self.rows);
    }

    pub fn visibility_changed(&mut self, doc: Doc, visible: bool) {
        if let Some(segment) =
            self.segments.iter_mut().find(|segment| segment.docs().contains(&doc))
        {
            let drifts = segment.graph.outline.left_out.contains(doc) == visible;
            segment.drift = if drifts { segment.drift + 1 } else { segment.drift - 1 };
        }
    }

    /// The first document of the tail.
    fn covered(&self) -> Doc {
        self.segments.last().map_or(0, |segment| segment.docs().end)
    }

    fn size(&self, docs: &Range<Doc>) -> usize {
        self.rows.of_docs(docs).len()
    }

    fn tail_is_due(&self) -> bool {
        self.size(&(self.covered()..self.rows.doc_count())) >= self.segment_size
    }

    /// A graph that a third of its documents have left or joined, which pays for building it again.
    fn drifted(&self) -> Option<&Segment> {
        self.segments.iter().find(|segment| {
            let Outline { docs, left_out, .. } = &segment.graph.outline;
            segment.drift >= self.segment_size as u64
                && segment.drift >= (docs.len() as u64 - left_out.len()) / 3
        })
    }

    pub fn needs_build(&self) -> bool {
        self.tail_is_due() || self.drifted().is_some()
    }

    pub fn due_build(&self, visible: &DocSet) -> Option<Build> {
        let docs =
            if self.tail_is_due() { self.next_range() } else { self.drifted()?.docs().clone() };
        let left_out = hidden(docs.clone(), visible);
        Some(Build { index: self.identity, rows: Arc::new(self.rows.clone()), docs, left_out })
    }

    /// The tail, and the graphs before it that are small enough to take in.
    fn next_range(&self) -> Range<Doc> {
        let mut docs = self.covered()..self.rows.doc_count();
        if self.size(&docs) > LARGEST_GRAPH {
            docs.end =
                self.rows.owner(self.rows.of_docs(&docs).start + LARGEST_GRAPH as u32 - 1) + 1;
        }
        for older in self.segments.iter().rev().map(Segment::docs) {
            if self.size(older) > MERGE_RATIO * self.size(&docs)
                || self.size(older) + self.size(&docs) > LARGEST_GRAPH
            {
                break;
            }
            docs.start = older.start;
        }
        docs
    }

    pub fn install(&mut self, Built { index, graph }: Built, visible: &DocSet) {
        let docs = graph.outline.docs.clone();
        let splits = |at: Doc| {
            self.segments.iter().any(|segment| segment.docs().start < at && at < segment.docs().end)
        };
        if index != self.identity || splits(docs.start) || splits(docs.end) {
            return;
        }
        let before = |at: Doc| self.segments.partition_point(|segment| segment.docs().start < at);
        let replaced = before(docs.start)..before(docs.end);
        self.segments.splice(replaced, [Segment::new(graph, visible)]);
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedVectors, Error> {
        let graphs = self
            .segments
            .iter_mut()
            .map(|segment| segment.graph.save(saver))
            .collect::<Result<_, _>>()?;
        let sketches = self.sketches.as_mut().map(|sketches| sketches.save(saver)).transpose()?;
        Ok(SavedVectors { rows: self.rows.save(saver)?, sketches, graphs })
    }

    pub fn load(
        loader: &mut Loader,
        saved: &SavedVectors,
        visible: &DocSet,
        options: Options,
    ) -> Result<Self, Error> {
        let mut vectors = Self { rows: Rows::load(loader, &saved.rows)?, ..Self::new(options) };
        vectors.sketches = Sketches::load(loader, saved.sketches.as_ref(), &vectors.rows)?;
        for graph in &saved.graphs {
            let graph = Graph::load(loader, graph, &vectors.rows)?;
            ensure(graph.outline.docs.start == vectors.covered())?;
            vectors.segments.push(Segment::new(graph, visible));
        }
        Ok(vectors)
    }
}
