//! Opens RocksDB, with every option that matters spelled out.

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use parking_lot::{Mutex, RwLock};
use rocksdb::{
    BlockBasedOptions, Cache, ColumnFamily, ColumnFamilyDescriptor, DB, DBCompressionType,
    DBRecoveryMode, DataBlockIndexType, LogLevel, properties::CUR_SIZE_ALL_MEM_TABLES,
};

use crate::{
    CheckCopy, Checkpoint, Error, Result,
    checked::Checked,
    directory::{self, DATABASE_FOLDER, DERIVED_FOLDER, MARKER_FILE},
    error::{at, from_rocksdb},
    record_types, recovery,
    seal::Seal,
};

const BLOCK_CACHE_BYTES: usize = 32 << 20;
pub(crate) const WRITE_BUFFER_BYTES: usize = 32 << 20;
/// Bounds what an open after a crash has to read.
const WRITE_AHEAD_LOG_BYTES: u64 = 128 << 20;

const WORTH_FLUSHING_BYTES: u64 = 8 << 20;

/// How to open a store's directory.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Whether to create the store if there is none.
    pub create: bool,
    /// The seal's file, outside the directory.
    pub seal: Option<PathBuf>,
    /// Whether to accept the directory as it is, and seal it anew.
    pub reseal: bool,
    /// Lets an open drop what a power loss has damaged, if a copy without it passes this check.
    pub check_copy: Option<CheckCopy>,
}

#[derive(Clone, Copy)]
pub(crate) enum Family {
    Head,
    Provenance,
    Contents,
    Vectors,
    Verdicts,
    Receipts,
}

impl Family {
    pub(crate) const ALL: [Self; 6] = [
        Self::Head,
        Self::Provenance,
        Self::Contents,
        Self::Vectors,
        Self::Verdicts,
        Self::Receipts,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Head => "default",
            Self::Provenance => "provenance",
            Self::Contents => "contents",
            Self::Vectors => "vectors",
            Self::Verdicts => "verdicts",
            Self::Receipts => "receipts",
        }
    }

    fn descriptor(self, cache: &Cache) -> ColumnFamilyDescriptor {
        let mut table = BlockBasedOptions::default();
        table.set_block_cache(cache);
        match self {
            Self::Vectors | Self::Provenance => table.set_block_size(16 << 10),
            // Each hit is one lookup here, and its time goes on cache misses within the block.
            Self::Contents => {
                table.set_data_block_index_type(DataBlockIndexType::BinaryAndHash);
                table.set_block_restart_interval(1);
            }
            Self::Verdicts => table.set_bloom_filter(10.0, false),
            _ => {}
        }
        let mut options = rocksdb::Options::default();
        options.set_block_based_table_factory(&table);
        options.set_write_buffer_size(WRITE_BUFFER_BYTES);
        // Hashes and floats do not compress, and contents are read at random on every search.
        options.set_compression_type(match self {
            Self::Receipts => DBCompressionType::Lz4,
            _ => DBCompressionType::None,
        });
        ColumnFamilyDescriptor::new(self.name(), options)
    }
}

/// An open store's directory. It holds the directory's lock until dropped.
pub struct Storage {
    pub(crate) database: DB,
    pub(crate) checked: RwLock<Checked>,
    pub(crate) root: PathBuf,
    pub(crate) seal: Option<Seal>,
    /// The end of the log. An [`Appender`](crate::Appender) holds this lock.
    pub(crate) head: Mutex<Checkpoint>,
    /// The end of the log, readable while an appender works.
    pub(crate) written: Mutex<Checkpoint>,
    /// How much of the log is known to be on disk. Whoever syncs holds this lock.
    pub(crate) synced: Mutex<Checkpoint>,
    /// What the marker and the seal say.
    pub(crate) marked: Mutex<Option<Checkpoint>>,
    pub(crate) sync_failed: AtomicBool,
    pub(crate) lost: Option<std::ops::Range<u64>>,
}

impl Storage {
    /// Opens the store at `root`.
    ///
    /// # Errors
    /// When `root` is not a store, is from a newer version, is locked, or does not match its seal.
    pub fn open(root: &Path, options: &Options) -> Result<Self> {
        let seal = options
            .seal
            .as_deref()
            .map(|path| Seal::load(path, root, options.reseal))
            .transpose()?;
        match directory::check(root) {
            Err(Error::Missing(_)) if options.create => directory::create(root)?,
            checked => checked?,
        }
        let database = recovery::open(root, options.check_copy)?;
        directory::remove_checkpoints(root)?;
        directory::create_private(&root.join(DERIVED_FOLDER))?;
        let mut storage = Self {
            database,
            checked: RwLock::default(),
            root: root.to_owned(),
            seal,
            head: Mutex::default(),
            written: Mutex::default(),
            synced: Mutex::default(),
            marked: Mutex::default(),
            sync_failed: AtomicBool::new(false),
            lost: None,
        };
        storage.find_head(options.reseal)?;
        Ok(storage)
    }

    /// The store's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The file of the seal that it was opened with.
    pub fn seal(&self) -> Option<&Path> {
        self.seal.as_ref().map(|seal| seal.path.as_path())
    }

    /// Moves everything from the write-ahead log into tables, so that the next open is quick.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn flush(&self) -> Result<()> {
        Family::ALL
            .into_iter()
            .try_for_each(|family| self.database.flush_cf(self.family(family)))
            .map_err(from_rocksdb)
    }

    /// [`flush`](Self::flush)es if the next open would spend longer on the write-ahead log.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn flush_if_worthwhile(&self) -> Result<()> {
        let mut unflushed = 0;
        for family in Family::ALL {
            let bytes =
                self.database.property_int_value_cf(self.family(family), CUR_SIZE_ALL_MEM_TABLES);
            unflushed += bytes.map_err(from_rocksdb)?.unwrap_or(0);
        }
        if unflushed > WORTH_FLUSHING_BYTES { self.flush() } else { Ok(()) }
    }

    pub(crate) fn family(&self, family: Family) -> &ColumnFamily {
        self.database.cf_handle(family.name()).expect("every family is opened with the database")
    }
}

pub(crate) fn open_database(root: &Path, recovery: DBRecoveryMode) -> Result<DB> {
    // The marker follows the first entry. Once it exists, a missing database is a loss to report.
    let is_new = !root.join(MARKER_FILE).exists();
    let folder = root.join(DATABASE_FOLDER);
    if is_new {
        directory::create_private(&folder)?;
    } else if !folder.join("CURRENT").exists() {
        return Err(Error::Damaged(format!("the database in {} is missing", folder.display())));
    }
    record_types::replace_recyclable(&folder).map_err(at(&folder))?;
    let mut options = rocksdb::Options::default();
    options.create_if_missing(is_new);
    options.create_missing_column_families(is_new);
    options.set_wal_recovery_mode(recovery);
    options.set_max_total_wal_size(WRITE_AHEAD_LOG_BYTES);
    options.set_log_level(LogLevel::Warn);
    options.set_keep_log_file_num(2);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    options.set_max_file_opening_threads(1);
    options.set_max_open_files(512);

    let cache = Cache::new_hyper_clock_cache(BLOCK_CACHE_BYTES, 4 << 10);
    DB::open_cf_descriptors(&options, folder, Family::ALL.map(|family| family.descriptor(&cache)))
        .map_err(|error| {
            // RocksDB has no code for this. The first wording is another process, the second this one.
            let message = error.as_ref();
            if message.contains("While lock file")
                || message.contains("lock hold by current process")
            {
                Error::Locked(root.to_owned())
            } else {
                from_rocksdb(error)
            }
        })
}
