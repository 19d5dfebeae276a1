//! Collapses near-copies into groups, each with one node in the graph.
//!
//! Left alone, near-copies fill each other's links, and walks can neither leave them nor reach them all.

use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, Zeroable};

use super::rows::{Row, Rows};
use super::sketch::Centre;

/// Rows are near-copies when 1 - cosine is under this share of its mean over all pairs.
const NEAR: f32 = 0.08;
/// Each row looks for a leader in this many hash tables, keyed by different bits of its sketch.
const TABLES: usize = 16;
const VACANT: Row = Row::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Group {
    pub leader: Row,
    /// Where the other members lie in the graph's list of them.
    pub start: u32,
    pub end: u32,
    /// The widest angle between the leader and a member.
    radius: f32,
}

impl Group {
    /// No member scores more than this, by the triangle inequality, with a little for rounding.
    pub fn ceiling(&self, leader_score: f32) -> f32 {
        (leader_score.acos() - self.radius - 2e-3).max(0.0).cos()
    }
}

#[derive(Default)]
pub(super) struct Collapsed {
    /// The rows that lead a group or stand alone, ascending.
    pub nodes: Vec<Row>,
    pub groups: Vec<Group>,
    pub members: Vec<Row>,
}

/// A leader is missed now and then, which only splits a group: a flood still comes down to a few nodes.
pub(super) fn collapse(rows: &Rows, included: &[Row], cancel: &AtomicBool) -> Option<Collapsed> {
    let mut collapsed = Collapsed::default();
    let (Some(&first), Some(&last)) = (included.first(), included.last()) else {
        return Some(collapsed);
    };
    let centre = Centre::of(rows, first..last + 1);
    // The floor is above rounding noise, and groups a range that holds nothing but copies.
    let threshold = 1.0 - (NEAR * centre.mean_distance()).max(1e-3);
    let key_bits = included.len().ilog2() as usize + 1;
    let mut tables = vec![VACANT; TABLES << key_bits];
    let (mut followers, mut sketch) = (Vec::new(), Vec::new());
    for &row in included {
        if cancel.load(Ordering::Relaxed) {
            return None;
        }
        sketch.clear();
        centre.sketch(rows.view(row), &mut sketch);
        let bit = |at: usize| {
            let line = at / 64 % rows.width();
            (sketch[line / 8].0[at % 64] >> (line % 8) & 1) as usize
        };
        let slots: [usize; TABLES] = std::array::from_fn(|table| {
            (0..key_bits).fold(table, |key, place| key << 1 | bit(table * 23 + place))
        });
        let candidates = slots.iter().map(|&slot| tables[slot]).filter(|&leader| leader != VACANT);
        match candidates
            .map(|leader| (leader, rows.between(row, leader)))
            .find(|&(_, cosine)| cosine >= threshold)
        {
            Some((leader, cosine)) => followers.push((leader, row, cosine)),
            None => {
                slots.iter().for_each(|&slot| tables[slot] = row);
                collapsed.nodes.push(row);
            }
        }
    }
    followers.sort_unstable_by_key(|&(leader, row, _)| (leader, row));
    for group in followers.chunk_by(|a, b| a.0 == b.0) {
        let start = collapsed.members.len() as u32;
        collapsed.members.extend(group.iter().map(|&(_, row, _)| row));
        let radius = group.iter().map(|&(_, _, cosine)| cosine).fold(1.0, f32::min).acos();
        collapsed.groups.push(Group {
            leader: group[0].0,
            start,
            end: collapsed.members.len() as u32,
            radius,
        });
    }
    Some(collapsed)
}
