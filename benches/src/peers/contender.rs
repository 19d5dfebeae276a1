//! The stores that are compared, and how each is started and tuned.

use std::{fmt, path::Path, process::Command};

use anyhow::Result;
use clap::ValueEnum;

use super::Arguments;
use crate::worker::{Worker, protocol::Setting, server};

const PYTHON_WORKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/python/worker.py");
const BEAMS: [usize; 21] =
    [10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 256, 384, 512];

/// The likeliest to be fastest come first.
#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Contender {
    #[value(skip)]
    Vouchmem,
    /// vouchmem on the same store, with its instruction set capped.
    #[value(skip)]
    VouchmemAvx2,
    Qdrant,
    Lance,
    Chroma,
    Sqlite,
}

impl Contender {
    /// The ways to rescore, each with its widths in rising order.
    pub fn ladders(self) -> Vec<Vec<Setting>> {
        let (oversamplings, widths): (&[_], &[_]) = match self {
            Self::Vouchmem | Self::VouchmemAvx2 => (&[None], &BEAMS),
            Self::Qdrant => (&[Some(2.0), Some(1.2), Some(1.0), None], &BEAMS),
            Self::Lance => (&[Some(3.0), None], &[2, 4, 8, 16, 32, 64, 128]),
            Self::Chroma => (&[None], &[10, 20, 40, 80, 160, 320]),
            Self::Sqlite => (&[None], &[20, 40, 80, 160, 320]),
        };
        let ladder =
            |&oversampling| widths.iter().map(|&width| Setting { width, oversampling }).collect();
        oversamplings.iter().map(ladder).collect()
    }

    /// The setting that costs least, whatever its recall.
    pub fn cheapest(self) -> Option<Setting> {
        self.ladders().last()?.first().copied()
    }

    pub fn start(
        self,
        arguments: &Arguments,
        data: &Path,
        size: usize,
        folder: &Path,
    ) -> Result<Worker> {
        let python = |module| start_python(arguments, module, data, size, folder);
        match self {
            Self::Vouchmem => Worker::start(&mut server::command(data, size, folder)),
            Self::VouchmemAvx2 => {
                Worker::start(server::command(data, size, folder).env("VOUCHMEM_SIMD", "avx2"))
            }
            Self::Qdrant => python("qdrant_store"),
            Self::Lance => python("lance_store"),
            Self::Chroma => python("chroma_store"),
            Self::Sqlite => python("sqlite_store"),
        }
    }
}

pub fn start_python(
    arguments: &Arguments,
    module: &str,
    data: &Path,
    size: usize,
    folder: &Path,
) -> Result<Worker> {
    let mut command = Command::new(&arguments.python);
    command.args([PYTHON_WORKER, module, "--size", &size.to_string(), "--data"]);
    command.envs([("OPENBLAS_NUM_THREADS", "1"), ("OMP_NUM_THREADS", "1")]);
    Worker::start(
        command.args([data, folder]).envs([("LANCE_LOG", "error"), ("LANCEDB_LOG", "error")]),
    )
}

impl fmt::Display for Contender {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Vouchmem => "vouchmem",
            Self::VouchmemAvx2 => "vouchmem on AVX2",
            Self::Qdrant => "Qdrant Edge",
            Self::Lance => "LanceDB",
            Self::Chroma => "Chroma",
            Self::Sqlite => "sqlite-vec",
        })
    }
}
