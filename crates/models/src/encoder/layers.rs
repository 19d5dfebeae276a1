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
