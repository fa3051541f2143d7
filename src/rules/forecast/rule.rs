//! The `forecast` rule: its ports, and which code runs each kind of node.

use super::settings::Settings;
use super::{command, guard, nodes, windows};
use crate::error::{Error, Result};
use crate::record::{Context, Json, Objection, Planner, Port, PortType, Rule, Signature};

pub struct Forecast;

impl Rule for Forecast {
    fn name(&self) -> &'static str {
        "forecast"
    }

    fn signature(&self) -> Signature {
        let about = "Forecasts each year with a model chosen and fitted on earlier years alone";
        let by_year = |name, about| Port::table(name, &["id", "year"], about).more_columns();
        let scored = |name, about| {
            Port::table(name, &["year", "trees", "learning_rate", "validation_mse"], about)
                .more_columns()
                .shareable()
        };
        Signature::new::<Settings>(file!(), about)
            .input(by_year("features", "A column for each signal, as the model sees it"))
            .input(by_year("raw", "The signals before ranking, which are checked for leaks too").optional())
            .input(Port::table("targets", &["id", "year", "target"], "What is to be forecast").more_columns())
            .input(
                Port::new("code", PortType::Any, "The files that your own model's command reads")
                    .optional()
                    .many(),
            )
            .output(Port::table("predictions", &["id", "year", "prediction"], "Each test year's forecasts"))
            .output(scored(
                "selections",
                "Each window's chosen grid point, with the years and rows behind it",
            ))
            .output(scored("scores", "Every grid point's validation error in every window"))
            .output(
                Port::table(
                    "importance",
                    &["signal", "share", "measure"],
                    "Each signal's share, averaged over windows",
                )
                .shareable(),
            )
            // Not shareable as a whole: a user's own model may hold its training rows.
            .output(Port::dir("models", "Each test year's model; trees are in LightGBM's text format"))
    }

    fn check(&self, settings: &Json, inputs: &[&str]) -> Vec<Objection> {
        serde_json::from_value::<Settings>(settings.clone())
            .map_or(Vec::new(), |settings| settings.objections(inputs.contains(&"code")))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        windows::plan(plan)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        match node.step() {
            "guard" => guard::run(node),
            "select" => nodes::select(node),
            "fit" => nodes::fit(node),
            "predict" => nodes::predict(node),
            "command_trial" => command::trial(node),
            "command_predict" => command::predict(node),
            "importance" => nodes::importance(node),
            other => Err(Error::internal(format!("a forecast has no step `{other}`"))),
        }
    }
}
