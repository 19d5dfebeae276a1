//! A disk cache of model outputs.

mod journal;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use journal::{Journal, Key};
use parking_lot::Mutex;
use vouchmem_types::{Embedder, Entailment, Inference, ModelError, Purpose};

/// Raised whenever this crate would compute another output for the same model and input.
const RUNTIME_VERSION: u32 = 2;

/// Keeps a model's outputs in a folder, so that no process computes one twice.
///
/// When every input is found, the model is not called and so never loads. The files are private to
/// their owner and hold hashes in place of texts. A vector still tells much about its text, and
/// erasing a memory does not reach this cache: it is for replays and tests.
pub struct Cached<M> {
    model: M,
    folder: PathBuf,
    journal: OnceLock<Mutex<Journal>>,
}

impl<M> Cached<M> {
    /// Wraps `model`. The folder is made on first use, and may be shared by models and processes.
    pub fn new(model: M, folder: impl Into<PathBuf>) -> Self {
        Self { model, folder: folder.into(), journal: OnceLock::new() }
    }

    /// The output for each input, with one call of `compute` for those that are not yet known.
    fn outputs<Input: Copy>(
        &self,
        name: &str,
        inputs: &[Input],
        key: impl Fn(&Input) -> Key,
        compute: impl FnOnce(&[Input]) -> Result<Vec<Vec<f32>>, ModelError>,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let journal = self.journal.get_or_init(|| {
            let file = format!("{:032x}.outputs", u128::from_le_bytes(hash(&[name])));
            Mutex::new(Journal::new(self.folder.join(file)))
        });
        let keys: Vec<Key> = inputs.iter().map(key).collect();
        let (missing_keys, missing): (Vec<Key>, Vec<Input>) = {
            let mut journal = journal.lock();
            if !keys.iter().all(|key| journal.outputs.contains_key(key)) {
                journal.exchange(std::iter::empty());
            }
            let mut seen = HashSet::new();
            let keyed = keys.iter().copied().zip(inputs.iter().copied());
            keyed.filter(|(key, _)| !journal.outputs.contains_key(key) && seen.insert(*key)).unzip()
        };

        let mut fresh = HashMap::new();
        if !missing.is_empty() {
            let computed = compute(&missing)?;
            if computed.len() != missing.len() {
                let (asked, given) = (missing.len(), computed.len());
                return Err(ModelError::new(format!(
                    "{name} gave {given} outputs for {asked} inputs"
                )));
            }
            fresh.extend(missing_keys.into_iter().zip(computed));
            journal.lock().exchange(fresh.iter());
        }
        let journal = journal.lock();
        Ok(keys
            .iter()
            .map(|key| fresh.get(key).unwrap_or_else(|| &journal.outputs[key]).clone())
            .collect())
    }
}

impl<M: Embedder> Embedder for Cached<M> {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        let name = self.model.name();
        let kind = match purpose {
            Purpose::Memory => "memory",
            Purpose::Query => "query",
        };
        let key = |text: &&str| hash(&[name, kind, text]);
        self.outputs(name, texts, key, |texts| self.model.embed(texts, purpose))
    }
}

impl<M: Entailment> Entailment for Cached<M> {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        let name = self.model.name();
        let key =
            |(premise, hypothesis): &(&str, &str)| hash(&[name, "inference", premise, hypothesis]);
        let outputs = self.outputs(name, pairs, key, |pairs| {
            let inferences = self.model.infer(pairs)?;
            Ok(inferences
                .iter()
                .map(|inference| vec![inference.entails, inference.contradicts])
                .collect())
        })?;
        let inference = |output: &Vec<f32>| match output[..] {
            [entails, contradicts] => Ok(Inference { entails, contradicts }),
            _ => Err(ModelError::new(format!("{} is damaged; delete it", self.folder.display()))),
        };
        outputs.iter().map(inference).collect()
    }
}

fn hash(parts: &[&str]) -> Key {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&RUNTIME_VERSION.to_le_bytes());
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}
