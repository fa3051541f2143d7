//! The `ablations` rule: each variant of the study beside the headline.

mod comparison;
mod gap;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resampling::Resampling;
use super::spread::{DEFAULT_LAGS, HEADLINE};
use crate::error::{Error, Result};
use crate::record::{
    Context, Data, Graph, Planner, Port, Rule, Signature, Stage, Status, Step, TableRef, Wire,
};

pub struct Ablations;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    #[serde(flatten)]
    resampling: Resampling,
    /// The lags of the Newey-West standard errors.
    lags: usize,
    /// The equal-weighted Sharpe ratio that the gap is measured to: by default, that of Table 7 in Li, Rossi,
    /// Yan and Zheng (2025). With `null`, the gap lists the runnable levers alone.
    reference_sharpe: Option<f64>,
    /// The differences from the reference that no variant can measure: each one's name, and what it is.
    structural: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        let structural = [
            ("data", "The paper's returns are CRSP's, with delisted stocks"),
            (
                "sample",
                "The paper trains and validates on twelve years each, and its sample ends in June 2019",
            ),
            ("signals", "The paper uses the published anomalies that Chen and Zimmermann collect"),
            ("universe", "The paper uses the CRSP cross-section, small stocks included"),
        ];
        Self {
            resampling: Resampling::default(),
            lags: DEFAULT_LAGS,
            reference_sharpe: Some(3.68),
            structural: structural.into_iter().map(|(lever, about)| (lever.into(), about.into())).collect(),
        }
    }
}

/// What the plan learns of a variant.
#[derive(Serialize, Deserialize)]
struct Variant {
    name: String,
    about: String,
    status: Status,
    firm_years: Option<usize>,
}

/// What the node is keyed by.
#[derive(Serialize, Deserialize)]
struct Job {
    #[serde(flatten)]
    settings: Settings,
    /// The headline first.
    variants: Vec<Variant>,
}

impl Rule for Ablations {
    fn name(&self) -> &'static str {
        "ablations"
    }

    fn signature(&self) -> Signature {
        let columns = |names: &'static str| names.split_whitespace().collect::<Vec<_>>();
        let table = columns(
            "variant months ew.sharpe ew.t vw.sharpe vw.t status reason about firm_years ew.mean ew.delta \
             ew.delta_low ew.delta_high vw.mean vw.delta vw.delta_low vw.delta_high",
        );
        let about_table = "The headline and each variant; `delta` is its Sharpe ratio less the headline's, with \
                           a paired bootstrap interval";
        let gap = columns("lever kind about status sharpe delta delta_low delta_high");
        let about_gap = "The equal-weighted Sharpe ratio lever by lever; `kind` is headline, runnable, \
                         structural, residual or reference";
        let spreads = Port::table("spreads", &["month", "ew", "vw"], "The spread under each variant");
        let features =
            Port::table("features", &["year"], "The features under each variant, to count their rows");
        Signature::new::<Settings>(file!(), "Compares each variant of the study with the headline")
            .input(spreads.many().tolerant())
            .input(features.many().optional().tolerant())
            .output(Port::table("table", &table, about_table).shareable())
            .output(Port::table("gap", &gap, about_gap).shareable())
            .output(Port::metrics("metrics", "completed, degenerate, skipped, residual"))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let settings: Settings = plan.settings()?;
        let spreads = plan.input("spreads")?.members();
        let Some(&(HEADLINE, headline)) = spreads.first() else {
            let remedy = "wire it as `spreads: {variants: portfolios.spread}`";
            return Err(Error::failed("`spreads` does not start with the headline", remedy));
        };
        if let Data::Absent(status) = headline {
            plan.status = status.clone();
            return Ok(());
        }
        let (graph, addresses) = (plan.host.upstream(), plan.host.addresses("spreads"));
        let features = plan.inputs.get("features").map(Data::members).unwrap_or_default();
        let features_of = |name: &str| features.iter().find(|(label, _)| *label == name)?.1.as_table().ok();
        let mut variants = Vec::new();
        for (&(name, spread), address) in spreads.iter().zip(&addresses) {
            let declared = graph.variants.iter().find(|variant| variant.name == name);
            let mut changed = declared.into_iter().flat_map(|variant| variant.overrides.keys());
            let other_universe =
                changed.any(|address| stage_of(&graph, address).is_some_and(|s| s.rule == "panel"));
            let thinned = match (features_of(name), features_of(HEADLINE), spread, headline) {
                (Some(rows), Some(all_rows), Data::Table(months), Data::Table(all_months))
                    if !other_universe =>
                {
                    thinning((rows, months), (all_rows, all_months))
                }
                _ => None,
            };
            let status = match spread {
                Data::Absent(status) => status.clone(),
                _ => thinned
                    .or_else(|| degeneracy(&graph, address))
                    .map_or(Status::Completed, Status::Degenerate),
            };
            let about = declared.map_or("The study as declared", |variant| &variant.about).to_owned();
            let firm_years = features_of(name).map(TableRef::rows);
            variants.push(Variant { name: name.to_owned(), about, status, firm_years });
        }
        let step = Step::new("", "run", &Job { settings, variants }).input("spreads", Wire::input("spreads"));
        let features = plan.inputs.get("features").map(|_| Wire::input("features"));
        plan.finish_with(
            features.into_iter().fold(step, |step, wire| step.input("features", wire)).tolerant(),
        );
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Job { settings, variants } = node.settings()?;
        let rows = comparison::rows(node, variants)?;
        let table = comparison::table(&rows, &settings);
        node.put_table("table", &table)?;
        gap::put(node, &rows, &table, &settings)
    }
}

/// The stage in an address such as `panel.members_only` or `portfolios@grid_narrow.spread`.
fn stage_of<'a>(graph: &'a Graph, address: &str) -> Option<&'a Stage> {
    graph.stage(address.rsplit_once('.')?.0)
}

/// Why a variant is another study rather than a check of this one, if its features lost too much.
/// Each side is its features and its spread.
fn thinning(variant: (&TableRef, &TableRef), headline: (&TableRef, &TableRef)) -> Option<String> {
    let (rows, all_rows) = (variant.0.rows(), headline.0.rows());
    let (windows, all_windows) = (variant.1.years().len(), headline.1.years().len());
    let kept = format!("it keeps {rows} of {all_rows} firm-years");
    // Longer windows leave fewer test years by design; only those lost with their rows count.
    if windows < all_windows && variant.0.years().len() < headline.0.years().len() {
        Some(format!("{kept}, and {windows} of {all_windows} forecast years"))
    } else {
        (rows * 2 < all_rows).then_some(kept)
    }
}

/// The reason of the nearest degenerate stage at or above an output.
fn degeneracy(graph: &Graph, address: &str) -> Option<String> {
    let mut above = vec![stage_of(graph, address)?.name.as_str()];
    for stage in graph.stages.iter().rev() {
        if above.contains(&stage.name.as_str()) {
            if let Status::Degenerate(reason) = &stage.status {
                return Some(reason.clone());
            }
            above.extend(stage.needs.iter().map(String::as_str));
        }
    }
    None
}
