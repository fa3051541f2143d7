//! Counts of shares outstanding, by permno and day.

use super::security::PERMNO;
use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted};
use crate::table::Table;

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 3] = ["permno", "date", "shares"];

const DAY: Wanted = Wanted::new("date", Reading::Date).or(&["shrsdt", "mthcaldt"]).filled();
const SHARES: Wanted = Wanted::new("shares", Reading::Float).or(&["shrout", "shares_outstanding"]);

/// The columns `id`, `date` and `shares`, and whether the file is simulated. CRSP's `shrout` is in thousands.
pub fn read(source: Source, dialect: &Dialect) -> Result<(Table, bool)> {
    let sheet = Sheet::open(source, dialect, &[PERMNO, DAY, SHARES])?;
    let column = sheet.column(&SHARES)?;
    let unit = if sheet.named("shrout") == Some(column) { 1000.0 } else { 1.0 };
    let has_count = |count: f64| count > 0.0 && count.is_finite();
    let rows = sheet.read_where(&[PERMNO, DAY, SHARES], &mut |row| row.number(column).map(has_count))?;
    if rows.lines.is_empty() {
        return Err(sheet.no_rows());
    }
    let read = sheet.sorted_unique(rows, &["permno", "date"])?;
    let counts: Vec<f64> = read.floats("shares")?.iter().map(|count| unit * count).collect();
    let table =
        Table::new().with("id", read.column("permno")?.clone()).with("date", read.column("date")?.clone());
    Ok((table.with("shares", counts), sheet.is_simulated()))
}
