use std::sync::atomic::AtomicBool;

use rand::prelude::*;
use vouchmem_index::{Code, Doc, DocSet, Document, Index, Options};

use crate::support::{near, random_vector, settle, show, top, with_vector};

fn index_of(vectors: &[Vec<f32>], segment_size: usize) -> Index {
    let mut index = Index::new(Options { segment_size });
    vectors.iter().for_each(|vector| _ = show(&mut index, &with_vector(vector)));
    index
}

/// Vectors around 60 centres, which all share `offset`.
fn clustered(random: &mut StdRng, count: usize, dimensions: usize, offset: f32) -> Vec<Vec<f32>> {
    let common: Vec<f32> =
        random_vector(random, dimensions).iter().map(|value| value * offset).collect();
    let centres: Vec<_> = (0..60).map(|_| near(random, &common, 1.0)).collect();
    (0..count).map(|at| near(random, &centres[at % centres.len()], 0.8)).collect()
}

fn exact_cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| {
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// The share of hits that are as good as the tenth best.
fn recall(
    index: &Index,
    queries: &[Vec<f32>],
    within: Option<&DocSet>,
    beam: Option<usize>,
) -> f32 {
    let good = queries.iter().map(|query| {
        let query = Code::new(query);
        let scope = within.unwrap_or(index.visible()).iter();
        let tenth =
            top(scope.map(|doc| (doc, index.cosine(&query, doc).expect("has a vector"))), 10)[9]
                .score;
        index.nearest(&query, 10, within, beam).iter().filter(|hit| hit.score >= tenth).count()
    });
    good.sum::<usize>() as f32 / (10 * queries.len()) as f32
}

#[test]
fn cosines_are_close_to_exact_at_any_size_and_scale() {
    let random = &mut StdRng::seed_from_u64(1);
    for dimensions in [1, 2, 3, 8, 65, 384, 768, 1000, 1536, 4096] {
        let mut vectors: Vec<_> = (0..6).map(|_| random_vector(random, dimensions)).collect();
        vectors.push(vec![f32::MAX; dimensions]);
        vectors.push((0..dimensions).map(|at| if at == 0 { 1e-44 } else { 0.0 }).collect());
        let index = index_of(&vectors, 100);
        for (first, a) in (0..).zip(&vectors) {
            assert_eq!(index.codes(first), [Code::new(a)]);
            for (second, b) in (0..).zip(&vectors) {
                let found = index.similarity(first, second).unwrap();
                let error = f64::from(found) - exact_cosine(a, b);
                assert!(
                    error.abs() < if first == second { 1e-6 } else { 4e-3 },
                    "{dimensions}: {error}"
                );
                assert_eq!(index.cosine(&Code::new(a), second), Some(found));
            }
        }
    }
}

#[test]
fn a_precise_query_scores_closer_to_exact() {
    let random = &mut StdRng::seed_from_u64(7);
    let vectors: Vec<_> = (0..300).map(|_| random_vector(random, 384)).collect();
    let (index, query) = (index_of(&vectors, 1000), random_vector(random, 384));
    let error = |code: &Code| -> f64 {
        let errors = (0..).zip(&vectors).map(|(doc, vector)| {
            f64::from(index.cosine(code, doc).unwrap()) - exact_cosine(&query, vector)
        });
        errors.map(|error| error * error).sum()
    };
    let precise = Code::precise(&query);
    assert!(error(&precise) < 0.7 * error(&Code::new(&query)));
    let scores = (0..300).map(|doc| (doc, index.cosine(&precise, doc).unwrap()));
    assert_eq!(index.nearest(&precise, 10, None, None), top(scores, 10));
}

#[test]
fn a_scan_reads_an_unbroken_run_of_any_length() {
    let mut index = Index::new(Options::default());
    let filler = with_vector(&[1.0, 0.0]);
    (0..70_000).for_each(|_| _ = index.add(&filler));
    let mut scope = DocSet::new();
    scope.insert_range(0..70_000);
    let found = index.nearest(&Code::new(&[1.0, 0.0]), 80_000, Some(&scope), None);
    assert_eq!(found.len(), 70_000);
}

#[test]
fn a_document_scores_as_its_best_passage() {
    let mut index = index_of(&[vec![0.0, 1.0]], 100);
    let codes = vec![Code::new(&[1.0, 0.0]), Code::new(&[0.0, 1.0])];
    let long = show(&mut index, &Document { codes, ..Document::default() });
    let bare = show(&mut index, &Document::default());
    assert!(index.similarity(0, long).unwrap() > 0.999);
    assert_eq!((index.similarity(0, bare), index.similarity(99, 0)), (None, None));
    let hits = index.nearest(&Code::new(&[1.0, 0.1]), 5, None, None);
    assert_eq!(hits.iter().map(|hit| hit.doc).collect::<Vec<_>>(), [long, 0]);
    let other_size = Code::new(&[1.0; 100]);
    assert_eq!(
        (index.nearest(&other_size, 5, None, None), index.cosine(&other_size, 0)),
        (vec![], None)
    );
}

#[test]
fn recall_is_high_on_clustered_vectors_of_any_shape() {
    let random = &mut StdRng::seed_from_u64(2);
    for (dimensions, offset) in
        [(2, 0.0), (3, 0.0), (8, 0.0), (96, 0.0), (384, 0.0), (768, 2.5), (1536, 0.0)]
    {
        let mut vectors = clustered(random, 6040, dimensions, offset);
        let queries = vectors.split_off(6000);
        let mut index = index_of(&vectors, 1000);
        let half: DocSet = (0..6000).filter(|doc| doc / 60 % 2 == 0).collect();
        // Most queries lie in a cluster that this scope leaves out.
        let correlated: DocSet = (0..6000).filter(|doc| doc % 60 >= 25).collect();
        for stage in ["scanned", "with a graph"] {
            for (within, beam) in
                [(None, None), (None, Some(24)), (Some(&half), Some(24)), (Some(&correlated), None)]
            {
                let recall = recall(&index, &queries, within, beam);
                assert!(recall >= 0.9, "{dimensions} dimensions, {stage}, beam {beam:?}: {recall}");
            }
            settle(&mut index);
        }
    }
}

#[test]
fn floods_of_near_copies_hide_nothing() {
    let random = &mut StdRng::seed_from_u64(3);
    for dimensions in [48, 384] {
        let mut vectors = clustered(random, 4000, dimensions, 0.0);
        for (original, (copies, spread)) in
            [(100, 0.05), (100, 0.2), (100, 0.5), (3000, 0.1), (500, 0.0)].into_iter().enumerate()
        {
            let original = vectors[original].clone();
            vectors.extend((0..copies).map(|_| near(random, &original, spread)));
        }
        let mut index = index_of(&vectors, 1000);
        settle(&mut index);
        // The members of a group must outlast its leader.
        (0..5).for_each(|doc| index.set_visible(doc, false));
        let finds_itself = |vector: &&Vec<f32>| {
            index.nearest(&Code::new(vector), 1, None, Some(24))[0].score > 0.99999
        };
        let lost = vectors[5..].iter().step_by(5).filter(|vector| !finds_itself(vector)).count();
        assert!(lost <= 3, "{dimensions} dimensions: {lost} lost");
    }
}

#[test]
fn a_graph_of_nothing_but_floods_is_searched_by_group() {
    let random = &mut StdRng::seed_from_u64(8);
    let originals: Vec<_> = (0..12).map(|_| random_vector(random, 192)).collect();
    let mut vectors: Vec<_> = (0..6020).map(|at| near(random, &originals[at % 12], 0.1)).collect();
    let queries = vectors.split_off(6000);
    let mut index = index_of(&vectors, 1000);
    settle(&mut index);
    // Leaves out the leaders.
    let later: DocSet = (500..6000).collect();
    for within in [None, Some(&later)] {
        assert_eq!(recall(&index, &queries, within, Some(16)), 1.0);
    }
}

#[test]
fn long_documents_do_not_crowd_out_the_others() {
    let random = &mut StdRng::seed_from_u64(6);
    let mut topics = clustered(random, 1240, 192, 0.0);
    let queries = topics.split_off(1200);
    let mut index = Index::new(Options { segment_size: 1000 });
    for (doc, topic) in topics.iter().enumerate() {
        let passages = if doc % 20 == 0 { 100 } else { doc % 20 / 5 + 1 };
        let codes = (0..passages).map(|_| Code::new(&near(random, topic, 0.5))).collect();
        show(&mut index, &Document { codes, ..Document::default() });
    }
    assert!(recall(&index, &queries, None, None) >= 0.95);
    settle(&mut index);
    let walked = recall(&index, &queries, None, Some(24));
    assert!(walked >= 0.95, "{walked}");
}

#[test]
fn documents_left_out_of_a_graph_are_still_found() {
    let vectors = clustered(&mut StdRng::seed_from_u64(4), 6000, 16, 0.0);
    let mut index = index_of(&vectors, 500);
    settle(&mut index);
    (0..2500).for_each(|doc| index.set_visible(doc, false));
    assert!(index.needs_build());
    settle(&mut index);
    let (query, everything) = (Code::new(&vectors[7]), (0..6000).collect::<DocSet>());
    assert_ne!(index.nearest(&query, 1, None, None)[0].doc, 7);
    assert_eq!(index.nearest(&query, 1, Some(&everything), None)[0].doc, 7);
    index.set_visible(7, true);
    assert_eq!(index.nearest(&query, 1, None, None)[0].doc, 7);
    assert!(!index.needs_build());

    (0..6000).for_each(|doc: Doc| index.set_visible(doc, false));
    settle(&mut index);
    assert_eq!(index.nearest(&query, 1, None, None), []);
    assert_eq!(index.nearest(&query, 1, Some(&everything), None)[0].doc, 7);
}

#[test]
fn builds_are_deterministic_cancellable_and_bound_to_their_index() {
    let vectors = clustered(&mut StdRng::seed_from_u64(5), 300, 16, 0.0);
    let (mut first, mut second) = (index_of(&vectors, 100), index_of(&vectors, 100));
    assert!(first.due_build().unwrap().run(&AtomicBool::new(true)).is_none());
    second.install(first.due_build().unwrap().run(&AtomicBool::new(false)).unwrap());
    assert!(second.needs_build());
    settle(&mut first);
    settle(&mut second);
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(first.save(folder.path()).unwrap(), second.save(folder.path()).unwrap());
}

#[test]
fn an_index_and_its_builds_cross_threads() {
    let mut index = index_of(&[vec![1.0], vec![-1.0]], 1);
    let build = index.due_build().unwrap();
    index.install(
        std::thread::spawn(|| build.run(&AtomicBool::new(false))).join().unwrap().unwrap(),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(index.nearest(&Code::new(&[-2.0]), 1, None, None)[0].doc, 1));
    });
}
