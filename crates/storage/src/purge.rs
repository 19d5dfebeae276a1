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
/// How long the last reader of an old file may take to finish.
const PATIENCE: Duration = Duration::from_secs(20);
const MOST_COMPACTIONS: u32 = 3;
const POLL: Duration = Duration::from_millis(5);

impl Storage {
    /// Returns once nothing that was detached before the call is in any file of the database.
    ///
    /// # Errors
    /// When the disk refuses, as it does if there is no room to rewrite the tables.
    pub fn purge(&self) -> Result<()> {
        *self.checked.write() = Default::default();
        let folder = self.root.join(DATABASE_FOLDER);
        let logs = written_files(&folder, "log")?;
        await_removal(|| self.flush().map(|()| logs.iter().find(|log| log.exists()).cloned()))?;

        let tables = written_files(&folder, "sst")?;
        self.rewrite(&folder, &tables)?;
        await_removal(|| {
            self.remove_obsolete_files()?;
            let others = self.live_tables(&folder, false)?;
            Ok(tables.iter().find(|table| !others.contains(*table) && table.exists()).cloned())
        })?;
        directory::sync(&folder)?;
        directory::sync(&self.derived_folder())
    }

    /// A compaction reports no error, so its proof is that none of the old `tables` is still in use.
    /// One that was being written as it began takes another turn.
    fn rewrite(&self, folder: &Path, tables: &[PathBuf]) -> Result<()> {
        let mut options = CompactOptions::default();
        options.set_bottommost_level_compaction(BottommostLevelCompaction::ForceOptimized);
        let (everything, mut turns) = (None::<&[u8]>, 0);
        loop {
            for family in ERASABLE.map(|family| self.family(family)) {
                self.database.compact_range_cf_opt(family, everything, everything, &options);
            }
            turns += 1;
            let live = self.live_tables(folder, true)?;
            match tables.iter().find(|table| live.contains(*table)) {
                None => return Ok(()),
                Some(table) if turns == MOST_COMPACTIONS => return Err(not_rewritten(table)),
                Some(_) => {}
            }
        }
    }

    /// A table that a reader held as its compaction ended would stay until the next flush. Enabling
    /// deletions is the only call that makes RocksDB look for such files at once.
    fn remove_obsolete_files(&self) -> Result<()> {
        self.database.disable_file_deletions().map_err(from_rocksdb)?;
        self.database.enable_file_deletions().map_err(from_rocksdb)
    }

    /// The tables in use, of the families that hold something erasable or of the others.
    fn live_tables(&self, folder: &Path, erasable: bool) -> Result<HashSet<PathBuf>> {
        let is_erasable = |name: &str| ERASABLE.iter().any(|family| family.name() == name);
        let tables = self.database.live_files().map_err(from_rocksdb)?.into_iter();
        Ok(tables
            .filter(|table| is_erasable(&table.column_family_name) == erasable)
            .map(|table| folder.join(table.name.trim_start_matches('/')))
            .collect())
    }
}

fn not_rewritten(file: &Path) -> Error {
    let file = file.display();
    Error::Database(format!("{file} could not be rewritten; is the disk full or failing?"))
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
            return Err(not_rewritten(&file));
        }
        thread::sleep(POLL);
    }
    Ok(())
}
