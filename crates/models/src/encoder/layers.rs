//! Dense and normalisation layers.

use rten_simd::SimdOp;

use super::matrix::Matrix;
use super::product::{BLOCK_ROWS, Left, Product};
use super::weights::{Tensor, Weights};
use crate::Fallible;

/// Reads the layers of one model.
pub(super) struct Loader {
    pub weights: Weights,

    pub hidden_size: usize,
    pub epsilon: f32,
}

impl Loader {
    pub fn dense(&self, name: &str, inputs: usize, outputs: usize) -> Fallible<Dense> {
        let weights = self.weights.tensor(&format!("{name}.weight"), inputs)?;
        if weights.rows != outputs {
            return Err(format!("the shape of {name} does not fit its config.json").into());
        }
        let biases = self.weights.vector(&format!("{name}.bias"), outputs)?;
        Ok(Dense { weights, biases })
    }

    /// A dense layer from the hidden size to the hidden size.
    pub fn square(&self, name: &str) -> Fallible<Dense> {
        self.dense(name, self.hidden_size, self.hidden_size)
    }

    pub fn norm(&self, name: &str) -> Fallible<Norm> {
        let vector = |part| self.weights.vector(&format!("{name}.{part}"), self.hidden_size);
        Ok(Norm { scales: vector("weight")?, biases: vector("bias")?, epsilon: self.epsilon })
    }

    pub fn table(&self, name: &str) -> Fallible<Tensor> {
        self.weights.tensor(&format!("{name}.weight"), self.hidden_size)
    }
}

pub(super) struct Dense {
    weights: Tensor,
    biases: Vec<f32>,
}

impl Dense {
    pub fn apply(&self, input: &Matrix) -> Matrix {
        let mut output = Matrix::zeros(self.weights.rows, input.columns);
        self.add_to(&mut output, input);
        output
    }

    /// Adds this layer's output to `output`, as a residual connection does.
    pub fn add_to(&self, output: &mut Matrix, input: &Matrix) {
        for (row, bias) in output.rows_mut().zip(&self.biases) {
            row.iter_mut().for_each(|value| *value += bias);
        }
        #[cfg(target_arch = "x86_64")]
        if super::bfloat::try_accumulate(&self.weights, input, output) {
            return;
        }
        self.accumulate(input, output);
    }

    fn accumulate(&self, input: &Matrix, output: &mut Matrix) {
        let (stride, mut scratch) = (input.stride(), Vec::new());
        for (block, output) in output.values_mut().chunks_mut(BLOCK_ROWS * stride).enumerate() {
            let (start, rows) = (block * BLOCK_ROWS, output.len() / stride);
            let left =
                Left::row_major(self.weights.floats(start..start + rows, &mut scratch), rows);
            let upcoming = self.weights.bytes(start + rows..start + 2 * rows);
            Product { left, right: input, output, upcoming }.dispatch();
        }
    }
}

pub(super) struct Norm {
    scales: Vec<f32>,
    biases: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub fn apply(&self, states: &mut Matrix) {
        states.standardize(self.epsilon);
        for ((row, scale), bias) in states.rows_mut().zip(&self.scales).zip(&self.biases) {
            row.iter_mut().for_each(|value| *value = *value * scale + bias);
        }
    }
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};
    use rand::prelude::*;

    use super::*;

    /// Small integers are exact in every format, so each path must give the very same sums.
    #[test]
    fn a_dense_layer_is_exact_in_every_format_alignment_and_arithmetic() {
        let (rows, depth, columns) = (11, 64, 37);
        let mut random = StdRng::seed_from_u64(2);
        let mut integer = || random.random_range(-9..9) as f32;
        let values: Vec<f32> = std::iter::repeat_with(&mut integer).take(rows * depth).collect();
        let mut input = Matrix::zeros(depth, columns);
        input.values_mut().fill_with(integer);

        let formats: [(_, fn(&f32) -> _); 3] = [
            ("F32", |value| value.to_le_bytes().to_vec()),
            ("F16", |value| f16::from_f32(*value).to_le_bytes().to_vec()),
            ("BF16", |value| bf16::from_f32(*value).to_le_bytes().to_vec()),
        ];
        for ((format, encode), header_bytes) in
            formats.into_iter().flat_map(|it| [(it, 128), (it, 129)])
        {
            let data: Vec<u8> = values.iter().flat_map(encode).collect();
            let header = serde_json::json!({
                "w": { "dtype": format, "shape": [rows, depth], "data_offsets": [0, data.len()] }
            });
            let header = format!("{:header_bytes$}", header.to_string());
            let file = tempfile::NamedTempFile::new().unwrap();
            let length = (header_bytes as u64).to_le_bytes();
            std::fs::write(&file, [&length, header.as_bytes(), &data].concat()).unwrap();

            let weights = Weights::open(file.path()).unwrap().tensor("w", depth).unwrap();
            let dense = Dense { weights, biases: vec![0.0; rows] };
            let mut portable = Matrix::zeros(rows, columns);
            dense.accumulate(&input, &mut portable);
            let expected = Left::row_major(&values, rows).times(&input);
            assert_eq!(portable.values(), expected.values(), "{format}");
            assert_eq!(dense.apply(&input).values(), expected.values(), "{format}");
        }
    }
}
