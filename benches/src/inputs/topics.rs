//! Filters that correlate with the vectors: a record's topic is the anchor that it is closest to.

use anyhow::Result;
use vouchmem::{Filter, Memory};

use super::subject::Subject;
use crate::corpus::{Corpus, dot};

/// Each field, and how many of the corpus's first rows are its anchors.
const FIELDS: [(&str, usize); 2] = [("field", 3), ("topic", 20)];
const CLOSEST: f32 = 1.0;
const FARTHEST: f32 = -1.0;

/// A record's value of each field.
pub type Topics = [usize; FIELDS.len()];

fn anchor(records: &Corpus, anchors: usize, vector: &[f32], direction: f32) -> usize {
    let scores = records.vectors[..anchors].iter().map(|anchor| direction * dot(anchor, vector));
    scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(anchor, _)| anchor)
}

pub fn of(records: &Corpus, vector: &[f32]) -> Topics {
    FIELDS.map(|(_, anchors)| anchor(records, anchors, vector, CLOSEST))
}

pub fn tag(memory: Memory, topics: Topics) -> Memory {
    FIELDS.iter().zip(topics).fold(memory, |memory, ((field, _), topic)| memory.meta(field, topic))
}

pub fn filters(subject: &mut Subject<'_>) -> Result<()> {
    for (place, (field, anchors)) in FIELDS.into_iter().enumerate() {
        for (kind, direction) in [("closest to", CLOSEST), ("farthest from", FARTHEST)] {
            let topic = |query: &Vec<f32>| anchor(subject.records, anchors, query, direction);
            let wanted: Vec<_> = subject.queries.iter().map(topic).collect();
            let filter = |query: usize| Some(Filter::field(field).equals(wanted[query] as i64));
            let answers = subject.ask(0..wanted.len(), filter)?;
            let name = format!("filter: of {anchors} topics, that {kind} the query");
            subject.print(&name, &answers, |query, record| {
                record.topics.is_some_and(|it| it[place] == wanted[query])
            });
        }
    }
    Ok(())
}
