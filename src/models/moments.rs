//! Means and covariances: all that a linear model needs to know of its rows.

use rayon::prelude::*;

use crate::models::dense::{add_multiple, add_upper_product};
use crate::models::features::{Features, Result, check_labels};

/// The rows whose products are summed together, few enough to stay in the processor's cache.
const TILE: usize = 64;

/// Of the features and, in the last place, the label.
pub struct Moments {
    pub means: Vec<f64>,
    /// Mean products of deviations from the means, by row. Exactly 0 for a constant column.
    pub covariances: Vec<Vec<f64>>,
}

impl Moments {
    /// Reads the features twice, holding one part for each thread.
    pub fn new(features: &dyn Features, labels: &[f64]) -> Result<Self> {
        check_labels(labels, features.rows())?;
        let column_mean = |feature| Ok(mean(&features.column(feature)?));
        let means: Vec<Result<f64>> = (0..features.names().len()).into_par_iter().map(column_mean).collect();
        let means = means.into_iter().chain([Ok(mean(labels))]).collect::<Result<Vec<_>>>()?;

        let mut rest = labels;
        let of_part = |rows| rest.split_off(..rows).unwrap_or_default();
        let parts: Vec<(usize, &[f64])> = features.parts().into_iter().map(of_part).enumerate().collect();
        let size = means.len();
        let mut sums = vec![0.0; size * size];
        for together in parts.chunks(rayon::current_num_threads()) {
            let products =
                together.par_iter().map(|&(part, labels)| products(features, part, labels, &means));
            // Added in order, so that the number of threads changes no bit.
            for part in products.collect::<Vec<_>>() {
                add_multiple(&mut sums, 1.0, &part?);
            }
        }
        let covariance = |a: usize, b: usize| sums[a.min(b) * size + a.max(b)] / labels.len() as f64;
        let covariances = (0..size).map(|a| (0..size).map(|b| covariance(a, b)).collect()).collect();
        Ok(Self { means, covariances })
    }

    pub fn features(&self) -> usize {
        self.means.len() - 1
    }

    /// A feature's covariance with the label.
    pub fn with_label(&self, feature: usize) -> f64 {
        self.covariances[feature][self.features()]
    }
}

/// One part's sums of products of deviations, on and above the diagonal.
fn products(features: &dyn Features, part: usize, labels: &[f64], means: &[f64]) -> Result<Vec<f64>> {
    let mut columns = vec![Vec::new(); features.names().len()];
    for (feature, column) in columns.iter_mut().enumerate() {
        features.read_finite(part, feature, column)?;
    }
    columns.push(labels.to_vec());
    let (mut sums, mut deviations) = (vec![0.0; means.len() * means.len()], Vec::new());
    for first in (0..labels.len()).step_by(TILE) {
        let tile = first..labels.len().min(first + TILE);
        deviations.clear();
        for row in tile.clone() {
            deviations.extend(columns.iter().zip(means).map(|(column, mean)| column[row] - mean));
        }
        add_upper_product(&mut sums, &deviations, tile.len());
    }
    Ok(sums)
}

/// Measured from the first value, so that the mean of a constant is that constant.
fn mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}
