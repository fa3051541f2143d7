//! The settings that users write, and the part of them that each model's results depend on.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, MOST_POINTS};
use super::learner::Learner;
use super::sample::Thinning;
use super::{command, library, trees};
use crate::models::net;
use crate::record::{CommandLine, Digest, Json, Objection};
use crate::sandbox::Setup;

const MOST_TREES: usize = 100_000;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The kind of model.
    pub model: Model,
    /// What grows the trees. Both grow the same ones; `lightgbm` takes more settings and is slower.
    pub engine: Engine,
    /// The years that the first window trains on. Each later window has one more.
    #[schemars(range(min = 1, max = 1000))]
    pub initial_years: i32,
    /// The years before each test year, on which the grid is scored.
    #[schemars(range(min = 1, max = 1000))]
    pub validation_years: i32,
    /// The grid's numbers of trees.
    pub trees: Vec<usize>,
    /// The grid's learning rates for trees.
    pub learning_rates: Vec<f64>,
    /// Other settings of the trees, under LightGBM's names, such as `{num_leaves: 15, lambda_l2: 1}`.
    pub booster: BTreeMap<String, String>,
    /// The grid's penalties for the elastic net.
    pub penalties: Vec<f64>,
    /// The grid's shares of the elastic net's penalty that are L1: 0 is ridge, 1 is lasso.
    pub mixes: Vec<f64>,
    /// The units in each of the net's hidden layers.
    pub layers: Vec<usize>,
    /// The size of Adam's steps.
    #[schemars(range(min = 1e-9, max = 1))]
    pub net_learning_rate: f64,
    /// The rows behind each of Adam's steps.
    #[schemars(range(min = 1))]
    pub batch_size: usize,
    /// The most passes that the net makes over its training rows.
    #[schemars(range(min = 1, max = 100_000))]
    pub max_epochs: usize,
    /// The epochs without a better validation error after which the net stops.
    #[schemars(range(min = 1))]
    pub patience: usize,
    /// Your own model. It learns from `{{ in.train }}`, and writes `id`, `year` and `prediction` for each of
    /// `{{ in.rows }}` to `{{ out.predictions }}`. It may also use `{{ in.code }}` and `{{ out.model }}`.
    pub command: Option<CommandLine>,
    /// The values to try for each `{{ grid.NAME }}` in the command. Ties go to the earlier value.
    pub grid: BTreeMap<String, Vec<String>>,
    #[serde(flatten)]
    pub setup: Setup,
    /// The share of each year's rows that no model is fitted to. Rows that are scored or forecast all stay.
    #[schemars(range(min = 0, max = 0.9))]
    pub leave_out: f64,
    /// Which random choice of rows to leave out.
    pub draw: u64,
    /// The source of every random draw.
    pub seed: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    BoostedTrees,
    Linear,
    ElasticNet,
    Nn2,
    Command,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    Builtin,
    Lightgbm,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: Model::BoostedTrees,
            engine: Engine::Builtin,
            initial_years: 6,
            validation_years: 4,
            trees: vec![100, 250, 500, 750, 1000],
            learning_rates: vec![0.01, 0.05, 0.1],
            booster: BTreeMap::new(),
            penalties: vec![1e-4, 3e-4, 1e-3, 3e-3, 1e-2],
            mixes: vec![0.1, 0.5, 0.9],
            layers: vec![32, 16],
            net_learning_rate: 1e-3,
            batch_size: 128,
            max_epochs: 100,
            patience: 10,
            command: None,
            grid: BTreeMap::new(),
            setup: Setup::default(),
            leave_out: 0.0,
            draw: 0,
            seed: 0,
        }
    }
}

