//! The disk cache, around a model that counts its work.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tempfile::TempDir;
use vouchmem_models::Cached;
use vouchmem_types::{Embedder, Entailment, Inference, ModelError, Purpose};

struct Counting<'a>(&'static str, &'a AtomicUsize);

fn vector(text: &str) -> Vec<f32> {
    text.bytes().map(|byte| f32::from(byte) / 7.0).collect()
}

impl Embedder for Counting<'_> {
    fn name(&self) -> &str {
        self.0
    }

    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        self.1.fetch_add(texts.len(), Relaxed);
        Ok(texts.iter().map(|text| vector(text)).collect())
    }
}

impl Entailment for Counting<'_> {
    fn name(&self) -> &str {
        self.0
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        self.1.fetch_add(pairs.len(), Relaxed);
        let inference = |(premise, hypothesis): &(&str, &str)| Inference {
            entails: premise.len() as f32,
            contradicts: hypothesis.len() as f32,
        };
        Ok(pairs.iter().map(inference).collect())
    }
}

/// Embeds as a new process would, checks the vectors, and returns how many were computed.
fn computed(folder: &Path, name: &'static str, purpose: Purpose, texts: &[&str]) -> usize {
    let count = AtomicUsize::new(0);
    let vectors = Cached::new(Counting(name, &count), folder).embed(texts, purpose);
    assert_eq!(vectors.ok(), Some(texts.iter().map(|text| vector(text)).collect()));
    count.into_inner()
}

fn journal(folder: &Path) -> Option<PathBuf> {
    Some(fs::read_dir(folder).ok()?.next()?.ok()?.path())
}

#[test]
fn each_model_purpose_and_text_is_computed_once() {
    let folder = TempDir::new().unwrap();
    assert_eq!(computed(folder.path(), "m", Purpose::Memory, &["a", "b", "a"]), 2);
    assert_eq!(computed(folder.path(), "m", Purpose::Memory, &["b", "c", "a"]), 1);
    assert_eq!(computed(folder.path(), "m", Purpose::Query, &["a"]), 1);
    assert_eq!(computed(folder.path(), "other", Purpose::Memory, &["a"]), 1);
}

#[test]
fn pairs_are_told_apart_by_order_and_boundary() {
    let (folder, count) = (TempDir::new().unwrap(), AtomicUsize::new(0));
    let pairs = [("ab", "c"), ("a", "bc"), ("c", "ab")];
    let expected = Counting("m", &AtomicUsize::new(0)).infer(&pairs).unwrap();
    for _ in 0..2 {
        assert_eq!(
            Cached::new(Counting("m", &count), folder.path()).infer(&pairs).unwrap(),
            expected
        );
    }
    assert_eq!(count.into_inner(), 3);
}

#[test]
fn a_journal_cut_or_flipped_at_any_byte_heals() {
    let (folder, texts) = (TempDir::new().unwrap(), ["one", "two"]);
    computed(folder.path(), "m", Purpose::Memory, &texts);
    let path = journal(folder.path()).unwrap();
    let whole = fs::read(&path).unwrap();
    for index in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[index] ^= 0x80;
        for damaged in [&whole[..index], &flipped] {
            fs::write(&path, damaged).unwrap();
            assert_ne!(computed(folder.path(), "m", Purpose::Memory, &texts), 0);
            assert_eq!(computed(folder.path(), "m", Purpose::Memory, &texts), 0);
        }
    }
}

#[test]
fn concurrent_writers_lose_nothing() {
    let folder = TempDir::new().unwrap();
    let texts: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    std::thread::scope(|scope| {
        for share in texts.chunks(50) {
            scope.spawn(|| {
                for texts in share.chunks(1) {
                    computed(folder.path(), "m", Purpose::Memory, texts);
                }
            });
        }
    });
    assert_eq!(computed(folder.path(), "m", Purpose::Memory, &texts), 0);
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(computed(file.path(), "m", Purpose::Memory, &["a"]), 1);
}

#[cfg(unix)]
#[test]
fn the_cache_is_private_and_holds_no_text() {
    use std::os::unix::fs::PermissionsExt;

    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("cache");
    computed(&folder, "m", Purpose::Memory, &["a secret"]);
    let path = journal(&folder).unwrap();
    let modes =
        [&folder, &path].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
    assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains("secret"));
}
