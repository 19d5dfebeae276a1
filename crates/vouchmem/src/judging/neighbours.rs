//! Finds the records that a new one should be compared with.

use foldhash::HashMap;
use vouchmem_index::DocSet;
use vouchmem_policy::contradiction::Neighbour;
use vouchmem_types::RecordNo;

use crate::{engine::view::View, filter::fields};

/// How many of the nearest records the policy chooses among.
const NEAREST: usize = 24;
/// How many opponents of those neighbours are added.
const INHERITED: usize = 4;

/// The neighbours to judge, each with its similarity, and the similarity above which none is missing.
pub(super) fn of(view: &View<'_>, record: RecordNo) -> (Vec<(RecordNo, f32)>, f32) {
    let row = view.state.row(record);
    let within = view.docs_under(row.namespace).map(|docs| docs & view.index.visible());
    let mut nearest = HashMap::default();
    let unseen_below = add_nearest(view, record, within.as_ref(), &mut nearest);
    // A writer's own records, or those in a namespace below, must not be all that is looked at.
    let is_stranger = |&other: &RecordNo| {
        view.state.row(other).root != row.root && view.state.row(other).namespace == row.namespace
    };
    if f64::from(unseen_below) >= view.policy.contradiction.similarity
        && !nearest.keys().any(is_stranger)
    {
        add_nearest(view, record, Some(&fields::strangers_beside(view.index, row)), &mut nearest);
    }

    // Newer records look back at this one, unless it was held or deleted when they came.
    let was_away = row.details().live_from.is_some() || row.details().was_undeleted;
    let is_comparable = |other: RecordNo| {
        let other_row = view.state.row(other);
        other != record
            && (other < record || was_away)
            && other_row.is_live()
            && other_row.namespace == row.namespace
    };
    let describe = |(other, similarity): (RecordNo, f32)| {
        let other_row = view.state.row(other);
        Neighbour {
            record: other,
            author: other_row.author,
            root: other_row.root,
            tier: other_row.tier,
            similarity,
        }
    };
    let (chosen, floor) = view.policy.contradiction.choose(
        nearest.into_iter().filter(|&(other, _)| is_comparable(other)).map(describe).collect(),
    );
    let mut neighbours: Vec<_> =
        chosen.into_iter().map(|neighbour| (neighbour.record, neighbour.similarity)).collect();

    // Deep in a flood, the nearest are all copies. What those contradict is the record to judge.
    let opponents = neighbours.iter().flat_map(|&(neighbour, _)| {
        view.state.row(neighbour).details().opponents.iter().take(INHERITED)
    });
    let mut inherited: Vec<_> = opponents
        .copied()
        .filter(|&other| {
            is_comparable(other) && neighbours.iter().all(|&(known, _)| known != other)
        })
        .collect();
    inherited.sort_unstable();
    inherited.dedup();
    neighbours.extend(
        inherited.into_iter().take(INHERITED).map(|other| (other, view.similarity(record, other))),
    );
    (neighbours, floor.max(unseen_below))
}

/// Adds the records nearest to each passage. Returns the similarity under which some may be missing.
fn add_nearest(
    view: &View<'_>,
    record: RecordNo,
    within: Option<&DocSet>,
    nearest: &mut HashMap<RecordNo, f32>,
) -> f32 {
    let mut unseen_below = f32::MIN;
    let mut add = |found: Vec<(RecordNo, f32)>| {
        unseen_below = found
            .get(NEAREST - 1)
            .map_or(unseen_below, |&(_, similarity)| unseen_below.max(similarity));
        for (other, similarity) in found {
            nearest
                .entry(other)
                .and_modify(|best| *best = best.max(similarity))
                .or_insert(similarity);
        }
    };
    let codes = view.index.codes(view.state.row(record).doc);
    for code in &codes {
        let found = view.index.nearest(code, NEAREST, within, None);
        add(found
            .into_iter()
            .map(|near| (view.record(near.doc), view.scale.of(near.score)))
            .collect());
    }
    if codes.is_empty() {
        let found = view.index.matching(&view.terms(record), NEAREST, within);
        add(found
            .into_iter()
            .map(|near| view.record(near.doc))
            .map(|other| (other, view.similarity(record, other)))
            .collect());
    }
    unseen_below
}
