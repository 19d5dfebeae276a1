//! A deterministic embedder: texts are alike as far as they share words.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use vouchmem::{Embedder, ModelError, Purpose};

/// A text with this word makes the embedder fail.
pub const UNEMBEDDABLE: &str = "unembeddable";
/// Like a real model, it reads only the start of a long text.
const WINDOW_WORDS: usize = 160;

#[derive(Clone)]
pub struct ToyEmbedder {
    name: &'static str,
    dimensions: usize,
    /// How many more texts it embeds before it fails. Clones share the number.
    pub allowance: Arc<AtomicUsize>,
}

impl ToyEmbedder {
    pub fn new(name: &'static str, dimensions: usize) -> Self {
        Self { name, dimensions, allowance: Arc::new(usize::MAX.into()) }
    }

    pub fn vector(&self, text: &str) -> Vec<f32> {
        let text = text.to_lowercase();
        let words = text.split(|character: char| !character.is_alphanumeric());
        let mut vector = vec![0.0; self.dimensions];
        vector[0] = 0.01;
        for word in words.take(WINDOW_WORDS).filter(|word| word.len() > 3) {
            let hash = word.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
            });
            // Two places for each word, so that one collision does not make two words equal.
            for bits in [hash >> 8, hash >> 32] {
                vector[bits as usize % self.dimensions] += 1.0;
            }
        }
        vector
    }
}

impl Default for ToyEmbedder {
    fn default() -> Self {
        Self::new("toy", 509)
    }
}

impl Embedder for ToyEmbedder {
    fn name(&self) -> &str {
        self.name
    }

    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        let spend = |left: usize| left.checked_sub(texts.len());
        if texts.iter().any(|text| text.contains(UNEMBEDDABLE))
            || self.allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err()
        {
            return Err(ModelError::new("the toy embedder gave up"));
        }
        Ok(texts.iter().map(|text| self.vector(text)).collect())
    }
}
