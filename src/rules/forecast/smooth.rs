//! Least squares, the elastic net and the neural net in the harness, and their saved form.

use serde::{Deserialize, Serialize};

use super::grid::{Grid, Point, Score};
use super::learner::Fitted;
use super::sample::Sample;
use crate::error::{Error, Result};
use crate::models::elastic_net;
use crate::models::features::Features;
use crate::models::linear::Linear;
use crate::models::moments::Moments;
use crate::models::net::{self, Net, Rows};
use crate::record::Context;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    signals: Vec<String>,
    model: Model,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Model {
    Linear(Linear),
    Net(Net),
}

/// The validation predictions of each of the grid's points, in their order.
pub fn predict_linear_grid(grid: &Grid, training: &Sample, validation: &Sample) -> Result<Vec<Vec<f64>>> {
    let moments = Moments::new(training, &training.labels)?;
    let models: Vec<Linear> =
        grid.points().iter().map(|point| solve(&moments, point)).collect::<Result<_>>()?;
    Ok(Linear::predict_each(&models, validation)?)
}

pub fn fit_linear(point: &Point, sample: &Sample) -> Result<Fitted> {
    let moments = Moments::new(sample, &sample.labels)?;
    let model = solve(&moments, point)?;
    Ok(Fitted { importance: model.sensitivities(&moments), saved: save(Model::Linear(model), sample)? })
}

/// The elastic net at a point, or least squares at the empty one.
fn solve(moments: &Moments, point: &Point) -> Result<Linear> {
    Ok(match point.0.is_empty() {
        true => Linear::least_squares(moments)?,
        false => elastic_net::fit(moments, point.number("penalty")?, point.number("mix")?)?,
    })
}

/// Each epoch's validation error, and the net of the best.
pub fn train_net(
    node: &Context,
    settings: &net::Settings,
    training: &Sample,
    validation: &Sample,
) -> Result<(Vec<Score>, Fitted)> {
    let (rows, held_out) = (Rows::new(training)?, Rows::new(validation)?);
    let keep_going = || !node.host.stopping();
    let trained =
        net::train((&rows, &training.labels), (&held_out, &validation.labels), settings, &keep_going)?;
    if !keep_going() {
        return Err(Error::Interrupted);
    }
    let scores =
        (1..).zip(trained.errors).map(|(epochs, error)| (Point::default().with("epochs", epochs), error));
    let importance = trained.net.sensitivities(&rows);
    Ok((scores.collect(), Fitted { importance, saved: save(Model::Net(trained.net), training)? }))
}

pub fn predict(saved: &str, sample: &Sample) -> Result<Vec<f64>> {
    Ok(match serde_json::from_str::<Saved>(saved).map_err(Error::internal)?.model {
        Model::Linear(model) => model.predict(sample)?,
        Model::Net(model) => model.predict(sample)?,
    })
}

fn save(model: Model, sample: &Sample) -> Result<Vec<u8>> {
    serde_json::to_vec_pretty(&Saved { format: FORMAT, signals: sample.names().to_vec(), model })
        .map_err(Error::internal)
}
