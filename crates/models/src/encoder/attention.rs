//! Multi-head self-attention.

use std::ops::Range;
use std::sync::OnceLock;

use super::distances::Distances;
use super::layers::Dense;
use super::matrix::Matrix;
use super::offsets::OffsetBiases;
use super::product::Left;

const LEAST_REACH: usize = 64;

/// How attention learns the order of the tokens.
pub(super) enum Order {
    InEmbeddings,
    Offsets(OffsetBiases),
    Distances(Distances),
}

pub(super) struct Attention {
    query: Dense,
    key: Dense,
    value: Dense,
    heads: usize,
    /// By the logarithm of the reach, so that short inputs never pay for long distances.
    projected: [OnceLock<ProjectedDistances>; usize::BITS as usize],
}

struct ProjectedDistances {
    queries: Matrix,
    keys: Matrix,
}

impl Attention {
    pub fn new(query: Dense, key: Dense, value: Dense, heads: usize) -> Self {
        Self { query, key, value, heads, projected: std::array::from_fn(|_| OnceLock::new()) }
    }

    /// Lets the tokens of each span attend to one another.
    pub fn apply(&self, states: &Matrix, spans: &[Range<usize>], order: &Order) -> Matrix {
        let [queries, keys, values] =
            [&self.query, &self.key, &self.value].map(|dense| dense.apply(states));
        let head_size = states.rows / self.heads;
        let terms = if matches!(order, Order::Distances(_)) { 3 } else { 1 };
        let scale = ((terms * head_size) as f32).sqrt().recip();

        let mut context = Matrix::zeros(states.rows, states.columns);
        for span in spans {
            for row in (0..states.rows).step_by(head_size) {
                let [queries, keys, values] = [&queries, &keys, &values]
                    .map(|all| all.part(row..row + head_size, span.clone()));
                // A row for each key and a column for each query.
                let mut scores = Left::transposed(&keys, 0, 0..span.len()).times(&queries);
                match order {
                    Order::InEmbeddings => {}
                    Order::Offsets(biases) => {
                        biases.add_scores(&mut scores, row / head_size, scale)
                    }
                    Order::Distances(distances) => self.project(distances, span.len()).add_scores(
                        &mut scores,
                        row,
                        &queries,
                        &keys,
                    ),
                }
                scores.softmax(scale);
                context.paste(
                    row,
                    span.start,
                    &Left::row_major(values.values(), head_size).times(&scores),
                );
            }
        }
        context
    }

    fn project(&self, distances: &Distances, tokens: usize) -> &ProjectedDistances {
        let reach = tokens.next_power_of_two().max(LEAST_REACH);
        self.projected[reach.ilog2() as usize].get_or_init(|| {
            let embedded = distances.embed(reach);
            ProjectedDistances {
                queries: self.query.apply(&embedded),
                keys: self.key.apply(&embedded),
            }
        })
    }
}

impl ProjectedDistances {
    /// Adds the content-to-position and position-to-content terms of the head at `row`.
    fn add_scores(&self, scores: &mut Matrix, row: usize, queries: &Matrix, keys: &Matrix) {
        let (reach, tokens) = (self.keys.columns / 2, scores.columns);
        let within = reach + 1 - tokens..reach + tokens;
        let by_query = Left::transposed(&self.keys, row, within.clone()).times(queries);
        let by_key = Left::transposed(&self.queries, row, within).times(keys);
        let stride = by_query.stride();
        for (key, scores) in scores.rows_mut().enumerate() {
            // Each next query lies one distance further on.
            let first = (tokens - 1 - key) * stride;
            let (by_query, by_key) = (&by_query.values()[first..], &by_key.values()[first + key..]);
            for (query, score) in scores.iter_mut().enumerate() {
                *score += by_query[query * (stride + 1)] + by_key[query * stride];
            }
        }
    }
}
