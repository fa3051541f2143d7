//! Splits one prediction among the signals that drove it.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::models::booster::model::Model;
use crate::models::linear::Linear;
use crate::record::{Blobs, File};

/// A prediction as a baseline plus a share for each feature.
pub struct Drivers {
    pub baseline: f64,
    pub shares: Vec<f64>,
    /// What the baseline and the shares are.
    pub method: &'static str,
}

/// The part of a saved model that is not made of trees.
#[derive(Deserialize)]
struct Saved {
    model: SavedKind,
}

#[derive(Deserialize)]
struct SavedKind {
    linear: Option<Linear>,
}

/// The drivers of a saved model's prediction for a row of features. None for a net or a user's own model.
pub fn of(model: &File, features: &[f64], blobs: &dyn Blobs) -> Result<Option<Drivers>> {
    let saved = blobs.read(model)?;
    if model.name.ends_with(".txt") {
        let trees = Model::from_text(str::from_utf8(&saved).map_err(Error::internal)?);
        // LightGBM itself can grow trees that ours cannot read, such as linear ones.
        let Ok(trees) = trees else { return Ok(None) };
        let (baseline, shares) = trees.contributions(features)?;
        return Ok(Some(Drivers {
            baseline,
            shares,
            method: "the mean prediction + each signal's Shapley share",
        }));
    }
    let Ok(Saved { model }) = serde_json::from_slice(&saved) else { return Ok(None) };
    Ok(model.linear.map(|Linear { intercept, coefficients }| Drivers {
        baseline: intercept,
        shares: coefficients.iter().zip(features).map(|(coefficient, value)| coefficient * value).collect(),
        method: "the intercept + each signal's coefficient x its rank",
    }))
}
