//! The `targets` rule: each firm-year's excess return over its holding year.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::holding_year::{Returns, returns_port, riskfree_port};
use super::ids::{examples, id_column};
use super::years::{by_year, read_columns};
use crate::error::{Error, Result, counted};
use crate::finance::study::holding::{delisting_month, earned, excess_return};
use crate::record::{Context, Metric, Port, Rule, Signature, Use};
use crate::table::{Table, YEAR};

pub struct Targets;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// What a stock whose returns end inside a holding year earns in the next month, such as -0.3.
    #[schemars(range(min = -1))]
    delisting_return: f64,
}

impl Rule for Targets {
    fn name(&self) -> &'static str {
        "targets"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(
            file!(),
            "What each stock earns from July to June, above the risk-free rate",
        )
        .input(Port::table("panel", &["id", "year"], "The firm-years"))
        .input(returns_port())
        .input(riskfree_port())
        .output(Port::table("table", &["id", "year", "target"], "The targets of the years that are over"))
        .output(Port::metrics(
            "metrics",
            "firm_years, years, months_without_return, delistings, without_returns",
        ))
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { delisting_return } = node.settings()?;
        let panel = by_year(node.input("panel")?, "`panel`")?;
        let returns = Returns::new(node.blobs(), node.input("returns")?, node.input("riskfree")?)?;
        let (mut ids, mut years, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        let (mut complete_years, mut gaps, mut delistings, mut without_returns) = (0, 0, 0, 0);
        let id_kind = node.blobs().columns(&panel.only(|_| false))?.column("id")?.kind();
        let mut incomplete = Vec::new();
        for year in panel.years() {
            let stocks = read_columns(node.blobs(), panel, year, &["id"])?.ids("id")?;
            let Some(held) = returns.of(year, &stocks)? else {
                incomplete.push(year);
                continue;
            };
            // The panel's last years may not be over yet; an earlier one has a hole in its data.
            for hole in incomplete.drain(..) {
                node.warn(format!(
                    "{hole} has no targets: one of its holding months has no returns or no risk-free rate"
                ));
            }
            for stock in &held.returns {
                targets.push(excess_return(&earned(stock, &held.riskfree, delisting_return), &held.riskfree));
                gaps += stock.iter().filter(|ret| ret.is_nan()).count();
                delistings += usize::from(delisting_month(stock).is_some());
                without_returns += usize::from(delisting_month(stock) == Some(0));
            }
            complete_years += 1;
            years.resize(targets.len(), year);
            ids.extend(stocks);
        }
        let rows = targets.len();
        if rows > 0 && without_returns == rows {
            let cause = format!("no id of the panel (such as {}) has a return", examples(&ids));
            return Err(Error::failed(cause, "use the same identifier in the signals and the returns"));
        }
        // A few stocks end in a June; more than that is a returns table that misses part of the panel.
        if without_returns * 20 > rows {
            let lacking = counted(without_returns, "firm-year");
            node.warn(format!(
                "{lacking} of {rows} have no return in any month, and earn the risk-free rate"
            ));
        }

        let table =
            Table::new().with("id", id_column(ids, id_kind)).with(YEAR, years).with("target", targets);
        node.put_table("table", &table)?;
        let same_year = [Use::same_year("returns"), Use::same_year("riskfree")];
        node.uses("table", [&[Use::same_year("panel").columns(&["id", YEAR])], &same_year[..]].concat());
        let count = |name, count: usize, what| Metric::new(name, count as f64, what, Vec::new());
        let metrics = [
            count("firm_years", rows, "firm-years that have a target"),
            count("years", complete_years, "years whose twelve holding months are over"),
            count(
                "months_without_return",
                gaps,
                "stock-months that earn the risk-free rate for want of a return",
            ),
            count("delistings", delistings, "firm-years whose returns end before June"),
            count("without_returns", without_returns, "firm-years with no return in any holding month"),
        ];
        node.put_metrics("metrics", &metrics)
    }
}
