//! Means and covariances: all that a linear model needs to know of its rows.

use crate::models::dense::add_product;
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
    /// Reads the features twice, holding one part at a time.
    pub fn new(features: &dyn Features, labels: &[f64]) -> Result<Self> {
        check_labels(labels, features.rows())?;
        let width = features.names().len();
        let mut means =
            (0..width).map(|feature| Ok(mean(&features.column(feature)?))).collect::<Result<Vec<_>>>()?;
        means.push(mean(labels));

        let size = width + 1;
        let mut sums = vec![0.0; size * size];
        let mut columns = vec![Vec::new(); size];
        let mut start = 0;
        for (part, rows) in features.parts().into_iter().enumerate() {
            for (feature, column) in columns.iter_mut().enumerate() {
                column.clear();
                match feature < width {
                    true => features.read_finite(part, feature, column)?,
                    false => column.extend_from_slice(&labels[start..start + rows]),
                }
            }
            for tile in (0..rows).step_by(TILE).map(|first| first..rows.min(first + TILE)) {
                let mut deviations = Vec::with_capacity(tile.len() * size);
                for row in tile.clone() {
                    deviations.extend(columns.iter().zip(&means).map(|(column, mean)| column[row] - mean));
                }
                add_product(&mut sums, &deviations, &deviations, tile.len());
            }
            start += rows;
        }
        let averaged = |sums: &[f64]| sums.iter().map(|sum| sum / labels.len() as f64).collect();
        Ok(Self { means, covariances: sums.chunks(size).map(averaged).collect() })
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
