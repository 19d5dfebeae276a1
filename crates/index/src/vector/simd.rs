//! The dot product of int8 codes, for each instruction set, and prefetching.
#![allow(unsafe_code)]

use fearless_simd::Level;

use crate::disk::Line;

/// Calls `each` with the tag of every row and its dot product with `query`. Values lie in -127..=127.
#[inline]
pub(super) fn dots<'a>(
    level: Level,
    query: &[Line],
    rows: impl Iterator<Item = (u32, &'a [Line])>,
    each: impl FnMut(u32, i32),
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = level.as_avx512() {
        return x86::dots_avx512(token, query, rows, each);
    } else if let Some(token) = level.as_avx2() {
        return x86::dots_avx2(token, query, rows, each);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(token) = level.as_neon() {
        return arm::dots_neon(token, query, rows, each);
    }
    let _ = level;
    dots_portable(query, rows, each);
}

fn dots_portable<'a>(
    query: &[Line],
    rows: impl Iterator<Item = (u32, &'a [Line])>,
    mut each: impl FnMut(u32, i32),
) {
    let query: &[i8] = bytemuck::cast_slice(query);
    for (tag, row) in rows {
        let row: &[i8] = bytemuck::cast_slice(row);
        each(tag, query.iter().zip(row).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum());
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::Line;

    fearless_simd::kernel!(
        #[inline]
        pub fn dots_avx512<'a>(
            token: Avx512,
            query: &[Line],
            rows: impl Iterator<Item = (u32, &'a [Line])>,
            each: impl FnMut(u32, i32),
        ) {
            let mut each = each;
            // VNNI wants one side unsigned. Each row is shifted up by 128, and `start` takes the shift back out.
            let (shift, zero) = (_mm512_set1_epi8(i8::MIN), _mm512_setzero_si512());
            let mut excess = zero;
            for &line in query {
                excess = _mm512_dpbusd_epi32(excess, shift, cast(line));
            }
            let start = _mm512_sub_epi32(zero, excess);
            for (tag, row) in rows {
                let mut sum = start;
                for (&a, &b) in query.iter().zip(row) {
                    sum = _mm512_dpbusd_epi32(sum, _mm512_xor_si512(cast(b), shift), cast(a));
                }
                each(tag, _mm512_reduce_add_epi32(sum));
            }
        }
    );

    fearless_simd::kernel!(
        #[inline]
        pub fn dots_avx2<'a>(
            token: Avx2,
            query: &[Line],
            rows: impl Iterator<Item = (u32, &'a [Line])>,
            each: impl FnMut(u32, i32),
        ) {
            let mut each = each;
            let ones = _mm256_set1_epi16(1);
            for (tag, row) in rows {
                let mut sum = _mm256_setzero_si256();
                for (&a, &b) in query.iter().zip(row) {
                    for (a, b) in
                        cast::<_, [__m256i; 2]>(a).into_iter().zip(cast::<_, [__m256i; 2]>(b))
                    {
                        // Two products of at most 127 x 127 cannot saturate an i16.
                        let pairs =
                            _mm256_maddubs_epi16(_mm256_abs_epi8(a), _mm256_sign_epi8(b, a));
                        sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, ones));
                    }
                }
                each(tag, cast::<_, [i32; 8]>(sum).iter().sum());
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
        pub fn dots_neon<'a>(
            token: Neon,
            query: &[Line],
            rows: impl Iterator<Item = (u32, &'a [Line])>,
            each: impl FnMut(u32, i32),
        ) {
            let mut each = each;
            for (tag, row) in rows {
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
                each(
                    tag,
                    vaddvq_s32(vaddq_s32(vaddq_s32(sums[0], sums[1]), vaddq_s32(sums[2], sums[3]))),
                );
            }
        }
    );
}

/// Starts to load the cache line that holds `item`.
#[inline(always)]
pub(super) fn prefetch<T>(item: &T) {
    let address: *const T = item;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch changes no register or memory, and cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Every level that this machine can run.
#[cfg(test)]
pub(super) fn levels() -> Vec<Level> {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        Level::new()
            .as_avx2()
            .map(Level::Avx2)
            .into_iter()
            .chain(Level::new().as_sse4_2().map(Level::Sse4_2)),
    );
    levels
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_path_matches_the_portable_one() {
        let mut random = StdRng::seed_from_u64(1);
        for width in [1, 2, 6, 13, 64] {
            let mut rows = vec![vec![Line([127; 64]); width], vec![Line([-127; 64]); width]];
            let mut line = || Line(std::array::from_fn(|_| random.random_range(-127..=127)));
            rows.extend((0..8).map(|_| (0..width).map(|_| line()).collect()));
            for query in &rows {
                let tagged = || (0..).zip(rows.iter().map(Vec::as_slice));
                let mut expected = Vec::new();
                dots_portable(query, tagged(), |tag, dot| expected.push((tag, dot)));
                for level in levels() {
                    let mut found = Vec::new();
                    dots(level, query, tagged(), |tag, dot| found.push((tag, dot)));
                    assert_eq!(found, expected, "{level:?}");
                }
            }
        }
    }
}
