//! The judge that consults an entailment model.

use std::fmt;

use vouchmem_types::{Entailment, Inference, Judge, ModelError, Pair, Relation};

use crate::probe::Questions;
use crate::restate::{Edit, edit};
use crate::signals::Answers;
use crate::survey::Survey;

/// The most times that one comparison asks the model. Each time, it asks in both directions.
const MOST_ROUNDS: usize = 2;
/// A rewording must entail its original, and be entailed by it, at least this surely.
const RESTATES_ABOVE: f32 = 0.9;

/// Compares claims as [`ClaimJudge`](crate::ClaimJudge) does, and asks an entailment model about
/// those that may share a subject. No call makes more than four inferences.
pub struct ModelJudge {
    model: Box<dyn Entailment>,
    name: String,
}

impl ModelJudge {
    /// A judge that consults `model`, and not before it has to.
    pub fn new(model: impl Entailment + 'static) -> Self {
        Self { name: format!("{}+{}", crate::RULES, model.name()), model: Box::new(model) }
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
        Survey::new(pair, true).settled()
    }

    fn compare(&self, pair: Pair<'_>) -> Result<Relation, ModelError> {
        let mut survey = Survey::new(pair, true);
        let mut rounds = 0;
        for doubt in std::mem::take(&mut survey.doubts) {
            if survey.relation() == Relation::Contradicts {
                break;
            }
            if rounds == MOST_ROUNDS {
                survey.resolve(&doubt, doubt.signals.relation());
                continue;
            }
            let plain = self.ask(&doubt.probes.plain)?;
            rounds += 1;
            let mut answers = Answers { plain, mended: None };
            if let Some(mended) = &doubt.probes.mended
                && rounds < MOST_ROUNDS
                && doubt.signals.deserves_mending(plain)
            {
                answers.mended = Some(self.ask(mended)?);
                rounds += 1;
            }
            survey.resolve(&doubt, doubt.signals.relation_given(&answers));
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
