//! Cuts a table into the rows of each of its keys, for `for_each: {COLUMN: {keys_of: INPUT}}`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::record::{Blobs, Data};
use crate::sources::tabular::{Source, read_declared};
use crate::table::{Cell, Field, Kind};

/// The most branches that a table's keys may give.
const MOST_KEYS: usize = 100_000;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Split {
    /// The input that holds the table.
    pub port: String,
    /// The column whose values are the keys.
    pub column: String,
}

impl Split {
    /// Each key in ascending order, with its rows.
    pub fn branches(&self, input: Option<&Data>, blobs: &dyn Blobs) -> Result<Vec<(String, Data)>> {
        let Self { port, column } = self;
        let table = match input {
            Some(Data::File(file)) => {
                let key = Field { name: column.clone(), kind: Kind::Text };
                read_declared(Source::path(file.shown(), blobs.path(file)?), &[key])?
            }
            Some(Data::Table(table)) => blobs.table(table)?,
            _ => {
                let cause = format!("`keys_of` needs one table, and input `{port}` is not one");
                return Err(Error::failed(cause, "wire a stage's table or a CSV file to it"));
            }
        };
        let keys = table.column(column)?;
        if let Some(row) = (0..table.rows()).find(|&row| keys.cell(row) == Cell::Missing) {
            let cause =
                format!("row {} of input `{port}` has no `{column}`, so it belongs to no branch", row + 1);
            return Err(Error::failed(cause, "fill it in, or leave such rows out"));
        }
        let mut order: Vec<usize> = (0..table.rows()).collect();
        order.sort_by(|&a, &b| keys.compare(a, b));
        let groups = order.chunk_by(|&a, &b| keys.compare(a, b).is_eq());
        if groups.clone().count() > MOST_KEYS {
            let cause = format!("`{column}` of input `{port}` has more than {MOST_KEYS} keys");
            return Err(Error::failed(cause, "fan out over a coarser column"));
        }
        let branch = |rows: &[usize]| {
            Ok((keys.cell(rows[0]).to_string(), Data::Table(blobs.put_whole_table(&table.take(rows))?)))
        };
        groups.map(branch).collect()
    }
}
