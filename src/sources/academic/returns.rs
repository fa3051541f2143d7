//! A user's monthly returns: long, or wide with a column for each id.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::signal_file::ID;
use crate::error::{Error, Result, counted};
use crate::finance::calendar::holding_year;
use crate::sources::tabular::{
    Dialect, Duplicates, Ids, Period, Reading, Row, Rows, SIMULATED, Sheet, Source, Wanted, check_size,
};
use crate::table::{Column, Table};

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 4] = ["id", "year", "month", "ret"];

const RETURN: Wanted =
    Wanted::new("ret", Reading::Float).or(&["return", "returns", "mthret", "monthly_return"]);
/// pandas gives the dates of a wide table no name.
const UNNAMED_MONTH: Wanted = Wanted::new("month", Reading::Month).or(&[""]);

/// Half of all monthly returns are smaller than about 0.06 as decimals, and than about 6 as percentages.
const LARGE: f64 = 0.5;
const FEWEST_TO_JUDGE: usize = 4;
const NAMED_ROWS: usize = 5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Decimal,
    Percent,
}

/// The columns `id`, `year` (of holding), `month` and `ret`, as a decimal, and whether the file is simulated.
pub fn read(source: Source, dialect: &Dialect, unit: Option<Unit>) -> Result<(Table, bool)> {
    let mut cells = Cells { unit, ..Cells::default() };
    let sheet = cells.file(source, dialect)?;
    cells.check_unit(&sheet)?;
    Ok((cells.table(&sheet)?, sheet.is_simulated()))
}

/// The cells read so far.
#[derive(Default)]
struct Cells {
    unit: Option<Unit>,
    ids: Ids,
    codes: Vec<usize>,
    months: Vec<i64>,
    returns: Vec<f64>,
    lines: Vec<u64>,
}

impl Cells {
    fn file(&mut self, source: Source, dialect: &Dialect) -> Result<Sheet> {
        let error = match Sheet::open(source.clone(), dialect, &[ID, Period::MONTH, RETURN]) {
            Ok(sheet) => return self.long(&sheet).map(|()| sheet),
            Err(error) => error,
        };
        // A long file with one column under an unusual name must not pass for a wide one.
        let is_mapped = dialect.columns.contains_key(ID.name) || dialect.columns.contains_key(RETURN.name);
        let is_wide = |sheet: &Sheet| {
            !is_mapped && [ID, RETURN].iter().all(|wanted| matches!(sheet.find(wanted), Ok(None)))
        };
        for month in [Period::MONTH, UNNAMED_MONTH] {
            if let Some(sheet) = Sheet::open(source.clone(), dialect, &[month]).ok().filter(is_wide) {
                let period = Period::of(&sheet).unwrap_or(Period::at(0));
                return self.wide(&sheet, period).map(|()| sheet).map_err(perhaps_long);
            }
        }
        Err(error)
    }

    fn long(&mut self, sheet: &Sheet) -> Result<()> {
        let (id, period, ret) = (sheet.column(&ID)?, Period::of(sheet)?, sheet.column(&RETURN)?);
        sheet.for_each(&mut |row| {
            let id = self.ids.read(row, id)?;
            self.push(row, id, period.month(row)?, ret)
        })
    }

    fn wide(&mut self, sheet: &Sheet, period: Period) -> Result<()> {
        let columns =
            sheet.other_columns(&[period.columns(sheet), Vec::from_iter(sheet.named(SIMULATED))].concat())?;
        let ids: Vec<u32> = columns
            .iter()
            .map(|&column| self.ids.code(&sheet.names()[column], sheet.header_line()))
            .collect();
        let (mut lines, mut duplicates) = (HashMap::new(), Duplicates::default());
        sheet.for_each(&mut |row| {
            let month = period.month(row)?;
            if let Some(earlier) = lines.insert(month, row.line) {
                duplicates.add(earlier, row.line, &|| format!("month {month}"));
            }
            for (&column, &id) in columns.iter().zip(&ids) {
                if !row.number(column)?.is_nan() {
                    self.push(row, id, month, column)?;
                }
            }
            Ok(())
        })?;
        duplicates.refuse(sheet, "month")
    }

    fn push(&mut self, row: &Row, id: u32, month: i64, column: usize) -> Result<()> {
        let written = row.number(column)?;
        if written.is_infinite() {
            return Err(row.error(column, "is not a return", "correct it, or leave it empty"));
        }
        // A percent sign has been allowed for already.
        let is_percent = self.unit == Some(Unit::Percent) && !row.text(column)?.contains('%');
        self.returns.push(if is_percent { written / 100.0 } else { written });
        self.codes.push(id as usize);
        self.months.push(month);
        self.lines.push(row.line);
        check_size(row, 4 * self.lines.len())
    }

    fn check_unit(&self, sheet: &Sheet) -> Result<()> {
        let rows = |chosen: fn(f64) -> bool| self.returns.iter().positions(move |&ret| chosen(ret));
        let refuse = |chosen, cause: &str, remedy| {
            let named = rows(chosen)
                .take(NAMED_ROWS)
                .map(|row| format!("\n  line {}: {}", self.lines[row], self.returns[row]));
            let line = rows(chosen).next().map_or(0, |row| self.lines[row]);
            Err(sheet.error(line, format!("{cause}:{}", named.format("")), remedy))
        };
        let (large, moved) = (rows(|ret| ret.abs() > LARGE).count(), rows(|ret| ret.abs() > 0.0).count());
        if self.unit.is_none() && moved >= FEWEST_TO_JUDGE && 2 * large > moved {
            let cause = format!(
                "the returns look like percentages, since {large} of {moved} are beyond {LARGE} either way"
            );
            let remedy = "set `unit: percent` if 5 means 5%, or `unit: decimal` if they are right; prices and 1 + return are not read";
            return refuse(|ret| ret.abs() > LARGE, &cause, remedy);
        }
        match rows(|ret| ret < -1.0).count() {
            0 if moved == 0 => {
                Err(sheet.header_error("the file holds no return", "download or save it again"))
            }
            0 => Ok(()),
            count => {
                let cause = format!(
                    "{} would lose more than everything, as percentages or codes do",
                    counted(count, "return")
                );
                let remedy = "set `unit: percent` if 5 means 5%, or list the codes for no return, as in `missing: [-99]`";
                refuse(|ret| ret < -1.0, &cause, remedy)
            }
        }
    }

    fn table(self, sheet: &Sheet) -> Result<Table> {
        let Self { ids, codes, months, returns, lines, .. } = self;
        let ids = ids.finish(sheet)?.take(&{ codes });
        let table = Table::new()
            .with("id", ids)
            .with("month", Column::Int(months))
            .with("ret", Column::Float(returns));
        let table = sheet.sorted_unique(Rows { table, lines }, &["id", "month"])?;
        let present: Vec<usize> = table.floats("ret")?.iter().positions(|ret| !ret.is_nan()).collect();
        let months = table.ints("month")?;
        let years: Vec<i32> = present.iter().map(|&row| holding_year(months[row])).collect();
        let kept = |name| table.column(name).map(|column| column.take(&present));
        Ok(Table::new()
            .with("id", kept("id")?)
            .with("year", years)
            .with("month", kept("month")?)
            .with("ret", kept("ret")?))
    }
}

/// A long file in which neither the id nor the return has a usual name is taken for a wide one.
fn perhaps_long(mut error: Error) -> Error {
    if let Error::Input { remedy, .. } = &mut error {
        *remedy += "; if the file does not have a column for each id, set `columns: {id: NAME, ret: NAME}`";
    }
    error
}
