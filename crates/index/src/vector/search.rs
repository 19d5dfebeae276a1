//! One search: for each graph a walk or a scan, whichever costs less, and a scan of the rest.

use std::cmp::Reverse;
use std::ops::Range;

use super::graph::{Found, Graph};
use super::rows::{Row, Rows, View};
use super::shortlist::Shortlist;
use super::sketch::EXACT_ROWS;
use super::{Code, Vectors};
use crate::best::Best;
use crate::{Doc, DocSet, Scored};

const DEFAULT_BEAM: usize = 48;
const NARROWEST_BEAM: usize = 8;
/// The shortlist's margin at the default beam, in standard deviations.
const MARGIN: f32 = 1.6;
/// A walk scores about this many rows for each place in its beam.
const ROWS_PER_PLACE: f32 = 25.0;
/// Scoring a row in a walk costs about as much as scanning this many sketches, or this many rows.
const SKETCHES_PER_STEP: f32 = 10.0;
const ROWS_PER_STEP: f32 = 2.0;
const BATCH: usize = 512;

struct Search<'a> {
    rows: &'a Rows,
    query: View<'a>,
    scope: &'a DocSet,
    k: usize,
    beam: usize,
    /// Absent when scans are exact.
    shortlist: Option<Shortlist<'a>>,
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
        let in_scope = scope.range_cardinality(all.clone());
        let expected_rows = in_scope * u64::from(rows.len()) / u64::from(all.end);
        let exact =
            in_scope <= beam as u64 || expected_rows <= EXACT_ROWS.min(self.segment_size) as u64;
        let margin = MARGIN * (beam as f32 / DEFAULT_BEAM as f32).powf(0.4).max(1.0);
        let sketches = self.sketches.as_ref().filter(|_| !exact);
        let shortlist = sketches.map(|sketches| Shortlist::new(sketches, query.view(), k, margin));
        let best = Best::new(k, rows.has_passages());
        let mut search = Search { rows, query: query.view(), scope, k, beam, shortlist, best };
        if exact {
            search.scan(scope, all);
            return search.best.finish();
        }

        for segment in &self.segments {
            search.search_graph(&segment.graph);
        }
        search.scan(scope, self.covered()..all.end);
        search.score_shortlist();
        if !rows.has_passages() {
            return search.best.finish();
        }
        // The passage that was found may not be its document's best.
        let mut best = Best::new(k, false);
        search.best.docs().for_each(|doc| best.offer(doc, rows.cosine(query, doc).unwrap_or(-1.0)));
        best.finish()
    }
}

impl Search<'_> {
    fn search_graph(&mut self, graph: &Graph) {
        let docs = graph.outline.docs.clone();
        let left_out = &graph.outline.left_out & self.scope;
        let in_graph = docs.len() as u64 - graph.outline.left_out.len();
        let in_scope = self.scope.range_cardinality(docs.clone()) - left_out.len();
        let share = in_scope as f32 / in_graph.max(1) as f32;

        // Costs are in steps of a walk.
        let rows_in_scope =
            in_scope as f32 * self.rows.of_docs(&docs).len() as f32 / docs.len() as f32;
        let scan_cost = rows_in_scope
            / if self.shortlist.is_some() { SKETCHES_PER_STEP } else { ROWS_PER_STEP };
        // A walk also passes through nodes out of scope, so it needs fewer in scope for the same recall.
        let width = self.k.max((self.beam as f32 * share.sqrt()) as usize);
        let walk_cost = width as f32 * ROWS_PER_PLACE / share;
        let filter = (in_scope < in_graph).then_some(self.scope);
        let budget = (2.0 * scan_cost) as usize;
        let found = (walk_cost < scan_cost).then(|| self.walk(graph, width, filter, budget));
        let Some(mut found) = found.flatten() else { return self.scan(self.scope, docs) };

        found
            .rows
            .iter()
            .for_each(|rank| self.best.offer(self.rows.owner(rank.id()), rank.score()));
        if let Some(shortlist) = &mut self.shortlist {
            // What the walk found sets the bar for the scans that follow.
            let best = self.best.docs().filter(|doc| docs.contains(doc));
            shortlist.calibrate(
                self.rows,
                &best.map(|doc| self.rows.of_doc(doc).start).collect::<Vec<_>>(),
            );
        }
        found.leaders.sort_unstable_by_key(|&rank| Reverse(rank));
        let mut floor = self.best.floor();
        for leader in found.leaders {
            let (group, members) = graph.group(leader.id());
            if floor.is_none_or(|floor| group.ceiling(leader.score()) >= floor) {
                self.scan_members(members, filter);
                floor = self.best.floor();
            }
        }
        self.scan(&left_out, docs);
    }

    /// Older graphs are larger and come first, so a later one seldom adds more than a hit or two.
    /// It gets a narrow walk, and a full one only if that finds much that is better.
    fn walk(
        &mut self,
        graph: &Graph,
        width: usize,
        filter: Option<&DocSet>,
        budget: usize,
    ) -> Option<Found> {
        let docs = &graph.outline.docs;
        let narrow = (width as f32 * (docs.len() as f32 / docs.end as f32).sqrt()) as usize;
        if let Some(floor) = self.best.floor().filter(|_| 2 * narrow < width) {
            let narrow = narrow.max(NARROWEST_BEAM).min(width);
            let found = graph.walk(self.rows, self.query, narrow, filter, budget)?;
            if 2 * found.rows.iter().filter(|rank| rank.score() >= floor).count() <= narrow {
                return Some(found);
            }
        }
        graph.walk(self.rows, self.query, width, filter, budget)
    }

    fn scan_members(&mut self, members: &[Row], filter: Option<&DocSet>) {
        for batch in members.chunks(BATCH) {
            let mut batch = batch.to_vec();
            batch.retain(|&row| filter.is_none_or(|scope| scope.contains(self.rows.owner(row))));
            // A document can have passages in several groups, which the shortlist would count as several documents.
            if self.rows.has_passages() { self.score(&batch) } else { self.consider(&batch) }
        }
    }

    fn scan(&mut self, set: &DocSet, docs: Range<Doc>) {
        let (mut docs, mut buffer, mut rows) = (set.range(docs), [0; BATCH], Vec::new());
        while let batch @ [_, ..] = &*docs.next_many(&mut buffer) {
            if self.rows.is_one_to_one() {
                self.consider(batch);
            } else {
                rows.clear();
                batch.iter().for_each(|&doc| self.rows.of_doc(doc).for_each(|row| rows.push(row)));
                self.consider(&rows);
            }
        }
    }

    fn consider(&mut self, batch: &[Row]) {
        match &mut self.shortlist {
            Some(shortlist) => shortlist.consider(self.rows, batch),
            None => self.score(batch),
        }
    }

    fn score(&mut self, batch: &[Row]) {
        self.rows
            .score(self.query, batch, |row, score| self.best.offer(self.rows.owner(row), score));
    }

    fn score_shortlist(&mut self) {
        if let Some(shortlist) = self.shortlist.take() {
            self.score(&shortlist.finish());
        }
    }
}
