//! Folds the links of all layers, in both directions, into one table.

use super::Site;
use super::buckets::Buckets;
use super::prune::Pruner;
use crate::vector::graph::Links;
use crate::vector::rows::Row;

/// Chooses each node's links again, from those that it has and the `edges` that it is part of.
pub(super) fn fold(
    site: Site,
    first: Row,
    nodes: &[Row],
    edges: Vec<(Row, Row)>,
    links: &mut [Links],
) -> Option<()> {
    let both_ways = edges.iter().flat_map(|&(from, to)| [(from - first, to), (to - first, from)]);
    let joined = Buckets::new(links.len(), both_ways);
    drop(edges);
    let (mut pruner, mut candidates) = (Pruner::new(site.rows), Vec::new());
    for &row in nodes {
        site.go_on()?;
        let node = (row - first) as usize;
        candidates.clear();
        candidates.extend(links[node].map(|link| first + link));
        candidates.extend(joined.get(node));
        pruner.prune(row, &candidates);
        pruner.write(&mut links[node], first);
    }
    Some(())
}
