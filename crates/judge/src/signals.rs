//! The measurements on which a verdict about two claims rests.

use vouchmem_types::{Inference, Relation};

use crate::answers::{Answers, Setting};
use crate::clash::{Clash, Difference};
use crate::lexicon::Role;
use crate::overlap::{Overlap, Side};
use crate::text::{Kind, Term};
use crate::weights::{Reading, Scorer, Signal};

/// Above this score, two claims contradict each other without a model's word for it.
const SUSPECT_ABOVE: f32 = 0.7;

/// What can be measured of two claims without a model.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signals {
    difference: Option<Difference>,
    similarity: f32,
    /// The weight of the terms that both claims have.
    shared: f32,
    /// That weight, as a share of the shorter claim and of the longer.
    cover: [f32; 2],
    /// The weight of what the shorter and the longer say beyond that and the main clash.
    residue: [f32; 2],
    present: bool,
    /// The newer tells of a change.
    change: bool,
    /// The newer gives the older's subject another address, account or code.
    redirected: bool,
    /// Each has a value that the other lacks, or they put two names in one slot.
    diverge: bool,
    anchor: f32,
    nearness: f32,
    negation: bool,
    /// A rule, not a score, says that these cannot conflict.
    exempt: bool,
    /// The shorter claim has nothing that the longer lacks.
    contained: bool,
    dialogue: bool,
    setting: Setting,
    /// The rest, which only the scorers read.
    others: [Signal; 12],
}

impl Signals {
    /// `similarity` is that of the whole texts, so it is given only if each is one claim.
    pub fn new(overlap: &Overlap<'_>, similarity: Option<f32>) -> Self {
        let sides = &overlap.sides;
        let shorter = overlap.shorter();
        let (short, long) = (&sides[shorter], &sides[1 - shorter]);
        let clash = overlap.clashes.first();
        let cover = [short, long].map(|side| side.shared_weight() / side.claim.weight);
        let strongest = |wanted: &dyn Fn(&Clash) -> bool| {
            let others = overlap.other_clashes().filter(|clash| wanted(clash));
            others.map(|clash| clash.anchor + 0.2).fold(0.0, f32::max)
        };
        let in_clash = |at: usize| overlap.main_clashes().any(|it| it.terms[shorter].contains(&at));
        let first_person = sides.iter().all(|side| side.claim.has(Role::Speaker));
        let negation = overlap.negation_differs();
        // One side alone must not be able to pass its claim off as small talk.
        let dialogue = sides.iter().all(|side| side.claim.labelled)
            && sides.iter().any(|side| side.claim.speaker.is_some());
        let residue = [overlap.residue(shorter), overlap.residue(1 - shorter)];
        // A sentence may add much of its own, if something else shows that both have one topic.
        let excuses_residue = |tied: bool| f32::from(tied) * residue[0].ln_1p();
        let has_value = |shared| short.terms(shared).any(|(_, term)| term.is_value());
        let mut signals = Self {
            difference: clash.map(|clash| clash.difference),
            similarity: similarity
                .filter(|it| it.is_finite())
                .map_or(0.45 + 0.25 * (cover[0] + cover[1]), |it| it.clamp(0.0, 1.0)),
            shared: short.shared_weight().min(long.shared_weight())
                + if first_person { 0.7 } else { 0.0 },
            residue,
            change: sides[1].claim.tells_of_change(),
            redirected: clash.is_some_and(|clash| redirects(sides, clash)),
            diverge: sides.iter().all(|side| side.terms(false).any(|(_, term)| term.is_value()))
                || overlap.clashes.iter().any(|it| {
                    it.difference == Difference::Opposite
                        || it.difference == Difference::Name && it.anchor > 0.45
                }),
            present: !sides.iter().any(|side| side.claim.is_past()),
            cover,
            anchor: clash.map_or(0.0, |clash| clash.anchor),
            nearness: clash.map_or(0.0, |clash| clash.nearness),
            negation,
            exempt: clash.is_some_and(|clash| clash.is_harmless(sides)),
            contained: short.terms(false).all(|(_, term)| term.is_common())
                && clash.is_none()
                && !negation
                && overlap.keeps_logic(),
            dialogue,
            setting: Setting {
                names_clash: clash.is_some_and(|it| it.difference == Difference::Name),
                shared_names: short.terms(true).filter(|(_, it)| it.kind == Kind::Name).count()
                    as f32,
                other_subject: has_own_subject(long),
            },
            others: [
                ("short_length", short.claim.weight.ln().min(3.0)),
                ("long_length", long.claim.weight.ln().min(3.0)),
                (
                    "shared_values",
                    short.terms(true).filter(|(_, term)| term.is_value()).count().min(2) as f32
                        / 2.0,
                ),
                (
                    "stray_value",
                    short.terms(false).any(|(at, term)| term.is_value() && !in_clash(at)).into(),
                ),
                ("subject_clash", strongest(&|it| it.in_subjects == 2)),
                ("second_name", strongest(&|it| it.difference == Difference::Name)),
                (
                    "second_value",
                    strongest(&|it| {
                        matches!(it.difference, Difference::Value | Difference::Opposite)
                    }),
                ),
                ("subjects_unshared", sides.iter().all(has_own_subject).into()),
                ("label", clash.is_some_and(|clash| clash.is_label).into()),
                ("both_past", sides.iter().all(|side| side.claim.is_past()).into()),
                ("values_kept", excuses_residue(has_value(true) && !has_value(false))),
                ("same_noun", excuses_residue(clash.is_some_and(|it| it.has_shared_noun(sides)))),
            ],
        };
        let refers_back = sides.iter().any(|side| side.claim.has(Role::Pronoun));
        let predicates =
            || sides.iter().all(|side| side.claim.predicates() && !side.claim.is_compliment());
        signals.exempt |= dialogue && !(signals.is_pointed(refers_back) && predicates());
        signals
    }

