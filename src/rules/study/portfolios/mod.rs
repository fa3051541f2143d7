//! The `portfolios` rule: buy each year's highest forecasts, sell its lowest, and hold for twelve months.

mod book;
mod formation;
mod summaries;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::formation::Formation;
use super::holding_year::{Returns, returns_port, riskfree_port};
use super::years::{by_year, kind_of};
use crate::error::{Result, counted};
use crate::record::{Context, Planner, Port, Rule, Signature, Status, Step, Use, Wire, Years};
use crate::table::YEAR;

pub struct Portfolios;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Rebalance {
    Yearly,
    Monthly,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The number of groups into which each year's stocks are sorted: 10 for deciles.
    #[schemars(range(min = 2, max = 1000))]
    groups: usize,
    /// Whether weights drift through the year (`yearly`), or go back to June's every month (`monthly`).
    rebalance: Rebalance,
    /// The signal that gives the value weights.
    size_signal: String,
    /// What a stock whose returns end inside a holding year earns in the next month, such as -0.3.
    #[schemars(range(min = -1))]
    delisting_return: f64,
    /// The delisting returns that the output `delisting` tries.
    #[schemars(inner(range(min = -1)))]
    delisting_grid: Vec<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            groups: 10,
            rebalance: Rebalance::Yearly,
            size_signal: "me".to_owned(),
            delisting_return: 0.0,
            delisting_grid: vec![0.0, -0.3, -1.0],
        }
    }
}

impl Rule for Portfolios {
    fn name(&self) -> &'static str {
        "portfolios"
    }

    fn signature(&self) -> Signature {
        let table = |name, columns: &str, about| Port::table(name, &columns.split(' ').collect_vec(), about);
        let (legs, holdings) =
            ("ew_long ew_short vw_long vw_short", "id year decile prediction ew_weight vw_weight");
        Signature::new::<Settings>(file!(), "Sorts stocks by forecast, and holds the top group against the bottom")
            .input(table("predictions", "id year prediction", "The forecasts"))
            .input(table("panel", "id year", "The raw signals, for the value weights"))
            .input(returns_port())
            .input(riskfree_port())
            .output(table(
                "spread",
                &format!("month ew vw ew_traded vw_traded year {legs}"),
                "Each month's top group less its bottom group, equal- and value-weighted; the weight traded at \
                 its start; and each leg's own return",
            ).shareable())
            .output(table("growth", &format!("month ew vw {legs}"), "What a dollar has become").shareable())
            .output(table("deciles", "decile stocks ew vw", "Each group's mean size and monthly return").shareable())
            .output(table(
                "by_year",
                "year stocks ew vw ew_compound vw_compound ties unweighted status reason",
                "Each year's twelve spreads, summed and compounded; the stocks tied across groups, and those of \
                 the legs that have no size; `status` is completed, degenerate or live",
            ).shareable())
            .output(table("holdings", holdings, "Each stock's group and weights: negative if short, 0 if not held"))
            .output(table("latest", holdings, "The two legs of the newest year, highest forecast first"))
            .output(table(
                "contributions",
                "id year month decile ret source ew_weight vw_weight ew vw",
                "Each holding's weight times its return, which sum to the month's spread; `source` is return, \
                 riskfree or delisting",
            ))
            .output(table("trades", "id year month ew_traded vw_traded", "The weight traded in each stock"))
            .output(table(
                "delisting",
                "delisting_return delistings ew.mean ew.sharpe vw.mean vw.sharpe",
                "The same holdings under each delisting return",
            ).shareable())
            .output(Port::metrics(
                "metrics",
                "years, first_year, last_year, degenerate_years, ties, unweighted, delistings, latest_year, live",
            ))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let years = by_year(plan.input("predictions")?, "`predictions`")?.years();
        let step = Step::new("", "run", &plan.settings::<Settings>()?);
        let in_years = |step: Step, port: &String| step.input(port, Wire::input(port).years(years.clone()));
        plan.finish_with(plan.inputs.keys().fold(step, in_years));
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let settings: Settings = node.settings()?;
        let (predictions, panel) = (node.input("predictions")?.as_table()?, node.input("panel")?.as_table()?);
        let returns = Returns::new(node.blobs(), node.input("returns")?, node.input("riskfree")?)?;
        let (mut formations, mut degenerate) = (Vec::new(), Vec::new());
        for year in predictions.years() {
            match Formation::new(node.blobs(), year, predictions, panel, &returns, &settings)? {
                Ok(formation) => formations.push(formation),
                Err(reason) => degenerate.push((year, reason)),
            }
        }
        if !degenerate.is_empty() {
            let years = degenerate.iter().map(|(year, reason)| format!("{year}: {reason}")).join("; ");
            node.set_status(Status::Degenerate(format!("no portfolios were formed in {years}")));
        } else if formations.is_empty() {
            node.set_status(Status::Skipped("there are no predictions".to_owned()));
        }
        if formations.is_empty() {
            return Ok(());
        }
        let unweighted = formations.iter().filter(|formation| !formation.has_value_weights()).count();
        if unweighted > 0 {
            let (years, size) = (counted(unweighted, "year"), &settings.size_signal);
            node.warn(format!("there are no value weights in {years}, for want of the signal `{size}`"));
        }

        let spread = book::put(node, &formations, &settings)?;
        summaries::put(node, &formations, &degenerate, &spread, &settings)?;
        let size = kind_of(panel, &settings.size_signal).map(|_| settings.size_signal.as_str());
        declare_lineage(node, size);
        Ok(())
    }
}

/// A year's results come from that year's inputs, but for what it trades, which looks one year back.
fn declare_lineage(node: &mut Context, size_signal: Option<&str>) {
    const VALUE_WEIGHTED: [&str; 9] = [
        "vw",
        "vw_traded",
        "vw_long",
        "vw_short",
        "vw_weight",
        "vw_compound",
        "unweighted",
        "vw.mean",
        "vw.sharpe",
    ];
    let inputs = |ports: &[&str], years: Years| -> Vec<Use> {
        let size =
            size_signal.map(|size| Use::all("panel").columns(&["id", YEAR, size]).only_for(&VALUE_WEIGHTED));
        ports.iter().map(|port| Use::all(port)).chain(size).map(|used| used.years(years.clone())).collect()
    };
    let all = ["predictions", "returns", "riskfree"];
    let traded = inputs(&all, Years::SameAndBack(1)).into_iter().map(|used| match used.port.as_str() {
        "panel" => used.only_for(&["vw_traded"]),
        _ => used.only_for(&["ew_traded", "vw_traded"]),
    });
    for output in ["spread", "trades"] {
        node.uses(output, inputs(&all, Years::SameAndBack(0)).into_iter().chain(traded.clone()).collect());
    }
    for output in ["contributions", "by_year"] {
        node.uses(output, inputs(&all, Years::SameAndBack(0)));
    }
    for output in ["holdings", "latest"] {
        node.uses(output, inputs(&["predictions"], Years::SameAndBack(0)));
    }
    for output in ["growth", "deciles", "delisting"] {
        node.uses(output, inputs(&all, Years::All));
    }
}
