//! The dot product of int8 codes, for each instruction set.

use fearless_simd::Level;

use crate::disk::Line;

/// The dot product of `query` with each row. Values lie in -127..=127, and rows are as long as the query.
///
/// Several rows at a time keep the multipliers busy, as their sums do not wait for each other.
#[inline]
pub(crate) fn dots<const N: usize>(
    level: Level,
    query: &[Line],
    rows: &[[&[Line]; N]],
    out: &mut [[i32; N]],
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = level.as_avx512() {
        return x86::dots_avx512(token, query, rows, out);
    } else if let Some(token) = level.as_avx2() {
        return x86::dots_avx2(token, query, rows, out);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(token) = level.as_neon() {
        return arm::dots_neon(token, query, rows.as_flattened(), out.as_flattened_mut());
    }
    let _ = level;
    dots_portable(query, rows.as_flattened(), out.as_flattened_mut());
}

fn dots_portable(query: &[Line], rows: &[&[Line]], out: &mut [i32]) {
    let query: &[i8] = bytemuck::cast_slice(query);
    for (row, dot) in rows.iter().zip(out) {
        let row: &[i8] = bytemuck::cast_slice(row);
        *dot = query.iter().zip(row).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::Line;

    fearless_simd::kernel!(
        #[inline]
        pub fn dots_avx512<const N: usize>(
            token: Avx512,
            query: &[Line],
            rows: &[[&[Line]; N]],
            out: &mut [[i32; N]],
        ) {
            // VNNI wants one side unsigned. Each row is shifted up by 128, and `excess` takes the shift back out.
            let shift = _mm512_set1_epi8(i8::MIN);
            let mut excess = _mm512_setzero_si512();
            for &line in query {
                excess = _mm512_dpbusd_epi32(excess, shift, cast(line));
            }
            for (rows, dots) in rows.iter().zip(out) {
                assert!(rows.iter().all(|row| row.len() == query.len()));
                let mut sums = [_mm512_setzero_si512(); N];
                for (at, &line) in query.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        *sum = _mm512_dpbusd_epi32(
                            *sum,
                            _mm512_xor_si512(cast(row[at]), shift),
                            cast(line),
                        );
                    }
                }
                for (dot, sum) in dots.iter_mut().zip(sums) {
                    *dot = _mm512_reduce_add_epi32(_mm512_sub_epi32(sum, excess));
                }
            }
        }
    );

    fearless_simd::kernel!(
        #[inline]
        pub fn dots_avx2<const N: usize>(
            token: Avx2,
            query: &[Line],
            rows: &[[&[Line]; N]],
            out: &mut [[i32; N]],
        ) {
            let ones = _mm256_set1_epi16(1);
            for (rows, dots) in rows.iter().zip(out) {
                assert!(rows.iter().all(|row| row.len() == query.len()));
                let mut sums = [_mm256_setzero_si256(); N];
                for (at, &line) in query.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(rows) {
                        let (a, b): ([__m256i; 2], [__m256i; 2]) = (cast(line), cast(row[at]));
                        for half in 0..2 {
                            // Two products of at most 127 x 127 cannot saturate an i16.
                            let signed = _mm256_sign_epi8(b[half], a[half]);
                            let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(a[half]), signed);
                            *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
                        }
                    }
                }
                for (dot, sum) in dots.iter_mut().zip(sums) {
                    *dot = cast::<_, [i32; 8]>(sum).iter().sum();
                }
            }
        }
    );
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use bytemuck::cast;

    use super::Line;

    fearless_simd::kernel!(
        #[inline]
        pub fn dots_neon(token: Neon, query: &[Line], rows: &[&[Line]], out: &mut [i32]) {
            for (&row, dot) in rows.iter().zip(out) {
                let mut sums = [vdupq_n_s32(0); 4];
                for (&a, &b) in query.iter().zip(row) {
                    let (a, b): ([int8x16_t; 4], [int8x16_t; 4]) = (cast(a), cast(b));
                    for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
                        // Two products of at most 127 x 127 fit an i16.
                        *sum = vpadalq_s16(
                            *sum,
                            vmlal_high_s8(vmull_s8(vget_low_s8(a), vget_low_s8(b)), a, b),
                        );
                    }
                }
                *dot =
                    vaddvq_s32(vaddq_s32(vaddq_s32(sums[0], sums[1]), vaddq_s32(sums[2], sums[3])));
            }
        }
    );
}

#[cfg(test)]
pub(super) mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::vector::simd::levels;

    /// The two extreme rows, and then random ones.
    pub fn sample_rows(width: usize, count: usize) -> Vec<Vec<Line>> {
        let mut random = StdRng::seed_from_u64(1);
        let mut rows = vec![vec![Line([127; 64]); width], vec![Line([-127; 64]); width]];
        let mut line = || Line(std::array::from_fn(|_| random.random_range(-127..=127)));
        rows.extend((2..count).map(|_| (0..width).map(|_| line()).collect()));
        rows
    }

    pub fn plain_dot(a: &[Line], b: &[Line]) -> i32 {
        let mut dot = [0];
        dots_portable(a, &[b], &mut dot);
        dot[0]
    }

    #[test]
    fn every_path_matches_the_portable_one() {
        for width in [1, 2, 6, 13, 64] {
            let rows = sample_rows(width, 12);
            let rows: Vec<&[Line]> = rows.iter().map(Vec::as_slice).collect();
            for query in &rows {
                let expected = std::array::from_fn(|at| plain_dot(query, rows[at]));
                for (name, level) in levels() {
                    let (mut singly, mut by_fours) = ([0; 12], [0; 12]);
                    dots::<1>(level, query, rows.as_chunks().0, singly.as_chunks_mut().0);
                    dots::<4>(level, query, rows.as_chunks().0, by_fours.as_chunks_mut().0);
                    assert_eq!((singly, by_fours), (expected, expected), "{name}");
                }
            }
        }
    }
}
