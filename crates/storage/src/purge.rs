//! Gets detached contents and vectors out of RocksDB's files, where a delete alone leaves them.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use rocksdb::{BottommostLevelCompaction, CompactOptions};

use crate::{
    Error, Result, Storage,
    database::Family,
    directory::{self, DATABASE_FOLDER},
    error::{at, from_rocksdb},
};

const ERASABLE: [Family; 2] = [Family::Contents, Family::Vectors];
/// RocksDB removes a file once the last reader of it has finished.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(5);

impl Storage {
    /// Returns once nothing that was detached before the call is in any file of the database.
    ///
    /// # Errors
    /// When the disk refuses, as it does if there is no room to rewrite the tables.
    pub fn purge(&self) -> Result<()> {
        self.checked.clear();
        let folder = self.root.join(DATABASE_FOLDER);
        let logs = written_files(&folder, "log")?;
        await_removal(|| self.flush().map(|()| logs.iter().find(|log| log.exists()).cloned()))?;

        let tables = written_files(&folder, "sst")?;
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        for family in ERASABLE {
            let everything = None::<&[u8]>;
            self.database.compact_range_cf_opt(
                self.family(family),
                everything,
                everything,
                &options,
            );
        }
        // A compaction reports no error, so its proof is that the old tables are gone.
        await_removal(|| {
            let others = self.other_tables(&folder)?;
            Ok(tables.iter().find(|table| !others.contains(*table) && table.exists()).cloned())
        })?;
        directory::sync(&folder)?;
        directory::sync(&self.derived_folder())
    }

    /// The tables of the families that hold nothing erasable.
    fn other_tables(&self, folder: &Path) -> Result<HashSet<PathBuf>> {
        let tables = self.database.live_files().map_err(from_rocksdb)?.into_iter();
        Ok(tables
            .filter(|table| ERASABLE.iter().all(|family| family.name() != table.column_family_name))
            .map(|table| folder.join(table.name.trim_start_matches('/')))
            .collect())
    }
}

fn written_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(at(folder))? {
        let path = entry.map_err(at(folder))?.path();
        if path.extension().is_some_and(|found| found == extension)
            && path.metadata().is_ok_and(|metadata| metadata.len() > 0)
        {
            files.push(path);
        }
    }
    Ok(files)
}

fn await_removal(mut remaining: impl FnMut() -> Result<Option<PathBuf>>) -> Result<()> {
    let start = Instant::now();
    while let Some(file) = remaining()? {
        if start.elapsed() > PATIENCE {
            let file = file.display();
            return Err(Error::Database(format!(
                "{file} could not be rewritten; is the disk full?"
            )));
        }
        thread::sleep(POLL);
    }
    Ok(())
}
