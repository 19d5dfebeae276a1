//! What a session searches for.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use vouchmem_types::{Timestamp, worded_enum};

use crate::{Error, Filter, Result, api::memory::check_vector, limits};

const DEFAULT_LIMIT: usize = 10;
/// How many hits a token budget is filled from, unless the query sets a limit.
const LIMIT_UNDER_BUDGET: usize = 100;
/// What the fence around a hit takes.
const FEWEST_TOKENS_A_HIT: usize = 30;

worded_enum! {
    /// What a search ranks by.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum SearchMode: "a search mode" {
        /// Meaning and words together, or whichever of the two the query and the store have.
        #[default]
        Hybrid = "hybrid",
        /// Meaning alone.
        Vector = "vector",
        /// Words alone. Only records that share a word with the query are found.
        Keyword = "keyword",
    }
}

/// A search. Its text is plain text, whatever punctuation it holds.
///
/// ```
/// use vouchmem::{Filter, Query};
///
/// let query = Query::new("where does Ada live?").filter(Filter::field("year").at_least(2020)).limit(5);
/// ```
#[derive(Clone, Default, Serialize, Deserialize)]
#[must_use]
pub struct Query {
    pub(crate) text: Option<String>,
    pub(crate) vector: Option<Vec<f32>>,
    pub(crate) mode: SearchMode,
    limit: Option<usize>,
    pub(crate) filter: Option<Filter>,
    pub(crate) as_of: Option<Timestamp>,
    pub(crate) token_budget: Option<usize>,
    #[serde(skip)]
    pub(crate) count_tokens: Option<Arc<CountTokens>>,
    pub(crate) beam: Option<usize>,
}

type CountTokens = dyn Fn(&str) -> usize + Send + Sync;

impl Query {
    /// A search for this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// A search for what is nearest to this vector.
    pub fn near(vector: impl Into<Vec<f32>>) -> Self {
        Self::default().vector(vector)
    }

    /// Supplies the text's vector, in place of the embedder's.
    pub fn vector(mut self, vector: impl Into<Vec<f32>>) -> Self {
        self.vector = Some(vector.into());
        self
    }

    /// Chooses what to rank by.
    pub fn mode(mut self, mode: SearchMode) -> Self {
        self.mode = mode;
        self
    }

    /// The most hits to return: 10 by default, or up to 100 under a token budget.
    pub fn limit(mut self, limit: usize) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Searches only the records that match. Several filters must all match.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter.after(self.filter));
        self
    }

    /// Searches what was live at a past time, less what has since been deleted.
    pub fn as_of(mut self, time: Timestamp) -> Self {
        self.as_of = Some(time);
        self
    }

    /// Returns only as many hits as let [`Recall::to_prompt`](crate::Recall::to_prompt) fit in
    /// this many tokens, by an estimate that errs high.
    pub fn token_budget(mut self, tokens: usize) -> Self {
        self.token_budget = Some(tokens);
        self
    }

    /// Measures the token budget with your model's tokenizer, in place of the estimate.
    pub fn count_tokens_with(
        mut self,
        count: impl Fn(&str) -> usize + Send + Sync + 'static,
    ) -> Self {
        self.count_tokens = Some(Arc::new(count));
        self
    }

    /// How many candidates the graph search keeps in hand. More is slower and misses less.
    pub fn beam(mut self, beam: usize) -> Self {
        self.beam = Some(beam);
        self
    }

    pub(crate) fn most_hits(&self) -> usize {
        let under_budget = |tokens: usize| (tokens / FEWEST_TOKENS_A_HIT).min(LIMIT_UNDER_BUDGET);
        self.limit.or(self.token_budget.map(under_budget)).unwrap_or(DEFAULT_LIMIT)
    }

    pub(crate) fn check(&self) -> Result<()> {
        limits::check("the number of hits", self.most_hits(), limits::HITS)?;
        limits::check("the beam", self.beam.unwrap_or(0), limits::HITS)?;
        limits::check(
            "the size of the query in bytes",
            self.text.as_ref().map_or(0, String::len),
            limits::QUERY_BYTES,
        )?;
        self.vector.iter().try_for_each(|vector| check_vector(vector))?;
        match &self.text {
            Some(text) if text.trim().is_empty() => Err(Error::invalid("the query is empty")),
            None if self.vector.is_none() => {
                Err(Error::invalid("the query has neither text nor a vector"))
            }
            None if self.mode == SearchMode::Keyword => {
                Err(Error::invalid("a keyword search needs text"))
            }
            _ => Ok(()),
        }
    }
}

impl<T: Into<String>> From<T> for Query {
    fn from(text: T) -> Self {
        Self::new(text)
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { text, mode, limit, filter, as_of, .. } = self;
        let mut fields = formatter.debug_struct("Query");
        fields.field("text", text).field("mode", mode).field("limit", limit);
        fields.field("filter", filter).field("as_of", as_of).finish_non_exhaustive()
    }
}
