//! A frozen neighbour graph over a range of documents, and the beam search that walks it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::copies::Group;
use super::rows::{Row, Rows, View};
use super::simd;
use crate::best::Rank;
use crate::disk::{Blob, Loader, Part, Saver};
use crate::{Doc, DocSet, Error};

/// The most links of a node.
pub(super) const DEGREE: usize = 32;

/// A node's links, as offsets from the graph's first row. Unused places point at the node itself.
pub(super) type Links = [u32; DEGREE];

#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    pub docs: Range<Doc>,
    /// The documents that were hidden at the build, and are not in the graph.
    pub left_out: DocSet,
    /// Where walks start. Every node can be reached from them.
    pub entries: Vec<Row>,
}

pub(super) struct Graph {
    pub outline: Outline,
    /// `Links` for each row in range.
    pub links: Blob,
    /// A bit for each row in range, set if it leads a group.
    pub leads: Blob,
    /// Each `Group`, by leader.
    pub groups: Blob,
    /// The rows that the groups stand for.
    pub members: Blob,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedGraph([Part; 5]);

/// What a walk found.
pub(super) struct Found {
    /// The best rows in scope.
    pub rows: Vec<Rank>,
    /// The leaders of groups that it passed, in scope or not.
    pub leaders: Vec<Rank>,
}

#[derive(Default)]
struct Scratch {
    visited: Vec<u64>,
    frontier: BinaryHeap<Rank>,
    counted: foldhash::HashSet<Doc>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Sets a bit, and tells whether it was clear.
#[inline(always)]
pub(super) fn mark(bits: &mut [u64], at: u32) -> bool {
    let (word, bit) = (&mut bits[at as usize / 64], 1 << (at % 64));
    let fresh = *word & bit == 0;
    *word |= bit;
    fresh
}

impl Graph {
    /// Walks until `beam` documents in scope beat every node not yet expanded. No `scope` means all documents.
    ///
    /// Gives up after scoring `budget` rows, as happens when the scope lies far from the query.
    pub fn walk(
        &self,
        rows: &Rows,
        query: View,
        beam: usize,
        scope: Option<&DocSet>,
        budget: usize,
    ) -> Option<Found> {
        let links: &[Links] = self.links.items();
        let leads: &[u64] = self.leads.items();
        let first = rows.of_docs(&self.outline.docs).start;
        SCRATCH.with_borrow_mut(|Scratch { visited, frontier, counted }| {
            visited.clear();
            visited.resize(leads.len(), 0);
            frontier.clear();
            counted.clear();
            let mut nearest = BinaryHeap::with_capacity(beam);
            let mut found = Found { rows: Vec::new(), leaders: Vec::new() };
            let mut floor = Rank::LOWEST;

            let mut passed = Vec::with_capacity(self.outline.entries.len().max(DEGREE));
            rows.score_scattered(query, &self.outline.entries, |row, score| {
                mark(visited, row - first);
                passed.push(Rank::new(score, row));
            });
            let mut scored = 0;
            while scored <= budget {
                for rank in passed.drain(..) {
                    if rank < floor {
                        continue;
                    }
                    let node = (rank.id() - first) as usize;
                    frontier.push(rank);
                    simd::prefetch(&links[node][0]);
                    simd::prefetch(&links[node][DEGREE / 2]);
                    if leads[node / 64] >> (node % 64) & 1 == 1 {
                        found.leaders.push(rank);
                    }
                    if scope.is_some_and(|scope| !scope.contains(rows.owner(rank.id()))) {
                        continue;
                    }
                    // A long document takes one place in the beam, however many of its passages are near.
                    if rows.has_passages() && !counted.insert(rows.owner(rank.id())) {
                        found.rows.push(rank);
                    } else if nearest.len() < beam {
                        nearest.push(Reverse(rank));
                    } else if let Some(mut worst) = nearest.peek_mut() {
                        *worst = Reverse(rank.max(worst.0));
                    }
                    if nearest.len() == beam {
                        floor = nearest.peek().map_or(floor, |worst| worst.0);
                    }
                }

                // Two nodes at a time keep more loads in flight.
                let (mut fresh, mut count, mut expanded) = ([0; 2 * DEGREE], 0, 0);
                while expanded < 2
                    && let Some(next) = frontier.pop().filter(|&next| next >= floor)
                {
                    for &link in &links[(next.id() - first) as usize] {
                        fresh[count % (2 * DEGREE)] = first + link;
                        count += usize::from(mark(visited, link));
                    }
                    expanded += 1;
                }
                if expanded == 0 {
                    found.rows.extend(nearest.into_iter().map(|rank| rank.0));
                    return Some(found);
                }
                let (mut ranks, mut kept) = ([Rank::LOWEST; 2 * DEGREE], 0);
                rows.score_scattered(query, &fresh[..count], |row, score| {
                    let rank = Rank::new(score, row);
                    ranks[kept % (2 * DEGREE)] = rank;
                    kept += usize::from(rank > floor);
                });
                passed.extend_from_slice(&ranks[..kept]);
                scored += count;
            }
            None
        })
    }

    /// The group that a row leads, and its other members.
    pub fn group(&self, leader: Row) -> (&Group, &[Row]) {
        let groups: &[Group] = self.groups.items();
        let group = &groups[groups.partition_point(|group| group.leader < leader)];
        (group, &self.members.items()[group.start as usize..group.end as usize])
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedGraph, Error> {
        Ok(SavedGraph([
            saver.value(&self.outline)?,
            saver.blob(&mut self.links)?,
            saver.blob(&mut self.leads)?,
            saver.blob(&mut self.groups)?,
            saver.blob(&mut self.members)?,
        ]))
    }

    pub fn load(
        loader: &mut Loader,
        SavedGraph([outline, links, leads, groups, members]): &SavedGraph,
    ) -> Result<Self, Error> {
        Ok(Self {
            outline: loader.value(outline)?,
            links: loader.blob(links)?,
            leads: loader.blob(leads)?,
            groups: loader.blob(groups)?,
            members: loader.blob(members)?,
        })
    }
}
