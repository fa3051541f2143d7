//! The `subperiods` rule: the spread in each state of the economy and the market.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spread::{DEFAULT_LAGS, Figure, Series, WEIGHTINGS, spread_or_skip, spread_port, with_figures};
use super::years::numbers;
use crate::error::{Error, Result};
use crate::finance::calendar::add_months;
use crate::finance::study::statistics::{quantile, sorted};
use crate::record::{Context, Data, Port, Rule, Signature, Status};
use crate::table::{Table, Text};

pub struct Subperiods;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The series that are 0 or 1 and describe the month itself. Every other series is split at the sample
    /// median of its value in the month before.
    indicators: Vec<String>,
    /// The lags of the Newey-West standard errors.
    lags: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { indicators: vec!["recession".to_owned()], lags: DEFAULT_LAGS }
    }
}

impl Rule for Subperiods {
    fn name(&self) -> &'static str {
        "subperiods"
    }

    fn signature(&self) -> Signature {
        let states = Port::table("states", &["month", "series", "value"], "Monthly series, such as the VIX");
        let table = "series state threshold months ew.mean ew.sharpe ew.t vw.mean vw.sharpe vw.t";
        let about = "The spread where an indicator is `yes` or `no`, or a series is above its median `threshold` \
                     (`high`) or not (`low`)";
        Signature::new::<Settings>(file!(), "Describes the spread in each state of other monthly series")
            .input(spread_port())
            .input(states.many().optional().tolerant())
            .output(Port::table("table", &table.split(' ').collect_vec(), about).shareable())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { indicators, lags } = node.settings()?;
        let Some(spread) = spread_or_skip(node)? else { return Ok(()) };
        let (mut rows, mut periods) = (Vec::new(), Vec::new());
        for (name, series) in states(node)? {
            let indicator = indicators.iter().any(|indicator| **indicator == *name);
            let lagged = |&month: &i64| (month, series.at(add_months(month, if indicator { 0 } else { -1 })));
            let known = Series(
                spread.ints("month")?.iter().map(lagged).filter(|(_, value)| !value.is_nan()).collect(),
            );
            let median = if indicator { f64::NAN } else { quantile(&sorted(&known.values()), 0.5) };
            let (states, threshold) =
                if indicator { (["yes", "no"], 0.0) } else { (["high", "low"], median) };
            for (state, above) in states.into_iter().zip([true, false]) {
                let period = known.only(|month| (known.at(month) > threshold) == above);
                rows.push((name.clone(), state, median, period.0.len()));
                periods.push(period);
            }
        }
        if rows.is_empty() {
            node.set_status(Status::Skipped("there is no series to split the months by".to_owned()));
            return Ok(());
        }
        let (names, states, thresholds, months): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            rows.into_iter().collect();
        let mut table = Table::new()
            .with("series", names)
            .with("state", states)
            .with("threshold", thresholds)
            .with("months", months);
        for weighting in WEIGHTINGS {
            let returns = Series::read(&spread, weighting)?;
            let within = periods.iter().map(|period| returns.only(|month| period.0.contains_key(&month)));
            let figures = [Figure::Mean, Figure::Sharpe, Figure::T(lags)];
            table = with_figures(table, weighting, &within.collect_vec(), &figures);
        }
        node.put_table("table", &table)
    }
}

/// Every series of the tables that are there, by name.
fn states(node: &Context) -> Result<BTreeMap<Text, Series>> {
    let mut states = BTreeMap::<Text, Series>::new();
    for (_, data) in node.optional("states").map(Data::members).unwrap_or_default() {
        let Data::Table(table) = data else { continue };
        let table = node.blobs().table(table)?;
        let keys = table.texts("series")?.iter().zip(table.ints("month")?);
        for ((name, &month), value) in keys.zip(numbers(&table, "value")?) {
            if states.entry(name.clone()).or_default().0.insert(month, value).is_some() {
                let cause = format!("`states` has two values of `{name}` for {month}");
                return Err(Error::failed(cause, "keep one row for each series and month"));
            }
        }
    }
    Ok(states)
}
