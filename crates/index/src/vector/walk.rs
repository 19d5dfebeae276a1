//! The beam search over a graph.
//!
//! A walk waits on memory, so it is a pipeline. Each turn asks for the sketches of some nodes' links, asks for the
//! rows that the previous turn's sketches could not rule out, and scores the rows that were asked for a turn ago.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::beam::Beam;
use super::graph::{DEGREE, FEWEST_ENTRIES, Graph, Group, Links, is_marked, mark};
use super::rows::Row;
use super::scan::Probe;
use super::simd::{self, level};
use crate::best::{Best, Rank};
use crate::{DocSet, Scored, set_bits};

/// The nodes that a turn expands.
const EXPANDED: usize = 2;
const TURN: usize = EXPANDED * DEGREE;
/// A walk starts from this many of the entries, and this many more if those are not all in scope.
const STARTS: usize = 4;
const STARTS_IN_SCOPE: usize = 16;
/// Until the beam is full and has a floor, a turn reads only this many rows.
const EARLY_READS: usize = 12;

/// How a graph is to be walked.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    /// The walk ends when this many documents in scope beat every node not yet expanded.
    pub width: usize,
    /// A row is read if its estimate is within this many standard deviations of the beam's floor.
    pub margin: f32,
    /// `None` is all documents.
    pub scope: Option<&'a DocSet>,
    /// The walk gives up after meeting this many nodes, as happens when the scope lies far from the query.
    pub budget: usize,
}

/// What a walk found.
pub(super) struct Found {
    /// The best rows in scope.
    pub rows: Vec<Rank>,
    /// The leaders of groups that it passed, in scope or not.
    pub leaders: Vec<Row>,
}

thread_local! {
    static VISITED: RefCell<Vec<u64>> = RefCell::default();
}

/// Rows on their way from memory.
struct Stage {
    rows: [Row; TURN],
    len: usize,
}

impl Stage {
    const EMPTY: Self = Self { rows: [0; TURN], len: 0 };

    #[inline(always)]
    fn rows(&self) -> &[Row] {
        &self.rows[..self.len]
    }
}

struct Walk<'a> {
    probe: &'a Probe<'a>,
    plan: Plan<'a>,
    links: &'a [Links],
    leads: &'a [u64],
    first: Row,
    visited: &'a mut [u64],
    beam: Beam,
    leaders: Vec<Row>,
    counted: foldhash::HashSet<u32>,
}

impl Graph {
    /// For a graph of a few nodes, which may still stand for very many near-copies.
    fn every_node(&self, probe: &Probe, scope: Option<&DocSet>) -> Found {
        let mut rows = Vec::new();
        probe.rows.score(probe.query, &self.outline.entries, |row, score| {
            rows.extend(probe.is_in(scope, row).then_some(Rank::new(score, row)));
        });
        Found {
            rows,
            leaders: self.groups.items::<Group>().iter().map(|group| group.leader).collect(),
        }
    }

    /// The best entries, and the best in scope, which may lie where no path from the query leads.
    fn starts(&self, probe: &Probe, scope: Option<&DocSet>) -> Vec<Scored> {
        let best_of = |entries: &[Row], count| {
            let mut best = Best::new(count, false);
            probe.scan(entries, 0.0, &mut best, |row| row);
            best.finish()
        };
        let mut starts = best_of(&self.outline.entries, STARTS);
        if !starts.iter().all(|start| probe.is_in(scope, start.doc)) {
            let mut entries = self.outline.entries.clone();
            entries.retain(|&row| probe.is_in(scope, row));
            starts.extend(best_of(&entries, STARTS_IN_SCOPE));
        }
        starts
    }

    /// `None` if the walk ran over its budget, or could not fill its beam.
    pub fn walk(&self, probe: &Probe, plan: Plan) -> Option<Found> {
        if self.outline.entries.len() < FEWEST_ENTRIES {
            return Some(self.every_node(probe, plan.scope));
        }
        let starts = self.starts(probe, plan.scope);
        VISITED.with_borrow_mut(|visited| {
            let leads: &[u64] = self.leads.items();
            visited.clear();
            visited.resize(leads.len(), 0);
            let mut walk = Walk {
                probe,
                plan,
                links: self.links.items(),
                leads,
                first: probe.rows.of_docs(&self.outline.docs).start,
                visited,
                beam: Beam::new(plan.width),
                leaders: Vec::new(),
                counted: foldhash::HashSet::default(),
            };
            for start in starts {
                if mark(walk.visited, start.doc - walk.first) {
                    walk.admit(Rank::new(start.score, start.doc), walk.is_in_scope(start.doc));
                }
            }
            dispatch!(level(), simd => walk.run(simd))?;
            Some(Found { rows: walk.beam.finish()?, leaders: walk.leaders })
        })
    }
}

