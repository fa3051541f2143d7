//! Means and covariances: all that a linear model needs to know of its rows.

use rayon::prelude::*;

use crate::models::features::{Features, Result, check_labels};

/// The rows whose products are summed together, few enough to stay in the processor's cache.
const TILE: usize = 256;

/// Of the features and, in the last place, the label.
pub struct Moments {
    pub means: Vec<f64>,
    /// Mean products of deviations from the means, by row. Exactly 0 for a constant column.
    pub covariances: Vec<Vec<f64>>,
}

impl Moments {
    /// Reads the features twice, holding one part at a time.
    pub fn new(features: &dyn Features, labels: &[f64]) -> Result<Self> {
        check_labels(labels, features.rows())?;
        let width = features.names().len();
        let mut means =
            (0..width).map(|feature| Ok(mean(&features.column(feature)?))).collect::<Result<Vec<_>>>()?;
        means.push(mean(labels));

        let mut sums = vec![vec![0.0; width + 1]; width + 1];
        let mut columns = vec![Vec::new(); width + 1];
        let mut start = 0;
        for (part, rows) in features.parts().into_iter().enumerate() {
            for (feature, (column, mean)) in columns.iter_mut().zip(&means).enumerate() {
                column.clear();
                match feature < width {
                    true => features.read_finite(part, feature, column)?,
                    false => column.extend_from_slice(&labels[start..start + rows]),
                }
                column.iter_mut().for_each(|value| *value -= mean);
            }
            for tile in (0..rows).step_by(TILE).map(|first| first..rows.min(first + TILE)) {
                sums.par_iter_mut().with_min_len(32).enumerate().for_each(|(row, sums)| {
                    for (sum, other) in sums.iter_mut().zip(&columns[..=row]) {
                        *sum += dot(&columns[row][tile.clone()], &other[tile.clone()]);
                    }
                });
            }
            start += rows;
        }
        let covariance = |a: usize, b: usize| sums[a.max(b)][a.min(b)] / labels.len() as f64;
        Ok(Self {
            means,
            covariances: (0..=width).map(|a| (0..=width).map(|b| covariance(a, b)).collect()).collect(),
        })
    }

    pub fn features(&self) -> usize {
        self.means.len() - 1
    }

    /// A feature's covariance with the label.
    pub fn with_label(&self, feature: usize) -> f64 {
        self.covariances[feature][self.features()]
    }
}

/// Measured from the first value, so that the mean of a constant is that constant.
fn mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

/// An inner product in a fixed order that vector instructions can follow.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7])) + rest
}
