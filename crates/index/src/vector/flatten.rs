//! Folds the layers of an HNSW graph into one table of links, in which every node can be reached.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::xxh3_64;

use super::graph::{DEGREE, Links, is_marked, mark};
use super::rows::{Row, Rows};
use crate::best::Rank;

const FEWEST_ENTRIES: usize = 96;
/// A larger sample would yield mostly outliers.
const SAMPLE_PER_ENTRY: usize = 8;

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

    let mut entries = entries(rows, nodes, cancel)?;
    let mut reached = vec![0; links.len().div_ceil(64)];
    entries.iter().for_each(|&entry| flood(&links, entry - first, &mut reached));
    for &row in nodes {
        let node = row - first;
        let is_reached = |node| is_marked(&reached, node);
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

/// The nodes that walks start from, in place of the upper layers: the square root of their number.
///
/// Each is the node of a sample that is farthest from those before it, so a cluster that no path leads to gets one.
fn entries(rows: &Rows, nodes: &[Row], cancel: &AtomicBool) -> Option<Vec<Row>> {
    let count = nodes.len().isqrt().max(FEWEST_ENTRIES);
    let mut sample = scrambled(nodes);
    sample.truncate(SAMPLE_PER_ENTRY * count);
    let (mut entries, mut nearest) = (Vec::new(), vec![-1.0f32; sample.len()]);
    while entries.len() < count
        && let Some(farthest) = (0..sample.len()).min_by(|&a, &b| nearest[a].total_cmp(&nearest[b]))
    {
        if cancel.load(Ordering::Relaxed) {
            return None;
        }
        let entry = sample.swap_remove(farthest);
        nearest.swap_remove(farthest);
        let mut at = 0;
        rows.score(rows.view(entry), &sample, |_, score| {
            nearest[at] = nearest[at].max(score);
            at += 1;
        });
        entries.push(entry);
    }
    entries.sort_unstable();
    Some(entries)
}

/// The rows in a fixed order that owes nothing to time or topic.
pub(super) fn scrambled(rows: &[Row]) -> Vec<Row> {
    let mut order = rows.to_vec();
    order.sort_by_cached_key(|row| xxh3_64(&row.to_le_bytes()));
    order
}

/// Picks links that point in different directions, then fills up with the nearest of the rest.
///
/// hnsw_rs keeps only the nearest when a list overflows, which cuts dense clusters off. One place is left free, for
/// a node that turns out to be unreachable. `candidates` ends up nearest first.
fn choose(rows: &Rows, row: Row, candidates: &mut Vec<Row>) -> Vec<Row> {
    candidates.sort_unstable();
    candidates.dedup();
    let mut ranked = Vec::with_capacity(candidates.len());
    rows.score(rows.view(row), candidates, |other, score| ranked.push(Rank::new(score, other)));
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
