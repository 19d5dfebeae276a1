//! A frozen neighbour graph over a range of documents, and the beam search that walks it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::beam::Beam;
use super::copies::Group;
use super::rows::{Row, Rows, View};
use super::simd;
use crate::best::Rank;
use crate::disk::{Blob, Loader, Part, Saver};
use crate::{Doc, DocSet, Error};

/// The most links of a node.
pub(super) const DEGREE: usize = 32;

/// A walk expands two nodes at a time, which keeps more loads in flight.
const STEP: usize = 2 * DEGREE;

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

thread_local! {
    static VISITED: RefCell<Vec<u64>> = RefCell::default();
}

#[inline(always)]
pub(super) fn is_marked(bits: &[u64], at: u32) -> bool {
    bits[at as usize / 64] >> (at % 64) & 1 == 1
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
    /// Walks until `width` documents in scope beat every node not yet expanded. No `scope` means all documents.
    ///
    /// Gives up after scoring `budget` rows, as happens when the scope lies far from the query.
    pub fn walk(
        &self,
        rows: &Rows,
        query: View,
        width: usize,
        scope: Option<&DocSet>,
        budget: usize,
    ) -> Option<Found> {
        let links: &[Links] = self.links.items();
        let leads: &[u64] = self.leads.items();
        let first = rows.of_docs(&self.outline.docs).start;
        let (mut beam, mut leaders) = (Beam::new(width), Vec::new());
        let mut counted = foldhash::HashSet::default();
        let mut admit = |beam: &mut Beam, ranks: &[Rank]| {
            for &rank in ranks {
                if rank > beam.floor() {
                    let (node, doc) = (rank.id() - first, rows.owner(rank.id()));
                    simd::prefetch(&links[node as usize][0]);
                    simd::prefetch(&links[node as usize][DEGREE / 2]);
                    if is_marked(leads, node) {
                        leaders.push(rank);
                    }
                    // A long document counts once, however many of its passages are near.
                    let in_scope = scope.is_none_or(|scope| scope.contains(doc));
                    let counts = in_scope && (!rows.has_passages() || counted.insert(doc));
                    beam.insert(rank, in_scope, counts);
                }
            }
        };
        admit(&mut beam, &self.score_entries(rows, query, width));
        VISITED.with_borrow_mut(|visited| {
            visited.clear();
            visited.resize(leads.len(), 0);
            let visited = visited.as_mut_slice();
            self.outline.entries.iter().for_each(|entry| _ = mark(visited, entry - first));
            let mut scored = 0;
            while let Some(best) = beam.expand() {
                let (mut fresh, mut count) = ([0; STEP], 0);
                for row in [Some(best), beam.expand()].into_iter().flatten() {
                    for &link in &links[(row - first) as usize] {
                        fresh[count % STEP] = first + link;
                        count += usize::from(mark(visited, link));
                    }
                }
                // Sifted without a branch, which would be unpredictable: the next row overwrites one that fails.
                let (mut ranks, mut kept, floor) = ([Rank::LOWEST; STEP], 0, beam.floor());
                rows.score(query, &fresh[..count], |row, score| {
                    ranks[kept % STEP] = Rank::new(score, row);
                    kept += usize::from(Rank::new(score, row) > floor);
                });
                admit(&mut beam, &ranks[..kept]);
                scored += count;
                if scored > budget {
                    return None;
                }
            }
            Some(())
        })?;
        Some(Found { rows: beam.finish(), leaders })
    }

    /// The best `width` entries come first and in order, so that the beam turns the rest away at once.
    fn score_entries(&self, rows: &Rows, query: View, width: usize) -> Vec<Rank> {
        let mut ranks = Vec::with_capacity(self.outline.entries.len());
        rows.score(query, &self.outline.entries, |row, score| ranks.push(Rank::new(score, row)));
        if width < ranks.len() {
            let (best, ..) = ranks.select_nth_unstable_by_key(width, |&rank| Reverse(rank));
            best.sort_unstable_by_key(|&rank| Reverse(rank));
        }
        ranks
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
