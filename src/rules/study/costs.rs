//! The `costs` rule: the spread after each trade has paid its own stock's half spread.

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ids::{IdIndex, examples};
use super::spread::{DEFAULT_LAGS, Figure, Series, WEIGHTINGS, spread_or_skip, spread_port, with_figures};
use super::years::numbers;
use crate::error::{Error, Result};
use crate::finance::calendar::add_months;
use crate::record::{Context, Metric, Port, Rule, Signature, Status, Use};
use crate::table::Table;

pub struct Costs;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The costs to try, in basis points, for the trades that have no half spread.
    #[schemars(inner(range(min = 0)))]
    costs_bp: Vec<f64>,
    /// The last month whose half spreads are used, as YYYYMM. By default, all are.
    last_month: Option<i64>,
    /// The lags of the Newey-West standard errors.
    lags: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { costs_bp: vec![10.0, 30.0, 50.0], last_month: None, lags: DEFAULT_LAGS }
    }
}

impl Rule for Costs {
    fn name(&self) -> &'static str {
        "costs"
    }

    fn signature(&self) -> Signature {
        let trades = ["id", "month", "ew_traded", "vw_traded"];
        let half_spreads =
            Port::table("half_spreads", &["id", "month", "half_spread"], "As decimals of the price");
        let table = "cost_bp ew.mean ew.annual_mean ew.sharpe ew.t vw.mean vw.annual_mean vw.sharpe vw.t";
        let about = "The spread after half spreads, with `cost_bp` charged on the trades that have none";
        let metrics = "For W in ew and vw: W.covered, the share of trading that has a half spread, and \
                       W.half_spread, its mean by weight traded";
        Signature::new::<Settings>(
            file!(),
            "Charges each trade its stock's half spread, or else a fixed cost",
        )
        .input(spread_port())
        .input(Port::table("trades", &trades, "The weight traded in each stock at the start of a month"))
        .input(half_spreads.optional().tolerant())
        .output(Port::table("table", &table.split(' ').collect::<Vec<_>>(), about).shareable())
        .output(Port::metrics("metrics", metrics))
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { costs_bp, last_month, lags } = node.settings()?;
        if node.optional("half_spreads").is_none() {
            node.set_status(Status::Skipped("there is no table of half spreads".to_owned()));
            return Ok(());
        }
        let Some(spread) = spread_or_skip(node)? else { return Ok(()) };
        let trades = node.table("trades")?;
        let half_spreads = half_spreads(node, &trades, last_month.unwrap_or(i64::MAX))?;
        let (mut table, mut metrics) = (Table::new().with("cost_bp", costs_bp.clone()), Vec::new());
        for weighting in WEIGHTINGS {
            let weights = numbers(&trades, &format!("{weighting}_traded"))?;
            let mut by_month = BTreeMap::<i64, Trading>::new();
            let mut all = Trading::default();
            for ((&month, weight), &half_spread) in
                trades.ints("month")?.iter().zip(weights).zip(&half_spreads)
            {
                if !weight.is_nan() {
                    by_month.entry(month).or_default().add(weight, half_spread);
                    all.add(weight, half_spread);
                }
            }
            let returns = Series::read(&spread, weighting)?;
            let after =
                |&cost: &f64| returns.less(|month| by_month.get(&month).map_or(0.0, |m| m.cost(cost)));
            let net: Vec<Series> = costs_bp.iter().map(after).collect();
            let figures = [Figure::Mean, Figure::AnnualMean, Figure::Sharpe, Figure::T(lags)];
            table = with_figures(table, weighting, &net, &figures);

            let Trading { covered, paid, uncovered } = all;
            let metric = |name: &str, value: f64, formula: String| {
                let uses = vec![Use::all("trades"), Use::all("half_spreads")];
                Metric::new(format!("{weighting}.{name}"), value, formula, uses)
            };
            let traded = covered + uncovered;
            let formula = format!("traded with a half spread {covered:.4} / all traded {traded:.4}");
            metrics.push(metric("covered", covered / traded, formula));
            metrics.push(metric(
                "half_spread",
                paid / covered,
                format!("paid {paid:.6} / traded {covered:.4}"),
            ));
        }
        node.put_table("table", &table)?;
        node.put_metrics("metrics", &metrics)
    }
}

/// The weight traded with and without a half spread, and what the first paid.
#[derive(Default)]
struct Trading {
    covered: f64,
    paid: f64,
    uncovered: f64,
}

impl Trading {
    fn add(&mut self, weight: f64, half_spread: Option<f64>) {
        match half_spread {
            Some(half_spread) => {
                (self.covered, self.paid) = (self.covered + weight, self.paid + weight * half_spread)
            }
            None => self.uncovered += weight,
        }
    }

    fn cost(&self, fixed_bp: f64) -> f64 {
        self.paid + self.uncovered * fixed_bp / 1e4
    }
}

/// Each trade's half spread: that of the month at whose close it is made, or else that of the next.
fn half_spreads(node: &Context, trades: &Table, last_month: i64) -> Result<Vec<Option<f64>>> {
    let (ids, months) = (trades.ids("id")?, trades.ints("month")?);
    let index = IdIndex::new(&ids);
    let wanted: HashSet<i64> = months.iter().flat_map(|&month| [add_months(month, -1), month]).collect();
    let (mut found, mut strangers, mut any_match) = (HashMap::new(), String::new(), false);
    for part in &node.input("half_spreads")?.as_table()?.parts {
        let table = node.blobs().part(part)?;
        let (quoted, values) = (table.ids("id")?, numbers(&table, "half_spread")?);
        strangers = examples(&quoted);
        for (row, (stock, &month)) in
            index.positions(&quoted).into_iter().zip(table.ints("month")?).enumerate()
        {
            let (Some(stock), value) = (stock, values[row]) else { continue };
            any_match = true;
            if month > last_month || value.is_nan() || !wanted.contains(&month) {
                continue;
            }
            let problem = |what: &str, remedy| {
                Err(Error::failed(
                    format!("`half_spreads` has {what} for id `{}` in {month}", quoted[row]),
                    remedy,
                ))
            };
            if !(0.0..=1.0).contains(&value) {
                return problem(
                    &value.to_string(),
                    "give half spreads as decimals: 0.002 for 20 basis points",
                );
            }
            if found.insert((stock, month), value).is_some() {
                return problem("two rows", "keep one row for each id and month");
            }
        }
    }
    if !any_match && !strangers.is_empty() {
        let cause =
            format!("no id of `half_spreads` (such as {strangers}) is traded (such as {})", examples(&ids));
        return Err(Error::failed(cause, "use the same identifier as the panel"));
    }
    let of_trade = |(stock, &month): (Option<usize>, &i64)| {
        [add_months(month, -1), month].into_iter().find_map(|month| found.get(&(stock?, month)).copied())
    };
    Ok(index.positions(&ids).into_iter().zip(months).map(of_trade).collect())
}
