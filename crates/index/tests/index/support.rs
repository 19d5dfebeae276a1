use std::sync::atomic::AtomicBool;

use rand::prelude::*;
use vouchmem_index::{Code, Doc, Document, Index, Scored};

pub fn show(index: &mut Index, document: &Document) -> Doc {
    let doc = index.add(document);
    index.set_visible(doc, true);
    doc
}

pub fn with_vector(vector: &[f32]) -> Document {
    Document { codes: vec![Code::new(vector)], ..Document::default() }
}

/// Builds every graph that is due.
pub fn settle(index: &mut Index) {
    while let Some(build) = index.due_build() {
        assert!(index.needs_build());
        index.install(build.run(&AtomicBool::new(false)).expect("not cancelled"));
    }
    assert!(!index.needs_build());
}

pub fn random_vector(random: &mut StdRng, dimensions: usize) -> Vec<f32> {
    (0..dimensions).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn near(random: &mut StdRng, centre: &[f32], spread: f32) -> Vec<f32> {
    centre.iter().map(|value| value + spread * random.random_range(-1.0..1.0)).collect()
}

/// The best `k`, in the order that searches promise.
pub fn top(scores: impl Iterator<Item = (Doc, f32)>, k: usize) -> Vec<Scored> {
    let mut all: Vec<Scored> = scores.map(|(doc, score)| Scored { doc, score }).collect();
    all.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc)));
    all.truncate(k);
    all
}
