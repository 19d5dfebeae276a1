//! The texts and vectors that make-data writes.

use std::{
    fs::{self, File},
    io::{BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use vouchmem::{Memory, Query};

pub const DIMENSIONS: usize = 384;
pub const QUERIES: usize = 1000;

/// Texts, each with its unit vector.
pub struct Corpus {
    pub texts: Vec<String>,
    pub vectors: Vec<[f32; DIMENSIONS]>,
}

impl Corpus {
    pub fn records(data: &Path, size: usize) -> Result<Self> {
        Self::read(&data.join("base"), size)
    }

    /// None of these is among the records, so they also serve as new memories.
    pub fn queries(data: &Path) -> Result<Self> {
        Self::read(&data.join("query"), QUERIES)
    }

    fn read(stem: &Path, size: usize) -> Result<Self> {
        let read = || {
            let lines = fs::read_to_string(stem.with_extension("txt"))?;
            let texts: Vec<_> = lines.lines().take(size).map(str::to_owned).collect();
            ensure!(texts.len() == size, "it has only {}", texts.len());
            let mut file = BufReader::new(File::open(stem.with_extension("f32"))?);
            let mut vectors = vec![[0.0; DIMENSIONS]; size];
            let mut bytes = [[0; 4]; DIMENSIONS];
            for vector in &mut vectors {
                file.read_exact(bytes.as_flattened_mut())?;
                *vector = bytes.map(f32::from_le_bytes);
            }
            Ok(Self { texts, vectors })
        };
        read()
            .with_context(|| format!("cannot read {size} rows of {}.txt and .f32", stem.display()))
    }

    /// A row as a memory. `a` has ten values and `b` a hundred, for filters of 10% and 1%.
    pub fn memory(&self, row: usize) -> Memory {
        Memory::new(&self.texts[row])
            .vector(self.vectors[row])
            .meta("a", row % 10)
            .meta("b", row % 100)
    }

    pub fn near(&self, row: usize) -> Query {
        Query::near(self.vectors[row])
    }
}
