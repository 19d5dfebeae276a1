//! The folder of derived files: snapshots of the state, and whatever the indexes keep there.

use std::{collections::HashSet, fs, path::PathBuf};

use serde::{Serialize, de::DeserializeOwned};
use vouchmem_types::Digest;

use crate::{
    Result, Storage, codec,
    directory::{self, DERIVED_FOLDER},
    error::at,
};

/// A snapshot holds names. With a salt, its hash in the log confirms no guess about them.
const SALT_BYTES: usize = 16;

fn file_name(digest: Digest) -> String {
    format!("{}.snapshot", blake3::Hash::from(digest.0))
}

impl Storage {
    /// The folder for files that can be rebuilt from the log and the contents.
    pub fn derived_folder(&self) -> PathBuf {
        self.root.join(DERIVED_FOLDER)
    }

    /// Writes a snapshot, whose encoding has the version `layout`, and returns its hash.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn write_snapshot(&self, layout: u8, state: &impl Serialize) -> Result<Digest> {
        let bytes = codec::encode_after(
            &[&rand::random::<[u8; SALT_BYTES]>()[..], &[layout]].concat(),
            state,
        );
        let digest = codec::hash(&bytes);
        directory::write_whole(&self.derived_folder().join(file_name(digest)), &bytes)?;
        Ok(digest)
    }

    /// Reads a snapshot, unless it is missing, damaged or in another layout.
    pub fn read_snapshot<T: DeserializeOwned>(&self, layout: u8, digest: Digest) -> Option<T> {
        let bytes = fs::read(self.derived_folder().join(file_name(digest))).ok()?;
        let encoded = bytes.get(SALT_BYTES..)?.strip_prefix(&[layout])?;
        (codec::hash(&bytes) == digest).then(|| codec::decode(encoded))?
    }

    /// Deletes every derived file but one snapshot and the files in `keep`.
    ///
    /// # Errors
    /// When the file system refuses.
    pub fn prune_derived(&self, snapshot: Digest, mut keep: HashSet<String>) -> Result<()> {
        keep.insert(file_name(snapshot));
        let folder = self.derived_folder();
        for entry in fs::read_dir(&folder).map_err(at(&folder))? {
            let entry = entry.map_err(at(&folder))?;
            if !keep.contains(&*entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).map_err(at(&entry.path()))?;
            }
        }
        Ok(())
    }
}
