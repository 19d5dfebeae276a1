//! The matrix product, in portable SIMD.
//!
//! Tokens lie along the SIMD lanes and the left operand is read one value at a time. So weights
//! are used where they lie in the mapped file, with none of the repacking at load that a general
//! GEMM needs, and a token's result is the same in any batch.

#![allow(unsafe_code)]

use std::array::from_fn;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::matrix::{LANES, Matrix};

/// The rows that one pass over the right operand serves.
pub(super) const BLOCK_ROWS: usize = 8;

/// A strided view of the left operand. Its depth is the right operand's number of rows.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    values: &'a [f32],
    rows: usize,
    row_stride: usize,
    depth_stride: usize,
}

impl<'a> Left<'a> {
    pub fn row_major(values: &'a [f32], rows: usize) -> Self {
        Self { values, rows, row_stride: values.len() / rows, depth_stride: 1 }
    }

    /// The transpose of `matrix`, from `row` down and for `columns`.
    pub fn transposed(matrix: &'a Matrix, row: usize, columns: std::ops::Range<usize>) -> Self {
        let values = &matrix.values()[row * matrix.stride() + columns.start..];
        Self { values, rows: columns.len(), row_stride: 1, depth_stride: matrix.stride() }
    }

    pub fn times(self, right: &Matrix) -> Matrix {
        let mut output = Matrix::zeros(self.rows, right.columns);
        Product { left: self, right, output: output.values_mut(), upcoming: &[] }.dispatch();
        output
    }
}

/// `output += left * right`, where `output` has the stride of `right`.
pub(super) struct Product<'a> {
    pub left: Left<'a>,
    pub right: &'a Matrix,
    pub output: &'a mut [f32],
    /// Memory to bring into the cache meanwhile.
    pub upcoming: &'a [u8],
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        self.run(
            isa,
            #[inline(always)]
            |left, right, sum| isa.f32().mul_add(left, right, sum),
        );
    }
}

impl Product<'_> {
    #[inline(always)]
    pub fn run<I: Isa>(mut self, isa: I, multiply_add: impl Fn(I::F32, I::F32, I::F32) -> I::F32) {
        // AVX-512 has the registers for 8 x 3 sums, and AVX2 for 4 x 3.
        if isa.f32().len() == LANES {
            self.tiles::<I, BLOCK_ROWS>(isa, &multiply_add);
        } else {
            self.tiles::<I, { BLOCK_ROWS / 2 }>(isa, &multiply_add);
        }
    }

    #[inline(always)]
    fn tiles<I: Isa, const ROWS: usize>(
        &mut self,
        isa: I,
        multiply_add: &impl Fn(I::F32, I::F32, I::F32) -> I::F32,
    ) {
        let lanes = isa.f32().len();
        for row in (0..self.left.rows).step_by(ROWS) {
            let mut column = 0;
            while column < self.right.columns {
                column += match (self.right.columns - column).div_ceil(lanes) {
                    1 => self.tile::<I, ROWS, 1>(isa, multiply_add, row, column),
                    2 | 4 => self.tile::<I, ROWS, 2>(isa, multiply_add, row, column),
                    _ => self.tile::<I, ROWS, 3>(isa, multiply_add, row, column),
                };
            }
        }
    }

    /// Computes the tile whose corner is at `row` and `column`, and returns its width.
    #[inline(always)]
    fn tile<I: Isa, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        isa: I,
        multiply_add: &impl Fn(I::F32, I::F32, I::F32) -> I::F32,
        row: usize,
        column: usize,
    ) -> usize {
        let (ops, left, depth) = (isa.f32(), self.left, self.right.rows);
        let (lanes, stride) = (ops.len(), self.right.stride());
        assert!(column + VECTORS * lanes <= stride);
        let right = &self.right.values()[column..];
        // Rows past the end repeat the last one, and are not stored.
        let left_rows: [&[f32]; ROWS] = from_fn(|offset| {
            let start = (row + offset).min(left.rows - 1) * left.row_stride;
            &left.values[start..=start + (depth - 1) * left.depth_stride]
        });
        let upcoming = std::mem::take(&mut self.upcoming);
        let upcoming_stride = upcoming.len() / depth;

        let mut sums = [[ops.zero(); VECTORS]; ROWS];
        for step in 0..depth {
            ops.prefetch(upcoming.as_ptr().wrapping_add(step * upcoming_stride).cast());
            let mut vectors = [ops.zero(); VECTORS];
            for (index, vector) in vectors.iter_mut().enumerate() {
                // SAFETY: `right` has `depth` rows, and the assertion keeps the load within one.
                *vector =
                    unsafe { ops.load_ptr(right.as_ptr().add(step * stride + index * lanes)) };
            }
            for (sums, left_row) in sums.iter_mut().zip(left_rows) {
                // SAFETY: each of `left_rows` was sliced to reach the last step.
                let value = ops.splat(unsafe { *left_row.get_unchecked(step * left.depth_stride) });
                for (sum, vector) in sums.iter_mut().zip(vectors) {
                    *sum = multiply_add(value, vector, *sum);
                }
            }
        }
        for (offset, sums) in sums.into_iter().enumerate() {
            if row + offset < left.rows {
                for (index, sum) in sums.into_iter().enumerate() {
                    let output =
                        &mut self.output[(row + offset) * stride + column + index * lanes..];
                    ops.store(ops.add(ops.load(output), sum), output);
                }
            }
        }
        VECTORS * lanes
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rten_simd::isa;

    use super::*;

    fn agrees_with_plain_loops(isa: impl Isa) {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..100 {
            let [rows, depth, columns] = [20, 40, 100].map(|most| random.random_range(1..most));
            let [left, right] = [rows, columns].map(|columns| {
                let mut matrix = Matrix::zeros(depth, columns);
                matrix.values_mut().fill_with(|| random.random_range(-9..9) as f32);
                matrix
            });
            let mut output = Matrix::zeros(rows, columns);
            output.values_mut().fill(1.0);
            let view = Left::transposed(&left, 0, 0..rows);
            Product { left: view, right: &right, output: output.values_mut(), upcoming: &[] }
                .eval(isa);
            for (row, column) in (0..rows * columns).map(|index| (index / columns, index % columns))
            {
                let terms =
                    left.column(row).zip(right.column(column)).map(|(left, right)| left * right);
                assert_eq!(output.row(row)[column], 1.0 + terms.sum::<f32>());
            }
        }
    }

    #[test]
    fn every_instruction_set_of_this_cpu_agrees_with_plain_loops() {
        agrees_with_plain_loops(isa::GenericIsa::new());
        #[cfg(target_arch = "x86_64")]
        {
            isa::Avx2Isa::new().into_iter().for_each(agrees_with_plain_loops);
            isa::Avx512Isa::new().into_iter().for_each(agrees_with_plain_loops);
        }
        #[cfg(target_arch = "aarch64")]
        isa::ArmNeonIsa::new().into_iter().for_each(agrees_with_plain_loops);
    }
}
