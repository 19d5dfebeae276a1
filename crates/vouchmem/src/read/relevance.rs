//! Relevance: how well a record answers a query, before trust has any say.

use foldhash::HashMap;
use vouchmem_index::{Code, Doc, DocSet, Terms};
use vouchmem_policy::rivals::Candidate;
use vouchmem_types::{Purpose, RecordNo};

use super::{gate::Gate, period::Period};
use crate::{
    Error, Query, Result, SearchMode,
    engine::{Engine, space},
    state::State,
};

/// An answer often lacks the words of the question, which the turn before it has. So a turn is
/// lifted this share of the way to a better neighbour, up to twice its own score. Adding the neighbour's score outright
/// would put the turn beside an answer above the answer, and any turn above a lone note.
const PREVIOUS_TURN_SHARE: f32 = 0.5;
const NEXT_TURN_SHARE: f32 = 0.25;
/// For a record from the day, month or year that the query names.
const PERIOD_BONUS: f32 = 0.2;

/// A query in the forms that the indexes take.
pub(super) struct Probe {
    code: Option<Code>,
    /// The size of the vector, and the embedder that made it.
    origin: Option<(usize, Option<String>)>,
    terms: Option<Terms>,
    period: Option<Period>,
    has_text: bool,
    beam: Option<usize>,
}

impl Probe {
    pub fn new(engine: &Engine, query: &Query) -> Result<Self> {
        query.check()?;
        // A store with no vectors has no use for the query's, which could cost a download.
        let is_of_use = query.vector.is_none()
            && (query.mode == SearchMode::Vector || engine.serving()?.state.space.is_some());
        let embedder = if is_of_use { engine.embedder.read().clone() } else { None };
        let embedded = match (&query.text, &embedder) {
            (Some(text), Some(embedder)) if query.mode != SearchMode::Keyword => {
                space::embed(&**embedder, &[text], Purpose::Query)?.pop()
            }
            _ => None,
        };
        let vector = query
            .vector
            .as_ref()
            .or(embedded.as_ref())
            .filter(|_| query.mode != SearchMode::Keyword);
        if vector.is_none() && query.mode == SearchMode::Vector {
            return Err(Error::invalid(
                "a vector search needs a vector, or a store that was opened with an embedder",
            ));
        }
        let words = query.text.as_deref().filter(|_| query.mode != SearchMode::Vector);
        Ok(Self {
            code: vector.map(|vector| Code::new(vector)),
            origin: vector
                .map(|vector| (vector.len(), embedder.map(|embedder| embedder.name().to_owned()))),
            terms: words.map(Terms::of),
            period: words.and_then(Period::named_in),
            has_text: query.text.is_some(),
            beam: query.beam,
        })
    }

    pub fn check_space(&self, state: &State) -> Result<()> {
        let (Some(space), Some((dimensions, embedder))) = (&state.space, &self.origin) else {
            return Ok(());
        };
        space::check_embedder(space, embedder.as_deref())?;
        space::check_dimensions(space, *dimensions)
    }

    /// How many candidates to start with. A few past the limit let a rival or a cluster show.
    pub fn first_pool(&self, limit: usize) -> usize {
        limit + if self.has_text { 16 } else { 4 }
    }

    /// The `pool` most relevant records, best first.
    pub fn candidates(
        &self,
        gate: &Gate<'_>,
        within: Option<&DocSet>,
        pool: usize,
    ) -> Vec<Candidate> {
        let Some(terms) = &self.terms else {
            let nearest =
                self.code.iter().flat_map(|code| gate.index.nearest(code, pool, within, self.beam));
            let scored: Vec<_> = nearest
                .map(|near| (gate.records[near.doc as usize], gate.scale.of(near.score)))
                .collect();
            gate.state.warm(scored.iter().map(|&(record, _)| record));
            return scored
                .into_iter()
                .filter(|&(record, _)| gate.admits(record))
                .map(|(record, cosine)| candidate(gate, record, cosine, Some(cosine)))
                .collect();
        };
        // A record that is second best by each measure can be best by their sum.
        let reach = 2 * pool;
        let in_period = self
            .period
            .map(|period| period.docs(gate) & within.unwrap_or(gate.index.visible()))
            .filter(|docs| !docs.is_empty());
        let mut docs = Vec::new();
        for scope in [within].into_iter().chain(in_period.as_ref().map(Some)) {
            let nearest =
                self.code.iter().flat_map(|code| gate.index.nearest(code, reach, scope, self.beam));
            docs.extend(
                nearest.chain(gate.index.matching(terms, reach, scope)).map(|found| found.doc),
            );
        }
        if self.code.is_some() {
            let neighbours: Vec<_> =
                docs.iter().flat_map(|&doc| turns_beside(gate, within, doc)).flatten().collect();
            docs.extend(neighbours);
        }
        docs.sort_unstable();
        docs.dedup();
        gate.state.warm(docs.iter().map(|&doc| gate.records[doc as usize]));
        let mut candidates = self.score(gate, within, docs);
        candidates.sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
        candidates.truncate(pool);
        candidates
    }

