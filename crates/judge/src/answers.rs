//! What a model said of two claims.

use vouchmem_types::Inference;

use crate::weights::Signal;

/// Two claims agree if one entails the other this surely,
const AGREES_ABOVE: f32 = 0.8;
/// and neither is this likely to contradict the other.
const AGREES_BELOW: f32 = 0.3;

/// Each answer is from the longer claim to the shorter, then back.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Answers {
    pub plain: [Inference; 2],
    /// With the clash mended, if that was asked.
    pub mended: Option<[Inference; 2]>,
}

impl Answers {
    pub fn agree(&self) -> bool {
        self.plain.iter().any(|answer| answer.entails > AGREES_ABOVE)
            && self.plain.iter().all(|answer| answer.contradicts < AGREES_BELOW)
    }

    pub fn signals(&self) -> [Signal; 9] {
        let (plain, mended) = (self.plain, self.mended.unwrap_or(self.plain));
        let odds = |probability: f32| ((probability + 1e-3) / (1.001 - probability)).ln() / 5.0;
        let most = |measure: &dyn Fn(usize) -> f32| measure(0).max(measure(1));
        let least = |measure: &dyn Fn(usize) -> f32| measure(0).min(measure(1));
        [
            ("contradicts_forth", plain[0].contradicts),
            ("contradicts_both", plain[0].contradicts * plain[1].contradicts),
            ("contradicts_most", most(&|way| odds(plain[way].contradicts))),
            ("contradicts_least", least(&|way| odds(plain[way].contradicts))),
            ("entails_most", most(&|way| odds(plain[way].entails))),
            ("mended_contradicts_most", most(&|way| odds(mended[way].contradicts))),
            ("mended_contradicts_least", least(&|way| odds(mended[way].contradicts))),
            ("mended_entails_gain", most(&|way| mended[way].entails - plain[way].entails)),
            ("mended_resolves", most(&|way| mended[way].entails * plain[way].contradicts)),
        ]
    }
}
