//! LightGBM itself in the harness, where the program was built with it.

#[cfg(not(feature = "lightgbm"))]
pub use absent::{fit, parameters, predict, predict_grid};
#[cfg(feature = "lightgbm")]
pub use present::{fit, parameters, predict, predict_grid};

#[cfg(feature = "lightgbm")]
mod present {
    use rayon::prelude::*;

    use crate::error::{Error, Result, nearest};
    use crate::models::lightgbm::{Dataset, Model, Parameters, setting_names};
    use crate::record::{Context, Host, Objection};
    use crate::rules::forecast::grid::{Grid, Point};
    use crate::rules::forecast::learner::Fitted;
    use crate::rules::forecast::sample::Sample;

    /// Settings that would be overruled, or would make a result depend on a file outside its key.
    const REFUSED: [(&[&str], &str); 3] = [
        (&["num_iterations", "learning_rate"], "the grid sets it: use `trees` and `learning_rates`"),
        (
            &["early_stopping_round"],
            "the number of trees is chosen on the validation years: list more in `trees`",
        ),
        (
            &["forcedsplits_filename", "forcedbins_filename", "input_model", "config", "parser_config_file"],
            "a change in that file would go unnoticed",
        ),
    ];

    /// Reads the `booster` setting into LightGBM's main names. LightGBM itself would ignore a misspelt one.
    pub fn parameters(given: &Parameters, seed: u64) -> Result<Parameters, Objection> {
        let object = |cause: String, remedy: &str| Objection::new("booster", cause, remedy);
        let names = setting_names().map_err(|error| object(error.cause, &error.remedy))?;
        let mut parameters = Parameters::new();
        for (name, value) in given {
            let Some((main, _)) = names.iter().find(|(main, others)| *main == name || others.contains(name))
            else {
                let near = nearest(name, names.keys().chain(names.values().flatten()));
                let remedy = near.map_or("see LightGBM's list of parameters".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
                return Err(object(format!("LightGBM has no setting `{name}`"), &remedy));
            };
            if let Some((_, why)) = REFUSED.iter().find(|(refused, _)| refused.contains(&main.as_str())) {
                return Err(object(format!("`{name}` cannot be set here"), why));
            }
            // LightGBM ends a value at a space; lists, its only values with any, mean the same without.
            if parameters.insert(main.clone(), value.split_whitespace().collect()).is_some() {
                return Err(object(format!("`{main}` is set twice, once as `{name}`"), "keep one"));
            }
        }
        parameters.entry("seed".to_owned()).or_insert((seed >> 33).to_string());
        Ok(parameters)
    }

    /// The validation predictions of each of the grid's points, in their order.
    pub fn predict_grid(
        node: &Context,
        parameters: &Parameters,
        grid: &Grid,
        training: &Sample,
        validation: &Sample,
    ) -> Result<Vec<Vec<f64>>> {
        let (host, counts) = (node.host, grid.tree_counts());
        // DART reweights earlier trees, so its shorter fits are not the starts of its longer ones.
        let is_dart = parameters.get("boosting").is_some_and(|kind| kind.eq_ignore_ascii_case("dart"));
        let sharing = if is_dart { 1 } else { counts.len() };
        let rates = grid.numbers("learning_rate");
        let fits: Vec<(f64, &[usize])> =
            rates.iter().flat_map(|&rate| counts.chunks(sharing).map(move |counts| (rate, counts))).collect();
        let predict = |&(rate, counts): &(f64, &[usize])| {
            let text = train(host, parameters, rate, counts[counts.len() - 1], training)?;
            Ok(Model::from_text(&text)?.predict_prefixes(validation, counts)?)
        };
        Ok(fits.par_iter().with_max_len(1).map(predict).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn fit(node: &Context, parameters: &Parameters, point: &Point, sample: &Sample) -> Result<Fitted> {
        let text = train(
            node.host,
            parameters,
            point.number("learning_rate")?,
            point.number("trees")? as usize,
            sample,
        )?;
        Ok(Fitted { importance: Model::from_text(&text)?.gains()?, saved: text.into_bytes() })
    }

    pub fn predict(saved: &str, sample: &Sample) -> Result<Vec<f64>> {
        Ok(Model::from_text(saved)?.predict(sample)?)
    }

    fn train(
        host: &dyn Host,
        parameters: &Parameters,
        rate: f64,
        trees: usize,
        sample: &Sample,
    ) -> Result<String> {
        let mut parameters = parameters.clone();
        parameters.insert("learning_rate".to_owned(), rate.to_string());
        let text = Dataset::new(sample, &sample.labels, &parameters)?
            .train(&parameters, trees, &|| !host.stopping())?;
        if host.stopping() { Err(Error::Interrupted) } else { Ok(text) }
    }
}

/// A pipeline that asks for LightGBM is refused when it is checked. Only a cluster's worker that was
/// built without it can get further.
#[cfg(not(feature = "lightgbm"))]
mod absent {
    use std::collections::BTreeMap;

    use crate::error::{Error, Result};
    use crate::record::{Context, Objection};
    use crate::rules::forecast::grid::{Grid, Point};
    use crate::rules::forecast::learner::Fitted;
    use crate::rules::forecast::sample::Sample;

    type Parameters = BTreeMap<String, String>;

    const CAUSE: &str = "this program was built without LightGBM";
    const REMEDY: &str =
        "use `engine: builtin`, which grows the same trees, or install with `--features lightgbm`";

    pub fn parameters(_: &Parameters, _: u64) -> Result<Parameters, Objection> {
        Err(Objection::new("engine", CAUSE, REMEDY))
    }

    pub fn predict_grid(
        _: &Context,
        _: &Parameters,
        _: &Grid,
        _: &Sample,
        _: &Sample,
    ) -> Result<Vec<Vec<f64>>> {
        Err(Error::failed(CAUSE, REMEDY))
    }

    pub fn fit(_: &Context, _: &Parameters, _: &Point, _: &Sample) -> Result<Fitted> {
        Err(Error::failed(CAUSE, REMEDY))
    }

    pub fn predict(_: &str, _: &Sample) -> Result<Vec<f64>> {
        Err(Error::failed(CAUSE, REMEDY))
    }
}
