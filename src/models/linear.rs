//! Linear models, and least squares with an intercept.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::models::dense::{add_multiple, dot};
use crate::models::features::{Features, ModelError, Result, check_width};
use crate::models::moments::Moments;

/// A direction of the correlation matrix this much weaker than the strongest is rounding error.
const RANK_TOLERANCE: f64 = 1e-12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    pub intercept: f64,
    pub coefficients: Vec<f64>,
}

impl Linear {
    /// The model with these coefficients that passes through the means.
    pub fn through_means(moments: &Moments, coefficients: Vec<f64>) -> Self {
        let (means, label) = moments.means.split_at(moments.features());
        Self { intercept: label[0] - dot(means, &coefficients), coefficients }
    }

    /// Least squares. Of several solutions it gives the one with the shortest coefficients.
    pub fn least_squares(moments: &Moments) -> Result<Self> {
        let width = moments.features();
        if !moments.covariances.iter().flatten().all(|covariance| covariance.is_finite()) {
            return Err(ModelError::new(
                "the features are too large for least squares",
                "rank or rescale them",
            ));
        }
        if width == 0 {
            return Ok(Self::through_means(moments, Vec::new()));
        }
        // The rank is judged on correlations, so that a feature's units do not decide it.
        let scale =
            |feature: usize| Some(moments.covariances[feature][feature].sqrt()).filter(|&scale| scale > 0.0);
        let scales: Vec<f64> = (0..width).map(|feature| scale(feature).unwrap_or(1.0)).collect();
        let correlations =
            DMatrix::from_fn(width, width, |a, b| moments.covariances[a][b] / scales[a] / scales[b]);
        let eigen = correlations.symmetric_eigen();
        let floor = eigen.eigenvalues.max() * RANK_TOLERANCE;

        let with_label: Vec<f64> = (0..width).map(|feature| moments.with_label(feature)).collect();
        let mut coefficients = vec![0.0; width];
        let mut free: Vec<Vec<f64>> = Vec::new();
        for (vector, &value) in eigen.eigenvectors.column_iter().zip(&eigen.eigenvalues) {
            let mut direction: Vec<f64> =
                vector.iter().zip(&scales).map(|(entry, scale)| entry / scale).collect();
            if value > floor {
                add_multiple(&mut coefficients, dot(&direction, &with_label) / value, &direction);
            } else {
                free.iter().for_each(|other| remove_component(&mut direction, other));
                free.push(direction);
            }
        }
        free.iter().for_each(|direction| remove_component(&mut coefficients, direction));
        Ok(Self::through_means(moments, coefficients))
    }

    /// For each feature, the mean squared change in the predictions when it is held at its mean.
    pub fn sensitivities(&self, moments: &Moments) -> Vec<f64> {
        let sensitivity =
            |(feature, slope): (usize, &f64)| slope * slope * moments.covariances[feature][feature];
        self.coefficients.iter().enumerate().map(sensitivity).collect()
    }

    pub fn predict(&self, features: &dyn Features) -> Result<Vec<f64>> {
        Ok(Self::predict_each(std::slice::from_ref(self), features)?.remove(0))
    }

    /// Several models' predictions, from one reading of the features.
    pub fn predict_each(models: &[Self], features: &dyn Features) -> Result<Vec<Vec<f64>>> {
        models.iter().try_for_each(|model| check_width(features.names().len(), model.coefficients.len()))?;
        let mut predictions: Vec<_> =
            models.iter().map(|model| vec![model.intercept; features.rows()]).collect();
        let mut column = Vec::new();
        for feature in 0..features.names().len() {
            column.clear();
            (0..features.parts().len())
                .try_for_each(|part| features.read_finite(part, feature, &mut column))?;
            for (model, predictions) in models.iter().zip(&mut predictions) {
                add_multiple(predictions, model.coefficients[feature], &column);
            }
        }
        Ok(predictions)
    }
}

fn remove_component(vector: &mut [f64], direction: &[f64]) {
    add_multiple(vector, -dot(vector, direction) / dot(direction, direction), direction);
}
