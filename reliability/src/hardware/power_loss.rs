//! Replaces a folder with what a restart after a power loss could find in it.

use std::{
    collections::{BTreeSet, HashMap},
    fs, io,
    path::{Path, PathBuf},
};

use rand::prelude::*;

use super::recorder::{Names, Node};
use crate::run::Round;

const SECTOR_BYTES: usize = 512;

struct Restart<'a, 'r> {
    record: &'a Path,
    /// Where each inode was when the power went.
    latest: HashMap<Node, PathBuf>,
    /// Whether nothing unsynced survives. Otherwise each name and each file has its own fate.
    loses_all: bool,
    round: &'a mut Round<'r>,
}

/// Uses up `record`, which a [`Recorder`](super::Recorder) made of `root`.
pub fn cut_power(root: &Path, record: &Path, round: &mut Round<'_>) -> io::Result<()> {
    let before = root.with_extension("before");
    if before.exists() {
        fs::remove_dir_all(&before)?;
    }
    fs::rename(root, &before)?;
    let loses_all = round.random.random_bool(0.25);
    let mut restart = Restart { record, latest: HashMap::new(), loses_all, round };
    restart.locate(before.clone())?;
    restart.restore(Node::of(&before.metadata()?), root)?;
    fs::remove_dir_all(record)
}

fn names_in(folder: &Path) -> io::Result<Names> {
    let name = |entry: fs::DirEntry| {
        Ok((entry.file_name().to_string_lossy().into(), Node::of(&entry.metadata()?)))
    };
    fs::read_dir(folder)?.map(|entry| name(entry?)).collect()
}

impl Restart<'_, '_> {
    fn locate(&mut self, path: PathBuf) -> io::Result<()> {
        if path.is_dir() {
            fs::read_dir(&path)?.try_for_each(|entry| self.locate(entry?.path()))?;
        }
        self.latest.insert(Node::of(&path.metadata()?), path);
        Ok(())
    }

    fn restore(&mut self, node: Node, path: &Path) -> io::Result<()> {
        let (synced, latest) = (node.synced(self.record), self.latest.get(&node));
        if !node.is_folder {
            let (synced, latest) = (synced.unwrap_or_default(), latest.map(fs::read).transpose()?);
            return fs::write(path, self.surviving_bytes(synced, latest));
        }
        let synced: Names =
            synced.map_or(Ok(Names::new()), |json| serde_json::from_slice(&json))?;
        let latest = latest.map_or(Ok(Names::new()), |folder| names_in(folder))?;
        fs::create_dir(path)?;
        for name in synced.keys().chain(latest.keys()).collect::<BTreeSet<_>>() {
            let is_undone = synced.get(name) != latest.get(name)
                && (self.loses_all || self.round.random.random_bool(0.5));
            self.round.counts.add("unsynced changes of a name undone", is_undone.into());
            if let Some(&node) = if is_undone { &synced } else { &latest }.get(name) {
                self.restore(node, &path.join(name))?;
            }
        }
        Ok(())
    }

    fn surviving_bytes(&mut self, synced: Vec<u8>, latest: Option<Vec<u8>>) -> Vec<u8> {
        let grown = |latest: &Vec<u8>| latest.len() > synced.len() && latest.starts_with(&synced);
        let Some(mut bytes) = latest.filter(grown) else { return synced };
        let random = &mut self.round.random;
        let fate = match if self.loses_all { 0 } else { random.random_range(0..5) } {
            0 => {
                bytes = synced;
                "dropped"
            }
            1 => {
                bytes.truncate(random.random_range(synced.len()..bytes.len()));
                "cut short"
            }
            2 => "kept",
            damage => {
                // Sectors reach the disk in any order, and the file's new size may come first.
                let mut start = synced.len();
                while start < bytes.len() {
                    let end = (start + 1).next_multiple_of(SECTOR_BYTES).min(bytes.len());
                    if random.random_bool(0.5) {
                        bytes[start..end]
                            .fill_with(|| if damage == 3 { 0 } else { random.random() });
                    }
                    start = end;
                }
                if damage == 3 { "with sectors of zeros" } else { "with sectors of garbage" }
            }
        };
        self.round.counts.one(format!("unsynced ends of files: {fate}"));
        bytes
    }
}
