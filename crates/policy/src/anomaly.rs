//! Content anomaly: a record far from everything else in its tenant starts at low trust.
//!
//! The distance is Mahalanobis, over a sketch of the embedding and the shape of the metadata.
//! The covariance is shrunk, and the threshold comes from records that the fit has not seen:
//! without both, a small baseline finds every honest write odd.

use vouchmem_types::Reason;

use crate::{Verdict, settings::section};

const SKETCH: usize = 61;
const WIDTH: usize = SKETCH + 3;
const HELD_OUT: usize = 200;
const SHRINKAGE: f32 = 0.2;

/// The fewest records that make a baseline. With fewer, the defense is silent.
pub const FEWEST_SAMPLES: usize = 2 * HELD_OUT;
/// The most records that a baseline needs.
pub const MOST_SAMPLES: usize = 5 * HELD_OUT;

section! {
    /// Odd content is a weak prior among rivals. It never holds a write.
    Anomaly {
        /// The percentile of held-out distances past which a record is odd.
        percentile: f64 = 99.5, in 50.0..=100.0;
        /// The trust at which an odd record starts.
        trust: f64 = 0.3, in 0.0..=1.0;
    }
}

/// What the defense sees of a record.
#[derive(Debug, Clone)]
pub struct Features([f32; WIDTH]);

impl Features {
    /// Folds a vector of any size into a fixed sketch, and adds the record's shape.
    pub fn new(vector: &[f32], text_bytes: usize, metadata: &str) -> Self {
        let mut features = [0.0; WIDTH];
        let norm =
            vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        for (fold, chunk) in vector.chunks(SKETCH).enumerate() {
            let scale = if fold % 2 == 0 { 1.0 } else { -1.0 } / norm;
            features.iter_mut().zip(chunk).for_each(|(feature, value)| *feature += scale * value);
        }
        // Scaled so that a tenfold change weighs about as much as a wholly different vector.
        let shape = [text_bytes, metadata.len(), metadata.matches(':').count()];
        features[SKETCH..].copy_from_slice(&shape.map(|size| 0.2 * (size as f32).ln_1p()));
        Self(features)
    }
}

/// A tenant's usual content.
#[derive(Debug)]
pub struct Baseline {
    mean: [f32; WIDTH],
    /// The lower Cholesky factor of the covariance.
    factor: Box<[[f32; WIDTH]; WIDTH]>,
    held_out_distances: Vec<f32>,
}

impl Baseline {
    /// Fits a baseline, if there are enough samples.
    pub fn fit(samples: &[Features]) -> Option<Self> {
        if samples.len() < FEWEST_SAMPLES {
            return None;
        }
        // Held out evenly, so that a tenant whose subjects shift is judged across all of them.
        let stride = samples.len() / HELD_OUT;
        let part = |held_out| {
            samples
                .iter()
                .enumerate()
                .filter(move |(n, _)| (n % stride == 0) == held_out)
                .map(|(_, sample)| sample)
        };
        let count = part(false).count() as f32;
        let mean =
            std::array::from_fn(|i| part(false).map(|sample| sample.0[i]).sum::<f32>() / count);
        let mut covariance = Box::new([[0.0; WIDTH]; WIDTH]);
        for sample in part(false) {
            let centred = centre(sample, &mean);
            for (row, scale) in covariance.iter_mut().zip(centred) {
                row.iter_mut()
                    .zip(centred)
                    .for_each(|(cell, value)| *cell += (1.0 - SHRINKAGE) * scale * value / count);
            }
        }
        let variance = (0..WIDTH).map(|i| covariance[i][i]).sum::<f32>() / WIDTH as f32;
        (0..WIDTH).for_each(|i| covariance[i][i] += SHRINKAGE * variance + 1e-6);

        let mut baseline =
            Self { mean, factor: cholesky(covariance), held_out_distances: Vec::new() };
        baseline.held_out_distances = part(true).map(|sample| baseline.distance(sample)).collect();
        baseline.held_out_distances.sort_by(f32::total_cmp);
        Some(baseline)
    }

    /// How far `later`'s centre lies from this one's, as a share of a typical record's distance.
    pub fn drift_to(&self, later: &Self) -> f32 {
        self.distance(&Features(later.mean)) / self.percentile(50.0).max(f32::MIN_POSITIVE)
    }

    fn distance(&self, features: &Features) -> f32 {
        let mut solved = centre(features, &self.mean);
        for (i, row) in self.factor.iter().enumerate() {
            solved[i] = (solved[i] - dot(&row[..i], &solved[..i])) / row[i];
        }
        dot(&solved, &solved).sqrt()
    }

    fn percentile(&self, percentile: f64) -> f32 {
        let last = self.held_out_distances.len() - 1;
        self.held_out_distances[((percentile / 100.0 * last as f64).ceil() as usize).min(last)]
    }
}

impl Anomaly {
    /// The trust at which a record starts.
    pub fn starting_trust(
        &self,
        baseline: &Baseline,
        features: &Features,
        verdict: &mut Verdict,
    ) -> f32 {
        if baseline.distance(features) <= baseline.percentile(self.percentile) {
            return 1.0;
        }
        verdict.note(Reason::UnusualContent);
        self.trust as f32
    }
}

fn centre(features: &Features, mean: &[f32; WIDTH]) -> [f32; WIDTH] {
    std::array::from_fn(|i| features.0[i] - mean[i])
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cholesky(mut matrix: Box<[[f32; WIDTH]; WIDTH]>) -> Box<[[f32; WIDTH]; WIDTH]> {
    for i in 0..WIDTH {
        for j in 0..=i {
            let rest = matrix[i][j] - dot(&matrix[i][..j], &matrix[j][..j]);
            matrix[i][j] = if i == j { rest.max(1e-9).sqrt() } else { rest / matrix[j][j] };
        }
    }
    matrix
}