    /// The relevance of each of `docs` that the gate admits.
    pub fn score(
        &self,
        gate: &Gate<'_>,
        within: Option<&DocSet>,
        docs: Vec<Doc>,
    ) -> Vec<Candidate> {
        let cosine = |doc| self.meaning(gate, doc);
        let beside =
            |doc| if self.terms.is_some() { turns_beside(gate, within, doc) } else { [None; 2] };
        let involved: Vec<_> =
            docs.iter().flat_map(|&doc| beside(doc).into_iter().flatten().chain([doc])).collect();
        let keyword_scores = self.words(gate, &involved);
        let own_scores: HashMap<Doc, f32> = involved
            .into_iter()
            .zip(keyword_scores)
            .map(|(doc, keywords)| (doc, cosine(doc).unwrap_or(0.0) + keywords))
            .collect();
        let in_period = self.period.map(|period| period.docs(gate)).unwrap_or_default();
        let relevance = |doc| {
            let [previous, next] =
                beside(doc).map(|turn| turn.map_or(f32::MIN, |turn| own_scores[&turn]));
            let own = own_scores[&doc];
            let lift = PREVIOUS_TURN_SHARE * (previous - own).max(0.0)
                + NEXT_TURN_SHARE * (next - own).max(0.0);
            own + lift.min(own.max(0.0)) + if in_period.contains(doc) { PERIOD_BONUS } else { 0.0 }
        };
        let records = docs
            .into_iter()
            .map(|doc| (doc, gate.records[doc as usize]))
            .filter(|&(_, record)| gate.admits(record));
        records.map(|(doc, record)| candidate(gate, record, relevance(doc), cosine(doc))).collect()
    }

    pub fn meaning(&self, gate: &Gate<'_>, doc: Doc) -> Option<f32> {
        Some(gate.scale.of(gate.index.cosine(self.code.as_ref()?, doc)?))
    }

    pub fn words(&self, gate: &Gate<'_>, docs: &[Doc]) -> Vec<f32> {
        self.terms
            .as_ref()
            .map_or_else(|| vec![0.0; docs.len()], |terms| gate.index.keyword_scores(terms, docs))
    }

    /// Spares fetching the text of a record that shares few words with the query.
    pub fn could_echo(&self, gate: &Gate<'_>, candidate: &Candidate) -> bool {
        let doc = gate.state.row(candidate.record).doc;
        self.terms.as_ref().is_none_or(|terms| gate.index.keyword_scores(terms, &[doc])[0] > 0.0)
    }
}

fn candidate(
    gate: &Gate<'_>,
    record: RecordNo,
    relevance: f32,
    query_similarity: Option<f32>,
) -> Candidate {
    Candidate { relevance, query_similarity, ..gate.candidate(record) }
}

/// The turns before and after a document that may lend it relevance. A turn of another tier may
/// not, or a page could ride on the user's words beside it.
fn turns_beside(gate: &Gate<'_>, within: Option<&DocSet>, doc: Doc) -> [Option<Doc>; 2] {
    let row = gate.state.row(gate.records[doc as usize]);
    [row.previous_turn, row.next_turn].map(|turn| {
        let turn = gate.state.row(turn.filter(|&turn| gate.admits(turn))?);
        Some(turn.doc).filter(|&doc| {
            (turn.root == row.root || turn.tier == row.tier)
                && within.is_none_or(|within| within.contains(doc))
        })
    })
}
