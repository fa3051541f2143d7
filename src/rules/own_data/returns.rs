//! The rule `returns`: a user's own monthly returns.

use std::collections::HashMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inputs::{check_columns, source};
use crate::error::{Result, counted};
use crate::finance::calendar::holding_year;
use crate::record::{Context, Json, Objection, Port, Rule, Signature};
use crate::sources::academic::signal_file::ID;
use crate::sources::tabular::{
    Dialect, Duplicates, Ids, Period, Reading, Row, Rows, SIMULATED, Sheet, Source, Wanted, check_size,
};
use crate::table::{Column, Table};

const RETURN: Wanted =
    Wanted::new("ret", Reading::Float).or(&["return", "returns", "mthret", "monthly_return"]);
/// pandas gives the dates of a wide table no name.
const UNNAMED_MONTH: Wanted = Wanted::new("month", Reading::Month).or(&[""]);

/// Half of all monthly returns are smaller than about 0.06 as decimals, and than about 6 as percentages.
const LARGE: f64 = 0.5;
const FEWEST_TO_JUDGE: usize = 4;
const NAMED_ROWS: usize = 5;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Whether a return of 5% is written 0.05 or 5. By default it must be 0.05, and a file that looks otherwise is refused.
    unit: Option<Unit>,
    #[serde(flatten)]
    dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Unit {
    Decimal,
    Percent,
}

pub struct Returns;

impl Rule for Returns {
    fn name(&self) -> &'static str {
        "returns"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "Reads monthly total returns from a file, long or wide")
            .input(Port::file("table", "An id, a month and a return; or a month and a column per id"))
            .output(Port::table("returns", &["id", "year", "month", "ret"], "Decimals, by holding year"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &["id", "year", "month", "ret"])
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { unit, dialect } = node.settings()?;
        let mut read = Read { unit, ..Read::default() };
        let sheet = read.file(source(node, node.file("table")?)?, &dialect)?;
        read.check_unit(&sheet)?;
        if sheet.is_simulated() {
            node.mark_simulated();
        }
        node.put_table("returns", &read.table(&sheet)?)
    }
}

/// The cells read so far.
#[derive(Default)]
struct Read {
    unit: Option<Unit>,
    ids: Ids,
    codes: Vec<usize>,
    months: Vec<i64>,
    returns: Vec<f64>,
    lines: Vec<u64>,
}

impl Read {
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
                return self.wide(&sheet, Period::of(&sheet).unwrap_or(Period::at(0))).map(|()| sheet);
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
        let mut columns = table
            .into_columns()
            .into_iter()
            .map(|(name, column)| (name, column.take(&present)))
            .collect_vec();
        columns.insert(1, ("year".to_owned(), years.into()));
        Ok(columns.into_iter().fold(Table::new(), |table, (name, column)| table.with(name, column)))
    }
}
