//! Keeps what each sync made durable, and no more than POSIX promises: syncing a file keeps its
//! bytes but not its name, and syncing a folder keeps its names but not their bytes.
//!
//! The record is a folder with one file for each inode, so that it outlives a killed process.

use std::{
    collections::{BTreeMap, HashMap},
    fs::{self, File, Metadata},
    io,
    ops::Range,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Node {
    pub inode: u64,
    pub is_folder: bool,
}

pub(super) type Names = BTreeMap<String, Node>;

impl Node {
    pub fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), is_folder: metadata.is_dir() }
    }

    /// Its bytes or its names as of its last sync.
    pub fn synced(self, record: &Path) -> Option<Vec<u8>> {
        fs::read(record.join(self.inode.to_string())).ok()
    }
}

/// What the disk does with a sync.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Syncs {
    Honoured,
    /// Reported as done, and not done.
    Ignored,
    /// After so many, one fails. As on Linux, its bytes are then lost even if a later one succeeds.
    FailingAfter(u32),
}

pub struct Recorder {
    record: PathBuf,
    syncs: Syncs,
    /// Held open, so that the number of a deleted inode is not given to another file.
    pinned: HashMap<Node, File>,
    lost: Option<(Node, Range<usize>)>,
}

impl Recorder {
    /// Starts a record in which all that is now under `root` is durable.
    pub fn start(root: &Path, record: &Path, syncs: Syncs) -> io::Result<Self> {
        fs::create_dir(record)?;
        let mut recorder =
            Self { record: record.to_owned(), syncs, pinned: HashMap::new(), lost: None };
        recorder.keep_all(root)?;
        Ok(recorder)
    }

    pub fn set_syncs(&mut self, syncs: Syncs) {
        self.syncs = syncs;
    }

    pub fn has_failed_a_sync(&self) -> bool {
        self.lost.is_some()
    }

    /// Returns whether the sync is to be reported as a success.
    pub(super) fn sync(&mut self, path: &Path) -> bool {
        let fails = self.syncs == Syncs::FailingAfter(0);
        match self.syncs {
            Syncs::Ignored => Ok(()),
            Syncs::Honoured => self.keep(path),
            Syncs::FailingAfter(0) => self.lose(path),
            Syncs::FailingAfter(count) => {
                self.syncs = Syncs::FailingAfter(count - 1);
                self.keep(path)
            }
        }
        .expect("the record can be written");
        !fails
    }

    fn lose(&mut self, path: &Path) -> io::Result<()> {
        let node = self.pin(path)?;
        let synced = node.synced(&self.record).unwrap_or_default().len();
        self.lost = Some((node, synced..fs::metadata(path)?.len() as usize));
        self.syncs = Syncs::Honoured;
        Ok(())
    }

    fn keep_all(&mut self, path: &Path) -> io::Result<()> {
        if path.is_dir() {
            fs::read_dir(path)?.try_for_each(|entry| self.keep_all(&entry?.path()))?;
        }
        self.keep(path)
    }

    fn keep(&mut self, path: &Path) -> io::Result<()> {
        let node = self.pin(path)?;
        let bytes = if node.is_folder {
            let mut names = Names::new();
            for entry in fs::read_dir(path)?.flatten() {
                match self.pin(&entry.path()) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    node => drop(names.insert(entry.file_name().to_string_lossy().into(), node?)),
                }
            }
            serde_json::to_vec(&names)?
        } else {
            let mut bytes = fs::read(path)?;
            let lost = self.lost.clone().filter(|(lost, _)| *lost == node);
            lost.and_then(|(_, range)| bytes.get_mut(range)).unwrap_or_default().fill(0);
            bytes
        };
        // A kill before the rename is a power loss before the sync took effect.
        fs::write(self.record.join("next"), bytes)?;
        fs::rename(self.record.join("next"), self.record.join(node.inode.to_string()))
    }

    fn pin(&mut self, path: &Path) -> io::Result<Node> {
        let file = File::open(path)?;
        let node = Node::of(&file.metadata()?);
        self.pinned.entry(node).or_insert(file);
        Ok(node)
    }
}
