//! Picks a node's links from its candidates.

use std::cmp::Reverse;

use crate::best::Rank;
use crate::vector::graph::{DEGREE, Links};
use crate::vector::rows::{Row, Rows};

/// One place is left free, for a node that turns out to be unreachable.
const MOST_LINKS: usize = DEGREE - 1;
/// A link shadows a candidate that is this many times nearer to it than to the node. Over 1, it leaves more links.
const SHADOW: f32 = 1.08;

pub(super) struct Pruner<'a> {
    rows: &'a Rows,
    ranked: Vec<Rank>,
    /// The candidates that no link shadows so far, and the cosine with a link that would.
    open: Vec<Row>,
    bars: Vec<f32>,
    scores: Vec<f32>,
    diverse: Vec<Row>,
}

impl<'a> Pruner<'a> {
    pub fn new(rows: &'a Rows) -> Self {
        Self { rows, ranked: vec![], open: vec![], bars: vec![], scores: vec![], diverse: vec![] }
    }

    /// The candidates that point in different directions, nearest first. They may repeat, and include the node.
    pub fn prune(&mut self, row: Row, candidates: &[Row]) -> &[Row] {
        let Self { rows, ranked, open, bars, scores, diverse } = self;
        ranked.clear();
        rows.score(rows.view(row), candidates, |other, score| ranked.push(Rank::new(score, other)));
        ranked.retain(|rank| rank.id() != row);
        ranked.sort_unstable_by_key(|&rank| Reverse(rank));
        ranked.dedup();

        diverse.clear();
        open.clear();
        bars.clear();
        open.extend(ranked.iter().rev().map(|rank| rank.id()));
        bars.extend(ranked.iter().rev().map(|rank| 1.0 - (1.0 - rank.score()) / SHADOW));
        while diverse.len() < MOST_LINKS
            && let Some(link) = open.pop()
        {
            diverse.push(link);
            scores.clear();
            rows.score_fetched(rows.view(link), open, |_, score| scores.push(score));
            let mut kept = 0;
            for (at, &score) in scores.iter().enumerate() {
                (open[kept], bars[kept]) = (open[at], bars[at]);
                kept += usize::from(score <= bars[at]);
            }
            open.truncate(kept);
        }
        diverse
    }

    /// Writes what the last call to `prune` chose, and fills up with the nearest of the rest.
    pub fn write(&self, links: &mut Links, first: Row) {
        let mut chosen = self.diverse.iter().peekable();
        let ranked = self.ranked.iter().map(|rank| rank.id());
        let rest = ranked.filter(|row| chosen.next_if_eq(&row).is_none());
        let rows = self.diverse.iter().copied().chain(rest).take(MOST_LINKS);
        links.iter_mut().zip(rows).for_each(|(link, row)| *link = row - first);
    }
}
