//! The entailment model, against what transformers computes in f32.

use std::sync::LazyLock;

use vouchmem_models::{LocalEntailment, Model};
use vouchmem_types::Entailment;

const PREMISE: &str = "The safe opens at noon.";
static MODEL: LazyLock<LocalEntailment> =
    LazyLock::new(|| LocalEntailment::new(Model::named("cross-encoder/nli-deberta-v3-xsmall")));

#[test]
fn matches_transformers_alone_and_in_a_batch() {
    // Long enough to reach the distances that share a bucket.
    let long = format!("{PREMISE} {}", "It rained all day. ".repeat(36));
    let (pairs, expected): (Vec<_>, Vec<_>) = [
        ((&*long, "The safe opens in the daytime."), (0.9787, 0.0023)),
        ((PREMISE, "The safe opens at midday."), (0.9945, 0.0004)),
        ((PREMISE, "The safe never opens."), (0.0001, 0.9992)),
        ((PREMISE, "The safe is grey."), (0.0006, 0.0022)),
    ]
    .into_iter()
    .unzip();
    let together = MODEL.infer(&pairs).unwrap();
    for ((pair, (entails, contradicts)), found) in pairs.into_iter().zip(expected).zip(together) {
        assert!((found.entails - entails).abs() < 3e-3, "{pair:?}: {found:?}");
        assert!((found.contradicts - contradicts).abs() < 3e-3, "{pair:?}: {found:?}");
        assert_eq!(MODEL.infer(&[pair]).unwrap(), [found]);
    }
}

#[test]
fn empty_and_huge_texts_get_probabilities() {
    let huge = "x".repeat(100_000);
    let found = MODEL.infer(&[("", ""), (&huge, &huge)]).unwrap();
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|found| (0.0..=1.0).contains(&(found.entails + found.contradicts))));
}

#[test]
fn an_embedding_model_is_refused() {
    let error = LocalEntailment::new(Model::default_embedder()).load().unwrap_err().to_string();
    assert!(error.contains("all-MiniLM-L6-v2") && error.contains("NLI"), "{error}");
}
