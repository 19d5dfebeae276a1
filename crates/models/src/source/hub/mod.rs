//! The Hugging Face Hub's cache, in the layout that its other clients share.

mod client;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use client::Client;

use super::known::Known;

use super::{Download, Progress};
use crate::Fallible;

pub(super) struct Hub {
    cache: PathBuf,
    client: Client,
}

impl Hub {
    pub fn from_environment() -> Fallible<Self> {
        Self::from_variables(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Fallible<Self> {
        let under = |name, rest: &[&str]| {
            let base = variable(name).map(PathBuf::from)?;
            Some(rest.iter().fold(base, |path, part| path.join(part)))
        };
        let cache = under("HF_HUB_CACHE", &[])
            .or_else(|| under("HF_HOME", &["hub"]))
            .or_else(|| under("XDG_CACHE_HOME", &["huggingface", "hub"]))
            .or_else(|| Some(std::env::home_dir()?.join(".cache/huggingface/hub")))
            .ok_or("there is no home folder to keep it in; set HF_HOME")?;
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        let client = Client::new(
            &variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            variable("HF_TOKEN"),
            variable("HF_HUB_OFFLINE").is_some_and(is_on),
        );
        Ok(Self { cache, client })
    }

    /// The pinned revision of a known model. For any other, the one that was current at first use.
    pub fn snapshot<'a>(self, name: &'a str, on_progress: &'a Progress) -> Fallible<Snapshot<'a>> {
        if !is_repository_name(name) {
            return Err("a model's name has the form owner/name".into());
        }
        let known = Known::in_repository(name);
        let folder = self.cache.join(format!("models--{}", name.replace('/', "--")));
        let revision = match known {
            Some(known) => known.revision.into(),
            None => {
                main_revision(&self.client, name, &folder).map_err(|cause| unavailable(&cause))?
            }
        };
        Ok(Snapshot { client: self.client, name, known, folder, revision, on_progress })
    }
}

fn main_revision(client: &Client, name: &str, folder: &Path) -> Fallible<String> {
    let is_commit =
        |text: &String| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let reference = folder.join("refs/main");
    if let Some(revision) = fs::read_to_string(&reference).ok().filter(is_commit) {
        return Ok(revision);
    }
    let revision =
        client.main_revision(name)?.filter(is_commit).ok_or("the Hub has no such model")?;
    create_parent(&reference)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&partial, &revision)?;
    partial.persist(reference)?;
    Ok(revision)
}

/// One revision of one model.
pub(super) struct Snapshot<'a> {
    client: Client,
    name: &'a str,
    known: Option<&'static Known>,
    folder: PathBuf,
    revision: String,
    on_progress: &'a Progress,
}

impl Snapshot<'_> {
    /// The path of `file`, fetched if need be, or `None` if the model has no such file.
    pub fn find(&self, file: &str) -> Fallible<Option<PathBuf>> {
        let path = self.path("snapshots", file);
        if self.known.is_some_and(|known| known.sha256(file).is_none()) {
            return Ok(None);
        }
        if !self.is_settled(file) {
            self.fetch(file).map_err(|cause| unavailable(&format!("fetching {file}: {cause}")))?;
        }
        Ok(path.is_file().then_some(path))
    }

    fn path(&self, section: &str, file: &str) -> PathBuf {
        self.folder.join(section).join(&self.revision).join(file)
    }

    fn is_settled(&self, file: &str) -> bool {
        self.path("snapshots", file).is_file()
            || (self.known.is_none() && self.path(".no_exist", file).exists())
    }

    fn fetch(&self, file: &str) -> Fallible<()> {
        self.client.require_online()?;
        // Under the lock one name serves for every partial file, so killed downloads never pile up.
        let partial = self.folder.join("blobs/vouchmem.incomplete");
        create_parent(&partial)?;
        let lock = File::create(self.folder.join("vouchmem.lock"))?;
        lock.lock()?;
        if self.is_settled(file) {
            return Ok(());
        }

        let sha256 = self.known.and_then(|known| known.sha256(file));
        let report = |done_bytes, total_bytes| {
            let file = format!("{}/{file}", self.name);
            (self.on_progress)(&Download { file, done_bytes, total_bytes });
        };
        let remote = format!("{}/resolve/{}/{file}", self.name, self.revision);
        let partial = tempfile::TempPath::try_from_path(partial)?;
        let section =
            match self.client.download(&remote, &mut File::create(&partial)?, sha256, &report)? {
                true => "snapshots",
                false if sha256.is_none() => ".no_exist",
                false => return Err("the Hub does not have it".into()),
            };
        let path = self.path(section, file);
        create_parent(&path)?;
        Ok(partial.persist(path)?)
    }
}

pub(super) fn is_repository_name(text: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    text.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn create_parent(path: &Path) -> Fallible<()> {
    let parent = path.parent().unwrap_or(path);
    Ok(fs::create_dir_all(parent).map_err(|error| format!("{}: {error}", parent.display()))?)
}

fn unavailable(cause: &dyn std::fmt::Display) -> String {
    format!(
        "it is not in the cache ({cause}). Go online once to fetch it, or point to a folder with \
         its config.json, tokenizer.json and model.safetensors"
    )
}
