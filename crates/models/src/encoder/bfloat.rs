//! Dense layers in bfloat16 with f32 sums, at twice the rate of f32 on AMD CPUs with AVX-512 BF16.
//!
//! Two neighbours along the depth share one 32-bit word, so the f32 product serves unchanged but
//! for its multiply instruction.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use rten_simd::isa::Avx512Isa;
use safetensors::Dtype;

use super::matrix::{LANES, Matrix};
use super::product::{BLOCK_ROWS, Left, Product};
use super::weights::Tensor;

/// Adds `weights * input` to `output`, or returns false where the CPU or the shape does not allow.
pub(super) fn try_accumulate(weights: &Tensor, input: &Matrix, output: &mut Matrix) -> bool {
    // Only AMD has SSE4a. The gain was measured on its CPUs, and is not assumed of others.
    let is_faster = is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a");
    let fits = is_faster && weights.columns.is_multiple_of(2 * LANES);
    let Some(isa) = Avx512Isa::new().filter(|_| fits) else { return false };
    // SAFETY: `isa` and the check above prove every feature that `accumulate` enables.
    unsafe { accumulate(isa, weights, input, output) };
    true
}

#[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq,avx512bf16")]
fn accumulate(isa: Avx512Isa, weights: &Tensor, input: &Matrix, output: &mut Matrix) {
    let right = pair_rows(input);
    let mut words = Matrix::zeros(BLOCK_ROWS, right.rows);
    for (block, output) in output.values_mut().chunks_mut(BLOCK_ROWS * input.stride()).enumerate() {
        let (start, rows) = (block * BLOCK_ROWS, output.len() / input.stride());
        let words = &mut words.values_mut()[..rows * right.rows];
        narrow(weights.bytes(start..start + rows), weights.dtype, words);
        let upcoming = weights.bytes(start + rows..start + 2 * rows);
        Product { left: Left::row_major(words, rows), right: &right, output, upcoming }.run(
            isa,
            #[inline(always)]
            // SAFETY: all these types are 512 plain bits, and the caller has proved the feature.
            |left, right, sum| unsafe {
                use std::mem::transmute_copy as cast;
                cast(&_mm512_dpbf16_ps(cast(&sum), cast(&left), cast(&right)))
            },
        );
    }
}

/// Rounds stored weights to bfloat16, two to a word.
#[target_feature(enable = "avx512f,avx512bf16")]
fn narrow(bytes: &[u8], dtype: Dtype, words: &mut [f32]) {
    let targets = words.as_chunks_mut::<LANES>().0.iter_mut();
    match dtype {
        Dtype::F32 => {
            for (target, source) in targets.zip(bytes.as_chunks::<128>().0) {
                // SAFETY: any 128 bytes are two vectors.
                let [low, high] = unsafe { transmute::<[u8; 128], [__m512; 2]>(*source) };
                *target = as_words(_mm512_cvtne2ps_pbh(high, low));
            }
        }
        Dtype::F16 => {
            for (target, source) in targets.zip(bytes.as_chunks::<64>().0) {
                // SAFETY: any 64 bytes are two half-width vectors.
                let [low, high] = unsafe { transmute::<[u8; 64], [__m256i; 2]>(*source) };
                *target =
                    as_words(_mm512_cvtne2ps_pbh(_mm512_cvtph_ps(high), _mm512_cvtph_ps(low)));
            }
        }
        _ => bytemuck::cast_slice_mut(words).copy_from_slice(bytes),
    }
}

fn as_words(vector: __m512bh) -> [f32; LANES] {
    // SAFETY: any 512 bits are sixteen floats.
    unsafe { transmute(vector) }
}

/// Rounds activations to bfloat16, and merges each two rows into one row of words.
#[target_feature(enable = "avx512f,avx512bw")]
fn pair_rows(input: &Matrix) -> Matrix {
    let round = |value: f32| value.to_bits().wrapping_add(0x7fff + (value.to_bits() >> 16 & 1));
    let (stride, mut paired) = (input.stride(), Matrix::zeros(input.rows / 2, input.columns));
    let pairs = input.values().chunks_exact(2 * stride).map(|pair| pair.split_at(stride));
    for (words, (even, odd)) in paired.values_mut().chunks_exact_mut(stride).zip(pairs) {
        let (even, odd) = (even.as_chunks::<LANES>().0, odd.as_chunks::<LANES>().0);
        for ((words, even), odd) in words.as_chunks_mut::<LANES>().0.iter_mut().zip(even).zip(odd) {
            for lane in 0..LANES {
                words[lane] =
                    f32::from_bits(round(even[lane]) >> 16 | round(odd[lane]) & 0xffff_0000);
            }
        }
    }
    paired
}
