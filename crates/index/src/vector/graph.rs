//! A frozen neighbour graph over a range of documents.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use super::rows::{Row, Rows};
use super::simd::level;
use crate::disk::{Blob, Loader, Part, Saver, ensure};
use crate::{Doc, DocSet, Error};

/// The most links of a node.
pub(super) const DEGREE: usize = 32;

/// A graph with fewer entries than this has no other nodes.
pub(super) const FEWEST_ENTRIES: usize = 128;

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

/// Near-copies of one row, which alone is a node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    pub leader: Row,
    /// Where the other members lie in the graph's list of them.
    pub start: u32,
    pub end: u32,
    /// The widest angle between the leader and a member.
    pub radius: f32,
}

impl Group {
    /// No member scores more than this, by the triangle inequality, with a little for rounding.
    pub fn ceiling(&self, leader_score: f32) -> f32 {
        (leader_score.acos() - self.radius - 2e-3).max(0.0).cos()
    }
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
        rows: &Rows,
    ) -> Result<Self, Error> {
        let graph = Self {
            outline: loader.value(outline)?,
            links: loader.blob(links)?,
            leads: loader.blob(leads)?,
            groups: loader.blob(groups)?,
            members: loader.blob(members)?,
        };
        graph.check(rows).map(|()| graph)
    }

    /// Checks all that a search relies on to stay in bounds.
    fn check(&self, rows: &Rows) -> Result<(), Error> {
        let Outline { docs, left_out, entries } = &self.outline;
        ensure(!docs.is_empty() && docs.end <= rows.doc_count())?;
        ensure(left_out.range_cardinality(docs.clone()) == left_out.len())?;
        let range = rows.of_docs(docs);
        let (links, leads) = (self.links.checked::<Links>()?, self.leads.checked::<u64>()?);
        let (groups, members) = (self.groups.checked::<Group>()?, self.members.checked::<Row>()?);
        ensure(links.len() == range.len() && leads.len() == range.len().div_ceil(64))?;
        let farthest =
            dispatch!(level(), _ => links.as_flattened().iter().fold(0, |a, &b| b.max(a)));
        ensure(links.is_empty() || (farthest as usize) < links.len())?;
        let mut named = entries.iter().chain(members).chain(groups.iter().map(|it| &it.leader));
        ensure(named.all(|row| range.contains(row)))?;
        ensure(
            entries.is_sorted_by(|a, b| a < b) && groups.is_sorted_by(|a, b| a.leader < b.leader),
        )?;
        ensure(groups.iter().all(|it| it.start <= it.end && it.end as usize <= members.len()))?;
        ensure(leads == leads_of(groups, &range))
    }
}

/// A bit for each row in `range`, set if it leads one of the groups.
pub(super) fn leads_of(groups: &[Group], range: &Range<Row>) -> Vec<u64> {
    let mut leads = vec![0; range.len().div_ceil(64)];
    groups.iter().for_each(|group| _ = mark(&mut leads, group.leader - range.start));
    leads
}
