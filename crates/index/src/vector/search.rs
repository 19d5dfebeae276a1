//! One search: for each graph a walk or a scan, whichever costs less, and a scan of the rest.

use std::cmp::Reverse;
use std::ops::Range;

use super::estimate::Estimator;
use super::graph::Graph;
use super::rows::Row;
use super::scan::Probe;
use super::sketch::EXACT_ROWS;
use super::walk::{Found, Plan};
use super::{Code, Vectors};
use crate::best::{Best, Rank};
use crate::{Doc, DocSet, Scored};

const DEFAULT_BEAM: usize = 48;
const NARROWEST_BEAM: usize = 8;
/// Up to this many rows cost less to read than a query costs to prepare for sketches.
const FEW_ROWS: usize = 256;
/// The margins of a scan and of a walk at the default beam, in standard deviations of an estimate.
const SCAN_MARGIN: f32 = 2.0;
const WALK_MARGIN: f32 = 0.3;
/// A walk meets about this many nodes for each place in its beam.
const NODES_PER_PLACE: f32 = 25.0;
/// Meeting a node in a walk costs about as much as scanning this many sketches, or this many rows.
const SKETCHES_PER_STEP: f32 = 4.0;
const ROWS_PER_STEP: f32 = 2.0;
/// A precise query chooses among this many more documents than it returns.
const SPARE: usize = 2;
/// A scan takes this many documents at a time. It must stay under 65,536: roaring's `next_many` skips a run that long.
const BLOCK: usize = 16_384;

struct Search<'a> {
    probe: Probe<'a>,
    scope: &'a DocSet,
    k: usize,
    beam: usize,
    /// Widens the margins along with the beam.
    caution: f32,
    best: Best,
}

impl Vectors {
    pub fn nearest(
        &self,
        query: &Code,
        k: usize,
        scope: &DocSet,
        beam: Option<usize>,
    ) -> Vec<Scored> {
        let rows = &self.rows;
        if k == 0 || query.lines.len() != rows.width() {
            return Vec::new();
        }
        let beam = beam.unwrap_or(DEFAULT_BEAM.max(k.saturating_add(k / 3))).max(k);
        let all = 0..rows.doc_count();
        let in_scope = count(scope, &all);
        let expected_rows = (in_scope * u64::from(rows.len()) / u64::from(all.end)) as usize;
        let exact = in_scope <= beam as u64
            || expected_rows <= FEW_ROWS.min(self.segment_size)
            || rows.len() as usize <= EXACT_ROWS.min(self.segment_size);
        let sketches = self.sketches.as_ref().filter(|_| !exact);
        let estimator = sketches.map(|sketches| Estimator::new(sketches, query.view()));
        let spare = if query.is_precise() { SPARE } else { 0 };
        let mut search = Search {
            probe: Probe { rows, query: query.view(), estimator },
            scope,
            k,
            beam,
            caution: (beam as f32 / DEFAULT_BEAM as f32).powf(0.2).max(1.0),
            best: Best::new(k.saturating_add(spare), rows.has_passages()),
        };
        if exact {
            search.scan(scope, all);
        } else {
            self.segments.iter().for_each(|segment| search.search_graph(&segment.graph));
            search.scan(scope, self.covered()..all.end);
        }
        if !rows.has_passages() && !query.is_precise() {
            return search.best.finish();
        }
        // The passage that was found may not be its document's best, and was scored without the query's refinement.
        let mut best = Best::new(k, false);
        search.best.docs().for_each(|doc| best.offer(doc, rows.cosine(query, doc).unwrap_or(-1.0)));
        best.finish()
    }
}

/// How many of `set` lie in `docs`.
fn count(set: &DocSet, docs: &Range<Doc>) -> u64 {
    // Counting in a range reads the bitmaps at its ends, while the total is kept.
    let is_inside = docs.start == 0 && set.max().is_none_or(|last| last < docs.end);
    if is_inside { set.len() } else { set.range_cardinality(docs.clone()) }
}

