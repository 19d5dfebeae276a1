//! Searches that a worker is set, and how well it did.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    Worker,
    protocol::{Condition, Request, Setting},
};
use crate::{corpus::Corpus, figure::Figure, rows::fields, truth::Nearest};

/// The recalls that latency is compared at.
pub const RECALLS: [f64; 2] = [0.95, 0.99];
pub const FILTERS: [(&str, Option<(&str, usize)>); 3] =
    [("no filter", None), ("10% filter", Some(("a", 3))), ("1% filter", Some(("b", 7)))];

/// A filter, and the true nearest rows of some queries under it.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub filter: Option<Condition>,
    queries: Vec<usize>,
    truth: Vec<Nearest<usize>>,
}

/// One setting, and what it gave.
#[derive(Clone)]
pub struct Trial {
    pub setting: Option<Setting>,
    pub recall: f64,
    pub seconds: Vec<f64>,
}

impl Task {
    /// A task for each filter, over the first `size` records.
    pub fn all(records: &Corpus, size: usize, queries: &Corpus, asked: &[usize]) -> [Self; 3] {
        let vectors: Vec<_> = asked.iter().map(|&query| queries.vector(query)).collect();
        FILTERS.map(|(name, filter)| {
            let rows = (0..size).filter(|&row| filter.is_none_or(|it| fields(row).contains(&it)));
            let rows = rows.map(|row| (row, records.vector(row)));
            let truth = Nearest::of_each(&vectors, rows, |_, _| true);
            Self {
                name: name.to_owned(),
                filter: condition(filter),
                queries: asked.to_vec(),
                truth,
            }
        })
    }

    pub fn attempt(&self, worker: &mut Worker, setting: Option<Setting>) -> Result<Trial> {
        self.sample(worker, setting, 1)
    }

    /// Asks only every `step`th query.
    pub fn sample(
        &self,
        worker: &mut Worker,
        setting: Option<Setting>,
        step: usize,
    ) -> Result<Trial> {
        let queries = self.queries.iter().copied().step_by(step).collect();
        let reply =
            worker.ask(&Request::Search { queries, filter: self.filter.clone(), setting })?;
        let recall = Nearest::recall(self.truth.iter().step_by(step).zip(&reply.rows));
        Ok(Trial { setting, recall, seconds: reply.seconds })
    }
}

pub fn condition(filter: Option<(&str, usize)>) -> Option<Condition> {
    filter.map(|(field, value)| (field.to_owned(), value))
}

impl Trial {
    pub fn percentile(&self, percent: usize) -> Figure {
        Figure::percentile(&self.seconds, percent)
    }

    pub fn median_seconds(&self) -> f64 {
        self.percentile(50).cost()
    }

    pub fn setting_in_words(&self) -> String {
        match self.setting {
            None => "default".to_owned(),
            Some(Setting { width, oversampling: None }) => width.to_string(),
            Some(Setting { width, oversampling: Some(times) }) => format!("{width}, {times}x"),
        }
    }
}
