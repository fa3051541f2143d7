//! Reads a table that a command wrote.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::sources::tabular::{Source, read_declared};
use crate::table::{Field, Table};

/// The reader's own remedies are for files and their settings. Here it is the command that must change.
pub fn read_written(source: Source, fields: &[Field]) -> Result<Table> {
    read_declared(source, fields).map_err(|error| match error {
        Error::Input { place, cause, .. } => {
            let columns = fields.iter().map(|field| format!("`{}: {}`", field.name, field.kind)).join(", ");
            let with = if fields.is_empty() { columns } else { format!(", with the columns {columns}") };
            Error::input(place, cause, format!("make the command write CSV under a header, or Parquet{with}"))
        }
        other => other,
    })
}
