//! Claim extraction, through both judges. An input is two texts with a `|` between them.

use vouchmem::{ClaimJudge, Entailment, Inference, Judge, ModelError, ModelJudge, Pair};

use super::Target;

const PAIRS: &str = include_str!("../../../crates/judge/cases/pairs.txt");
const FACTS: &str = include_str!("../../../crates/judge/cases/facts.txt");
const MEASURES: &str = include_str!("../../../crates/judge/src/lexicon/measures.txt");
const ODD_TEXTS: [&str; 3] = [
    "Pay -1.5e308 € by 2026-02-30T25:61 to DE89 3704 0044. | Pay 1,00,000¾ £ by 31/12/99 to a@b.c!",
    "İstanbul’da 東京 ５０％ ①② ﬁ e\u{301}\u{200d}👩‍👧 | \u{202e}ǅ ẞ ٣٫١٤ 千二百 v1.2.3-rc.4",
    "nine hundred and ninety-nine trillion and a half | twenty-first of May, quarter past 12 pm",
];

/// Lets the input steer the judge down each of its paths.
struct ByLength;

impl Entailment for ByLength {
    fn name(&self) -> &str {
        "by length"
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        let infer = |(premise, hypothesis): &(&str, &str)| {
            let sides = [(0.0, 0.0), (0.98, 0.01), (0.01, 0.98)];
            let (entails, contradicts) = sides[(premise.len() + hypothesis.len()) % sides.len()];
            Inference { entails, contradicts }
        };
        Ok(pairs.iter().map(infer).collect())
    }
}

pub struct Claims(ModelJudge);

impl Claims {
    pub fn new() -> Self {
        Self(ModelJudge::new(ByLength))
    }
}

impl Target for Claims {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let cases = |file: &'static str| file.lines().filter(|line| !line.starts_with('#'));
        let pairs = cases(PAIRS).chain(cases(FACTS)).filter_map(|line| line.split_once('|'));
        let measures = cases(MEASURES).map(|units| format!("It is 3 {units}. | It is 4 {units}."));
        let texts = pairs.map(|(_, texts)| texts).chain(ODD_TEXTS).map(str::to_owned);
        texts.chain(measures).map(String::into_bytes).collect()
    }

    fn feed(&self, input: &[u8]) -> bool {
        let text = String::from_utf8_lossy(input);
        let Some((older, newer)) = text.split_once('|') else { return false };
        let pair = Pair { older, newer, similarity: [0.3, 0.7, 0.97][input.len() % 3] };
        let judge: &dyn Judge = if input.len().is_multiple_of(2) { &ClaimJudge } else { &self.0 };
        judge.compare(pair).and(judge.restates(pair)).expect("no model fails");
        true
    }
}
