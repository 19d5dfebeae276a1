//! How the model judge uses its model, with scripted answers in place of a real one.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use vouchmem_judge::{ClaimJudge, ModelJudge};
use vouchmem_types::{Entailment, Inference, Judge, ModelError, Pair, Relation};

const ENTAILS: Inference = Inference { entails: 0.99, contradicts: 0.002 };
const CONTRADICTS: Inference = Inference { entails: 0.002, contradicts: 0.99 };

/// Answers by a rule, or not at all, and counts the questions.
struct Scripted(fn(&str, &str) -> Option<Inference>, Arc<AtomicUsize>);

impl Entailment for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        self.1.fetch_add(pairs.len(), Ordering::Relaxed);
        Ok(pairs.iter().filter_map(|(premise, hypothesis)| self.0(premise, hypothesis)).collect())
    }
}

fn judge(rule: fn(&str, &str) -> Option<Inference>) -> (ModelJudge, impl Fn() -> usize) {
    let questions = Arc::new(AtomicUsize::new(0));
    (ModelJudge::new(Scripted(rule, questions.clone())), move || {
        questions.swap(0, Ordering::Relaxed)
    })
}

fn pair<'a>(older: &'a str, newer: &'a str) -> Pair<'a> {
    Pair { older, newer, similarity: 0.75 }
}

const LOCKER: (&str, &str) =
    ("Dara Quill's locker is number 214.", "Dara Quill keeps her gear in locker 87.");

#[test]
fn a_contradiction_counts_only_if_mending_the_clash_ends_it() {
    let (mendable, questions) = judge(|premise, hypothesis| {
        Some(if premise.contains("214") == hypothesis.contains("214") {
            ENTAILS
        } else {
            CONTRADICTS
        })
    });
    assert_eq!(mendable.compare(pair(LOCKER.0, LOCKER.1)).unwrap(), Relation::Contradicts);
    assert_eq!(questions(), 4);
    let (stubborn, _) = judge(|_, _| Some(CONTRADICTS));
    assert_eq!(stubborn.compare(pair(LOCKER.0, LOCKER.1)).unwrap(), Relation::Unrelated);
}

#[test]
fn a_credulous_model_cannot_make_changed_particulars_agree_or_restate() {
    let (judge, _) = judge(|_, _| Some(ENTAILS));
    assert_ne!(judge.compare(pair(LOCKER.0, LOCKER.1)).unwrap(), Relation::Agrees);
    let rule = "Ask Mira before paying invoices over $200.";
    assert!(judge.restates(pair(rule, "Consult Mira before paying invoices over $200.")).unwrap());
    for changed in [
        "Ask Mira before paying invoices over $210.",
        "Ask Nora before paying invoices over $200.",
        "Ask Mira before paying foreign invoices over $200.",
        "Ask Mira before paying new invoices over $200.",
        "Ask Mira before paying invoices over $200, unless urgent.",
        "Never ask Mira before paying invoices over $200.",
    ] {
        assert!(!judge.restates(pair(rule, changed)).unwrap(), "{changed}");
    }
}

#[test]
fn small_talk_and_other_languages_never_reach_the_model() {
    let (judge, questions) = judge(|_, _| Some(CONTRADICTS));
    for (older, newer) in [
        ("Jo: Wow, that sounds great! How did it go?", "Jo: That sounds awful. How are you?"),
        ("Le chat dort sur le canapé du salon.", "Le chat joue dans le jardin du voisin."),
        ("Кошка спит на диване.", "Кошка играет в саду."),
    ] {
        assert_eq!(judge.compare(pair(older, newer)).unwrap(), Relation::Unrelated);
    }
    assert!(
        !judge.restates(pair("Die Tür ist immer offen.", "Die Tür ist selten offen.")).unwrap()
    );
    assert_eq!(questions(), 0);
}

#[test]
fn a_model_that_skips_answers_is_an_error() {
    let error = judge(|_, _| None).0.compare(pair(LOCKER.0, LOCKER.1)).unwrap_err();
    assert!(error.to_string().contains("scripted gave 0 inferences"), "{error}");
}

#[test]
fn the_name_follows_the_threshold() {
    let (judge, _) = judge(|_, _| None);
    let name = judge.name().to_owned();
    assert_ne!(judge.threshold(0.5).name(), name);
}

/// Runs of the pieces that the readers treat specially, glued together at random.
fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        4 => "(Ana|I|the|in|not|is|can't|cannot|'s|one|twenty|and a half|million|point|May|pm|km|up to|to|vault|İ|ǅ|房) ",
        2 => "[-$€']?[0-9]{1,5}([.,:-][0-9]{1,4}){0,2}(st|s|m|%| )?",
        2 => "[-.,:;?!/@#'()^×\n ]{1,2}",
        1 => "(2027-04-09|1 x 10\\^999|Ana: )",
        1 => "\\PC{1,3}",
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_input_gets_a_bounded_and_consistent_answer(
        shared in text(), one in text(), other in text(), similarity in prop::num::f32::ANY,
    ) {
        let (older, newer) = (format!("{shared}{one}"), format!("{shared}{other}"));
        let pair = Pair { older: &older, newer: &newer, similarity };
        let (judge, questions) = judge(|_, _| Some(CONTRADICTS));
        let relation = judge.compare(pair).unwrap();
        prop_assert!(questions() <= 4);
        prop_assert!(judge.screen(pair).is_none_or(|screened| screened == relation));
        let restates = judge.restates(pair).unwrap();
        prop_assert!(questions() <= 4);
        prop_assert_eq!(restates, ClaimJudge.restates(pair).unwrap());

        let copy = Pair { newer: &older, ..pair };
        prop_assert_ne!(judge.compare(copy).unwrap(), Relation::Contradicts);
        prop_assert!(judge.restates(copy).unwrap());
    }
}
