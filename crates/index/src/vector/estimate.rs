//! Estimates cosines from sketches, to tell which rows are worth reading.
//!
//! The query keeps three bits a dimension, as three planes of bits, so a dot product with a row's signs is three
//! population counts. The estimate has no bias, and its spread is known for each row.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, f32x16, u64x8};

use super::rows::{Row, View};
use super::simd::{self, Planes, level, sum_where_set};
use super::sketch::{Residual, Sketches};

/// The step between the query's eight levels, in standard deviations of its values.
const STEP: f32 = 0.62;
/// An estimate's standard deviation, over the query's length and the row's factor. Signs alone give sqrt(1 - 2/pi).
const NOISE: f32 = 0.64;

pub(super) struct Estimator<'a> {
    sketches: &'a Sketches,
    /// The query, for each line of a sketch.
    planes: Vec<Planes>,
    /// The query's dot product with a row's signs is `slope` times its sum over the set bits, plus `intercept`.
    slope: f32,
    intercept: f32,
    noise: f32,
    /// What the centre adds to every cosine.
    base: f32,
}

impl<'a> Estimator<'a> {
    pub fn new(sketches: &'a Sketches, query: View) -> Self {
        let mut residual = Residual::default();
        sketches.centre.subtract(query, &mut residual);
        dispatch!(level(), simd => Self::quantise(simd, sketches, &residual))
    }

    #[inline(always)]
    fn quantise(simd: impl Simd, sketches: &'a Sketches, query: &Residual) -> Self {
        let step = STEP * (query.square / query.values.len() as f32).sqrt().max(1e-12);
        let mut planes = vec![[[0; 8]; 3]; sketches.lines.width()];
        let zero = f32x16::splat(simd, 0.0);
        let (mut sum, mut agreement) = (zero, zero);
        for (at, values) in query.values.as_chunks::<16>().0.iter().enumerate() {
            let values = f32x16::from_slice(simd, values);
            let levels = (values * (1.0 / step)).round_ties_even().max(-4.0).min(3.0);
            sum += levels;
            agreement += levels * values;
            let mut rest = levels;
            for (plane, weight) in [(2, -4.0), (1, 2.0), (0, 1.0)] {
                let set = if plane == 2 { zero.simd_gt(rest) } else { rest.simd_ge(weight) };
                rest = set.select(rest - weight, rest);
                planes[at / 32][plane][at / 4 % 8] |= set.to_bitmask() << (at % 4 * 16);
            }
        }
        let [sum, agreement] = [sum, agreement].map(|it| it.as_slice().iter().sum::<f32>());
        let unit = query.square / agreement.max(f32::MIN_POSITIVE);
        Self {
            sketches,
            planes,
            slope: 2.0 * unit,
            intercept: -unit * sum,
            noise: NOISE * query.square.sqrt(),
            base: query.along_centre + sketches.square,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, row: Row) {
        match self.sketches.lines.row(row as usize) {
            [line] => simd::prefetch(line),
            lines => lines.iter().for_each(simd::prefetch),
        }
    }

    /// The estimate of a row's cosine, from its `bound` at `margin`.
    #[inline]
    pub fn without_margin(&self, row: Row, bound: f32, margin: f32) -> f32 {
        let sketch: &[f32] = bytemuck::cast_slice(self.sketches.lines.row(row as usize));
        bound - margin * self.noise * sketch[sketch.len() - 2]
    }

    /// Sets `bounds` to each row's estimate plus `margin` standard deviations.
    pub fn bound(&self, rows: &[Row], margin: f32, bounds: &mut [f32]) {
        dispatch!(level(), simd => match self.planes[..] {
            // A known width lets the compiler keep the query in registers.
            [line] => self.bound_with(simd, &[line], rows, margin, bounds),
            [first, second] => self.bound_with(simd, &[first, second], rows, margin, bounds),
            _ => self.bound_with(simd, &self.planes, rows, margin, bounds),
        });
    }

    #[inline(always)]
    fn bound_with(
        &self,
        simd: impl Simd,
        planes: &[Planes],
        rows: &[Row],
        margin: f32,
        bounds: &mut [f32],
    ) {
        let intercept = self.intercept + margin * self.noise;
        let (eights, rest) = rows.as_chunks::<8>();
        let (whole, last) = bounds[..rows.len()].as_chunks_mut::<8>();
        for (eight, bounds) in eights.iter().zip(whole) {
            *bounds = self.bound_eight(simd, planes, eight, intercept);
        }
        if !rest.is_empty() {
            let eight = std::array::from_fn(|at| rest[at.min(rest.len() - 1)]);
            last.copy_from_slice(&self.bound_eight(simd, planes, &eight, intercept)[..rest.len()]);
        }
    }

    /// Four rows' sums share each 64-bit lane, so that one sum across the lanes serves them all.
    #[inline(always)]
    fn bound_eight<S: Simd>(
        &self,
        simd: S,
        planes: &[Planes],
        rows: &[Row; 8],
        intercept: f32,
    ) -> [f32; 8] {
        /// Keeps a negative sum from borrowing from its neighbour.
        const BIAS: u64 = 0x8000_8000_8000_8000;
        let zero = u64x8::splat(simd, 0);
        let (mut packed, mut ends) = ([0; 2], zero);
        for half in (0..2).rev() {
            let mut sums = zero;
            for place in (0..4).rev() {
                let sketch =
                    self.sketches.lines.row_of(rows[4 * half + place] as usize, planes.len());
                let (mut sum, mut signs) = (zero, zero);
                for (&line, planes) in sketch.iter().zip(planes) {
                    signs = u64x8::from_slice(simd, &bytemuck::cast::<_, [u64; 8]>(line));
                    sum += sum_where_set(simd, signs, planes);
                }
                sums = (sums << 16) + sum;
                // Collects the last word of each sketch, which holds its floats.
                ends = signs.slide::<7>(ends);
            }
            packed[half] = sums.reduce_sum().wrapping_add(BIAS) ^ BIAS;
        }
        let sums = bytemuck::cast::<_, [i16; 8]>(packed).map(f32::from);
        let ends: f32x16<S> = ends.bitcast();
        let (factors, offsets) = (ends.unzip_low(ends).split().0, ends.unzip_high(ends).split().0);
        ((f32x8::from_slice(simd, &sums) * self.slope + intercept) * factors + offsets + self.base)
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::rows::Rows;
    use crate::vector::simd::levels;

    #[test]
    fn estimates_have_the_stated_spread_on_every_path() {
        for dimensions in [192, 384, 512, 1536] {
            let (rows, mut sketches) = (Rows::random(2050, dimensions), None);
            Sketches::update(&mut sketches, &rows);
            let (sketches, all) = (sketches.unwrap(), (1..2050).collect::<Vec<Row>>());
            let estimator = Estimator::new(&sketches, rows.view(0));
            // The shares of a normal distribution that lie under each margin.
            for (margin, expected) in [(0.0, 0.5), (1.0, 0.84), (2.0, 0.98)] {
                let (mut bounds, mut others) = (vec![0.0; all.len()], vec![0.0; all.len()]);
                estimator.bound(&all, margin, &mut bounds);
                let held =
                    all.iter().zip(&bounds).filter(|&(&row, &bound)| rows.between(0, row) <= bound);
                let share = held.count() as f32 / all.len() as f32;
                assert!((share - expected).abs() < 0.05, "{dimensions}, {margin}: {share}");
                for (name, level) in levels() {
                    dispatch!(level, simd => estimator.bound_with(simd, &estimator.planes, &all, margin, &mut others));
                    assert_eq!(others, bounds, "{name}");
                }
            }
        }
    }
}
