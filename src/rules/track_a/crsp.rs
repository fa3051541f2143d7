//! The rule `crsp_monthly`: returns and June prices by permno, delisted stocks included.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stocks::{self, June};
use crate::error::{Error, Result};
use crate::finance::calendar::holding_year;
use crate::record::{Context, Json, Metric, Objection, Port, Rule, Signature, Status};
use crate::rules::own_data::inputs::{check_columns, optional_source, without_settings};
use crate::sources::academic::crsp::{COLUMNS, Export, StockMonth};
use crate::sources::tabular::Dialect;
use crate::table::Table;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The delisting return of a stock that left for poor performance, where CRSP has none.
    #[schemars(range(min = -1, max = 0))]
    assumed_delisting_return: f64,
    /// Whether to go on with a legacy export that has no delisting returns, which flatters the result.
    without_delistings: bool,
    #[serde(flatten)]
    dialect: Dialect,
}

impl Default for Settings {
    fn default() -> Self {
        Self { assumed_delisting_return: -0.3, without_delistings: false, dialect: Dialect::default() }
    }
}

pub struct CrspMonthly;

impl Rule for CrspMonthly {
    fn name(&self) -> &'static str {
        "crsp_monthly"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "Reads CRSP's monthly stock file, legacy or CIZ")
            .input(Port::file("export", "The monthly stock file").optional())
            .input(Port::file("delistings", "Delisting returns, where the export lacks them").optional())
            .output(stocks::returns_port("returns"))
            .output(stocks::port("stocks"))
            .output(Port::metrics("metrics", "stock_months, delisting_returns, assumed_delisting_returns"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { assumed_delisting_return: assumed, without_delistings, dialect } = node.settings()?;
        let Some(source) = optional_source(node, "export")? else {
            node.set_status(Status::Skipped("there is no CRSP export".to_owned()));
            return Ok(());
        };
        let file = node.file("export")?;
        let mut export = Export::read(source, &dialect)?;
        if let Some(source) = optional_source(node, "delistings")? {
            export.add_delistings(source).map_err(without_settings)?;
        }
        if !export.has_delistings && !without_delistings {
            let remedy = "export DLRET and DLSTCD too, or wire the delisting table to `delistings`; to go on \
                          without them, set `without_delistings: true`";
            return Err(Error::input(file.shown(), "the export has no delisting returns", remedy));
        }
        if !export.has_delistings {
            node.warn(
                "the CRSP export has no delisting returns, so the losses of failing stocks are understated",
            );
        }
        let last = export.months.iter().map(|stock| stock.month).max().unwrap_or_default();
        let format = if export.is_ciz { "CIZ" } else { "legacy" };
        node.vintage(file, format!("{format} format, through {last}"));
        if export.is_simulated {
            node.mark_simulated();
        }

        let returns = returns(&export.months, assumed);
        node.put_table("returns", &returns)?;
        let junes: Vec<June> = export.months.iter().filter_map(june).collect();
        node.put_table(
            "stocks",
            &stocks::table(&junes, junes.iter().any(|june| !june.market_value.is_nan())),
        )?;
        let delisted = || export.months.iter().filter(|stock| stock.delisting_return(assumed).is_some());
        let count =
            |name, count: usize, formula: String| Metric::new(name, count as f64, formula, Vec::new());
        let metrics = [
            count("stock_months", returns.rows(), "the months with a return".to_owned()),
            count(
                "delisting_returns",
                delisted().count(),
                "the months that a delisting return was compounded into".to_owned(),
            ),
            count(
                "assumed_delisting_returns",
                delisted().filter(|stock| stock.is_assumed()).count(),
                format!("the delistings for performance without a return, which were given {assumed}"),
            ),
        ];
        node.put_metrics("metrics", &metrics)
    }
}

fn returns(months: &[StockMonth], assumed: f64) -> Table {
    let (mut ids, mut years, mut dates, mut returns) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for stock in months {
        if let Some(ret) = stock.total_return(assumed) {
            ids.push(stock.permno);
            years.push(holding_year(stock.month));
            dates.push(stock.month);
            returns.push(ret);
        }
    }
    Table::new().with("id", ids).with("year", years).with("month", dates).with("ret", returns)
}

/// A stock that is delisted in June, or has no price then, cannot be bought at its end.
fn june(stock: &StockMonth) -> Option<June> {
    (stock.month % 100 == 6 && !stock.is_delisted()).then_some(June {
        permno: stock.permno,
        year: (stock.month / 100) as i32,
        price: stock.price?,
        market_value: stock.market_value.unwrap_or(f64::NAN),
        ret: stock.ret.unwrap_or(f64::NAN),
        security: stock.security,
    })
}
