//! The hash-chained provenance log and erasable contents of vouchmem, on RocksDB.
