//! Works out which of a tenant's documents match a filter.

use std::ops::Bound;

use vouchmem_index::{DocSet, Index, Key};
use vouchmem_types::{RecordNo, Tier, Timestamp};

use super::{Filter, Node, Scalar, Subject, Test, fields};
use crate::{Error, Result, limits, state::State};

struct Selector<'a> {
    state: &'a State,
    index: &'a Index,
    records: &'a [RecordNo],
}

impl Filter {
    /// The matches among `records`, which are the documents of `index`, whatever their state.
    pub(crate) fn select(
        &self,
        state: &State,
        index: &Index,
        records: &[RecordNo],
    ) -> Result<DocSet> {
        Selector { state, index, records }.select(&self.0, 1)
    }
}

impl Selector<'_> {
    fn select(&self, node: &Node, depth: usize) -> Result<DocSet> {
        limits::check("the depth of the filter", depth, limits::FILTER_DEPTH)?;
        let deeper = |node| self.select(node, depth + 1);
        match node {
            Node::All(nodes) => nodes
                .iter()
                .map(deeper)
                .reduce(|all, next| Ok(all? & next?))
                .unwrap_or_else(|| Ok(self.everything())),
            Node::Any(nodes) => union(nodes.iter().map(deeper)),
            Node::Not(node) => Ok(self.index.all_but(&deeper(node)?)),
            Node::Test(subject, Test::OneOf(values)) => union(values.iter().map(|value| {
                self.between(subject, value, Bound::Included(()), Bound::Included(()))
            })),
            Node::Test(subject, Test::Beyond(bound, is_lower)) => {
                let (Bound::Included(value) | Bound::Excluded(value)) = bound else {
                    return Ok(self.everything());
                };
                let edge = bound.as_ref().map(|_| ());
                let (low, high) =
                    if *is_lower { (edge, Bound::Unbounded) } else { (Bound::Unbounded, edge) };
                self.between(subject, value, low, high)
            }
            Node::Test(Subject::Key, Test::StartsWith(prefix)) => {
                Ok(self.index.prefixed(fields::KEY, prefix))
            }
            Node::Test(Subject::Metadata(path), Test::StartsWith(prefix)) => {
                Ok(self.index.prefixed(&fields::values_at(path), prefix)
                    | self.index.prefixed(&fields::spellings_at(path), prefix))
            }
            Node::Test(_, Test::StartsWith(_)) => {
                Err(Error::invalid("only a key or a metadata field can be tested for a prefix"))
            }
            Node::Test(subject, Test::Exists) => Ok(match subject {
                Subject::Metadata(path) => {
                    self.index.present(&fields::values_at(path))
                        | self.index.equal(fields::CONTAINERS, &Key::Text(path.clone()))
                }
                Subject::Key => self.index.present(fields::KEY),
                Subject::HappenedAt => self.index.present(fields::HAPPENED_AT),
                Subject::Source | Subject::Tier | Subject::WrittenAt => self.everything(),
            }),
        }
    }

    /// The documents whose `subject` lies between two bounds, each of which is `value` or open.
    fn between(
        &self,
        subject: &Subject,
        value: &Scalar,
        low: Bound<()>,
        high: Bound<()>,
    ) -> Result<DocSet> {
        let is_equality = low == high;
        let find = |field: &str, key: Key| {
            if is_equality {
                self.index.equal(field, &key)
            } else {
                self.index.range(field, low.map(|()| &key), high.map(|()| &key))
            }
        };
        let Scalar::Text(text) = value else {
            return match (subject, value) {
                (_, Scalar::Float(number)) if number.is_nan() => {
                    Err(Error::invalid("a filter cannot compare with NaN"))
                }
                (Subject::Metadata(path), &Scalar::Bool(value)) => {
                    Ok(find(&fields::values_at(path), Key::Bool(value)))
                }
                (Subject::Metadata(path), &Scalar::Integer(value)) => {
                    Ok(find(&fields::values_at(path), Key::Int(value)))
                }
                (Subject::Metadata(path), &Scalar::Float(value)) => {
                    Ok(find(&fields::values_at(path), Key::Float(value)))
                }
                (Subject::Metadata(path), _) => Ok(find(&fields::values_at(path), Key::Null)),
                _ => Err(Error::invalid(
                    "a source, tier, key or time is compared with text in quotes",
                )),
            };
        };
        let as_text = |field: &str| find(field, Key::Text(text.clone()));
        Ok(match subject {
            Subject::Metadata(path) => {
                let values = fields::values_at(path);
                as_text(&values)
                    | fields::instant(text).map_or_else(
                        || as_text(&fields::spellings_at(path)),
                        |instant| find(&values, instant),
                    )
            }
            Subject::Key => as_text(fields::KEY),
            Subject::Tier => find(fields::TIER, Key::Int(text.parse::<Tier>()? as i64)),
            Subject::HappenedAt => {
                find(fields::HAPPENED_AT, Key::Instant(text.parse::<Timestamp>()?.as_micros()))
            }
            Subject::WrittenAt => self.written_between(text.parse()?, low, high),
            // No error for an unknown name: that would tell a session which labels exist elsewhere.
            Subject::Source if is_equality => self
                .state
                .source_named(text)
                .map(|source| find(fields::SOURCE, Key::Int(source.0.into())))
                .unwrap_or_default(),
            Subject::Source => {
                return Err(Error::invalid("sources have no order: test them for equality"));
            }
        })
    }

    /// Documents are numbered in order of writing, so a span of time is a span of numbers.
    fn written_between(&self, time: Timestamp, low: Bound<()>, high: Bound<()>) -> DocSet {
        let before =
            self.records.partition_point(|&record| self.state.row(record).written_at < time);
        let through =
            self.records.partition_point(|&record| self.state.row(record).written_at <= time);
        let pick = |bound, included, excluded, open| match bound {
            Bound::Included(()) => included,
            Bound::Excluded(()) => excluded,
            Bound::Unbounded => open,
        };
        span(pick(low, before, through, 0), pick(high, through, before, self.records.len()))
    }

    fn everything(&self) -> DocSet {
        span(0, self.records.len())
    }
}

fn span(start: usize, end: usize) -> DocSet {
    let mut docs = DocSet::new();
    docs.insert_range(start as u32..end as u32);
    docs
}

fn union(sets: impl Iterator<Item = Result<DocSet>>) -> Result<DocSet> {
    sets.reduce(|any, next| Ok(any? | next?)).unwrap_or_else(|| Ok(DocSet::new()))
}
