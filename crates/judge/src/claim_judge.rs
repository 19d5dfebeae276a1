//! The judge that needs no model.

use vouchmem_types::{Judge, ModelError, Pair, Relation};

use crate::restate::{Edit, edit};
use crate::survey::Survey;

/// Compares the numbers, dates, identifiers, names, negations and antonyms of two texts.
///
/// It finds a changed value in familiar wording. Free rewording needs a
/// [`ModelJudge`](crate::ModelJudge).
#[derive(Debug, Clone, Copy, Default)]
pub struct ClaimJudge;

impl Judge for ClaimJudge {
    fn name(&self) -> &str {
        crate::RULES
    }

    fn screen(&self, pair: Pair<'_>) -> Option<Relation> {
        self.compare(pair).ok()
    }

    fn compare(&self, pair: Pair<'_>) -> Result<Relation, ModelError> {
        Ok(Survey::new(pair, false).relation())
    }

    fn restates(&self, pair: Pair<'_>) -> Result<bool, ModelError> {
        Ok(edit(pair.older, pair.newer) == Edit::Cosmetic)
    }
}
