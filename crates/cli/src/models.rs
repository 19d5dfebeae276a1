//! Which models a command gets. None is fetched or loaded before it is used.

use std::{
    path::{self, Path},
    sync::{Arc, Once},
};

use anyhow::{Result, ensure};
use clap::Args;
use vouchmem::{
    Embedder, Entailment, Inference, ModelError, ModelJudge, Options,
    models::{Cached, LocalEmbedder, LocalEntailment, Model},
};
use vouchmem_share::Holder;

use crate::{host::Need, output::terminal};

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
        self.model().map(local)
    }

    /// The same, spelled so that a process in another folder finds it.
    pub fn embedder_location(&self) -> Option<String> {
        let model = self.model()?.to_string();
        let folder = path::absolute(&model).ok().filter(|folder| folder.exists());
        Some(folder.map_or(model, |folder| folder.display().to_string()))
    }

    fn model(&self) -> Option<Model> {
        (!self.keyword_only).then(|| self.model.clone().unwrap_or_else(Model::default_embedder))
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

    /// For a store on disk, which may have recorded its embedder. A command that embeds nothing
    /// gets one too, for the processes that it serves meanwhile.
    pub fn for_store(&self, options: Options, need: Need) -> Options {
        let judge = self.entailment().map(|model| ModelJudge::new(Optional(model, Once::new())));
        let models = self.clone();
        judge.into_iter().fold(options, Options::judge).choose_embedder(move |space| {
            let own: Arc<dyn Embedder> = Arc::new(models.embedder()?);
            let stored = space.map(|space| space.embedder.as_deref());
            let is_named = models.model.is_some();
            match (stored, need) {
                _ if is_named && (need.embeds() || stored == Some(Some(own.name()))) => Some(own),
                (Some(stored), _) => stored.map(recorded),
                (None, Need::Adding(Some(size))) if size != Model::DEFAULT_DIMENSIONS => None,
                (None, _) => Some(own),
            }
        })
    }

    /// The holder's embedder embeds for every process, so this one's must not pass for it.
    pub fn check_against(&self, holder: &Holder, need: Need) -> Result<()> {
        let Some(own) = self.embedder().filter(|_| need.embeds()) else { return Ok(()) };
        let (process, theirs) = (holder.process, holder.embedder.as_deref());
        ensure!(
            self.model.is_none() || theirs == Some(own.name()),
            "process {process} holds the store, and embeds with {}: end it, or leave out --model",
            theirs.unwrap_or("no model")
        );
        if theirs.is_none() && matches!(need, Need::Adding(None) | Need::Serving) {
            terminal::warn(&format!(
                "process {process} holds the store with no embedder, so new text gets no vector"
            ));
        }
        Ok(())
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

fn with_progress(model: Model) -> Model {
    model.on_progress(terminal::show_download)
}

fn local(model: Model) -> LocalEmbedder {
    LocalEmbedder::new(with_progress(model))
}

/// The embedder at what [`Models::embedder_location`] gave.
pub fn embedder_at(location: &str) -> Box<dyn Embedder> {
    let Ok(model) = location.parse();
    Box::new(local(model))
}

fn recorded(name: &str) -> Arc<dyn Embedder> {
    match Model::recorded(name) {
        Some(model) => Arc::new(local(model)),
        None => Arc::new(Unlocated(name.to_owned())),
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
