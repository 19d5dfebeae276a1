//! The dot products of many codes with many, which take a fraction of the time that they do pair by pair.

use fearless_simd::Level;

use super::dots;
use crate::disk::Line;

/// The rows and the visitors that one step multiplies. Their sums fill half of AVX-512's registers.
pub(crate) const TILE: usize = 32;
pub(crate) const VISITORS: usize = 8;

/// For each visitor, its dot product with each row of a tile.
type Products = [[i32; TILE]; VISITORS];

/// Rows that are laid out for multiplying.
pub(crate) struct Panel {
    level: Level,
    /// Whole tiles. With AVX-512 a line holds four values of each of 16 rows, made unsigned; otherwise rows are whole.
    lines: Vec<Line>,
}

impl Panel {
    pub fn new(level: Level, rows: &[&[Line]]) -> Self {
        let width = rows.first().map_or(0, |row| row.len());
        let mut lines = vec![Line([0; 64]); rows.len().next_multiple_of(TILE) * width];
        #[cfg(target_arch = "x86_64")]
        if level.as_avx512().is_some() {
            let fours: &mut [[u32; TILE]] = bytemuck::cast_slice_mut(&mut lines);
            for (at, &row) in rows.iter().enumerate() {
                let tile = &mut fours[at / TILE * width * 16..];
                for (fours, four) in tile.iter_mut().zip(bytemuck::cast_slice::<_, u32>(row)) {
                    fours[at % TILE] = four ^ 0x8080_8080;
                }
            }
            return Self { level, lines };
        }
        for (at, row) in rows.iter().enumerate() {
            lines[at * width..][..width].copy_from_slice(row);
        }
        Self { level, lines }
    }

    /// Fills in one `Products` for each tile. Those past the last row mean nothing.
    pub fn multiply(&self, visitors: [&[Line]; VISITORS], out: &mut [Products]) {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = self.level.as_avx512() {
            return x86::multiply(token, &self.lines, visitors, out);
        }
        let width = visitors[0].len();
        for (tile, products) in self.lines.chunks_exact(TILE * width).zip(out) {
            let rows: [&[Line]; TILE] = std::array::from_fn(|at| &tile[at * width..][..width]);
            for (visitor, products) in visitors.iter().zip(products) {
                dots::<4>(self.level, visitor, rows.as_chunks().0, products.as_chunks_mut().0);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_slice};

    use super::{Line, Products, VISITORS};

    fearless_simd::kernel!(
        pub fn multiply(
            token: Avx512,
            panel: &[Line],
            visitors: [&[Line]; VISITORS],
            out: &mut [Products],
        ) {
            let steps = visitors[0].len() * 16;
            // The panel is shifted up by 128, so each sum starts that far below zero.
            let mut starts = [0; VISITORS];
            let mut fours: [&[i32]; VISITORS] = [&[]; VISITORS];
            for at in 0..VISITORS {
                let mut excess = _mm512_setzero_si512();
                for &line in visitors[at] {
                    excess = _mm512_dpbusd_epi32(excess, _mm512_set1_epi8(i8::MIN), cast(line));
                }
                starts[at] = -_mm512_reduce_add_epi32(excess);
                fours[at] = &cast_slice(visitors[at])[..steps];
            }
            for (tile, products) in panel.as_chunks::<2>().0.chunks_exact(steps).zip(out) {
                let mut sums = [[_mm512_setzero_si512(); 2]; VISITORS];
                for at in 0..VISITORS {
                    sums[at] = [_mm512_set1_epi32(starts[at]); 2];
                }
                for step in 0..steps {
                    let [low, high] = tile[step];
                    for at in 0..VISITORS {
                        let four = _mm512_set1_epi32(fours[at][step]);
                        sums[at][0] = _mm512_dpbusd_epi32(sums[at][0], cast(low), four);
                        sums[at][1] = _mm512_dpbusd_epi32(sums[at][1], cast(high), four);
                    }
                }
                *products = cast(sums);
            }
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::simd::dots::tests::{plain_dot, sample_rows};
    use crate::vector::simd::levels;

    #[test]
    fn every_path_gives_the_plain_products() {
        for width in [1, 6, 13, 64] {
            let rows = sample_rows(width, TILE + 5);
            let rows: Vec<&[Line]> = rows.iter().map(Vec::as_slice).collect();
            for (name, level) in levels() {
                let mut out = [[[0; TILE]; VISITORS]; 2];
                Panel::new(level, &rows).multiply(std::array::from_fn(|at| rows[at]), &mut out);
                for (at, row) in rows.iter().enumerate() {
                    let found = out[at / TILE].map(|products| products[at % TILE]);
                    assert_eq!(found, std::array::from_fn(|at| plain_dot(rows[at], row)), "{name}");
                }
            }
        }
    }
}
