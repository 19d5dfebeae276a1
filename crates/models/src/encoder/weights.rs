//! Tensors read in place from a memory-mapped safetensors file.

#![allow(unsafe_code)]

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::cast_slice;
use half::slice::HalfFloatSliceExt;
use memmap2::{Mmap, MmapMut};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::Fallible;

pub(super) struct Weights {
    map: Arc<Mmap>,
    data_start: usize,
    metadata: Metadata,
}

impl Weights {
    pub fn open(path: &Path) -> Fallible<Self> {
        // SAFETY: downloads are renamed into place and never rewritten. Whoever supplies a folder
        // must leave its files alone while they are in use, as `Model::folder` says.
        let mut map = unsafe { Mmap::map(&File::open(path)?)? };
        let (header_bytes, metadata) = SafeTensors::read_metadata(&map)
            .map_err(|error| format!("{} is damaged ({error}); replace it", path.display()))?;
        let mut data_start = size_of::<u64>() + header_bytes;
        // Early writers of the format did not align the data.
        if !data_start.is_multiple_of(align_of::<f32>()) {
            let mut aligned = MmapMut::map_anon(map.len() - data_start)?;
            aligned.copy_from_slice(&map[data_start..]);
            (map, data_start) = (aligned.make_read_only()?, 0);
        }
        Ok(Self { map: Arc::new(map), data_start, metadata })
    }

    /// The tensor called `name`, with or without the prefix that a model with a head gives it.
    /// A vector counts as one row. Each row must hold `columns` values.
    pub fn tensor(&self, name: &str, columns: usize) -> Fallible<Tensor> {
        let info = ["", "bert.", "roberta.", "deberta."]
            .iter()
            .find_map(|prefix| self.metadata.info(&format!("{prefix}{name}")))
            .ok_or_else(|| format!("its weights have no tensor {name}"))?;
        let rows = match info.shape[..] {
            [length] if length == columns => 1,
            [rows, length] if rows > 0 && length == columns => rows,
            _ => return Err(format!("the shape of {name} does not fit its config.json").into()),
        };
        let bytes = self.data_start + info.data_offsets.0..self.data_start + info.data_offsets.1;
        let dtype = info.dtype;
        if !matches!(dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(format!("{name} holds {dtype} values, which are not supported").into());
        }
        if !bytes.start.is_multiple_of(dtype.bitsize() / 8) {
            return Err(format!("{name} is not aligned in its file").into());
        }
        Ok(Tensor { map: Arc::clone(&self.map), bytes, dtype, rows, columns })
    }

    pub fn vector(&self, name: &str, length: usize) -> Fallible<Vec<f32>> {
        Ok(self.tensor(name, length)?.floats(0..1, &mut Vec::new()).to_vec())
    }
}

pub(super) struct Tensor {
    map: Arc<Mmap>,
    bytes: Range<usize>,
    pub dtype: Dtype,
    pub rows: usize,
    pub columns: usize,
}

impl Tensor {
    /// The stored form of those of `rows` that exist.
    pub fn bytes(&self, rows: Range<usize>) -> &[u8] {
        let offset = |row: usize| row.min(self.rows) * self.columns * self.dtype.bitsize() / 8;
        &self.map[self.bytes.clone()][offset(rows.start)..offset(rows.end)]
    }

    /// The values of `rows`, converted into `scratch` where they are stored in 16 bits.
    pub fn floats<'a>(&'a self, rows: Range<usize>, scratch: &'a mut Vec<f32>) -> &'a [f32] {
        let bytes = self.bytes(rows);
        if self.dtype == Dtype::F32 {
            return cast_slice(bytes);
        }
        scratch.resize(bytes.len() / 2, 0.0);
        match self.dtype {
            Dtype::F16 => cast_slice::<u8, half::f16>(bytes).convert_to_f32_slice(scratch),
            _ => cast_slice::<u8, half::bf16>(bytes).convert_to_f32_slice(scratch),
        }
        scratch
    }

    /// One row of an embedding table.
    pub fn look_up(&self, row: usize) -> Fallible<Vec<f32>> {
        if row >= self.rows {
            return Err(format!("its tokenizer gave {row} for a table of {}", self.rows).into());
        }
        Ok(self.floats(row..row + 1, &mut Vec::new()).to_vec())
    }
}