impl Settings {
    /// The built-in model of the window that forecasts `year`, with only the settings that bear on it.
    pub fn learner(&self, year: i32) -> Result<Option<Learner>, Objection> {
        let seed = u64::from_le_bytes(Digest::of_json(&(self.seed, year)).0.as_chunks().0[0]);
        Ok(Some(match (self.model, self.engine) {
            (Model::Command, _) => return Ok(None),
            (Model::BoostedTrees, Engine::Builtin) => Learner::Trees(trees::settings(&self.booster)?),
            (Model::BoostedTrees, Engine::Lightgbm) => {
                Learner::Lightgbm(library::parameters(&self.booster, seed)?)
            }
            (Model::Linear, _) => Learner::Linear,
            (Model::ElasticNet, _) => Learner::ElasticNet,
            (Model::Nn2, _) => Learner::Net(net::Settings {
                layers: self.layers.clone(),
                learning_rate: self.net_learning_rate,
                batch_size: self.batch_size,
                max_epochs: self.max_epochs,
                patience: self.patience,
                seed,
            }),
        }))
    }

    /// The grid, in an order that does not depend on how it was written.
    pub fn grid(&self) -> Grid {
        let rising = |values: &[f64]| {
            let mut values = values.to_vec();
            values.sort_by(f64::total_cmp);
            values.dedup();
            values.into_iter().map(Json::from)
        };
        let axes: Vec<(&str, Vec<Json>)> = match self.model {
            Model::BoostedTrees => {
                let counts = self.trees.iter().sorted().dedup();
                vec![
                    ("trees", counts.map(|&count| count.into()).collect()),
                    ("learning_rate", rising(&self.learning_rates).collect()),
                ]
            }
            // Ties go to the earlier point, which here is the simpler model.
            Model::ElasticNet => vec![
                ("penalty", rising(&self.penalties).rev().collect()),
                ("mix", rising(&self.mixes).rev().collect()),
            ],
            Model::Command => {
                let words = |values: &[String]| values.iter().unique().cloned().map(Json::from).collect();
                self.grid.iter().map(|(name, values)| (name.as_str(), words(values))).collect()
            }
            Model::Linear | Model::Nn2 => Vec::new(),
        };
        Grid(axes.into_iter().map(|(name, values)| (name.to_owned(), values)).collect())
    }

    pub fn thinning(&self) -> Option<Thinning> {
        (self.leave_out > 0.0).then_some(Thinning { share: self.leave_out, seed: self.seed, draw: self.draw })
    }

    pub fn objections(&self, has_code: bool) -> Vec<Objection> {
        let mut objections = Vec::from_iter(self.learner(0).err());
        let mut require = |setting: &str, values: &[f64], allowed: &dyn Fn(f64) -> bool, range: &str| {
            let cause = match values.iter().find(|&&value| !allowed(value)) {
                Some(value) => format!("`{setting}` holds {value}"),
                None if values.is_empty() => format!("`{setting}` is empty"),
                None => return,
            };
            objections.push(Objection::new(setting, cause, format!("list one or more numbers {range}")));
        };
        let floats = |counts: &[usize]| counts.iter().map(|&count| count as f64).collect::<Vec<_>>();
        let is_count = |count: f64| (1.0..=MOST_TREES as f64).contains(&count);
        let counts = format!("from 1 to {MOST_TREES}");
        require("trees", &floats(&self.trees), &is_count, &counts);
        require(
            "learning_rates",
            &self.learning_rates,
            &|rate| rate > 0.0 && rate <= 2.0,
            "above 0, up to 2",
        );
        require("penalties", &self.penalties, &|penalty| penalty > 0.0 && penalty.is_finite(), "above 0");
        require("mixes", &self.mixes, &|mix| (0.0..=1.0).contains(&mix), "from 0 to 1");
        require("layers", &floats(&self.layers), &is_count, &counts);
        if self.model == Model::Command {
            objections.extend(command::objections(self.command.as_ref(), &self.grid, has_code));
            objections.extend(self.setup.check());
        }
        if self.grid().size() > MOST_POINTS {
            let cause = format!("the model's grid has more than {MOST_POINTS} points");
            objections.push(Objection::new("model", cause, "list fewer values"));
        }
        objections
    }
}