impl Walk<'_> {
    #[inline(always)]
    fn run(&mut self, simd: impl Simd) -> Option<()> {
        let mut stages = [Stage::EMPTY; 4];
        let [mut fresh, mut met, mut passed, mut sifted] = stages.each_mut();
        let mut spent = 0;
        loop {
            self.expand(fresh);
            self.sift(simd, met.rows(), passed);
            self.score(sifted.rows());
            (fresh, met, passed, sifted) = (met, fresh, sifted, passed);
            spent += met.len;
            if spent > self.plan.budget {
                return None;
            }
            if met.len + sifted.len == 0 && self.beam.is_spent() {
                return Some(());
            }
        }
    }

    /// The links of the best nodes not yet expanded, less those met before.
    #[inline(always)]
    fn expand(&mut self, fresh: &mut Stage) {
        let (first, visited, mut len) = (self.first, &mut *self.visited, 0);
        for row in std::iter::from_fn(|| self.beam.expand()).take(EXPANDED) {
            for &link in &self.links[(row - first) as usize] {
                // Takes no branch, which would be unpredictable: the next row overwrites one that is not kept.
                fresh.rows[len % TURN] = first + link;
                len += usize::from(mark(visited, link));
            }
        }
        fresh.len = len;
        if let Some(estimator) = &self.probe.estimator {
            fresh.rows().iter().for_each(|&row| estimator.prefetch(row));
        }
    }

    /// The rows in scope that may beat the floor. Those out of scope only lead the way, so their estimates will do.
    #[inline(always)]
    fn sift(&mut self, simd: impl Simd, rows: &[Row], passed: &mut Stage) {
        let mut bounds = [f32::MAX; TURN];
        let estimator = self.probe.estimator.as_ref();
        if let Some(estimator) = estimator {
            estimator.bound(rows, self.plan.margin, &mut bounds);
        }
        let (floor, mut places) = (self.beam.floor_score(), 0);
        for (at, bounds) in bounds.as_chunks::<16>().0.iter().enumerate() {
            places |= f32x16::from_slice(simd, bounds).simd_ge(floor).to_bitmask() << (16 * at);
        }
        places &= ((1u128 << rows.len()) - 1) as u64;
        if floor == f32::MIN && estimator.is_some() && rows.len() > EARLY_READS {
            places = self.keep_best(rows, bounds);
        }
        passed.len = 0;
        for place in set_bits(places) {
            let row = rows[place];
            if let Some(estimator) = estimator
                && !self.is_in_scope(row)
            {
                let estimate = estimator.without_margin(row, bounds[place], self.plan.margin);
                self.admit(Rank::new(estimate, row), false);
            } else {
                self.probe.rows.prefetch(row);
                passed.rows[passed.len] = row;
                passed.len += 1;
            }
        }
    }

    /// The places of the rows with the highest bounds. The others are forgotten, so that they can be met again.
    fn keep_best(&mut self, rows: &[Row], bounds: [f32; TURN]) -> u64 {
        let mut sorted = bounds;
        let bar =
            *sorted[..rows.len()].select_nth_unstable_by(EARLY_READS - 1, |a, b| b.total_cmp(a)).1;
        let mut places = 0;
        for (place, &row) in rows.iter().enumerate() {
            let (kept, node) = (u64::from(bounds[place] >= bar), row - self.first);
            places |= kept << place;
            self.visited[node as usize / 64] &= !((1 - kept) << (node % 64));
        }
        places
    }

    #[inline(always)]
    fn score(&mut self, rows: &[Row]) {
        let (mut ranks, mut kept, floor) = ([Rank::LOWEST; TURN], 0, self.beam.floor());
        self.probe.rows.score_fetched(self.probe.query, rows, |row, score| {
            ranks[kept % TURN] = Rank::new(score, row);
            kept += usize::from(Rank::new(score, row) > floor);
        });
        for &rank in &ranks[..kept] {
            self.admit(rank, self.is_in_scope(rank.id()));
        }
    }

    #[inline(always)]
    fn is_in_scope(&self, row: Row) -> bool {
        self.probe.is_in(self.plan.scope, row)
    }

    #[inline(always)]
    fn admit(&mut self, rank: Rank, in_scope: bool) {
        if rank <= self.beam.floor() {
            return;
        }
        let (rows, node) = (self.probe.rows, rank.id() - self.first);
        simd::prefetch(&self.links[node as usize][0]);
        simd::prefetch(&self.links[node as usize][DEGREE / 2]);
        if is_marked(self.leads, node) {
            self.leaders.push(rank.id());
        }
        // A long document counts once, however many of its passages are near.
        let counts =
            in_scope && (!rows.has_passages() || self.counted.insert(rows.owner(rank.id())));
        self.beam.insert(rank, in_scope, counts);
    }
}
