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

/// What bears on a model's trustworthiness: it calls any two names or subjects a contradiction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setting {
    pub names_clash: bool,
    /// How many words of names both claims have.
    pub shared_names: f32,
    /// The shorter claim does not mention the subject of the longer.
    pub other_subject: bool,
}

impl Answers {
    pub fn agree(&self) -> bool {
        self.plain.iter().any(|answer| answer.entails > AGREES_ABOVE)
            && self.plain.iter().all(|answer| answer.contradicts < AGREES_BELOW)
    }

    /// The last few say how far to trust an answer in this `setting`.
    pub fn signals(&self, setting: Setting) -> [Signal; 14] {
        let (plain, mended) = (self.plain, self.mended.unwrap_or(self.plain));
        let odds = |probability: f32| ((probability + 1e-3) / (1.001 - probability)).ln() / 5.0;
        let most = |measure: &dyn Fn(usize) -> f32| measure(0).max(measure(1));
        let least = |measure: &dyn Fn(usize) -> f32| measure(0).min(measure(1));
        let contradicts_most = most(&|way| odds(plain[way].contradicts));
        let contradicts_least = least(&|way| odds(plain[way].contradicts));
        let entails_most = most(&|way| odds(plain[way].entails));
        let still_contradicts = most(&|way| odds(mended[way].contradicts));
        [
            ("contradicts_forth", plain[0].contradicts),
            ("contradicts_both", plain[0].contradicts * plain[1].contradicts),
            ("contradicts_most", contradicts_most),
            ("contradicts_least", contradicts_least),
            ("entails_most", entails_most),
            ("mended_contradicts_most", still_contradicts),
            ("mended_contradicts_least", least(&|way| odds(mended[way].contradicts))),
            ("mended_entails_gain", most(&|way| mended[way].entails - plain[way].entails)),
            ("mended_resolves", most(&|way| mended[way].entails * plain[way].contradicts)),
            ("contradicts_forth_odds", odds(plain[0].contradicts)),
            ("entailment_certainty", entails_most.powi(2)),
            ("contradicts_by_name", contradicts_least * f32::from(setting.names_clash)),
            ("contradicts_on_topic", contradicts_most * setting.shared_names.ln_1p()),
            ("mended_off_subject", still_contradicts * f32::from(setting.other_subject)),
        ]
    }
}
