//! The fitted weights that turn signals into a probability of conflict.

use std::sync::LazyLock;

use crate::signals::Signal;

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

    pub(crate) fn probability(self, signals: &[Signal]) -> f32 {
        let terms = signals
            .iter()
            .zip(WEIGHTS.iter())
            .map(|((_, value), (_, row))| value * row[self as usize]);
        1.0 / (1.0 + (-terms.sum::<f32>()).exp())
    }
}

/// A row for each signal, in the order in which they are read.
pub(crate) static WEIGHTS: LazyLock<Vec<(&str, [f32; 4])>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let mut cells = line.split_whitespace();
        let name = cells.next()?;
        let weights: Vec<f32> = cells.map_while(|cell| cell.parse().ok()).collect();
        Some((name, weights.try_into().ok()?))
    };
    include_str!("weights.txt").lines().filter_map(row).collect()
});
