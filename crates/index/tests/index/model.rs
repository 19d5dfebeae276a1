//! Random operations against a plain list of documents.

use std::sync::atomic::AtomicBool;

use rand::prelude::*;
use vouchmem_index::{Code, Doc, DocSet, Document, Index, Key, Options, Terms};

use crate::support::{near, random_vector, show, top};

const WORDS: [&str; 12] =
    ["the", "of", "cat", "cats", "paint", "painter", "Haus", "Häuser", "tea", "x9", "東京", "red"];

fn random_terms(random: &mut StdRng) -> Terms {
    let words: Vec<&str> =
        (0..random.random_range(0..6)).map(|_| *WORDS.choose(random).expect("words")).collect();
    Terms::of(&words.join(" "))
}

fn random_document(random: &mut StdRng, dimensions: usize, most_passages: usize) -> Document {
    let passages = if most_passages == 1 { 1 } else { random.random_range(0..=most_passages) };
    let spread = *[0.0, 0.05, 9.0, 9.0].choose(random).expect("spreads");
    Document {
        codes: (0..passages)
            .map(|_| Code::new(&near(random, &vec![1.0; dimensions], spread)))
            .collect(),
        terms: random_terms(random),
        fields: vec![("group".into(), Key::Int(random.random_range(0..4)))],
    }
}

fn check_vectors(
    index: &Index,
    documents: &[Document],
    scope: &DocSet,
    within: Option<&DocSet>,
    query: &Code,
    k: usize,
) {
    let expected = top(scope.iter().filter_map(|doc| Some((doc, index.cosine(query, doc)?))), k);
    let with_vectors = scope
        .iter()
        .filter(|&doc| documents.get(doc as usize).is_some_and(|it| !it.codes.is_empty()));
    assert_eq!(expected.len(), with_vectors.count().min(k));
    assert_eq!(index.nearest(query, k, within, Some(usize::MAX)), expected);
    // So narrow a beam makes even these small graphs worth walking.
    let found = index.nearest(query, k, within, Some(1));
    assert_eq!(found.len(), expected.len());
    let distinct: DocSet = found.iter().map(|hit| hit.doc).collect();
    assert!(distinct.is_subset(scope));
    assert_eq!(
        found,
        top(distinct.iter().map(|doc| (doc, index.cosine(query, doc).expect("has a vector"))), k)
    );
}

fn check_keywords(
    index: &Index,
    documents: &[Document],
    scope: &DocSet,
    within: Option<&DocSet>,
    query: &Terms,
    k: usize,
) {
    let docs: Vec<Doc> = scope.iter().collect();
    let scores = docs.iter().copied().zip(index.keyword_scores(query, &docs));
    assert_eq!(index.matching(query, k, within), top(scores.filter(|&(_, score)| score > 0.0), k));

    // An index that never saw the hidden documents, and saw the others in reverse, gives the same scores.
    let visible: Vec<Doc> = index.visible().iter().rev().collect();
    let mut fresh = Index::new(Options::default());
    let renumbered: Vec<Doc> =
        visible.iter().map(|&doc| show(&mut fresh, &documents[doc as usize])).collect();
    assert_eq!(index.keyword_scores(query, &visible), fresh.keyword_scores(query, &renumbered));
}

#[test]
fn random_operations_agree_with_brute_force() {
    for (seed, (dimensions, most_passages)) in
        (0..).zip([(2, 1), (3, 3), (8, 1), (8, 4), (100, 1), (200, 2)])
    {
        let random = &mut StdRng::seed_from_u64(seed);
        let folder = tempfile::tempdir().expect("a folder");
        let options = Options { segment_size: 16 };
        let (mut index, mut documents, mut visible) =
            (Index::new(options), Vec::new(), DocSet::new());
        let mut builds = Vec::new();
        for _ in 0..2000 {
            match random.random_range(0..100) {
                0..45 => {
                    documents.push(random_document(random, dimensions, most_passages));
                    let doc = index.add(&documents[documents.len() - 1]);
                    assert_eq!(doc as usize, documents.len() - 1);
                    if random.random_bool(0.9) {
                        index.set_visible(doc, true);
                        visible.insert(doc);
                    }
                }
                45..80 if !documents.is_empty() => {
                    let (doc, shown) =
                        (random.random_range(0..documents.len() as Doc), random.random_bool(0.6));
                    index.set_visible(doc, shown);
                    _ = if shown { visible.insert(doc) } else { visible.remove(doc) };
                }
                80..83 => builds.extend(index.due_build()),
                83..87 if !builds.is_empty() => {
                    let build = builds.swap_remove(random.random_range(0..builds.len()));
                    index.install(build.run(&AtomicBool::new(false)).expect("not cancelled"));
                }
                87 => {
                    let manifest = index.save(folder.path()).expect("saved");
                    index = Index::load(folder.path(), &manifest, options).expect("loaded");
                }
                88.. => {
                    assert_eq!((index.len(), index.visible()), (documents.len(), &visible));
                    let share = *[0.02, 0.5, 1.0].choose(random).expect("shares");
                    let chosen: DocSet = (0..documents.len() as Doc + 3)
                        .filter(|_| random.random_bool(share))
                        .collect();
                    let within = random.random_bool(0.5).then_some(&chosen);
                    let (scope, k) = (
                        within.unwrap_or(&visible),
                        *[0, 1, 2, 5, 40, usize::MAX].choose(random).expect("k"),
                    );
                    check_vectors(
                        &index,
                        &documents,
                        scope,
                        within,
                        &Code::new(&random_vector(random, dimensions)),
                        k,
                    );
                    check_keywords(&index, &documents, scope, within, &random_terms(random), k);
                    assert_eq!(
                        index.all_but(scope),
                        (0..index.len() as Doc).collect::<DocSet>() - scope
                    );
                    let in_group = (0..)
                        .zip(&documents)
                        .filter(|(_, it)| matches!(it.fields[0].1, Key::Int(1)));
                    assert_eq!(
                        index.equal("group", &Key::Int(1)),
                        in_group.map(|(doc, _)| doc).collect()
                    );
                }
                _ => {}
            }
        }
    }
}
