//! Gathers the wanted columns of a file into a table.

use std::collections::HashMap;

use itertools::Itertools;

use super::dialect::{DecimalMark, IdKind};
use super::header::{Reading, Wanted};
use super::number;
use super::record::excerpt;
use super::row::Row;
use super::sheet::Sheet;
use crate::error::{Result, counted};
use crate::table::{Column, Kind, MISSING_INT, Table, Text};

/// The most values that are kept from one file.
const MOST_CELLS: usize = 1_000_000_000;

const AS_WRITTEN: &str = "correct it, or set `ids: text` to take every identifier exactly as it is written";

/// What was read, in the file's order.
pub struct Rows {
    pub table: Table,
    /// Each row's line, for [`Sheet::error`].
    pub lines: Vec<u64>,
}

/// Refuses to keep more than can be held.
pub fn check_size(row: &Row, cells_kept: usize) -> Result<()> {
    if cells_kept <= MOST_CELLS {
        return Ok(());
    }
    let cause = format!("the table has more than {MOST_CELLS} values");
    Err(row.sheet.error(row.line, cause, "leave out the years or columns that the study does not need"))
}

impl Sheet {
    /// These columns of every row.
    pub fn read(&self, wanted: &[Wanted]) -> Result<Rows> {
        self.read_where(wanted, &mut |_| Ok(true))
    }

    /// These columns of the rows that pass `keep`. The other rows' cells are not looked at.
    pub fn read_where(&self, wanted: &[Wanted], keep: &mut dyn FnMut(&Row) -> Result<bool>) -> Result<Rows> {
        let mut columns = Vec::new();
        for wanted in wanted {
            let found = if wanted.optional { self.find(wanted)? } else { Some(self.column(wanted)?) };
            columns.extend(found.map(|index| Gathered::new(wanted, index)));
        }
        let mut lines = Vec::new();
        self.for_each(&mut |row| {
            if !keep(row)? {
                return Ok(());
            }
            lines.push(row.line);
            check_size(row, lines.len() * columns.len())?;
            columns.iter_mut().try_for_each(|column| column.push(row))
        })?;
        let mut table = Table::new();
        for column in columns {
            table.set(column.wanted.name.to_owned(), column.finish(self)?);
        }
        Ok(Rows { table, lines })
    }

