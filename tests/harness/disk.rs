//! Reads and changes the files of a closed store.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use rocksdb::{DB, IteratorMode};

/// Every file under `folder`, by its path from there.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(
                files(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

/// Makes `folder` hold exactly these files.
pub fn put_back(folder: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) {
    fs::remove_dir_all(folder).unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), bytes).unwrap();
    }
}

/// A store's RocksDB, opened behind its back.
pub struct Database(DB);

impl Database {
    pub fn open(store: &Path) -> Self {
        let (options, folder) = (rocksdb::Options::default(), store.join("db"));
        Self(DB::open_cf(&options, &folder, DB::list_cf(&options, &folder).unwrap()).unwrap())
    }

    /// Changes what a column family holds for one entry.
    pub fn edit(&self, family: &str, entry: u64, change: impl FnOnce(&mut [u8])) {
        let family = self.0.cf_handle(family).unwrap();
        let mut bytes = self.0.get_cf(family, entry.to_be_bytes()).unwrap().unwrap();
        change(&mut bytes);
        self.0.put_cf(family, entry.to_be_bytes(), bytes).unwrap();
    }

    /// Replaces a word of an entry's content with another of its length.
    pub fn reword(&self, entry: u64, from: &str, to: &str) {
        self.edit("contents", entry, |bytes| {
            let start = bytes.windows(from.len()).position(|word| word == from.as_bytes()).unwrap();
            bytes[start..][..from.len()].copy_from_slice(to.as_bytes());
        });
    }

    pub fn remove(&self, family: &str, entries: impl IntoIterator<Item = u64>) {
        for entry in entries {
            self.0.delete_cf(self.0.cf_handle(family).unwrap(), entry.to_be_bytes()).unwrap();
        }
    }

    pub fn values(&self, family: &str) -> Vec<Box<[u8]>> {
        let items = self.0.iterator_cf(self.0.cf_handle(family).unwrap(), IteratorMode::Start);
        items.map(|item| item.unwrap().1).collect()
    }

    pub fn remove_head_record(&self) {
        self.0.delete("head").unwrap();
    }
}