    /// Talk is loose, and people say many things. It conflicts only where one thing is said twice
    /// with one concrete difference.
    fn is_pointed(&self, refers_back: bool) -> bool {
        let concrete = match self.difference {
            Some(Difference::Value) => true,
            Some(Difference::Name | Difference::Opposite) => self.anchor > 0.3,
            Some(Difference::Word) => {
                self.anchor > 0.6 && self.shared >= 2.0 && self.cover[1] > 0.6
            }
            None => false,
        };
        let denial = self.negation && !refers_back && self.cover[0] > 0.7;
        self.shared >= 1.0 && self.cover[0] >= 0.45 && self.cover[1] >= 0.3 && (concrete || denial)
    }

    /// Whether they are one sentence but for one value, antonym or negation, or one redirects the
    /// other. No model is needed.
    fn is_minimal_pair(&self) -> bool {
        let flipped = match self.difference {
            Some(Difference::Value) => true,
            // "Not open" and "closed" agree.
            Some(Difference::Opposite) => !self.negation,
            Some(Difference::Name | Difference::Word) => false,
            None => self.negation,
        };
        flipped && self.is_one_sentence() || self.redirected && !self.exempt
    }

    fn is_one_sentence(&self) -> bool {
        !self.exempt && self.shared >= 1.0 && self.residue[0] + self.residue[1] < 0.5
    }

    fn has_value_clash(&self) -> bool {
        self.difference == Some(Difference::Value)
    }

    /// Whether they have enough in common for a model to find a conflict or an agreement.
    pub fn deserves_model(&self) -> bool {
        let evidence = self.cover[0]
            + self.similarity
            + if self.has_value_clash() || self.change { 0.25 } else { 0.0 };
        let close = self.shared > 0.0 && evidence >= 0.7 || self.similarity > 0.6;
        close && !(self.exempt && self.dialogue) && !self.is_minimal_pair()
    }

    /// Models overlook a nudged number, so a clash of values is probed whatever they first say.
    pub fn deserves_mending(&self, plain: [Inference; 2]) -> bool {
        let pointed = self.has_value_clash()
            || self.difference == Some(Difference::Name) && self.anchor > 0.35;
        !self.exempt && (pointed || plain.iter().any(|answer| answer.contradicts > 0.25))
    }

