//! Activations, with a row for each feature and a column for each token.

use std::ops::Range;

use rten_simd::SimdUnaryOp;

/// Rows are padded to a multiple of this many values, which every SIMD width divides.
pub(super) const LANES: usize = 16;

/// A row-major matrix whose rows start on cache lines. Columns never affect one another, so the
/// padding may hold anything.
pub(super) struct Matrix {
    buffer: Vec<f32>,
    start: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let buffer = vec![0.0; rows * columns.next_multiple_of(LANES) + LANES];
        let start = buffer.as_ptr().align_offset(LANES * size_of::<f32>()).min(LANES);
        Self { buffer, start, rows, columns }
    }

    /// The distance from one row to the next.
    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    pub fn values(&self) -> &[f32] {
        &self.buffer[self.start..][..self.rows * self.stride()]
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        let length = self.rows * self.stride();
        &mut self.buffer[self.start..][..length]
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values()[row * self.stride()..][..self.columns]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let (stride, columns) = (self.stride(), self.columns);
        self.values_mut().chunks_exact_mut(stride).map(move |row| &mut row[..columns])
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> {
        self.values().iter().skip(column).step_by(self.stride()).copied()
    }

    pub fn add_to_column(&mut self, column: usize, values: &[f32]) {
        self.rows_mut().zip(values).for_each(|(row, value)| row[column] += value);
    }

    /// Copies out the part in `rows` and `columns`.
    pub fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let mut part = Self::zeros(rows.len(), columns.len());
        for (target, row) in part.rows_mut().zip(rows) {
            target.copy_from_slice(&self.row(row)[columns.clone()]);
        }
        part
    }

    /// Copies out the first column of each span.
    pub fn first_columns(&self, spans: &[Range<usize>]) -> Self {
        let mut firsts = Self::zeros(self.rows, spans.len());
        for (column, span) in spans.iter().enumerate() {
            firsts.add_to_column(column, &self.column(span.start).collect::<Vec<_>>());
        }
        firsts
    }

    /// Copies `part` in, with its corner at `row` and `column`.
    pub fn paste(&mut self, row: usize, column: usize, part: &Self) {
        for (source, target) in (0..part.rows).zip(self.rows_mut().skip(row)) {
            target[column..][..part.columns].copy_from_slice(part.row(source));
        }
    }

    /// Updates each value with the entry of `by_column` for its column.
    fn update(&mut self, by_column: &[f32], update: impl Fn(f32, f32) -> f32) {
        for row in self.rows_mut() {
            row.iter_mut()
                .zip(by_column)
                .for_each(|(value, other)| *value = update(*value, *other));
        }
    }

    fn fold_columns(&self, initial: f32, fold: impl Fn(f32, f32) -> f32) -> Vec<f32> {
        let mut folded = vec![initial; self.stride()];
        for row in self.values().chunks_exact(self.stride()) {
            folded.iter_mut().zip(row).for_each(|(total, value)| *total = fold(*total, *value));
        }
        folded
    }

    /// Gives each column mean 0 and variance 1.
    pub fn standardize(&mut self, epsilon: f32) {
        let share = (self.rows as f32).recip();
        let sums = self.fold_columns(0.0, |sum, value| sum + value);
        self.update(&sums, |value, sum| value - sum * share);
        let mut scales = self.fold_columns(0.0, |sum, value| sum + value * value);
        scales.iter_mut().for_each(|scale| *scale = (*scale * share + epsilon).sqrt().recip());
        self.update(&scales, |value, scale| value * scale);
    }

    /// Turns each column, multiplied by `scale`, into probabilities.
    pub fn softmax(&mut self, scale: f32) {
        let peaks =
            self.fold_columns(f32::MIN, |peak, value| if value > peak { value } else { peak });
        // The floor keeps out subnormal numbers, which are slow to multiply.
        self.update(&peaks, |value, peak| ((value - peak) * scale).clamp(-50.0, 0.0));
        rten_vecmath::Exp {}.map_mut(self.values_mut());
        let mut shares = self.fold_columns(0.0, |sum, value| sum + value);
        shares.iter_mut().for_each(|share| *share = share.recip());
        self.update(&shares, |value, share| value * share);
    }

    pub fn gelu(&mut self) {
        rten_vecmath::Gelu {}.map_mut(self.values_mut());
    }
}
