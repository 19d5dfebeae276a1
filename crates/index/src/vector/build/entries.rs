//! Chooses the nodes that walks start from, and sees to it that every node can be reached from them.

use super::Site;
use crate::vector::graph::{DEGREE, Links, is_marked, mark};
use crate::vector::rows::Row;

/// One remote entry is added for this many in the sample, from this many candidates. More would yield mostly outliers.
const SAMPLE_PER_REMOTE: usize = 4;
const CANDIDATES_PER_REMOTE: usize = 32;

/// The first `sample` nodes, some that are far from those, and any that no link can lead to.
pub(super) fn choose(
    site: Site,
    first: Row,
    nodes: &[Row],
    sample: usize,
    links: &mut [Links],
) -> Option<Vec<Row>> {
    let mut entries = with_remote(site, nodes, sample)?;
    let mut reached = vec![0; links.len().div_ceil(64)];
    entries.iter().for_each(|&entry| flood(links, entry - first, &mut reached));
    for &row in nodes {
        let node = row - first;
        if is_marked(&reached, node) {
            continue;
        }
        site.go_on()?;
        let near = links[node as usize];
        let mut hosts = near.into_iter().chain(near.iter().flat_map(|&it| links[it as usize]));
        match hosts.find(|&it| is_marked(&reached, it) && links[it as usize][DEGREE - 1] == it) {
            Some(host) => links[host as usize][DEGREE - 1] = node,
            None => entries.push(row),
        }
        flood(links, node, &mut reached);
    }
    entries.sort_unstable();
    Some(entries)
}

/// Each remote entry is the candidate farthest from all before it, so a cluster that the sample missed gets one.
fn with_remote(site: Site, nodes: &[Row], sample: usize) -> Option<Vec<Row>> {
    let (remote, (sample, others)) = (sample / SAMPLE_PER_REMOTE, nodes.split_at(sample));
    let mut candidates = others[..others.len().min(remote * CANDIDATES_PER_REMOTE)].to_vec();
    let (mut entries, mut nearest) = (sample.to_vec(), vec![-1.0f32; candidates.len()]);
    for at in 0..sample.len() + remote {
        site.go_on()?;
        if at == entries.len() {
            let farthest = (0..nearest.len()).min_by(|&a, &b| nearest[a].total_cmp(&nearest[b]));
            let Some(farthest) = farthest else { break };
            entries.push(candidates.swap_remove(farthest));
            nearest.swap_remove(farthest);
        }
        let mut place = 0;
        site.rows.score(site.rows.view(entries[at]), &candidates, |_, score| {
            nearest[place] = nearest[place].max(score);
            place += 1;
        });
    }
    Some(entries)
}

/// Marks all that can be reached from `start`.
fn flood(links: &[Links], start: u32, reached: &mut [u64]) {
    let mut pending = vec![start];
    mark(reached, start);
    while let Some(node) = pending.pop() {
        pending.extend(links[node as usize].iter().filter(|&&link| mark(reached, link)));
    }
}
