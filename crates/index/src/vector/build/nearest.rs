//! Keeps, for each of many visitors, the nearest members of the blocks that it visits.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u32x16};

use super::Site;
use crate::vector::rows::View;
use crate::vector::simd::{self, Panel, TILE, VISITORS, level};

const VACANT: u32 = u32::MAX;
/// Makes a distance from 2^-14 to 4 fit the 4 bits of exponent that a key has.
const EXPONENT_BASE: u32 = 113 << 23;

/// A list is ascending keys. A key is a distance as a short float, and then a member's number.
pub(super) struct Nearest<const LENGTH: usize> {
    lists: Vec<[u32; LENGTH]>,
    number_mask: u32,
}

impl<const LENGTH: usize> Nearest<LENGTH> {
    pub fn new(visitors: usize, members: usize) -> Self {
        let number_mask = (members as u32 + 1).next_power_of_two() - 1;
        Self { lists: vec![[VACANT; LENGTH]; visitors], number_mask }
    }

    /// The members that are nearest to a visitor, nearest first.
    pub fn of(&self, visitor: u32) -> impl Iterator<Item = u32> + Clone {
        let keys = self.lists[visitor as usize].iter().take_while(|&&key| key != VACANT);
        keys.map(|key| key & self.number_mask)
    }

    /// Compares each of `visitors` with each of `members`. The closures give their codes.
    pub fn visit<'a>(
        &mut self,
        site: Site,
        (members, member): (&[u32], impl Fn(u32) -> View<'a>),
        (visitors, visitor): (&[u32], impl Fn(u32) -> View<'a>),
    ) -> Option<()> {
        let (lines, mut scales): (Vec<_>, Vec<_>) =
            members.iter().map(|&number| member(number)).map(|it| (it.lines, it.scale)).unzip();
        let panel = Panel::new(level(), &lines);
        // No comparison holds for these, so the padding is never near.
        scales.resize(members.len().next_multiple_of(TILE), f32::NAN);
        let mut products = vec![[[0; TILE]; VISITORS]; scales.len() / TILE];
        let mut keys = vec![0; scales.len() + 16];
        let mut numbers = members.to_vec();
        numbers.resize(scales.len(), 0);
        for (at, group) in visitors.chunks(VISITORS).enumerate() {
            site.go_on()?;
            for &next in visitors.iter().skip((at + 1) * VISITORS).take(VISITORS) {
                simd::prefetch_start(visitor(next).lines);
                self.lists[next as usize].iter().step_by(16).for_each(simd::prefetch);
            }
            let views: [View; VISITORS] =
                std::array::from_fn(|at| visitor(group[at % group.len()]));
            panel.multiply(views.map(|view| view.lines), &mut products);
            dispatch!(level(), simd => for (at, &number) in group.iter().enumerate() {
                let products = products.iter().map(|tile| &tile[at]);
                self.admit(simd, number, views[at].scale, products, (&numbers, &scales), &mut keys);
            });
        }
        Some(())
    }

    /// Takes the members that beat a visitor's worst into its list. `keys` is scratch space.
    #[inline(always)]
    fn admit<'a, S: Simd>(
        &mut self,
        simd: S,
        visitor: u32,
        scale: f32,
        products: impl Iterator<Item = &'a [i32; TILE]>,
        (numbers, scales): (&[u32], &[f32]),
        keys: &mut [u32],
    ) {
        const { assert!(LENGTH.is_multiple_of(16) && LENGTH <= 64) };
        let list = &mut self.lists[visitor as usize];
        let (worst, mut count) = (list[LENGTH - 1], 0);
        let members = numbers.as_chunks::<TILE>().0.iter().zip(scales.as_chunks::<TILE>().0);
        for (products, (numbers, scales)) in products.zip(members) {
            for half in [0..16, 16..TILE] {
                let products: f32x16<S> =
                    i32x16::from_slice(simd, &products[half.clone()]).to_float();
                let distances = f32x16::splat(simd, 1.0)
                    - products * f32x16::from_slice(simd, &scales[half.clone()]) * scale;
                let bits: u32x16<S> =
                    distances.max(f32::from_bits(EXPONENT_BASE)).min(3.0).bitcast();
                let found = ((bits - EXPONENT_BASE) << 5) & !self.number_mask
                    | u32x16::from_slice(simd, &numbers[half]);
                let near = found.simd_lt(worst) & distances.simd_eq(distances);
                found.compress(near).store_slice(&mut keys[count..count + 16]);
                count += near.to_bitmask().count_ones() as usize;
            }
        }
        // Each place keeps its key, takes the new one, or takes the one before it: an insertion without a branch.
        let mut sorted = [u32x16::splat(simd, VACANT); 4];
        for (sorted, keys) in sorted.iter_mut().zip(list.as_chunks::<16>().0) {
            *sorted = u32x16::from_slice(simd, keys);
        }
        for &key in &keys[..count] {
            let mut before = u32x16::splat(simd, 0);
            for sorted in &mut sorted[..LENGTH / 16] {
                let shifted = before.slide::<15>(*sorted);
                before = *sorted;
                *sorted = sorted.min(key).max(shifted);
            }
        }
        for (sorted, keys) in sorted.iter().zip(list.as_chunks_mut::<16>().0) {
            sorted.store_slice(keys);
        }
    }
}
