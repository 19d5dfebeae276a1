//! `inspect`: the operator's search, which explains its hits and leaves no trace.

use serde::{Deserialize, Serialize};

use super::{
    gate::{Gate, When},
    relevance::Probe,
};
use crate::{Hit, Query, Result, Session, Store};

/// A hit, and the parts that its relevance is the sum of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inspected {
    /// The hit, as an agent would get it.
    pub hit: Hit,
    /// From its vector; `None` if it or the query has none.
    pub meaning: Option<f32>,
    /// From the words that it shares with the query.
    pub words: f32,
    /// From the turns beside it, and from a date that the query names.
    pub context: f32,
}

impl Store {
    /// What a search of `namespace` would serve. It needs no grant, leaves no receipt, and
    /// counts against no record.
    ///
    /// # Errors
    /// On a bad namespace, query or filter, or when the embedder fails.
    pub fn inspect(&self, namespace: &str, query: impl Into<Query>) -> Result<Vec<Inspected>> {
        let (onlooker, query) = (Session::onlooker(self.engine.clone(), namespace)?, query.into());
        let probe = Probe::new(&self.engine, &query)?;
        let hits = onlooker.search_by(&query, &probe)?.hits;
        let serving = self.engine.serving()?;
        let gate = Gate::open(&onlooker, &serving, When::Now)?;
        let explain = |hit: Hit| {
            let doc = gate.state.row(gate.state.existing(hit.id)?).doc;
            let (meaning, words) = (probe.meaning(&gate, doc), probe.words(&gate, &[doc])[0]);
            let context = hit.relevance.unwrap_or(0.0) - meaning.unwrap_or(0.0) - words;
            Ok(Inspected { hit, meaning, words, context: context.max(0.0) })
        };
        hits.into_iter().map(explain).collect()
    }
}
