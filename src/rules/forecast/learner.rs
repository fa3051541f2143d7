//! The kinds of model behind one interface: score a grid, fit a point, predict.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grid::{Grid, Point, Score};
use super::sample::Sample;
use super::{library, smooth, trees};
use crate::error::{Error, Result};
use crate::models::booster::settings::Settings;
use crate::models::features::mean_squared_error;
use crate::models::net;
use crate::record::Context;

/// A kind of model, with those of its settings that are not on the grid.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learner {
    Trees(Settings),
    Lightgbm(BTreeMap<String, String>),
    Linear,
    ElasticNet,
    Net(net::Settings),
}

pub struct Fitted {
    pub saved: Vec<u8>,
    /// How much each signal matters, by [`Learner::measure`].
    pub importance: Vec<f64>,
}

impl Learner {
    /// Every point's validation error; and the final model, if choosing it also fits it.
    pub fn score(
        &self,
        node: &mut Context,
        grid: &Grid,
        training: &Sample,
        validation: &Sample,
    ) -> Result<(Vec<Score>, Option<Fitted>)> {
        let predictions = match self {
            Self::Trees(settings) => trees::predict_grid(node, settings, grid, training, validation)?,
            Self::Lightgbm(parameters) => {
                library::predict_grid(node, parameters, grid, training, validation)?
            }
            Self::Linear | Self::ElasticNet => smooth::predict_linear_grid(grid, training, validation)?,
            Self::Net(settings) => {
                return smooth::train_net(node, settings, training, validation)
                    .map(|(scores, net)| (scores, Some(net)));
            }
        };
        let errors =
            predictions.iter().map(|predictions| mean_squared_error(predictions, &validation.labels));
        Ok((grid.points().into_iter().zip(errors).collect(), None))
    }

    pub fn fit(&self, node: &mut Context, point: &Point, sample: &Sample) -> Result<Fitted> {
        match self {
            Self::Trees(settings) => trees::fit(node, settings, point, sample),
            Self::Lightgbm(parameters) => library::fit(node, parameters, point, sample),
            Self::Linear | Self::ElasticNet => smooth::fit_linear(point, sample),
            Self::Net(_) => Err(Error::internal("a net is fitted while it is chosen")),
        }
    }

    pub fn predict(&self, saved: &[u8], sample: &Sample) -> Result<Vec<f64>> {
        let saved = str::from_utf8(saved).map_err(Error::internal)?;
        match self {
            Self::Trees(_) => trees::predict(saved, sample),
            Self::Lightgbm(_) => library::predict(saved, sample),
            Self::Linear | Self::ElasticNet | Self::Net(_) => smooth::predict(saved, sample),
        }
    }

    /// The extension of a saved model's file.
    pub fn extension(&self) -> &'static str {
        if matches!(self, Self::Trees(_) | Self::Lightgbm(_)) { "txt" } else { "json" }
    }

    /// What importance means for this model.
    pub fn measure(&self) -> &'static str {
        if matches!(self, Self::Trees(_) | Self::Lightgbm(_)) { "split gain" } else { "sensitivity" }
    }

    /// A rough time for scoring the grid, by which the longest nodes start first.
    pub fn seconds(&self, grid: &Grid, rows: usize, signals: usize) -> f64 {
        let longest = grid.tree_counts().into_iter().max().unwrap_or(0);
        let trees = (longest * grid.numbers("learning_rate").len()) as f64;
        let nanoseconds_a_value = match self {
            Self::Trees(_) => 0.3 * trees,
            Self::Lightgbm(_) => 2.0 * trees,
            Self::Linear | Self::ElasticNet => 50.0,
            Self::Net(_) => 500.0,
        };
        (rows + 10_000) as f64 * signals as f64 * nanoseconds_a_value * 1e-9
    }
}
