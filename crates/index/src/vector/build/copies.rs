//! Collapses near-copies into groups, each with one node in the graph.
//!
//! Left alone, near-copies fill each other's links, and walks can neither leave them nor reach them all.

use super::Site;
use crate::vector::graph::Group;
use crate::vector::rows::Row;
use crate::vector::sketch::{Centre, Residual};

/// Rows are near-copies when 1 - cosine is under this share of its mean over all pairs.
const NEAR: f32 = 0.08;
/// Each row looks for a leader in this many hash tables, keyed by different bits of its sketch.
const TABLES: usize = 16;
const VACANT: Row = Row::MAX;

#[derive(Default)]
pub(super) struct Collapsed {
    /// The rows that lead a group or stand alone, ascending.
    pub nodes: Vec<Row>,
    pub groups: Vec<Group>,
    pub members: Vec<Row>,
}

/// A leader is missed now and then, which only splits a group: a flood still comes down to a few nodes.
pub(super) fn collapse(site: Site, included: &[Row]) -> Option<Collapsed> {
    let rows = site.rows;
    let mut collapsed = Collapsed::default();
    let (Some(&first), Some(&last)) = (included.first(), included.last()) else {
        return Some(collapsed);
    };
    let centre = Centre::of(rows, first..last + 1);
    // The floor is above rounding noise, and groups a range that holds nothing but copies.
    let threshold = 1.0 - (NEAR * (1.0 - centre.square())).max(1e-3);
    let key_bits = included.len().ilog2() as usize + 2;
    let mut tables = vec![VACANT; TABLES << key_bits];
    let (mut followers, mut residual, mut candidates) =
        (Vec::new(), Residual::default(), Vec::new());
    for &row in included {
        site.go_on()?;
        centre.subtract(rows.view(row), &mut residual);
        let word = |at: usize| u128::from(residual.signs[at % rows.width()]);
        let slots: [usize; TABLES] = std::array::from_fn(|table| {
            let at = table * 23;
            let bits = (word(at / 64) | word(at / 64 + 1) << 64) >> (at % 64);
            table << key_bits | bits as usize & ((1 << key_bits) - 1)
        });
        candidates.clear();
        candidates.extend(slots.map(|slot| tables[slot]).iter().filter(|&&it| it != VACANT));
        let mut found = None;
        rows.score(rows.view(row), &candidates, |leader, cosine| {
            found = found.or((cosine >= threshold).then_some((leader, cosine)));
        });
        match found {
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
