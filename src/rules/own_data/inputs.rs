//! What the rules that read tables from files have in common.

use serde::Deserialize;

use crate::error::{Error, Result, suggest};
use crate::record::{Context, File, Json, Objection};
use crate::sources::tabular::{Dialect, Source};

/// A file, to be streamed.
pub fn source(node: &Context, file: &File) -> Result<Source> {
    Ok(Source::path(file.shown(), node.blobs().path(file)?))
}

/// The file at a port, unless that is unwired.
pub fn optional_source(node: &Context, port: &str) -> Result<Option<Source>> {
    node.optional(port).map(|data| source(node, data.as_file()?)).transpose()
}

/// The objection to a key of the setting `columns` that is not among `known`.
pub fn check_columns(settings: &Json, known: &[&str]) -> Vec<Objection> {
    let dialect = Dialect::deserialize(settings).unwrap_or_default();
    let object =
        |name| Objection::new("columns", format!("no column `{name}` is read here"), suggest(name, known));
    dialect.unknown_column(known).map(object).into_iter().collect()
}

/// The same error without the reader's advice on settings, for a file that has none.
pub fn without_settings(error: Error) -> Error {
    match error {
        Error::Input { place, cause, remedy } if remedy.contains("setting") => {
            Error::input(place, cause, "correct it, or download the file again")
        }
        other => other,
    }
}
