//! Estimates cosines from sketches, to tell which rows are worth reading.
//!
//! The query keeps three bits a dimension, as three planes of bits, so a dot product with a row's signs is three
//! population counts. The estimate has no bias, and its spread is known for each row.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u64x8};

use super::rows::{Row, View};
use super::simd::{self, level};
use super::sketch::{Residual, Sketches};
use crate::disk::Line;

/// The step between the query's eight levels, in standard deviations of its values.
const STEP: f32 = 0.62;
/// An estimate's standard deviation, over the query's length and the row's factor. Signs alone give sqrt(1 - 2/pi).
const NOISE: f32 = 0.64;
/// Sketches are asked for this many rows before they are read.
const AHEAD: usize = 32;

pub(super) struct Estimator<'a> {
    sketches: &'a Sketches,
    /// For each line of a sketch, the query's bits of weight 1, 2 and -4.
    planes: Vec<[[u64; 8]; 3]>,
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
        bound - margin * self.noise * floats(self.sketches.lines.row(row as usize))[0]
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
        planes: &[[[u64; 8]; 3]],
        rows: &[Row],
        margin: f32,
        bounds: &mut [f32],
    ) {
        let intercept = self.intercept + margin * self.noise;
        let (fours, rest) = rows.as_chunks::<4>();
        let (whole, last) = bounds[..rows.len()].as_chunks_mut::<4>();
        for (at, (four, bounds)) in fours.iter().zip(whole).enumerate() {
            for &row in fours.get(at + AHEAD / 4).into_iter().flatten() {
                self.sketches.lines.row(row as usize)[..planes.len()]
                    .iter()
                    .for_each(simd::prefetch);
            }
            *bounds = self.bound_four(simd, planes, four, intercept);
        }
        if !rest.is_empty() {
            let four = std::array::from_fn(|at| rest[at.min(rest.len() - 1)]);
            let four = self.bound_four(simd, planes, &four, intercept);
            last.iter_mut().zip(four).for_each(|(last, bound)| *last = bound);
        }
    }

    /// The four sums share each 64-bit lane, so that one sum across the lanes serves them all.
    #[inline(always)]
    fn bound_four(
        &self,
        simd: impl Simd,
        planes: &[[[u64; 8]; 3]],
        rows: &[Row; 4],
        intercept: f32,
    ) -> [f32; 4] {
        /// Keeps a negative sum from borrowing from its neighbour.
        const BIAS: u64 = 0x8000_8000_8000_8000;
        let (mut sums, mut terms) = (u64x8::splat(simd, 0), [[0.0; 2]; 4]);
        for place in (0..4).rev() {
            let sketch = &self.sketches.lines.row(rows[place] as usize)[..planes.len()];
            sums <<= 16;
            for (&line, &[ones, twos, fours]) in sketch.iter().zip(planes) {
                let signs = u64x8::from_slice(simd, &bytemuck::cast::<_, [u64; 8]>(line));
                let ones = (signs & u64x8::from_slice(simd, &ones)).count_ones();
                let twos = (signs & u64x8::from_slice(simd, &twos)).count_ones();
                let fours = (signs & u64x8::from_slice(simd, &fours)).count_ones();
                sums += ones + ((twos - fours - fours) << 1);
            }
            terms[place] = floats(sketch);
        }
        let sums = sums.reduce_sum().wrapping_add(BIAS) ^ BIAS;
        std::array::from_fn(|place| {
            let (sum, [factor, offset]) = (f32::from((sums >> (16 * place)) as i16), terms[place]);
            (sum * self.slope + intercept) * factor + offset + self.base
        })
    }
}

#[inline(always)]
fn floats(sketch: &[Line]) -> [f32; 2] {
    bytemuck::cast_ref::<_, [[f32; 2]; 8]>(&sketch[sketch.len() - 1])[7]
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