    /// Puts rows in order of their keys, and refuses any that have the same.
    pub fn sorted_unique(&self, rows: Rows, keys: &[&str]) -> Result<Table> {
        let columns = keys.iter().map(|key| rows.table.column(key)).collect::<Result<Vec<_>>>()?;
        let compare = |a: usize, b: usize| {
            let mut orders = columns.iter().map(|column| column.compare(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        };
        let order: Vec<usize> = (0..rows.lines.len()).sorted_by(|&a, &b| compare(a, b)).collect();
        let mut duplicates = Duplicates::default();
        for (a, b) in order.iter().copied().tuple_windows().filter(|&(a, b)| compare(a, b).is_eq()) {
            let key = || {
                keys.iter().zip(&columns).map(|(key, column)| format!("{key} {}", column.cell(a))).join(", ")
            };
            duplicates.add(rows.lines[a], rows.lines[b], &key);
        }
        duplicates.refuse(self, &keys.join(" and "))?;
        let sorted = rows.table.into_columns().map(|(name, column)| (name, column.take(&order)));
        Ok(sorted.fold(Table::new(), |table, (name, column)| table.with(name, column)))
    }
}

/// Rows that repeat an earlier row's key.
#[derive(Default)]
pub struct Duplicates {
    count: usize,
    first_line: Option<u64>,
    named: String,
}

impl Duplicates {
    pub fn add(&mut self, earlier: u64, line: u64, key: &dyn Fn() -> String) {
        const NAMED: usize = 5;
        self.count += 1;
        self.first_line.get_or_insert(line);
        if self.count <= NAMED {
            self.named += &format!("\n  lines {earlier} and {line}: {}", excerpt(&key()));
        }
    }

    /// An error that names the first few, if there are any. `key` says what must be unique.
    pub fn refuse(self, sheet: &Sheet, key: &str) -> Result<()> {
        let Some(line) = self.first_line else { return Ok(()) };
        let cause = format!("duplicate keys in {}:{}", counted(self.count, "row"), self.named);
        Err(sheet.error(line, cause, format!("keep one row for each {key}")))
    }
}

/// The distinct texts of a column, numbered in order of first use.
#[derive(Default)]
pub struct Ids {
    codes: HashMap<Text, u32>,
    /// Each text, and the line where it first stands.
    seen: Vec<(Text, u64)>,
    latest: u32,
}

impl Ids {
    /// The number of the identifier in a cell, which must have one.
    pub fn read(&mut self, row: &Row, column: usize) -> Result<u32> {
        match &*row.text(column)? {
            "" => Err(row.unfilled(column)),
            text => Ok(self.code(text, row.line)),
        }
    }

    /// The number of a text that stands at a line.
    pub fn code(&mut self, text: &str, line: u64) -> u32 {
        if self.seen.get(self.latest as usize).is_none_or(|(latest, _)| **latest != *text) {
            self.latest = self.codes.get(text).copied().unwrap_or_else(|| {
                let (text, code) = (Text::from(text), self.seen.len() as u32);
                self.codes.insert(text.clone(), code);
                self.seen.push((text, line));
                code
            });
        }
        self.latest
    }

    /// The texts, by number.
    pub fn texts(&self) -> Vec<Text> {
        self.seen.iter().map(|(text, _)| text.clone()).collect()
    }

    /// The identifiers, by number: whole numbers if all of them are, else text.
    pub fn finish(&self, sheet: &Sheet) -> Result<Column> {
        let kind = sheet.dialect.ids;
        if kind == Some(IdKind::Text) {
            return Ok(Column::Text(self.texts()));
        }
        for mark in [DecimalMark::Point, DecimalMark::Comma] {
            if let Some(integers) = self.seen.iter().map(|(text, _)| number::identifier(text, mark)).collect()
            {
                return Ok(Column::Int(integers));
            }
        }
        let is_word = |(text, _): &&(Text, u64)| number::identifier(text, DecimalMark::Point).is_none();
        let words: Vec<_> = self.seen.iter().filter(is_word).collect();
        let only_gaps =
            words.len() < self.seen.len() && words.iter().all(|(text, _)| number::is_missing(text));
        let stray = words.first().filter(|_| only_gaps || kind == Some(IdKind::Integer));
        let full_width =
            words.iter().find(|(text, _)| text.contains(|c| ('\u{ff01}'..='\u{ff5e}').contains(&c)));
        for (found, fault) in
            [(stray, "is not a whole number"), (full_width, "is typed in full-width characters")]
        {
            if let Some((text, line)) = found {
                return Err(sheet.error(
                    *line,
                    format!("the identifier `{}` {fault}", excerpt(text)),
                    AS_WRITTEN,
                ));
            }
        }
        self.check_letter_case(sheet, "identifier", AS_WRITTEN)?;
        Ok(Column::Text(self.texts()))
    }

    /// Refuses two texts that differ in letter case alone. `noun` says what they are.
    pub fn check_letter_case(&self, sheet: &Sheet, noun: &str, remedy: &str) -> Result<()> {
        let mut by_capitals = HashMap::new();
        for (text, line) in &self.seen {
            if let Some((other, earlier)) = by_capitals.insert(text.to_uppercase(), (text, line)) {
                let (text, other) = (excerpt(text), excerpt(other));
                let cause = format!(
                    "the {noun} `{text}` differs only in letter case from `{other}` on line {earlier}"
                );
                return Err(sheet.error(*line, cause, remedy));
            }
        }
        Ok(())
    }
}

/// One column's values so far.
struct Gathered<'a> {
    wanted: &'a Wanted<'a>,
    index: usize,
    /// For text and identifiers, their numbers in `texts`.
    values: Column,
    texts: Ids,
}

impl<'a> Gathered<'a> {
    fn new(wanted: &'a Wanted, index: usize) -> Self {
        let kind = match wanted.reading {
            Reading::Float => Kind::Float,
            Reading::Date => Kind::Date,
            _ => Kind::Int,
        };
        Self { wanted, index, values: Column::empty(kind), texts: Ids::default() }
    }

    #[inline]
    fn push(&mut self, row: &Row) -> Result<()> {
        let (index, filled) = (self.index, self.wanted.filled);
        let missing = match &mut self.values {
            Column::Float(values) => values.push_mut(row.number(index)?).is_nan(),
            Column::Date(values) => values.push_mut(row.date(index)?).is_none(),
            Column::Int(values) => {
                let value = match self.wanted.reading {
                    Reading::Int => row.whole(index)?,
                    Reading::Month => row.month(index)?,
                    Reading::Text if !filled => Some(self.texts.code(&row.text(index)?, row.line).into()),
                    _ => Some(self.texts.read(row, index)?.into()),
                };
                values.push(value.unwrap_or(MISSING_INT));
                value.is_none()
            }
            Column::Text(_) => false,
        };
        if missing && filled { Err(row.unfilled(index)) } else { Ok(()) }
    }

    fn finish(self, sheet: &Sheet) -> Result<Column> {
        let (distinct, codes) = match (self.wanted.reading, self.values) {
            (Reading::Id, Column::Int(codes)) => (self.texts.finish(sheet)?, codes),
            (Reading::Text, Column::Int(codes)) => (Column::Text(self.texts.texts()), codes),
            (_, values) => return Ok(values),
        };
        Ok(distinct.take(&codes.into_iter().map(|code| code as usize).collect::<Vec<_>>()))
    }
}
