//! Where a model's files come from: a folder, or the Hugging Face Hub.

mod fingerprint;
mod hub;
mod known;

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use hub::{Hub, Snapshot};
use known::Known;
use serde::de::DeserializeOwned;

use crate::Fallible;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const SAFETENSORS: &str = "model.safetensors";
pub(crate) const ONNX: [&str; 2] = ["onnx/model.onnx", "model.onnx"];
pub(crate) const MODULES: &str = "modules.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
pub(crate) const WINDOW: &str = "sentence_bert_config.json";
pub(crate) const PROMPTS: &str = "config_sentence_transformers.json";

/// How far the download of one file has come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Download {
    /// The model's name, a slash, and the file's name.
    pub file: String,
    /// The bytes received so far.
    pub done_bytes: u64,
    /// The size of the file, or 0 until the last report where the server does not state it.
    pub total_bytes: u64,
}

type Progress = dyn Fn(&Download) + Send + Sync;

/// Says where a model comes from. Making one fetches nothing.
#[derive(Clone)]
pub struct Model {
    location: Location,
    on_progress: Arc<Progress>,
}

#[derive(Debug, Clone)]
enum Location {
    Hub(String),
    Folder { path: PathBuf, name: OnceLock<String> },
}

impl Model {
    /// The size of the [default embedder](Self::default_embedder)'s vectors.
    pub const DEFAULT_DIMENSIONS: usize = 384;

    /// The model that an embedder of this name runs. `None` if that came from a folder, since
    /// the name does not say where the folder lies.
    pub fn recorded(name: &str) -> Option<Self> {
        (!name.starts_with(fingerprint::FOLDER_PREFIX)).then(|| Self::named(name))
    }

    /// The model called `owner/name` on the Hugging Face Hub, fetched once into the Hub's cache.
    pub fn named(name: impl Into<String>) -> Self {
        Self { location: Location::Hub(name.into()), on_progress: Arc::new(|_| ()) }
    }

    /// The model in a folder laid out as on the Hub. Its files must not change while it is in use.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        let location = Location::Folder { path: path.into(), name: OnceLock::new() };
        Self { location, on_progress: Arc::new(|_| ()) }
    }

    /// `sentence-transformers/all-MiniLM-L6-v2`.
    pub fn default_embedder() -> Self {
        Self::named(known::MINILM)
    }

    /// `MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli`.
    pub fn default_entailment() -> Self {
        Self::named(known::DEBERTA_BASE)
    }

    /// Has `report` called as each file downloads, last with `done_bytes` equal to `total_bytes`.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(&Download) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(report), ..self }
    }

    /// Names the weights, wherever they lie.
    pub(crate) fn name(&self) -> &str {
        match &self.location {
            Location::Hub(name) => Known::in_repository(name).map_or(name, |known| known.name),
            Location::Folder { path, name } => match name.get() {
                Some(name) => name,
                None => match fingerprint::name_folder(path) {
                    Ok(found) => name.get_or_init(|| found),
                    Err(_) => path.to_str().unwrap_or("a folder with no model"),
                },
            },
        }
    }

    pub(crate) fn files(&self) -> Fallible<Files<'_>> {
        Ok(match &self.location {
            Location::Hub(name) => {
                let snapshot = Hub::from_environment()?.snapshot(name, &*self.on_progress)?;
                Files { name: self.name().into(), place: Place::Hub(snapshot) }
            }
            Location::Folder { path, name: reported } => {
                let name = fingerprint::name_folder(path)?;
                if reported.get().is_some_and(|reported| *reported != name) {
                    return Err("its files have changed since it was named; start again".into());
                }
                Files { name, place: Place::Folder(path) }
            }
        })
    }
}

/// Reads a folder that exists, or anything shaped like a path, as a folder, and the rest as a name.
impl FromStr for Model {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let is_name = hub::is_repository_name(text) && !Path::new(text).exists();
        Ok(if is_name { Self::named(text) } else { Self::folder(text) })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Hub(name) => name.fmt(formatter),
            Location::Folder { path, .. } => path.display().fmt(formatter),
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(formatter)
    }
}

/// The files of one model, each fetched when it is first asked for.
pub(crate) struct Files<'a> {
    name: String,
    place: Place<'a>,
}

enum Place<'a> {
    Hub(Snapshot<'a>),
    Folder(&'a Path),
}

impl Files<'_> {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn known(&self) -> Option<&'static Known> {
        Known::in_repository(&self.name)
    }

    pub fn find(&self, file: &str) -> Fallible<Option<PathBuf>> {
        match &self.place {
            Place::Hub(snapshot) => snapshot.find(file),
            Place::Folder(folder) => Ok(Some(folder.join(file)).filter(|path| path.is_file())),
        }
    }

    pub fn require(&self, file: &str) -> Fallible<PathBuf> {
        Ok(self.find(file)?.ok_or_else(|| format!("it has no {file}"))?)
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> Fallible<Option<T>> {
        self.find(file)?.map(|path| read_json(&path)).transpose()
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Fallible<T> {
    let read = || Fallible::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    Ok(read().map_err(|error| format!("{} cannot be read ({error})", path.display()))?)
}
