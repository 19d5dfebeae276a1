//! Finds each node's near neighbours: k-means parts the nodes into cells, and a node visits the cells nearest to it.

use super::Site;
use super::buckets::Buckets;
use super::nearest::Nearest;
use crate::vector::Code;
use crate::vector::rows::Row;

/// The mean number of nodes in a cell, and the number of cells that a node visits.
const CELL: usize = 256;
const VISITS: usize = 32;
/// The neighbours that are found for a node.
const CANDIDATES: usize = 64;
/// A node visits only one part of a cell that is larger than this, which keeps the work linear.
const LARGEST_BLOCK: usize = 8 * CELL;
/// k-means runs this many rounds, on this many nodes for each cell.
const ROUNDS: usize = 3;
const SAMPLE_PER_CELL: usize = 48;

/// Calls `each` with every node and its neighbours. Nodes come cell by cell, so their neighbours are often cached.
pub(super) fn neighbours(
    site: Site,
    nodes: &[Row],
    mut each: impl FnMut(Row, &[Row]),
) -> Option<()> {
    let view = |node: u32| site.rows.view(nodes[node as usize]);
    let centres = centres(site, nodes)?;
    let visited: Nearest<VISITS> = nearest_centres(site, nodes, &centres)?;
    let visits = |skip, take| {
        let visited = &visited;
        let of = move |node| visited.of(node).skip(skip).take(take).map(move |cell| (cell, node));
        Buckets::new(centres.len(), (0..nodes.len() as u32).flat_map(of))
    };
    let homes = visits(0, 1);
    let guests = visits(1, VISITS);
    drop(visited);

    let mut nearest = Nearest::<CANDIDATES>::new(nodes.len(), nodes.len());
    // A node's own cell goes first, after which few members of the others get into its list.
    for visitors in [&homes, &guests] {
        for cell in 0..centres.len() {
            let (members, visitors) = (homes.get(cell), visitors.get(cell));
            let blocks = members.len().div_ceil(LARGEST_BLOCK);
            for block in 0..blocks {
                // Members are dealt out and visitors cut in runs, so that the blocks are linked to each other.
                let members: Vec<_> = members.iter().copied().skip(block).step_by(blocks).collect();
                let run = visitors.len() * block / blocks..visitors.len() * (block + 1) / blocks;
                nearest.visit(site, (&members, view), (&visitors[run], view))?;
            }
        }
    }
    let mut candidates = Vec::new();
    for &node in (0..centres.len()).flat_map(|cell| homes.get(cell)) {
        site.go_on()?;
        candidates.clear();
        candidates.extend(nearest.of(node).map(|other| nodes[other as usize]));
        each(nodes[node as usize], &candidates);
    }
    Some(())
}

/// Spherical k-means. The nodes are scrambled, so the first of them are a fair start and a fair sample.
fn centres(site: Site, nodes: &[Row]) -> Option<Vec<Code>> {
    let count = nodes.len().div_ceil(CELL);
    let mut centres: Vec<Code> =
        nodes[..count].iter().map(|&row| site.rows.view(row).into()).collect();
    let sample = &nodes[..nodes.len().min(count * SAMPLE_PER_CELL)];
    for _ in 0..ROUNDS {
        let nearest: Nearest<16> = nearest_centres(site, sample, &centres)?;
        let homes = (0..).zip(sample).flat_map(|(at, &row)| Some((nearest.of(at).next()?, row)));
        let cells = Buckets::new(count, homes);
        for (cell, centre) in centres.iter_mut().enumerate() {
            if !cells.get(cell).is_empty() {
                *centre = Code::of_rotated(&site.rows.sum(cells.get(cell).iter().copied()));
            }
        }
    }
    Some(centres)
}

fn nearest_centres<const LENGTH: usize>(
    site: Site,
    nodes: &[Row],
    centres: &[Code],
) -> Option<Nearest<LENGTH>> {
    let mut nearest = Nearest::new(nodes.len(), centres.len());
    let [cells, visitors] = [centres.len(), nodes.len()].map(|len| Vec::from_iter(0..len as u32));
    for cells in cells.chunks(2 * CELL) {
        nearest.visit(
            site,
            (cells, |cell| centres[cell as usize].view()),
            (&visitors, |node| site.rows.view(nodes[node as usize])),
        )?;
    }
    Some(nearest)
}
