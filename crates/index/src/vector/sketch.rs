//! One bit a dimension: which side of the data's centre a vector lies on.
//!
//! Measuring from the centre keeps the bits informative when all vectors share a direction.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::rows::{Row, Rows, View, spaced};
use super::simd::level;
use crate::Error;
use crate::disk::{Column, Line, Loader, SavedColumn, Saver, ensure};

/// Up to this many rows are scanned exactly, and an index has no sketches until it has as many.
pub(super) const EXACT_ROWS: usize = 2048;
/// Narrower rows, in cache lines, cost little more to read than their sketches.
const NARROWEST: usize = 3;
/// The centre is taken afresh each time the rows double, up to this many.
const LAST_CENTRING: Row = 1 << 19;
const CENTRE_SAMPLE: usize = 1024;

/// The mean of some unit vectors.
pub(super) struct Centre(Vec<f32>);

/// A vector less the centre.
#[derive(Default)]
pub(super) struct Residual {
    pub values: Vec<f32>,
    /// A bit for each value, set if it is positive.
    pub signs: Vec<u64>,
    /// The sum of the values' squares, and of their magnitudes.
    pub square: f32,
    magnitude: f32,
    /// The dot product with the centre.
    pub along_centre: f32,
}

impl Centre {
    pub fn of(rows: &Rows, among: Range<Row>) -> Self {
        let sample = spaced(among, CENTRE_SAMPLE);
        let share = 1.0 / sample.clone().count() as f32;
        Self(rows.sum(sample).iter().map(|sum| sum * share).collect())
    }

    /// The mean cosine over pairs of the vectors.
    pub fn square(&self) -> f32 {
        self.0.iter().map(|value| value * value).sum()
    }

    pub fn subtract(&self, view: View, residual: &mut Residual) {
        dispatch!(level(), simd => self.subtract_with(simd, view, residual));
    }

    /// Sums lane by lane and then in order, so that sketches are the same on every machine.
    #[inline(always)]
    fn subtract_with(&self, simd: impl Simd, view: View, residual: &mut Residual) {
        let Residual { values, signs, .. } = residual;
        values.resize(self.0.len(), 0.0);
        signs.resize(view.lines.len(), 0);
        for ((value, &given), centre) in values.iter_mut().zip(view.values()).zip(&self.0) {
            *value = f32::from(given) * view.scale - centre;
        }
        let zero = f32x16::splat(simd, 0.0);
        let mut sums = [zero; 3];
        let lines = values.as_chunks::<64>().0.iter().zip(self.0.as_chunks::<64>().0);
        for (word, (values, centre)) in signs.iter_mut().zip(lines) {
            *word = 0;
            for at in [0, 16, 32, 48] {
                let values = f32x16::from_slice(simd, &values[at..at + 16]);
                *word |= values.simd_gt(zero).to_bitmask() << at;
                sums[0] += values * values;
                sums[1] += values.abs();
                sums[2] += values * f32x16::from_slice(simd, &centre[at..at + 16]);
            }
        }
        [residual.square, residual.magnitude, residual.along_centre] =
            sums.map(|sum| sum.as_slice().iter().sum());
    }
}

/// For each row, whole cache lines: its signs, and in the last eight bytes two floats that turn them into a cosine.
///
/// The first is the residual's square over its magnitude, and the second its dot product with the centre.
pub(super) struct Sketches {
    pub centre: Centre,
    /// The centre's square.
    pub square: f32,
    /// The number of rows that the centre was taken from.
    centred_at: Row,
    pub lines: Column<Line, { 1 << 15 }>,
    residual: Residual,
    sketch: Vec<Line>,
}

impl Sketches {
    /// The number of rows to take the centre from, if these rows have sketches.
    fn centring(rows: &Rows) -> Option<Row> {
        (rows.len() as usize >= EXACT_ROWS && rows.width() >= NARROWEST)
            .then(|| LAST_CENTRING.min(1 << rows.len().ilog2()))
    }

    fn new(rows: &Rows, centred_at: Row) -> Self {
        let width = (rows.width() + 1).div_ceil(8);
        let centre = Centre::of(rows, 0..centred_at);
        Self {
            square: centre.square(),
            centre,
            centred_at,
            lines: Column::new(width),
            residual: Residual::default(),
            sketch: vec![Line([0; 64]); width],
        }
    }

    /// Brings `sketches` up to date. The result depends on the rows alone, not on when this was called.
    pub fn update(sketches: &mut Option<Self>, rows: &Rows) {
        let Some(centred_at) = Self::centring(rows) else { return };
        sketches.take_if(|sketches| sketches.centred_at != centred_at);
        let sketches = sketches.get_or_insert_with(|| Self::new(rows, centred_at));
        (sketches.lines.len() as Row..rows.len()).for_each(|row| sketches.push(rows.view(row)));
    }

    fn push(&mut self, view: View) {
        self.centre.subtract(view, &mut self.residual);
        let Residual { ref signs, square, magnitude, along_centre, .. } = self.residual;
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.sketch);
        words[..signs.len()].copy_from_slice(signs);
        words[words.len() - 1] =
            bytemuck::cast([square / magnitude.max(f32::MIN_POSITIVE), along_centre]);
        self.lines.push(&self.sketch);
    }

    pub fn save(&mut self, saver: &mut Saver) -> Result<SavedColumn, Error> {
        self.lines.save(saver)
    }

    pub fn load(
        loader: &mut Loader,
        saved: Option<&SavedColumn>,
        rows: &Rows,
    ) -> Result<Option<Self>, Error> {
        let Some(centred_at) = Self::centring(rows) else { return Ok(None) };
        let empty = Self::new(rows, centred_at);
        let lines = Column::load(loader, saved.ok_or(Error::Manifest)?)?;
        ensure(lines.width() == empty.lines.width() && lines.len() == rows.len() as usize)?;
        Ok(Some(Self { lines, ..empty }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::simd::levels;

    #[test]
    fn every_path_gives_the_same_sketch() {
        let rows = Rows::random(50, 700);
        let centre = Centre::of(&rows, 0..50);
        let sketch = |level| {
            let mut it = Residual::default();
            dispatch!(level, simd => centre.subtract_with(simd, rows.view(7), &mut it));
            (it.signs, it.square, it.magnitude, it.along_centre)
        };
        levels().for_each(|(name, other)| assert_eq!(sketch(other), sketch(level()), "{name}"));
    }
}
