//! Search on inputs that nothing was tuned to: its latency and its recall, at the default beam.

mod changes;
mod subject;
mod topics;

use std::{array, path::Path};

use anyhow::Result;

use crate::{
    corpus::{Corpus, normalise},
    figure::{print_header, print_heading},
    rows::{DIMENSIONS, Vector},
};
use subject::Subject;

pub fn run(data: &Path, other_data: &Path, size: usize) -> Result<()> {
    let (records, queries) = (Corpus::records(data, size)?, Corpus::queries(data)?);
    let (other_records, other_queries) =
        (Corpus::records(other_data, size)?, Corpus::queries(other_data)?);
    print_heading("Other inputs", "Top-10 vector search at the default beam.")?;
    print_header(["input", "records", "p50", "p99", "recall", "settling before it"]);

    let mut usual = Subject::load(&records, &queries, size, |vector| vector.to_vec())?;
    usual.measure("WordNet, no graph yet")?;
    changes::during_build(&mut usual)?;
    usual.measure("WordNet")?;
    topics::filters(&mut usual)?;
    changes::churn(&mut usual)?;
    changes::flood(&mut usual)?;
    drop(usual);

    let others: [(_, _, _, subject::Shape); 3] = [
        ("another corpus", &other_records, &other_queries, |vector| vector.to_vec()),
        ("768 dimensions", &records, &queries, widen::<2>),
        ("1,536 dimensions", &records, &queries, widen::<4>),
    ];
    for (name, records, queries, shape) in others {
        let mut subject = Subject::load(records, queries, size.min(records.texts.len()), shape)?;
        subject.settle()?;
        subject.measure(name)?;
    }
    println!();
    Ok(())
}

/// Appends products of pairs of coordinates. That keeps a real vector's neighbours and fills every
/// new dimension, which a linear map would not.
fn widen<const TIMES: usize>(vector: &Vector) -> Vec<f32> {
    let mut wide = vector.to_vec();
    for distance in 1..TIMES {
        let mut products: Vector =
            array::from_fn(|axis| vector[axis] * vector[(axis + distance) % DIMENSIONS]);
        normalise(&mut products);
        wide.extend(products.map(|product| product / ((TIMES - 1) as f32).sqrt()));
    }
    normalise(&mut wide);
    wide
}
