//! Lays out a graph with no cycles in columns, so that every edge runs left to right and none
//! passes behind a node.

use std::fmt::Write;

pub const NODE_WIDTH: usize = 216;
pub const NODE_HEIGHT: usize = 92;
const COLUMN_GAP: usize = 56;
const ROW_GAP: usize = 14;
const MARGIN: usize = 20;

pub struct Layout {
    pub width: usize,
    pub height: usize,
    /// The top left corner of each node.
    pub corners: Vec<(usize, usize)>,
    /// The SVG path of each edge.
    pub paths: Vec<String>,
}

/// The room that a node takes in its column, or that an edge takes to cross one.
struct Slot {
    column: usize,
    height: usize,
    top: usize,
    /// The slots in the column before that lead here.
    feeders: Vec<usize>,
}

impl Slot {
    fn left(&self) -> usize {
        MARGIN + self.column * (NODE_WIDTH + COLUMN_GAP)
    }

    fn middle(&self) -> usize {
        self.top + self.height / 2
    }
}

impl Layout {
    /// An edge is the positions of a parent and its child among the `nodes`.
    pub fn new(nodes: usize, edges: &[(usize, usize)]) -> Self {
        let slot = |column, height| Slot { column, height, top: 0, feeders: Vec::new() };
        let mut slots: Vec<_> =
            columns(nodes, edges).into_iter().map(|column| slot(column, NODE_HEIGHT)).collect();
        let mut routes = Vec::new();
        for &(parent, child) in edges {
            let mut route = vec![parent];
            for column in slots[parent].column + 1..slots[child].column {
                route.push(slots.len());
                slots.push(slot(column, 0));
            }
            route.push(child);
            route.windows(2).for_each(|step| slots[step[1]].feeders.push(step[0]));
            routes.push(route);
        }
        let height = stack(&mut slots);
        Self {
            width: slots.iter().map(Slot::left).max().unwrap_or(0) + NODE_WIDTH + MARGIN,
            height,
            corners: slots[..nodes].iter().map(|slot| (slot.left(), slot.top)).collect(),
            paths: routes.iter().map(|route| path(route, &slots)).collect(),
        }
    }
}

/// Puts each node after its parents, and then as near to its children as it can be.
fn columns(nodes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut columns = vec![0_usize; nodes];
    for _ in 1..nodes {
        for &(parent, child) in edges {
            columns[child] = columns[child].max(columns[parent] + 1);
        }
    }
    let mut last_first: Vec<_> = (0..nodes).collect();
    last_first.sort_by_key(|&node| std::cmp::Reverse(columns[node]));
    for node in last_first {
        let children = edges.iter().filter(|edge| edge.0 == node).map(|edge| columns[edge.1]);
        columns[node] = children.min().map_or(columns[node], |nearest| nearest.saturating_sub(1));
    }
    columns
}

/// Centres each column, in the order of what leads into it. Returns the height of the whole.
fn stack(slots: &mut [Slot]) -> usize {
    let mut columns = vec![Vec::new(); slots.iter().map(|slot| slot.column + 1).max().unwrap_or(0)];
    slots.iter().enumerate().for_each(|(index, slot)| columns[slot.column].push(index));
    let extent = |column: &[usize], slots: &[Slot]| -> usize {
        column.iter().map(|&index| slots[index].height + ROW_GAP).sum()
    };
    let tallest = columns.iter().map(|column| extent(column, slots)).max().unwrap_or(ROW_GAP);
    for mut column in columns {
        column.sort_by_key(|&index| {
            let feeders = &slots[index].feeders;
            let sum: usize = feeders.iter().map(|&feeder| slots[feeder].middle()).sum();
            sum.checked_div(feeders.len()).unwrap_or(usize::MAX)
        });
        let mut top = MARGIN + (tallest - extent(&column, slots)) / 2;
        for index in column {
            slots[index].top = top;
            top += slots[index].height + ROW_GAP;
        }
    }
    tallest - ROW_GAP + 2 * MARGIN
}

fn path(route: &[usize], slots: &[Slot]) -> String {
    let mut path = String::new();
    for step in route.windows(2) {
        let (from, to) = (&slots[step[0]], &slots[step[1]]);
        let (start, end) = (from.left() + NODE_WIDTH, to.left());
        let (verb, bend) = (if path.is_empty() { 'M' } else { 'L' }, start.midpoint(end));
        let (from, to) = (from.middle(), to.middle());
        _ = write!(path, "{verb}{start} {from}C{bend} {from} {bend} {to} {end} {to}");
    }
    path
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn nodes_fit_apart_and_edges_run_forward() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..200 {
            let pairs =
                (0..12_usize).flat_map(|parent| (0..parent).map(move |child| (parent, child)));
            let edges: Vec<_> = pairs.filter(|_| random.random_bool(0.2)).collect();
            let Layout { width, height, corners, .. } = Layout::new(12, &edges);
            for (index, &(x, y)) in corners.iter().enumerate() {
                assert!(x + NODE_WIDTH <= width && y + NODE_HEIGHT <= height, "{edges:?}");
                let is_apart =
                    |other: &(usize, usize)| other.0 != x || other.1.abs_diff(y) > NODE_HEIGHT;
                assert!(corners[..index].iter().all(is_apart), "{edges:?}");
            }
            assert!(edges.iter().all(|&(parent, child)| corners[parent].0 < corners[child].0));
        }
    }
}