    /// Which scorer weighs these claims, and what it reads. `None` where a rule has decided.
    pub fn reading(&self, answers: Option<&Answers>) -> Option<Reading> {
        let is = |difference| f32::from(self.difference == Some(difference));
        let mut signals = vec![
            ("bias", 1.0),
            ("similarity", self.similarity),
            ("shared", self.shared.ln_1p()),
            ("short_cover", self.cover[0]),
            ("long_cover", self.cover[1]),
            ("short_residue", self.residue[0].ln_1p()),
            ("unclashed", self.difference.is_none().into()),
            ("anchor", self.anchor),
            ("nearness", self.nearness),
            ("nudge", self.nearness.powi(4)),
            ("name", is(Difference::Name)),
            ("opposite", is(Difference::Opposite)),
            ("negation", self.negation.into()),
            ("tells_of_change", self.change.into()),
        ];
        signals.extend(self.others);
        signals.extend(answers.into_iter().flat_map(|it| it.signals(self.setting)));
        let scorer = match (answers.is_some(), self.has_value_clash()) {
            (true, true) => Scorer::ValueWithModel,
            (true, false) => Scorer::WordingWithModel,
            (false, true) => Scorer::Value,
            (false, false) => Scorer::Wording,
        };
        let concrete = self.negation || self.difference.is_some_and(|it| it != Difference::Word);
        (!self.exempt && (answers.is_some() || concrete && self.shared > 0.0))
            .then_some(Reading { scorer, signals })
    }

    fn score(&self, answers: Option<&Answers>) -> f32 {
        self.reading(answers).map_or(0.0, |reading| reading.probability())
    }

    /// Orders pairs of claims by how much they need the model.
    pub fn suspicion(&self) -> f32 {
        self.score(None) + f32::from(self.is_one_sentence()) + 0.2 * (self.cover[0] + self.cover[1])
            - f32::from(self.exempt)
    }

    /// The verdict without a model.
    pub fn relation(&self) -> Relation {
        // A state has one value at a time, where an event may have many of its kind.
        let renamed =
            self.difference == Some(Difference::Name) && self.present && self.anchor > 0.3;
        if self.is_minimal_pair()
            || renamed && self.is_one_sentence()
            || self.score(None) > SUSPECT_ABOVE
        {
            Relation::Contradicts
        } else if self.contained && self.shared >= 2.0 && self.cover[1] >= 0.4 {
            Relation::Agrees
        } else {
            Relation::Unrelated
        }
    }

    /// The verdict with a model's answers.
    pub fn relation_given(&self, answers: &Answers, contradicts_above: f32) -> Relation {
        if self.score(Some(answers)) > contradicts_above {
            Relation::Contradicts
        } else if answers.agree() && !self.diverge && !self.exempt {
            Relation::Agrees
        } else {
            Relation::Unrelated
        }
    }
}

/// A model cannot tell one address from another, and a changed one is the commonest fraud.
fn redirects(sides: &[Side<'_>; 2], clash: &Clash) -> bool {
    let [older, newer] = sides;
    let is_identifier =
        |side: usize| sides[side].claim.terms[clash.terms[side].start].kind == Kind::Identifier;
    let mut subject =
        older.claim.subject.clone().filter(|&at| older.claim.terms[at].is_content()).peekable();
    is_identifier(0)
        && is_identifier(1)
        && !older.claim.subject.contains(&clash.terms[0].start)
        && newer.claim.tells_of_change()
        && subject.peek().is_some()
        && subject.all(|at| older.is_shared(at))
}

/// Whether the first telling word of the subject is absent from the other claim.
fn has_own_subject(side: &Side<'_>) -> bool {
    let telling = |term: &Term| term.is_content() && !term.is_common();
    side.claim
        .subject
        .clone()
        .find(|&at| telling(&side.claim.terms[at]))
        .is_some_and(|at| !side.is_shared(at))
}
