use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::*;
use crate::source::{MODULES, POOLING, PROMPTS};

const NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";
const RULE: &str = "Always ask me before paying.";
static DEFAULT: LazyLock<LocalEmbedder> =
    LazyLock::new(|| LocalEmbedder::new(Model::default_embedder()));

fn embed(embedder: &LocalEmbedder, text: &str) -> Vec<f32> {
    embedder.embed(&[text], Purpose::Memory).unwrap().remove(0)
}

fn cosine(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}

fn assert_starts_with(vector: &[f32], expected: [f32; 6]) {
    assert!(
        vector.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 2e-3),
        "{vector:?}"
    );
}

fn copy_of(model: &str, files: &[&str]) -> TempDir {
    let (folder, model) = (TempDir::new().unwrap(), Model::named(model));
    for file in files {
        let target = folder.path().join(Path::new(file).file_name().unwrap());
        fs::copy(model.files().unwrap().require(file).unwrap(), target).unwrap();
    }
    folder
}

/// The default model with a changed header, so that it is not recognised and its settings count.
fn unknown_model() -> TempDir {
    let folder = copy_of(NAME, &[CONFIG, TOKENIZER, SAFETENSORS]);
    let mut weights = fs::read(folder.path().join(SAFETENSORS)).unwrap();
    let format = weights.windows(4).position(|bytes| bytes == br#""pt""#).unwrap();
    weights[format + 1] = b'n';
    fs::write(folder.path().join(SAFETENSORS), weights).unwrap();
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    folder
}

fn in_folder(folder: &TempDir) -> LocalEmbedder {
    LocalEmbedder::new(folder.path().to_str().unwrap().parse().unwrap())
}

#[test]
fn matches_transformers() {
    let vector = embed(&DEFAULT, RULE);
    assert_starts_with(&vector, [-0.0224, 0.0526, 0.0365, 0.0063, -0.0219, -0.0391]);
    assert_eq!((DEFAULT.name(), vector.len()), (NAME, Model::DEFAULT_DIMENSIONS));
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let texts: Vec<_> = [9, 0, 50, 1, 2, 1, 30, 3].map(|count| RULE.repeat(count)).into();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let alone: Vec<_> = texts.iter().map(|text| embed(&DEFAULT, text)).collect();
    assert_eq!(DEFAULT.embed(&texts, Purpose::Memory).unwrap(), alone);
}

#[test]
fn a_long_text_is_the_mean_of_its_windows() {
    let (start, end) = ("The cat sleeps. ".repeat(60), "Taxes are due. ".repeat(60));
    let windows = [embed(&DEFAULT, &start), embed(&DEFAULT, &end)].concat();
    let mean = normalize(Pooling::Mean.pool(&windows, 2)).unwrap();
    assert!(cosine(&embed(&DEFAULT, &(start + &end)), &mean) > 0.9999);
}

#[test]
fn an_onnx_folder_of_the_same_weights_has_the_same_name_and_vectors() {
    let folder = copy_of("Xenova/all-MiniLM-L6-v2", &[TOKENIZER, ONNX[0]]);
    let (embedder, texts) =
        (in_folder(&folder), [RULE, "Hi", "Größe in 東京, and a few more words"]);
    assert_eq!(embedder.name(), NAME);
    for (vector, text) in embedder.embed(&texts, Purpose::Memory).unwrap().iter().zip(texts) {
        assert!(cosine(vector, &embed(&DEFAULT, text)) > 0.9999, "{text}");
    }
}

#[test]
fn a_folder_is_named_by_its_contents_and_follows_its_settings() {
    let folder = unknown_model();
    let name = in_folder(&folder).name().to_owned();
    assert_ne!(name, NAME);
    assert_eq!(in_folder(&unknown_model()).name(), name);

    let write = |file, text| fs::write(folder.path().join(file), text).unwrap();
    write(POOLING, r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#);
    write(PROMPTS, r#"{"prompts": {"query": "Always ask ", "document": "Always "}}"#);
    let embedder = in_folder(&folder);
    assert_ne!(embedder.name(), name);
    let query = embedder.embed(&["me before paying."], Purpose::Query).unwrap().remove(0);
    assert_starts_with(&query, [-0.0101, 0.0576, -0.0001, 0.0027, -0.0365, -0.0347]);
    assert_eq!(embed(&embedder, "ask me before paying."), query);

    write(MODULES, r#"[{"type": "sentence_transformers.models.Dense"}]"#);
    assert!(in_folder(&folder).load().unwrap_err().to_string().contains("Dense"));
}

#[test]
fn a_damaged_folder_gets_an_error_and_can_be_mended() {
    let folder = copy_of(NAME, &[CONFIG, TOKENIZER, SAFETENSORS]);
    let embedder = in_folder(&folder);
    let config = fs::read_to_string(folder.path().join(CONFIG)).unwrap();
    let damage = [
        (SAFETENSORS, "cut short".into(), SAFETENSORS),
        (TOKENIZER, "{}".into(), TOKENIZER),
        (CONFIG, "{".into(), CONFIG),
        (CONFIG, config.replace("384", "768"), "does not fit"),
        (
            CONFIG,
            config.replace(r#""num_attention_heads": 12"#, r#""num_attention_heads": 0"#),
            "onnx",
        ),
    ];
    for (file, contents, expected) in damage {
        let (path, saved) = (folder.path().join(file), folder.path().join("saved"));
        fs::rename(&path, &saved).unwrap();
        fs::write(&path, contents).unwrap();
        let error = embedder.embed(&[RULE], Purpose::Memory).unwrap_err().to_string();
        assert!(
            error.contains(expected) && error.contains(folder.path().to_str().unwrap()),
            "{error}"
        );
        fs::rename(saved, path).unwrap();
    }
    assert_eq!((embedder.name(), embed(&embedder, RULE)), (NAME, embed(&DEFAULT, RULE)));
}

#[test]
fn a_folder_that_changes_after_it_was_named_is_refused() {
    let folder = unknown_model();
    let embedder = in_folder(&folder);
    assert!(embedder.name().starts_with("folder:"));
    fs::write(folder.path().join(POOLING), r#"{"pooling_mode": "max"}"#).unwrap();
    assert!(embedder.load().unwrap_err().to_string().contains("changed"));
}

#[test]
fn a_missing_folder_is_told_which_files_to_hold() {
    let error = LocalEmbedder::new("./no/such".parse().unwrap()).load().unwrap_err().to_string();
    assert!(error.contains("./no/such") && error.contains("tokenizer.json"), "{error}");
}
