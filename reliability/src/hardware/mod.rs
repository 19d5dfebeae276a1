//! A disk that loses what was not synced, fails a sync, or runs out of space.
//!
//! `intercept` sees every sync and write of this process, RocksDB's included. `recorder` keeps what
//! each sync made durable, and `power_loss` makes from that the files that a restart could find.

mod intercept;
mod power_loss;
mod recorder;
mod small_disk;

pub use intercept::{limit_space, record_syncs, with_recorder};
pub use power_loss::cut_power;
pub use recorder::{Recorder, Syncs};
pub use small_disk::SmallDisk;
