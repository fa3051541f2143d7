//! Reading and writing a large table a year at a time.

use crate::error::{Error, Result};
use crate::record::{Blobs, Context, Data, Part, TableRef};
use crate::table::{Column, Kind, MISSING_INT, Table, YEAR, codec};

/// The table at a port, which must be stored by year. `name` is what to call it in a message.
pub fn by_year<'a>(data: &'a Data, name: &str) -> Result<&'a TableRef> {
    let table = data.as_table()?;
    let remedy = "give every row its formation year, and declare the column as `year: int`";
    match kind_of(table, YEAR) {
        Some(Kind::Int) if table.parts.iter().all(|part| part.year.is_some()) => Ok(table),
        Some(Kind::Int) => Err(Error::failed(format!("{name} has rows without a year"), remedy)),
        Some(kind) => Err(Error::failed(format!("column `year` of {name} is of type {kind}"), remedy)),
        None => Err(Error::failed(format!("{name} has no column `year`"), remedy)),
    }
}

pub fn kind_of(table: &TableRef, column: &str) -> Option<Kind> {
    table.schema.iter().find(|field| field.name == column).map(|field| field.kind)
}

/// One year's rows, which may be none.
pub fn read_year(blobs: &dyn Blobs, table: &TableRef, year: i32) -> Result<Table> {
    let part = table.parts.iter().find(|part| part.year == Some(year));
    part.map_or_else(|| Ok(Table::empty(&table.schema)), |part| blobs.part(part))
}

/// Some columns of one year's rows, leaving the others on disk.
pub fn read_columns(blobs: &dyn Blobs, table: &TableRef, year: i32, names: &[&str]) -> Result<Table> {
    let reader = blobs.columns(&table.only(|other| other == year))?;
    names.iter().try_fold(Table::new(), |read, &name| Ok(read.with(name, reader.column(name)?)))
}

/// Gives a table whose rows are all of one year, without the copy that splitting it by year would make.
pub fn put_year(node: &mut Context, output: &str, year: i32, table: &Table) -> Result<()> {
    let mut parts = Vec::new();
    if table.rows() > 0 {
        parts.push(Part {
            year: Some(year),
            rows: table.rows(),
            blob: node.blobs().put(&codec::encode(table))?,
        });
    }
    node.put(output, Data::Table(TableRef { schema: table.schema().into(), parts }));
    Ok(())
}

/// A column of whole or real numbers, with NaN for a missing one.
pub fn numbers(table: &Table, name: &str) -> Result<Vec<f64>> {
    let real = |&value: &i64| if value == MISSING_INT { f64::NAN } else { value as f64 };
    match table.column(name)? {
        Column::Int(values) => Ok(values.iter().map(real).collect()),
        _ => Ok(table.floats(name)?.to_vec()),
    }
}
