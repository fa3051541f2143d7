//! The study row by row: from a month's spread to its holdings, a holding to the signals that drove its
//! prediction, and a signal to the prices or filed facts behind it.

mod drivers;
mod forecasts;
mod lookup;
mod portfolios;
mod signals;

pub use self::lookup::with_id_for_ticker;
use self::lookup::{Row, Study};
use self::portfolios::months;
use crate::error::Result;
use crate::record::{Address, Data, Resolver, Target};
use crate::table::{Table, YEAR};

/// The rows behind a row.
#[derive(Default)]
pub struct Behind {
    /// How the rows make the value.
    pub formula: String,
    /// The rows that matter most, in words.
    pub listed: Vec<String>,
    /// All of them.
    pub rows: Table,
    pub deeper: Option<Address>,
    /// The names of the source files that hold the rows, where the trace ends in them.
    pub files: Vec<String>,
}

/// The rows behind a target, if it is a row of one of the study's tables.
pub fn behind(resolver: &Resolver, target: &Target) -> Result<Option<Behind>> {
    let whole;
    let (stage, output, rows, column) = match target {
        Target::Rows { stage, output, rows, column } => (*stage, *output, rows, column.as_deref()),
        Target::Output { stage, output: "spread", data: Data::Table(table) } => {
            whole = resolver.blobs.table(table)?;
            (*stage, "spread", &whole, None)
        }
        _ => return Ok(None),
    };
    let (study, row) = (Study { resolver }, Row(rows, 0));
    let weighting = column.or(Some("ew")).filter(|column| ["ew", "vw"].contains(column));
    let signal = column.filter(|column| !["id", YEAR].contains(column));
    match (stage.rule.as_str(), output, rows.rows(), weighting) {
        ("portfolios", "spread", 1, Some(weighting)) => study.holdings_in(stage, row, weighting),
        ("portfolios", "spread", 2.., Some(weighting)) => months(stage, rows, weighting),
        ("portfolios", "by_year", 1, Some(weighting)) => {
            let spread = study.find(Address::new(&stage.name, "spread").key(YEAR, row.key(YEAR)))?;
            spread.map_or(Ok(None), |spread| months(stage, &spread, weighting))
        }
        ("portfolios", "contributions", 1, _) => study.contribution(stage, row, weighting.unwrap_or("ew")),
        ("portfolios", "holdings" | "latest", 1, _) => study.holding(stage, row),
        ("ablations", "table", 1, _) => match column.and_then(|column| column.strip_suffix(".sharpe")) {
            Some(weighting) => study.variant_sharpe(stage, row, weighting),
            None => Ok(None),
        },
        ("forecast", "predictions", 1, _) => study.prediction(stage, row),
        ("ranks", "features", 1, _) => study.rank(stage, row, signal),
        ("targets", "table", 1, _) => study.target(stage, row),
        ("daily_prices", "returns", 1, _) => study.monthly_return(stage, row),
        ("panel" | "daily_prices" | "sec_accounts", "signals", 1, _) => match signal {
            Some(signal) if stage.rule == "panel" => study.joined_signal(stage, row, signal),
            Some(signal) => study.facts(stage, row, signal),
            None => Ok(Some(study.signals(stage, row))),
        },
        _ => Ok(None),
    }
}
