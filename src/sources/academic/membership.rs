//! The spells for which companies belonged to an index or a sample.

use super::signal_file::ID;
use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted};
use crate::table::Table;

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 3] = ["id", "from", "to"];

const FROM: Wanted = Wanted::new("from", Reading::Date)
    .or(&["start", "start_date", "from_date", "added", "date_added", "joined", "mbrstartdt"])
    .filled();
const TO: Wanted = Wanted::new("to", Reading::Date)
    .or(&[
        "end",
        "end_date",
        "to_date",
        "ending",
        "thru",
        "until",
        "removed",
        "date_removed",
        "left",
        "mbrenddt",
    ])
    .optional();

/// The columns `id`, `from` and `to`, and whether the file is simulated.
pub fn read(source: Source, dialect: &Dialect) -> Result<(Table, bool)> {
    let sheet = Sheet::open(source, dialect, &[ID, FROM, TO])?;
    let mut rows = sheet.read(&[ID, FROM, TO])?;
    if rows.lines.is_empty() {
        return Err(sheet.no_rows());
    }
    if !rows.table.has("to") {
        rows.table.set("to".to_owned(), vec![None; rows.lines.len()].into());
    }
    for ((from, to), &line) in rows.table.dates("from")?.iter().zip(rows.table.dates("to")?).zip(&rows.lines)
    {
        if let Some((from, to)) = from.zip(*to).filter(|(from, to)| to < from) {
            let cause = format!("the spell ends on {to}, before it starts on {from}");
            return Err(sheet.error(line, cause, "correct the dates"));
        }
    }
    Ok((sheet.sorted_unique(rows, &["id", "from"])?, sheet.is_simulated()))
}
