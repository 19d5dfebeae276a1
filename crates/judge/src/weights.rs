//! The fitted weights that turn signals into a probability of conflict.

use std::sync::LazyLock;

/// One named measurement of two claims, of about unit size.
pub type Signal = (&'static str, f32);

/// All that one scorer reads of two claims.
#[derive(Debug, Clone)]
pub struct Reading {
    /// Which weights apply.
    pub scorer: Scorer,
    /// In the order of the rows of `weights.txt`.
    pub signals: Vec<Signal>,
}

/// One logistic regression: a column of `weights.txt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scorer {
    /// Two numbers, dates or identifiers clash.
    Value,
    /// Anything else differs.
    Wording,
    /// As `Value`, with a model's answers.
    ValueWithModel,
    /// As `Wording`, with a model's answers.
    WordingWithModel,
}

impl Scorer {
    /// In the order of the columns.
    pub const ALL: [Self; 4] =
        [Self::Value, Self::Wording, Self::ValueWithModel, Self::WordingWithModel];
}

impl Reading {
    /// How likely the claims are to conflict.
    pub fn probability(&self) -> f32 {
        let rows = self.signals.iter().zip(WEIGHTS.iter());
        let odds: f32 = rows.map(|((_, value), (_, row))| value * row[self.scorer as usize]).sum();
        1.0 / (1.0 + (-odds).exp())
    }
}

/// A row for each signal, in the order in which they are read.
static WEIGHTS: LazyLock<Vec<(&str, [f32; 4])>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let mut cells = line.split_whitespace();
        let name = cells.next()?;
        let weights: Vec<f32> = cells.map_while(|cell| cell.parse().ok()).collect();
        Some((name, weights.try_into().ok()?))
    };
    include_str!("weights.txt").lines().filter_map(row).collect()
});

#[cfg(test)]
mod tests {
    use vouchmem_types::{Inference, Pair};

    use super::WEIGHTS;
    use crate::answers::Answers;
    use crate::survey::Survey;

    #[test]
    fn every_signal_has_its_row() {
        let (older, newer) =
            ("The ferry takes 50 minutes.", "By ferry it is a 35-minute crossing.");
        let survey = Survey::new(Pair { older, newer, similarity: 0.8 }, true);
        let plain = [Inference { entails: 0.0, contradicts: 1.0 }; 2];
        let reading = survey.doubts[0].signals.reading(Some(&Answers { plain, mended: None }));
        let names: Vec<&str> = reading.unwrap().signals.iter().map(|signal| signal.0).collect();
        assert_eq!(names, WEIGHTS.iter().map(|row| row.0).collect::<Vec<_>>());
    }
}
