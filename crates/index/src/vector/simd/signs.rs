//! The sum of a query's three-bit values over the set bits of a sketch.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

/// A line's worth of values from -4 to 3: their bits of weight 1, 2 and -4.
pub(crate) type Planes = [[u64; 8]; 3];

/// The sum for each word of `signs`, in two's complement.
#[inline(always)]
pub(crate) fn sum_where_set<S: Simd>(simd: S, signs: u64x8<S>, planes: &Planes) -> u64x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(token) = simd.level() {
        return u64x8::from_slice(simd, &x86::sum_where_set(token, signs.into(), planes));
    }
    let ones = (signs & u64x8::from_slice(simd, &planes[0])).count_ones();
    let twos = (signs & u64x8::from_slice(simd, &planes[1])).count_ones();
    let fours = (signs & u64x8::from_slice(simd, &planes[2])).count_ones();
    ones + (twos << 1) - (fours << 2)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::Planes;

    /// For each nibble, its set bits times `weight`, plus `lift`.
    const fn table(weight: i8, lift: i8) -> [i8; 32] {
        let (mut table, mut at) = ([0; 32], 0);
        while at < table.len() {
            table[at] = weight * (at % 16).count_ones() as i8 + lift;
            at += 1;
        }
        table
    }

    /// Keeps the negative plane's counts unsigned.
    const LIFT: i8 = 16;
    const TABLES: [[i8; 32]; 3] = [table(1, 0), table(2, 0), table(-4, LIFT)];

    fearless_simd::kernel!(
        /// AVX2 counts bits by table, so the planes share the splitting into nibbles and the final sum.
        #[inline]
        pub fn sum_where_set(token: Avx2, signs: [u64; 8], planes: &Planes) -> [u64; 8] {
            let (mut halves, nibble): ([__m256i; 2], _) = (cast(signs), _mm256_set1_epi8(15));
            for (at, half) in halves.iter_mut().enumerate() {
                let low = _mm256_and_si256(*half, nibble);
                let high = _mm256_and_si256(_mm256_srli_epi16::<4>(*half), nibble);
                let mut bytes = _mm256_setzero_si256();
                for plane in 0..3 {
                    let (bits, table) =
                        (cast::<_, [__m256i; 2]>(planes[plane])[at], cast(TABLES[plane]));
                    let low = _mm256_shuffle_epi8(table, _mm256_and_si256(low, bits));
                    let high = _mm256_and_si256(high, _mm256_srli_epi16::<4>(bits));
                    bytes = _mm256_add_epi8(
                        bytes,
                        _mm256_add_epi8(low, _mm256_shuffle_epi8(table, high)),
                    );
                }
                let sums = _mm256_sad_epu8(bytes, _mm256_setzero_si256());
                *half = _mm256_sub_epi64(sums, _mm256_set1_epi64x(16 * i64::from(LIFT)));
            }
            cast(halves)
        }
    );
}
