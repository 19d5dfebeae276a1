//! The judge that consults an entailment model.

use std::fmt;

use vouchmem_types::{Entailment, Inference, Judge, ModelError, Pair, Relation};

use crate::answers::Answers;
use crate::probe::Questions;
use crate::restate::{Edit, edit};
use crate::survey::{Doubt, Survey};
use crate::weights::Reading;

/// Set for few false alarms rather than for balance: each one flags two honest records.
const DEFAULT_THRESHOLD: f32 = 0.7;
/// Longer texts take milliseconds to read, so they must count towards a caller's cap on work.
const MOST_SCREENED_BYTES: usize = 8192;
/// The most times that one comparison asks the model. Each time, it asks in both directions.
const MOST_ROUNDS: usize = 2;
/// A rewording must entail its original, and be entailed by it, at least this surely.
const RESTATES_ABOVE: f32 = 0.9;

/// Compares claims as [`ClaimJudge`](crate::ClaimJudge) does, and asks an entailment model about
/// those that may share a subject. No call makes more than four inferences.
pub struct ModelJudge {
    model: Box<dyn Entailment>,
    name: String,
    threshold: f32,
}

impl ModelJudge {
    /// A judge that consults `model`, and not before it has to.
    pub fn new(model: impl Entailment + 'static) -> Self {
        Self { model: Box::new(model), name: String::new(), threshold: 0.0 }
            .threshold(DEFAULT_THRESHOLD)
    }

    /// Sets how likely a conflict must be to count, from 0 to 1. The default is 0.7; a lower value
    /// finds more conflicts and flags more honest records.
    #[must_use]
    pub fn threshold(self, threshold: f32) -> Self {
        let name = format!("{}+{}@{threshold}", crate::RULES, self.model.name());
        Self { name, threshold, ..self }
    }

    /// What the scorers read of the most suspicious pair of claims, without the model and with it.
    /// Empty where rules decide. This is what the weights are fitted on.
    ///
    /// # Errors
    /// When the model cannot be loaded or run.
    pub fn readings(&self, pair: Pair<'_>) -> Result<Vec<Reading>, ModelError> {
        let survey = Survey::new(pair, true);
        let Some(doubt) = survey.doubts.first() else { return Ok(Vec::new()) };
        let answers = self.consult(doubt, &mut { MOST_ROUNDS })?;
        Ok([None, Some(&answers)].into_iter().filter_map(|it| doubt.signals.reading(it)).collect())
    }

    fn consult(&self, doubt: &Doubt, rounds_left: &mut usize) -> Result<Answers, ModelError> {
        let plain = self.ask(&doubt.probes.plain)?;
        *rounds_left -= 1;
        let mended = doubt.probes.mended.as_ref();
        let mended = mended.filter(|_| *rounds_left > 0 && doubt.signals.deserves_mending(plain));
        *rounds_left -= usize::from(mended.is_some());
        Ok(Answers { plain, mended: mended.map(|questions| self.ask(questions)).transpose()? })
    }

    fn ask(&self, [forth, back]: &Questions) -> Result<[Inference; 2], ModelError> {
        let answers = self.model.infer(&[(&forth[0], &forth[1]), (&back[0], &back[1])])?;
        answers.try_into().map_err(|answers: Vec<_>| {
            ModelError::new(format!(
                "the model {} gave {} inferences for 2 pairs; it must give one for each",
                self.model.name(),
                answers.len()
            ))
        })
    }
}

impl fmt::Debug for ModelJudge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ModelJudge").field(&self.name).finish()
    }
}

impl Judge for ModelJudge {
    fn name(&self) -> &str {
        &self.name
    }

    fn screen(&self, pair: Pair<'_>) -> Option<Relation> {
        let short = pair.older.len() + pair.newer.len() <= MOST_SCREENED_BYTES;
        short.then(|| Survey::new(pair, true).settled())?
    }

    fn compare(&self, pair: Pair<'_>) -> Result<Relation, ModelError> {
        let mut survey = Survey::new(pair, true);
        let mut rounds_left = MOST_ROUNDS;
        for doubt in std::mem::take(&mut survey.doubts) {
            let relation = if rounds_left == 0 || survey.relation() == Relation::Contradicts {
                doubt.signals.relation()
            } else {
                let answers = self.consult(&doubt, &mut rounds_left)?;
                doubt.signals.relation_given(&answers, self.threshold)
            };
            survey.resolve(&doubt, relation);
        }
        Ok(survey.relation())
    }

    fn restates(&self, pair: Pair<'_>) -> Result<bool, ModelError> {
        let sentences = match edit(pair.older, pair.newer) {
            Edit::Cosmetic => return Ok(true),
            Edit::Changed => return Ok(false),
            Edit::Reworded(sentences) => sentences,
        };
        for [older, newer] in sentences {
            let answers = self.ask(&[[older.clone(), newer.clone()], [newer, older]])?;
            if !answers.iter().all(|answer| answer.entails > RESTATES_ABOVE) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
