//! `search`.

use vouchmem_index::DocSet;
use vouchmem_policy::{Arrangement, GUARDED_PLACES, arrange, echo::Question, rivals::Candidate};

use super::{gate::Gate, relevance::Probe, serve::Selection, ties::SearchTies};
use crate::{Query, Recall, Result, Session, api::prompt};

/// How far a search looks past a flood for something else to serve.
const WIDEST_POOL: usize = 1024;
/// How many opponents of one hit are fetched although they missed the pool.
const OPPONENTS_FETCHED: usize = 4;

impl Session {
    /// Finds the most relevant records. Among those that answer the same question, the more
    /// trusted goes first; where they disagree, both are served and flagged.
    ///
    /// # Errors
    /// On a bad query or filter, when the source may not read here, or when the embedder fails.
    pub fn search(&self, query: impl Into<Query>) -> Result<Recall> {
        let query = query.into();
        self.search_by(&query, &Probe::new(&self.engine, &query)?)
    }

    pub(super) fn search_by(&self, query: &Query, probe: &Probe) -> Result<Recall> {
        let question = query.text.as_deref().and_then(Question::new);
        let select = |gate: &Gate<'_>| {
            probe.check_space(gate.state)?;
            let (docs, limit) = (gate.docs(query.filter.as_ref())?, query.most_hits());
            let mut pool = probe.first_pool(limit) + gate.barred.len();
            loop {
                let mut candidates = probe.candidates(gate, docs.as_ref(), pool);
                let is_exhausted = candidates.len() < pool || pool >= WIDEST_POOL;
                add_opponents(gate, probe, docs.as_ref(), limit, &mut candidates);
                if let Some(question) = &question {
                    for candidate in &mut candidates {
                        candidate.echoes = probe.could_echo(gate, candidate)
                            && gate
                                .text(candidate.record)
                                .is_some_and(|text| question.is_echoed_by(&text));
                    }
                }
                let ties = SearchTies::new(gate, query.text.as_deref());
                let Arrangement { hits, clusters, crowded } =
                    arrange(gate.policy, candidates, limit, &ties);
                if !crowded || is_exhausted {
                    let judged_from = gate.policy.contradiction.judged_from(query.text.is_some());
                    return Ok(Selection { hits, clusters, judged_from: Some(judged_from) });
                }
                pool *= 4;
            }
        };
        self.serve(query.as_of.into(), select, |hits, degraded| {
            prompt::fit_budget(query, hits, degraded)
        })
    }
}

/// Adds what contradicts the leading candidates, however it ranks, if it is within the filter.
fn add_opponents(
    gate: &Gate<'_>,
    probe: &Probe,
    docs: Option<&DocSet>,
    limit: usize,
    candidates: &mut Vec<Candidate>,
) {
    let mut missing = Vec::new();
    for candidate in candidates.iter().take(limit.min(GUARDED_PLACES)) {
        let opponents = gate.opponents(candidate.record).filter(|&opponent| {
            docs.is_none_or(|docs| docs.contains(gate.state.row(opponent).doc))
        });
        let mut opponents: Vec<_> = opponents.take(16 * OPPONENTS_FETCHED).collect();
        opponents.sort_by_key(|&opponent| std::cmp::Reverse(gate.state.row(opponent).tier));
        missing.extend(
            opponents
                .into_iter()
                .take(OPPONENTS_FETCHED)
                .map(|opponent| gate.state.row(opponent).doc),
        );
    }
    missing.sort_unstable();
    missing.dedup();
    missing.retain(|&doc| {
        candidates.iter().all(|candidate| candidate.record != gate.records[doc as usize])
    });
    if !missing.is_empty() {
        candidates.extend(probe.score(gate, docs, missing));
        candidates.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
    }
}
