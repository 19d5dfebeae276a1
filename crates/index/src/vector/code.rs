//! Turns a vector into int8 values, with no training.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use xxhash_rust::xxh3::xxh3_64;

use super::simd::level;
use crate::disk::Line;

pub(super) const MOST_DIMENSIONS: usize = 4096;
const ROUNDS: usize = 2;
/// The steps of a refinement in one step of its code.
pub(super) const FINE_STEPS: f32 = 254.0;

/// A vector, rotated and quantised. It serves as a stored vector and as a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub(super) lines: Vec<Line>,
    /// One over the length of the quantised vector.
    pub(super) scale: f32,
    /// For a precise query, what rounding left out, and the scale of the two together.
    pub(super) refinement: Option<Box<Code>>,
}

impl Code {
    /// Encodes a finite, non-zero vector of 1 to 4,096 dimensions. Its length does not matter.
    ///
    /// # Panics
    /// If it has more dimensions than that.
    pub fn new(vector: &[f32]) -> Self {
        dispatch!(level(), simd => quantise(&rotated(simd, vector)))
    }

    /// Encodes a query with 16 bits a dimension, so that only the rounding of the stored vectors blurs its scores.
    ///
    /// Added to an index, it is stored as [`new`](Self::new) would have made it.
    ///
    /// # Panics
    /// As [`new`](Self::new).
    pub fn precise(vector: &[f32]) -> Self {
        dispatch!(level(), simd => refined(&rotated(simd, vector)))
    }

    pub(super) fn of_rotated(values: &[f32]) -> Self {
        dispatch!(level(), _ => quantise(values))
    }

    pub(super) fn is_precise(&self) -> bool {
        self.refinement.is_some()
    }
}

// These use no operation whose result depends on the instruction set, so that codes are the same on every machine.

#[inline(always)]
fn rotated(simd: impl Simd, vector: &[f32]) -> Vec<f32> {
    assert!(vector.len() <= MOST_DIMENSIONS, "a vector has at most {MOST_DIMENSIONS} dimensions");
    let padded = vector.len().max(1).next_multiple_of(64);
    let mut buffer = vec![0.0; 2 * padded];
    let (values, spare) = buffer.split_at_mut(padded);
    let largest = largest_magnitude(vector);
    for (value, &given) in values.iter_mut().zip(vector) {
        *value = given / largest;
    }
    rotate(simd, values, spare);
    buffer.truncate(padded);
    buffer
}

#[inline(always)]
fn quantise(values: &[f32]) -> Code {
    let mut lines = vec![Line([0; 64]); values.len() / 64];
    let (factor, mut square) = (127.0 / largest_magnitude(values), 0);
    for (byte, &value) in bytemuck::cast_slice_mut(&mut lines).iter_mut().zip(values) {
        *byte = round(value * factor);
        square += i32::from(*byte) * i32::from(*byte);
    }
    Code { lines, scale: 1.0 / (square.max(1) as f32).sqrt(), refinement: None }
}

#[inline(always)]
fn refined(values: &[f32]) -> Code {
    let code = quantise(values);
    let mut lines = vec![Line([0; 64]); code.lines.len()];
    let (factor, mut square) = (127.0 / largest_magnitude(values), 0);
    let given = values.iter().zip(code.view().values());
    for (byte, (&value, &coarse)) in bytemuck::cast_slice_mut(&mut lines).iter_mut().zip(given) {
        *byte = round((value * factor - f32::from(coarse)) * FINE_STEPS);
        square += i64::from(i32::from(coarse) * FINE_STEPS as i32 + i32::from(*byte)).pow(2);
    }
    let scale = FINE_STEPS / (square.max(1) as f32).sqrt();
    Code { refinement: Some(Box::new(Code { lines, scale, refinement: None })), ..code }
}

/// Adding 1.5 x 2^23 leaves the nearest integer in the low bits.
#[inline(always)]
fn round(value: f32) -> i8 {
    ((value + 12_582_912.0).to_bits() as i8).max(-127)
}

#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    let mut largest = 1;
    for value in values {
        largest = value.abs().to_bits().max(largest);
    }
    f32::from_bits(largest)
}

/// Spreads the energy evenly over the dimensions: fixed random signs, then Hadamard butterflies.
///
/// The butterflies are in constant-geometry order, which is orthogonal for any even size, not just powers of two.
/// An even number of rounds leaves the result in `values`.
#[inline(always)]
fn rotate<'a>(simd: impl Simd, mut values: &'a mut [f32], mut spare: &'a mut [f32]) {
    static SIGNS: LazyLock<Vec<f32>> = LazyLock::new(|| {
        let sign = |at: u64| if xxh3_64(&at.to_le_bytes()) & 1 == 0 { 1.0 } else { -1.0 };
        (0..(ROUNDS * MOST_DIMENSIONS) as u64).map(sign).collect()
    });
    for signs in SIGNS.chunks(MOST_DIMENSIONS) {
        for (value, sign) in values.iter_mut().zip(signs) {
            *value *= sign;
        }
        for _ in 0..values.len().next_power_of_two().ilog2() {
            let (low, high) = values.split_at(values.len() / 2);
            let halves = low.as_chunks::<16>().0.iter().zip(high.as_chunks::<16>().0);
            for (pairs, (a, b)) in spare.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
                let (a, b) = (f32x16::from_slice(simd, a), f32x16::from_slice(simd, b));
                (a + b).zip_low(a - b).store_slice(&mut pairs[..16]);
                (a + b).zip_high(a - b).store_slice(&mut pairs[16..]);
            }
            std::mem::swap(&mut values, &mut spare);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::simd::levels;

    #[test]
    fn every_path_gives_the_same_code() {
        for dimensions in [1, 3, 100, 384, 4096] {
            let vector: Vec<f32> = (1..=dimensions).map(|at| (at as f32).sin()).collect();
            for (name, level) in levels() {
                assert_eq!(
                    dispatch!(level, simd => refined(&rotated(simd, &vector))),
                    Code::precise(&vector),
                    "{name}"
                );
            }
        }
    }
}