impl Search<'_> {
    fn search_graph(&mut self, graph: &Graph) {
        let (rows, docs) = (self.probe.rows, graph.outline.docs.clone());
        let left_out = &graph.outline.left_out & self.scope;
        let in_graph = docs.len() as u64 - graph.outline.left_out.len();
        let in_scope = count(self.scope, &docs) - left_out.len();
        let share = in_scope as f32 / in_graph.max(1) as f32;

        // Costs are in steps of a walk.
        let rows_in_scope = in_scope as f32 * rows.of_docs(&docs).len() as f32 / docs.len() as f32;
        let scan_cost = rows_in_scope
            / if self.probe.estimator.is_some() { SKETCHES_PER_STEP } else { ROWS_PER_STEP };
        // A walk also passes through nodes out of scope, so it needs fewer in scope for the same recall.
        let width = self.k.max((self.beam as f32 * share.sqrt()) as usize);
        let walk_cost = width as f32 * NODES_PER_PLACE / share;
        // The nearer the beam's floor is to the `k`th best, the more a row that is passed over can matter.
        let closeness = self.k as f32 / width as f32;
        let plan = Plan {
            width,
            margin: self.caution * WALK_MARGIN * (1.0 + closeness),
            scope: (in_scope < in_graph).then_some(self.scope),
            budget: (2.0 * scan_cost) as usize,
        };
        let found = (walk_cost < scan_cost).then(|| self.walk(graph, plan));
        let Some(found) = found.flatten() else { return self.scan(self.scope, docs) };
        found.rows.iter().for_each(|rank| self.best.offer(rows.owner(rank.id()), rank.score()));
        self.search_groups(graph, &found.leaders, plan.scope);
        self.scan(&left_out, docs);
    }

    /// Older graphs are larger and come first, so a later one seldom adds more than a hit or two.
    /// It gets a narrow walk, and a full one only if that finds much that is better.
    fn walk(&mut self, graph: &Graph, plan: Plan) -> Option<Found> {
        let docs = &graph.outline.docs;
        let narrow = (plan.width as f32 * (docs.len() as f32 / docs.end as f32).sqrt()) as usize;
        if let Some(floor) = self.best.floor().filter(|_| 2 * narrow < plan.width) {
            let width = narrow.max(NARROWEST_BEAM).min(plan.width);
            let found = graph.walk(&self.probe, Plan { width, ..plan })?;
            if 2 * found.rows.iter().filter(|rank| rank.score() >= floor).count() <= width {
                return Some(found);
            }
        }
        graph.walk(&self.probe, plan)
    }

    /// Scans the groups in which a member could beat the floor.
    fn search_groups(&mut self, graph: &Graph, leaders: &[Row], scope: Option<&DocSet>) {
        let (rows, mut ranks) = (self.probe.rows, Vec::new());
        rows.score(self.probe.query, leaders, |row, score| ranks.push(Rank::new(score, row)));
        ranks.sort_unstable_by_key(|&rank| Reverse(rank));
        for leader in ranks {
            let (group, members) = graph.group(leader.id());
            if self.best.floor().is_none_or(|floor| group.ceiling(leader.score()) >= floor) {
                let mut members = members.to_vec();
                members.retain(|&row| self.probe.is_in(scope, row));
                self.scan_rows(&members);
            }
        }
    }

    fn scan(&mut self, set: &DocSet, docs: Range<Doc>) {
        if set.is_empty() {
            return;
        }
        let rows = self.probe.rows;
        let mut buffer = vec![0; (2 * BLOCK).min(docs.len()).min(set.len() as usize)];
        let mut filled = 0;
        for start in docs.clone().step_by(BLOCK) {
            let end = docs.end.min(start.saturating_add(BLOCK as Doc));
            filled += set.range(start..end).next_many(&mut buffer[filled..]).len();
            if filled < BLOCK && end < docs.end {
                continue;
            }
            let block = &buffer[..std::mem::take(&mut filled)];
            if rows.is_one_to_one() {
                self.scan_rows(block);
            } else {
                self.scan_rows(&block.iter().flat_map(|&doc| rows.of_doc(doc)).collect::<Vec<_>>());
            }
        }
    }

    fn scan_rows(&mut self, list: &[Row]) {
        let rows = self.probe.rows;
        self.probe.scan(list, self.caution * SCAN_MARGIN, &mut self.best, |row| rows.owner(row));
    }
}
