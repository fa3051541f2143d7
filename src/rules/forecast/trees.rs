//! The built-in booster in the harness.
//!
//! A shorter fit is the start of a longer one. So the longest fit so far to each set of rows and settings
//! is remembered beside the graph: a narrower grid grows no tree, and a wider one carries on.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::grid::{Grid, Point};
use super::learner::Fitted;
use super::sample::Sample;
use crate::error::{Error, Result, nearest};
use crate::models::booster::binned::Binned;
use crate::models::booster::fit::Fit;
use crate::models::booster::model::Model;
use crate::models::booster::settings::Settings;
use crate::models::booster::simd::Simd;
use crate::models::features::Features;
use crate::record::{Context, Digest, Host, Objection};

/// Each setting's name in LightGBM, followed by its other names there.
const NAMES: [&[&str]; 6] = [
    &["num_leaves", "num_leaf", "max_leaves", "max_leaf", "max_leaf_nodes"],
    &["max_depth"],
    &["min_data_in_leaf", "min_data_per_leaf", "min_data", "min_child_samples", "min_samples_leaf"],
    &["max_bin", "max_bins"],
    &["lambda_l2", "reg_lambda", "lambda", "l2_regularization"],
    &["min_gain_to_split", "min_split_gain"],
];

/// Reads the `booster` setting.
pub fn settings(given: &BTreeMap<String, String>) -> Result<Settings, Objection> {
    let object = |cause: String, remedy: String| Objection::new("booster", cause, remedy);
    let mut settings = Settings::default();
    let mut seen = BTreeMap::new();
    for (name, text) in given {
        let Some(main) = NAMES.iter().find(|names| names.contains(&name.as_str())).map(|names| names[0])
        else {
            let remedy = nearest(name, NAMES.concat()).map_or_else(
                || {
                    format!(
                        "it takes {}; for any other of LightGBM's, set `engine: lightgbm`",
                        NAMES.map(|names| names[0]).join(", ")
                    )
                },
                |near| {
                    format!("did you mean `{near}`? For LightGBM's other settings, set `engine: lightgbm`")
                },
            );
            return Err(object(format!("the built-in engine lacks the setting `{name}`"), remedy));
        };
        if let Some(other) = seen.insert(main, name) {
            return Err(object(format!("`{other}` and `{name}` are one setting"), "keep one".to_owned()));
        }
        let not = |kind: &str| object(format!("`{name}` is `{text}`"), format!("give {kind}"));
        let count = || text.parse::<usize>().map_err(|_| not("a whole number, 0 or more"));
        let number = || text.parse::<f64>().map_err(|_| not("a number"));
        match main {
            "num_leaves" => settings.num_leaves = count()?,
            "max_depth" => {
                let depth: i32 = text.parse().map_err(|_| not("a whole number, or -1 for no limit"))?;
                settings.max_depth = (depth > 0).then_some(depth as usize);
            }
            "min_data_in_leaf" => settings.min_data_in_leaf = count()?.max(1),
            "max_bin" => settings.max_bin = count()?,
            "lambda_l2" => settings.lambda_l2 = number()?,
            _ => settings.min_gain_to_split = number()?,
        }
    }
    settings.check().map_err(|error| object(error.cause, error.remedy))?;
    Ok(settings)
}

/// The validation predictions of each of the grid's points, in their order.
pub fn predict_grid(
    node: &mut Context,
    settings: &Settings,
    grid: &Grid,
    training: &Sample,
    validation: &Sample,
) -> Result<Vec<Vec<f64>>> {
    let counts = grid.tree_counts();
    let longest = counts.iter().copied().max().unwrap_or(1);
    let models = grow(node, settings, &grid.numbers("learning_rate"), longest, training)?;
    Ok(Model::predict_prefixes(&models, validation, &counts, Simd::detect())?)
}

pub fn fit(node: &mut Context, settings: &Settings, point: &Point, sample: &Sample) -> Result<Fitted> {
    let model =
        grow(node, settings, &[point.number("learning_rate")?], point.number("trees")? as usize, sample)?
            .remove(0);
    Ok(Fitted { saved: model.to_text().into_bytes(), importance: model.gains() })
}

pub fn predict(saved: &str, sample: &Sample) -> Result<Vec<f64>> {
    Ok(Model::from_text(saved)?.predict(sample)?)
}

/// A model of `trees` trees for each rate. The node's note `trees_grown` says how many were new.
fn grow(
    node: &mut Context,
    base: &Settings,
    rates: &[f64],
    trees: usize,
    sample: &Sample,
) -> Result<Vec<Model>> {
    let (host, code) = (node.host, node.action.code);
    let start = |&learning_rate: &f64| {
        let settings = Settings { learning_rate, ..*base };
        let key = Digest::of_json(&("trees", code, sample.digest, settings));
        (settings, key, recall(host, key, sample))
    };
    let starts: Vec<(Settings, Digest, Option<Model>)> = rates.iter().map(start).collect();
    let is_short = |known: &Option<Model>| known.as_ref().is_none_or(|model| model.trees() < trees);
    let binned =
        starts.iter().any(|(_, _, known)| is_short(known)).then(|| Binned::new(sample, base)).transpose()?;

    let finish = |(settings, key, known): (Settings, Digest, Option<Model>)| match (known, &binned) {
        (Some(model), _) if model.trees() >= trees => Ok((model, 0)),
        (known, Some(binned)) => {
            let mut fit = match known {
                Some(model) => Fit::resume(binned, &sample.labels, &settings, Simd::detect(), model)?,
                None => Fit::new(binned, &sample.labels, &settings, Simd::detect())?,
            };
            let before = fit.trees();
            while fit.trees() < trees && fit.grow() && !host.stopping() {}
            let grown = fit.trees() - before;
            let model = fit.into_model();
            // An interrupted fit is kept too. Another node may have remembered a longer one meanwhile.
            if recall(host, key, sample).is_none_or(|other| other.trees() < model.trees()) {
                host.remember(key, &model.to_bytes());
            }
            if host.stopping() { Err(Error::Interrupted) } else { Ok((model, grown)) }
        }
        (_, None) => Err(Error::internal("the rows were not binned")),
    };
    let finished: Vec<(Model, usize)> =
        starts.into_par_iter().with_max_len(1).map(finish).collect::<Result<_>>()?;
    let (mut models, grown): (Vec<Model>, Vec<usize>) = finished.into_iter().unzip();
    models.iter_mut().for_each(|model| model.truncate(trees));
    node.result.notes.insert("trees_grown".to_owned(), grown.iter().sum::<usize>().to_string());
    Ok(models)
}

fn recall(host: &dyn Host, key: Digest, sample: &Sample) -> Option<Model> {
    Model::from_bytes(&host.recall(key)?, sample.names())
}
