//! Finds the best of a list of rows, reading only those that their sketches cannot rule out.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::estimate::Estimator;
use super::rows::{Row, Rows, View};
use super::simd::level;
use crate::best::Best;
use crate::{DocSet, set_bits};

/// The floor is raised after about this many rows are scored.
const BATCH: usize = 32;

/// A query, and the rows that it is compared with.
pub(super) struct Probe<'a> {
    pub rows: &'a Rows,
    pub query: View<'a>,
    /// Absent when every row is read.
    pub estimator: Option<Estimator<'a>>,
}

impl Probe<'_> {
    /// No `scope` means all documents.
    #[inline(always)]
    pub fn is_in(&self, scope: Option<&DocSet>, row: Row) -> bool {
        scope.is_none_or(|scope| scope.contains(self.rows.owner(row)))
    }

    /// Offers `best` the rows, under `id`, whose estimate is within `margin` standard deviations of its floor.
    pub fn scan(&self, list: &[Row], margin: f32, best: &mut Best, id: impl Fn(Row) -> u32) {
        let score = |batch: &[Row], best: &mut Best| {
            self.rows.score(self.query, batch, |row, score| best.offer(id(row), score));
        };
        let Some(estimator) = &self.estimator else { return score(list, best) };
        let mut bounds = vec![f32::NEG_INFINITY; list.len().next_multiple_of(16)];
        estimator.bound(list, margin, &mut bounds);

        // The likeliest rows go first, as they raise the floor most.
        let mut floor = best.floor().unwrap_or(f32::MIN);
        let mut places = Vec::with_capacity(8 * BATCH);
        let mut batch = Vec::with_capacity(BATCH);
        for bar in [likely_bar(&bounds, best.k()), f32::MIN] {
            places.clear();
            dispatch!(level(), simd => reaching(simd, &bounds, bar.max(floor), &mut places));
            for places in places.chunks(BATCH) {
                batch.clear();
                for &place in places {
                    let bound = std::mem::replace(&mut bounds[place], f32::NEG_INFINITY);
                    batch.extend((bound >= floor).then_some(list[place]));
                }
                score(&batch, best);
                floor = best.floor().unwrap_or(floor);
            }
        }
    }
}

/// A bound that a few more than `k` reach: the `k`th greatest of the maxima of many interleaved parts.
fn likely_bar(bounds: &[f32], k: usize) -> f32 {
    let parts = k.saturating_mul(3).min(bounds.len()).next_multiple_of(16);
    if parts >= bounds.len() {
        return f32::MIN;
    }
    let mut maxima = vec![f32::MIN; parts];
    dispatch!(level(), _ => for bounds in bounds.chunks(parts) {
        for (maximum, &bound) in maxima.iter_mut().zip(bounds) {
            *maximum = if bound > *maximum { bound } else { *maximum };
        }
    });
    *maxima.select_nth_unstable_by(k + k / 2, |a, b| b.total_cmp(a)).1
}

/// Appends the places of the bounds that reach `bar`.
#[inline(always)]
fn reaching(simd: impl Simd, bounds: &[f32], bar: f32, places: &mut Vec<usize>) {
    for (word, bounds) in bounds.chunks(64).enumerate() {
        let mut mask = 0;
        for (at, bounds) in bounds.as_chunks::<16>().0.iter().enumerate() {
            mask |= f32x16::from_slice(simd, bounds).simd_ge(bar).to_bitmask() << (16 * at);
        }
        set_bits(mask).for_each(|bit| places.push(64 * word + bit));
    }
}
