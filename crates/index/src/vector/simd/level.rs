//! Chooses the instruction set, once.

use std::sync::LazyLock;

use fearless_simd::Level;

/// Names the best instruction set that may be used.
const VARIABLE: &str = "VOUCHMEM_SIMD";
const NAMES: [&str; 4] = ["baseline", "sse4.2", "avx2", "avx512"];

static CHOSEN: LazyLock<(&str, Level)> =
    LazyLock::new(|| choose(std::env::var(VARIABLE).ok().as_deref()));

/// The instruction set of the index's kernels: `avx512`, `avx2`, `sse4.2` or `baseline`, which on ARM is NEON.
///
/// It is the best that the processor has, up to the one that the environment variable `VOUCHMEM_SIMD` names.
pub fn instruction_set() -> &'static str {
    CHOSEN.0
}

#[inline]
pub(crate) fn level() -> Level {
    CHOSEN.1
}

/// The levels that this machine can run, by name, least first.
pub(crate) fn levels() -> impl Iterator<Item = (&'static str, Level)> {
    let mut levels = vec![Some(Level::baseline())];
    #[cfg(target_arch = "x86_64")]
    levels.extend([
        Level::new().as_sse4_2().map(Level::Sse4_2),
        Level::new().as_avx2().map(Level::Avx2),
        Level::new().as_avx512().map(Level::Avx512),
    ]);
    levels.resize(NAMES.len(), None);
    NAMES.into_iter().zip(levels).filter_map(|(name, level)| Some((name, level?)))
}

fn choose(cap: Option<&str>) -> (&'static str, Level) {
    if let Some(cap) = cap.filter(|cap| !NAMES.contains(cap)) {
        tracing::warn!("ignoring {VARIABLE}={cap:?}: set it to one of {NAMES:?}");
    }
    let capped = levels().find(|&(name, _)| Some(name) == cap);
    capped.or_else(|| levels().last()).expect("the baseline always runs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_is_kept_and_an_unknown_one_ignored() {
        levels().for_each(|(name, _)| assert_eq!(choose(Some(name)).0, name));
        let best = levels().last().unwrap().0;
        assert_eq!([None, Some("avx512"), Some("mmx")].map(|cap| choose(cap).0), [best; 3]);
    }
}
