//! Chen and Velikov's effective spreads, by permno and month.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::security::PERMNO;
use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted, fold};
use crate::table::Table;

const MONTH: Wanted = Wanted::new("month", Reading::Month).or(&["yearm", "yyyymm", "date"]).filled();
const SPREAD: Wanted =
    Wanted::new("spread", Reading::Float).or(&["tcost", "half_spread", "espread_pct_mean"]);

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 3] = ["permno", "month", "spread"];

/// What a file's spreads measure.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    HalfDecimal,
    FullDecimal,
    HalfPercent,
    FullPercent,
}

/// The columns `id`, `month` and `half_spread`, as a decimal, and whether the file is simulated.
/// The unit of the two published layouts is known; that of any other must be given.
pub fn read(source: Source, dialect: &Dialect, unit: Option<Unit>) -> Result<(Table, bool)> {
    let sheet = Sheet::open(source, dialect, &[PERMNO, MONTH, SPREAD])?;
    let column = sheet.column(&SPREAD)?;
    let name = &sheet.names()[column];
    let in_a_half = match (unit, fold(name).as_str()) {
        (Some(Unit::HalfDecimal), _) | (None, "tcost" | "halfspread") => 1.0,
        (Some(Unit::FullDecimal), _) => 2.0,
        (Some(Unit::HalfPercent), _) => 100.0,
        (Some(Unit::FullPercent), _) | (None, "espreadpctmean") => 200.0,
        (None, _) => {
            let remedy = "set `unit` to `half_decimal`, `full_decimal`, `half_percent` or `full_percent`";
            return Err(sheet.header_error(format!("column `{name}` does not say what it measures"), remedy));
        }
    };
    let rows =
        sheet.read_where(&[PERMNO, MONTH, SPREAD], &mut |row| match row.number(column)? / in_a_half {
            half if half.is_nan() => Ok(false),
            half if (0.0..=1.0).contains(&half) => Ok(true),
            _ => Err(row.error(
                column,
                "is not a half spread of 0 to 100%",
                "check the settings `unit` and `missing`",
            )),
        })?;
    if rows.lines.is_empty() {
        return Err(sheet.no_rows());
    }
    let read = sheet.sorted_unique(rows, &["permno", "month"])?;
    let halves: Vec<f64> = read.floats("spread")?.iter().map(|spread| spread / in_a_half).collect();
    let table =
        Table::new().with("id", read.column("permno")?.clone()).with("month", read.column("month")?.clone());
    Ok((table.with("half_spread", halves), sheet.is_simulated()))
}
