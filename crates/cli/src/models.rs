//! Which models a command gets. None is fetched or loaded before it is used.

use std::{
    path::Path,
    sync::{Arc, Once},
};

use clap::Args;
use vouchmem::{
    Embedder, Entailment, Inference, ModelError, ModelJudge, Options,
    models::{Cached, LocalEmbedder, LocalEntailment, Model},
};

use crate::{host::Need, output::terminal};

/// The size of the default embedder's vectors.
const DEFAULT_DIMENSIONS: usize = 384;
/// How a store names an embedder that came from a folder.
const FOLDER_PREFIX: &str = "folder:";

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Models {
    /// The embedder [default: the store's, or else all-MiniLM-L6-v2]
    #[arg(long, global = true, env = "VOUCHMEM_MODEL", value_name = "NAME|FOLDER")]
    model: Option<Model>,
    /// The judge's entailment model, or `model-free` [default: DeBERTa-v3-base-mnli-fever-anli]
    #[arg(long, global = true, env = "VOUCHMEM_JUDGE", value_name = "MODEL|FOLDER|model-free")]
    judge: Option<String>,
    /// Use no model at all: search by words, and judge by claims
    #[arg(long, global = true, env = "VOUCHMEM_KEYWORD_ONLY")]
    #[arg(value_parser = clap::builder::FalseyValueParser::new())]
    keyword_only: bool,
}

impl Models {
    /// The embedder that was named, or else the default one.
    pub fn embedder(&self) -> Option<LocalEmbedder> {
        let model = self.model.clone().unwrap_or_else(Model::default_embedder);
        (!self.keyword_only).then(|| LocalEmbedder::new(with_progress(model)))
    }

    fn entailment(&self) -> Option<LocalEntailment> {
        let Ok(model) = match self.judge.as_deref() {
            _ if self.keyword_only => return None,
            Some("model-free") => return None,
            Some(name) => name.parse(),
            None => Ok(Model::default_entailment()),
        };
        Some(LocalEntailment::new(with_progress(model)))
    }

    /// For a store on disk, which may have recorded its embedder.
    pub fn for_store(&self, options: Options, need: Need) -> Options {
        let judge = self.entailment().map(|model| ModelJudge::new(Optional(model, Once::new())));
        let models = self.clone();
        judge.into_iter().fold(options, Options::judge).choose_embedder(move |space| {
            let named = || Some(Arc::new(models.embedder()?) as Arc<dyn Embedder>);
            match (need, space) {
                _ if models.keyword_only => None,
                (Need::Existing | Need::Settings, _) | (Need::Embedding, None) => None,
                _ if models.model.is_some() => named(),
                (_, Some(space)) => space.embedder.as_deref().map(recorded),
                (Need::Adding(None | Some(DEFAULT_DIMENSIONS)), None) => named(),
                (Need::Adding(Some(_)), None) => None,
            }
        })
    }

    /// For a replay: both models, with their outputs kept in `folder`.
    pub fn cached(&self, options: Options, folder: &Path) -> Options {
        let embedder = self.embedder().map(|model| Cached::new(model, folder));
        let judge = self.entailment().map(|model| ModelJudge::new(Cached::new(model, folder)));
        judge
            .into_iter()
            .fold(embedder.into_iter().fold(options, Options::embedder), Options::judge)
    }
}

pub fn with_progress(model: Model) -> Model {
    model.on_progress(terminal::show_download)
}

fn recorded(name: &str) -> Arc<dyn Embedder> {
    if name.starts_with(FOLDER_PREFIX) {
        Arc::new(Unlocated(name.to_owned()))
    } else {
        Arc::new(LocalEmbedder::new(with_progress(Model::named(name))))
    }
}

/// An embedder from a folder. The store knows its hash, but not where it lies.
struct Unlocated(String);

impl Embedder for Unlocated {
    fn name(&self) -> &str {
        &self.0
    }

    fn embed(&self, _: &[&str], _: vouchmem::Purpose) -> Result<Vec<Vec<f32>>, ModelError> {
        Err(ModelError::new(format!("the store's embedder, {}, came from a folder", self.0)))
    }
}

/// The store goes on without its judge's model, so this says so, once.
struct Optional(LocalEntailment, Once);

impl Entailment for Optional {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn infer(&self, pairs: &[(&str, &str)]) -> Result<Vec<Inference>, ModelError> {
        self.0.infer(pairs).inspect_err(|error| {
            self.1.call_once(|| {
                terminal::warn(&format!(
                    "{error}\nNothing is lost: close memories are flagged `unjudged` until `vouchmem settle` \
                     can compare them. Pass --judge FOLDER, or --judge model-free."
                ));
            });
        })
    }
}
