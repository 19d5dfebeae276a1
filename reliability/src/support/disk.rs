//! Reads and changes the files of a closed store.

use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use rocksdb::{DB, IteratorMode};

/// Files by their path from some folder.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Every file under `folder`, but for those that an open store deletes meanwhile.
pub fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            found.extend(
                files(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else {
            match fs::read(entry.path()) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                bytes => drop(found.insert(name, bytes.unwrap())),
            }
        }
    }
    found
}

/// Makes `folder` hold exactly these files.
pub fn put_back(folder: &Path, files: &Files) {
    if folder.exists() {
        fs::remove_dir_all(folder).unwrap();
    }
    fs::create_dir_all(folder).unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), bytes).unwrap();
    }
}

/// A store's RocksDB, opened behind its back.
pub struct Database(DB);

impl Database {
    pub fn open(store: &Path) -> Self {
        let mut options = rocksdb::Options::default();
        options.set_max_file_opening_threads(1);
        options.set_log_level(rocksdb::LogLevel::Warn);
        Self(DB::open_cf(&options, store.join("db"), Self::families(store)).unwrap())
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
            self.set(family, &entry.to_be_bytes(), None);
        }
    }

    pub fn values(&self, family: &str) -> Vec<Vec<u8>> {
        self.rows(family).into_values().collect()
    }

    pub fn families(store: &Path) -> Vec<String> {
        DB::list_cf(&rocksdb::Options::default(), store.join("db")).unwrap()
    }

    pub fn rows(&self, family: &str) -> BTreeMap<Vec<u8>, Vec<u8>> {
        let items = self.0.iterator_cf(self.0.cf_handle(family).unwrap(), IteratorMode::Start);
        items.map(Result::unwrap).map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// Puts or deletes any key.
    pub fn set(&self, family: &str, key: &[u8], value: Option<&[u8]>) {
        let family = self.0.cf_handle(family).unwrap();
        match value {
            Some(value) => self.0.put_cf(family, key, value).unwrap(),
            None => self.0.delete_cf(family, key).unwrap(),
        }
    }

    pub fn remove_head_record(&self) {
        self.0.delete("head").unwrap();
    }
}
