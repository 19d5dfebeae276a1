//! Folds the layers of an HNSW graph into one table of links, in which every node can be reached.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

use super::graph::{DEGREE, Links, mark};
use super::rows::{Row, Rows, spaced};
use crate::best::Rank;

/// Walks start from this many nodes, spread over the graph, in place of the upper layers.
const ENTRIES: usize = 64;

/// Returns the links of each row from `first` on, and the entries.
pub(super) fn flatten(
    rows: &Rows,
    first: Row,
    nodes: &[Row],
    mut neighbours: Vec<Vec<Row>>,
    cancel: &AtomicBool,
) -> Option<(Vec<Links>, Vec<Row>)> {
    let mut links: Vec<Links> = (0..neighbours.len() as u32).map(|node| [node; DEGREE]).collect();
    for &row in nodes {
        if cancel.load(Ordering::Relaxed) {
            return None;
        }
        let node = (row - first) as usize;
        let chosen = choose(rows, row, &mut neighbours[node]);
        links[node].iter_mut().zip(chosen).for_each(|(link, other)| *link = other - first);
    }

    let mut entries: Vec<Row> =
        spaced(0..nodes.len() as u32, ENTRIES).map(|at| nodes[at as usize]).collect();
    let mut reached = vec![0; links.len().div_ceil(64)];
    entries.iter().for_each(|&entry| flood(&links, entry - first, &mut reached));
    for &row in nodes {
        let node = row - first;
        let is_reached = |node: u32| reached[node as usize / 64] >> (node % 64) & 1 == 1;
        if is_reached(node) {
            continue;
        }
        let mut hosts = neighbours[node as usize].iter().map(|other| other - first);
        match hosts.find(|&host| is_reached(host) && links[host as usize][DEGREE - 1] == host) {
            Some(host) => links[host as usize][DEGREE - 1] = node,
            None => entries.push(row),
        }
        flood(&links, node, &mut reached);
    }
    Some((links, entries))
}

/// Picks links that point in different directions, then fills up with the nearest of the rest.
///
/// hnsw_rs keeps only the nearest when a list overflows, which cuts dense clusters off. One place is left free, for
/// a node that turns out to be unreachable. `candidates` ends up nearest first.
fn choose(rows: &Rows, row: Row, candidates: &mut Vec<Row>) -> Vec<Row> {
    candidates.sort_unstable();
    candidates.dedup();
    let mut ranked = Vec::with_capacity(candidates.len());
    rows.score_scattered(rows.view(row), candidates, |other, score| {
        ranked.push(Rank::new(score, other))
    });
    ranked.sort_unstable_by_key(|&rank| Reverse(rank));
    *candidates = ranked.iter().map(|rank| rank.id()).collect();

    let (mut chosen, mut shadowed) = (Vec::with_capacity(DEGREE), Vec::new());
    for rank in ranked {
        if chosen.len() == DEGREE - 1 {
            break;
        }
        let nearest_chosen = rows.best(rows.view(rank.id()), chosen.iter().copied());
        if nearest_chosen.is_some_and(|cosine| cosine > rank.score()) {
            &mut shadowed
        } else {
            &mut chosen
        }
        .push(rank.id());
    }
    chosen.extend(shadowed);
    chosen.truncate(DEGREE - 1);
    chosen
}

/// Marks all that can be reached from `start`.
fn flood(links: &[Links], start: u32, reached: &mut [u64]) {
    let mut pending = vec![start];
    mark(reached, start);
    while let Some(node) = pending.pop() {
        pending.extend(links[node as usize].iter().filter(|&&link| mark(reached, link)));
    }
}
