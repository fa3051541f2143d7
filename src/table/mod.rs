//! Typed tables in memory. Arithmetic is done on the column slices, in row order, so it repeats exactly.

pub mod codec;
mod column;
pub mod export;

use std::collections::BTreeMap;

pub use column::{Cell, Column, Id, Kind, MISSING_INT, Text};
use indexmap::IndexMap;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, suggest};

/// The whole-number column by which stored tables are partitioned.
pub const YEAR: &str = "year";

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(String, Kind)", into = "(String, Kind)")]
pub struct Field {
    pub name: String,
    pub kind: Kind,
}

impl From<(String, Kind)> for Field {
    fn from((name, kind): (String, Kind)) -> Self {
        Self { name, kind }
    }
}

impl From<Field> for (String, Kind) {
    fn from(field: Field) -> Self {
        (field.name, field.kind)
    }
}

/// Named columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Table {
    columns: IndexMap<String, Column>,
}

impl Table {
    /// A table without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// A table with these columns and no rows.
    pub fn empty(schema: &[Field]) -> Self {
        Self { columns: schema.iter().map(|field| (field.name.clone(), Column::empty(field.kind))).collect() }
    }

    /// Adds a column, or replaces the one of that name.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, values: impl Into<Column>) -> Self {
        self.set(name.into(), values.into());
        self
    }

    /// Adds a column, or replaces the one of that name. Its length must be the table's.
    pub fn set(&mut self, name: String, column: Column) {
        assert!(self.columns.is_empty() || column.len() == self.rows(), "column `{name}` has another length");
        self.columns.insert(name, column);
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    pub fn into_columns(self) -> impl Iterator<Item = (String, Column)> {
        self.columns.into_iter()
    }

    pub fn schema(&self) -> Vec<Field> {
        self.columns().map(|(name, column)| Field { name: name.to_owned(), kind: column.kind() }).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.contains_key(name)
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        self.columns.get(name).ok_or_else(|| no_column(name, self.names()))
    }

    pub fn ints(&self, name: &str) -> Result<&[i64]> {
        match self.column(name)? {
            Column::Int(values) => Ok(values),
            other => Err(wrong_kind(name, other.kind(), Kind::Int)),
        }
    }

    pub fn floats(&self, name: &str) -> Result<&[f64]> {
        match self.column(name)? {
            Column::Float(values) => Ok(values),
            other => Err(wrong_kind(name, other.kind(), Kind::Float)),
        }
    }

    pub fn texts(&self, name: &str) -> Result<&[Text]> {
        match self.column(name)? {
            Column::Text(values) => Ok(values),
            other => Err(wrong_kind(name, other.kind(), Kind::Text)),
        }
    }

    pub fn dates(&self, name: &str) -> Result<&[Option<Date>]> {
        match self.column(name)? {
            Column::Date(values) => Ok(values),
            other => Err(wrong_kind(name, other.kind(), Kind::Date)),
        }
    }

    /// A column of identifiers, which may be whole numbers or text.
    pub fn ids(&self, name: &str) -> Result<Vec<Id>> {
        match self.column(name)? {
            Column::Int(values) => Ok(values.iter().copied().map(Id::Int).collect()),
            Column::Text(values) => Ok(values.iter().cloned().map(Id::Text).collect()),
            other => Err(wrong_kind(name, other.kind(), Kind::Text)),
        }
    }

    /// These rows, in this order.
    #[must_use]
    pub fn take(&self, rows: &[usize]) -> Self {
        Self {
            columns: self.columns.iter().map(|(name, column)| (name.clone(), column.take(rows))).collect(),
        }
    }

    /// The rows whose index passes `keep`.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.take(&(0..self.rows()).filter(|&row| keep(row)).collect::<Vec<_>>())
    }

    /// These columns, in this order.
    pub fn select(&self, names: &[&str]) -> Result<Self> {
        let columns = names.iter().map(|&name| Ok((name.to_owned(), self.column(name)?.clone())));
        Ok(Self { columns: columns.collect::<Result<_>>()? })
    }

    /// The same rows in ascending order of `keys`; equal rows keep their order.
    pub fn sorted_by(mut self, keys: &[&str]) -> Result<Self> {
        let keys = keys.iter().map(|key| self.column(key)).collect::<Result<Vec<_>>>()?;
        let mut order: Vec<usize> = (0..self.rows()).collect();
        order.sort_by(|&a, &b| {
            let mut orders = keys.iter().map(|key| key.compare(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        if !order.is_sorted() {
            // A column at a time, so that a large table is never held twice.
            for column in self.columns.values_mut() {
                *column = column.take(&order);
            }
        }
        Ok(self)
    }

    /// Adds the rows of a table with the same columns. A table without columns adopts the other's.
    pub fn append(&mut self, other: Self) -> Result<()> {
        if self.columns.is_empty() {
            *self = other;
            return Ok(());
        }
        if !self.names().eq(other.names()) {
            return Err(Error::internal("tables with different columns were stacked"));
        }
        for ((name, column), (_, more)) in self.columns.iter_mut().zip(other.columns) {
            column.append(more).map_err(|found| wrong_kind(name, found, column.kind()))?;
        }
        Ok(())
    }

    /// Each year's row indices, if the table has a year in every row.
    pub fn rows_by_year(&self) -> Option<BTreeMap<i32, Vec<usize>>> {
        let mut by_year = BTreeMap::<i32, Vec<usize>>::new();
        for (row, &year) in self.ints(YEAR).ok()?.iter().enumerate() {
            by_year.entry(i32::try_from(year).ok()?).or_default().push(row);
        }
        Some(by_year)
    }
}

/// The error for a column that a table lacks.
pub fn no_column<'a>(name: &str, present: impl Iterator<Item = &'a str>) -> Error {
    Error::failed(format!("the table has no column `{name}`"), suggest(name, present))
}

fn wrong_kind(name: &str, found: Kind, wanted: Kind) -> Error {
    Error::failed(
        format!("column `{name}` is of type {found}, but {wanted} is needed"),
        format!("declare it as `{name}: {wanted}` in the stage that writes the table"),
    )
}
