//! A window's nodes: choosing a grid point, fitting it, and predicting the test year.

use serde::{Deserialize, Serialize};

use super::command;
use super::grid::{self, Grid};
use super::guard::all_before;
use super::inputs::{chosen, labelled};
use super::learner::{Fitted, Learner};
use super::sample::{Sample, Thinning};
use crate::error::{Error, Result};
use crate::models::features::Features;
use crate::record::{Context, Data, Use};
use crate::table::Table;

#[derive(Serialize, Deserialize)]
pub struct SelectSettings {
    /// None for a user's command, whose points are tried by nodes of their own.
    pub model: Option<Learner>,
    pub grid: Grid,
    pub year: i32,
    pub first_validation_year: i32,
    pub leave_out: Option<Thinning>,
}

#[derive(Serialize, Deserialize)]
pub struct FitSettings {
    pub model: Learner,
    pub leave_out: Option<Thinning>,
}

#[derive(Deserialize)]
struct PredictSettings {
    model: Learner,
}

/// Scores the grid on the validation years. `choice` holds the best point alone, so that the fit
/// runs again only when the choice changes.
pub fn select(node: &mut Context) -> Result<()> {
    let SelectSettings { model, grid, year, first_validation_year, leave_out } = node.settings()?;
    let seen = node.input("features")?.as_table()?.years();
    all_before(&[seen.as_slice(), &node.input("targets")?.as_table()?.years()].concat(), year)?;
    let training = labelled(node, &|other| other < first_validation_year, leave_out)?;
    let validation = labelled(node, &|other| other >= first_validation_year, None)?;

    let (scores, fitted) = match &model {
        Some(model) => model.score(node, &grid, &training, &validation)?,
        None => (command::scores(node, &grid)?, None),
    };
    let best = grid::best(&scores).ok_or_else(|| {
        Error::failed(
            "no grid point has a finite validation error",
            "check the targets, and the model's settings",
        )
    })?;
    let mut selection = grid::table(year, std::slice::from_ref(best));
    for (name, sample) in [("training", &training), ("validation", &validation)] {
        let years = sample.years();
        selection.set(format!("{name}_from"), years[..1].to_vec().into());
        selection.set(format!("{name}_to"), years[years.len() - 1..].to_vec().into());
        selection.set(format!("{name}_rows"), vec![sample.rows()].into());
    }
    node.put_table("selection", &selection)?;
    node.put_table("scores", &grid::table(year, &scores))?;
    node.put_file("choice", "choice.json", &serde_json::to_vec(&best.0).map_err(Error::internal)?)?;
    if let Some((model, fitted)) = model.zip(fitted) {
        put_model(node, &model, &fitted, training.names(), seen)?;
    }
    let inputs = node.action.inputs.keys().filter(|port| *port != "guard");
    let uses: Vec<Use> = inputs.map(|port| Use::all(port)).collect();
    node.result.lineage = node.result.outputs.keys().map(|output| (output.clone(), uses.clone())).collect();
    Ok(())
}

/// Fits the chosen point to the training and validation years together.
pub fn fit(node: &mut Context) -> Result<()> {
    let FitSettings { model, leave_out } = node.settings()?;
    let point = chosen(node)?;
    let sample = labelled(node, &|_| true, leave_out)?;
    let fitted = model.fit(node, &point, &sample)?;
    put_model(node, &model, &fitted, sample.names(), sample.years())
}

pub fn predict(node: &mut Context) -> Result<()> {
    let PredictSettings { model } = node.settings()?;
    let sample = Sample::open(node.blobs(), node.input("features")?.as_table()?, None, None)?;
    let seen: Vec<i32> = node.table("fitted")?.ints("year")?.iter().map(|&year| year as i32).collect();
    sample.years().into_iter().try_for_each(|year| all_before(&seen, year))?;
    let predictions = model.predict(&node.blobs().read(node.file("model")?)?, &sample)?;
    node.uses("predictions", vec![Use::all("model"), Use::all("features")]);
    node.put_table("predictions", &sample.with_predictions(predictions))
}

/// Averages each signal's share over the windows whose models use any signal, largest first.
pub fn importance(node: &mut Context) -> Result<()> {
    let windows =
        node.input("windows")?.members().into_iter().map(|(_, data)| node.blobs().table(data.as_table()?));
    let windows: Vec<Table> = windows.collect::<Result<_>>()?;
    let first = windows.first().cloned().unwrap_or_else(|| shares_table(&[], Vec::new(), ""));
    let mut sums = vec![0.0; first.rows()];
    let mut counted = 0_u32;
    for window in &windows {
        let shares = window.floats("share")?;
        counted += u32::from(shares.iter().any(|&share| share > 0.0));
        sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
    }
    let means: Vec<f64> = sums.iter().map(|sum| sum / f64::from(counted.max(1))).collect();
    let mut order: Vec<usize> = (0..means.len()).collect();
    order.sort_by(|&a, &b| means[b].total_cmp(&means[a]));
    node.put_table("importance", &first.with("share", means).take(&order))
}

/// Gives the model, each signal's share in it, and the years that it has seen.
fn put_model(
    node: &mut Context,
    learner: &Learner,
    fitted: &Fitted,
    names: &[String],
    seen: Vec<i32>,
) -> Result<()> {
    node.put_file("model", &format!("model.{}", learner.extension()), &fitted.saved)?;
    let total: f64 = fitted.importance.iter().sum();
    let shares: Vec<f64> =
        fitted.importance.iter().map(|part| if total > 0.0 { part / total } else { 0.0 }).collect();
    node.put_table("importance", &shares_table(names, shares, learner.measure()))?;
    node.put("years", Data::Table(node.blobs().put_whole_table(&Table::new().with("year", seen))?));
    Ok(())
}

fn shares_table(names: &[String], shares: Vec<f64>, measure: &str) -> Table {
    Table::new()
        .with("signal", names.to_vec())
        .with("share", shares)
        .with("measure", vec![measure; names.len()])
}
