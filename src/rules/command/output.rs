//! How a command stage declares an output, and how that output is collected.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::metrics;
use super::written::read_written;
use crate::error::{Error, Result, suggest};
use crate::record::{Context, Data, Dir, Objection, Port, PortType};
use crate::sandbox::Sandbox;
use crate::sources::tabular::Source;
use crate::table::export::Format;
use crate::table::{Field, Kind, YEAR};

/// An output's type alone, or its type with more.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Declared {
    Short(PortType),
    Long(Output),
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Output {
    /// `file`, `dir`, `table` or `metrics`. By default it is a table if it has `columns`, and else a file.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<PortType>,
    /// Where the command writes it, such as `figures/trend.png`. By default, under the output's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A table's columns, each `int`, `float`, `text` or `date`. Without them, types follow from the values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    columns: BTreeMap<String, Kind>,
    /// Whether the table may have other columns than those.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    more_columns: bool,
    /// The column that says when each row became known, for `audit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    known_at: Option<String>,
    /// Whether it holds no licensed rows even if the inputs do, and so may go to remotes and bundles.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    shareable: bool,
    /// What it holds.
    #[serde(skip_serializing_if = "String::is_empty")]
    about: String,
}

impl Declared {
    pub fn output(&self) -> Output {
        let output = match self {
            Self::Short(kind) => Output { kind: Some(*kind), ..Output::default() },
            Self::Long(output) => output.clone(),
        };
        let tidy = |path: &String| path.trim_start_matches("./").trim_end_matches('/').to_owned();
        Output { kind: Some(output.kind()), path: output.path.as_ref().map(tidy), ..output }
    }
}

impl Output {
    pub fn kind(&self) -> PortType {
        self.kind.unwrap_or(if self.columns.is_empty() { PortType::File } else { PortType::Table })
    }

    /// The same without what cannot change the output's content.
    pub fn for_key(self) -> Self {
        Self { known_at: None, shareable: false, about: String::new(), ..self }
    }

    pub fn port(&self, name: &str) -> Port {
        let port = Port::new(name, self.kind(), &self.about);
        Port {
            columns: self.columns.keys().cloned().collect(),
            more_columns: self.is_open(),
            shareable: port.shareable || self.shareable,
            ..port
        }
    }

    fn is_open(&self) -> bool {
        self.more_columns || self.columns.is_empty()
    }

    fn may_have(&self, column: &str) -> bool {
        self.is_open() || self.columns.contains_key(column)
    }

    pub fn check(&self, name: &str) -> Option<Objection> {
        let object = |key: &str, cause: String, remedy: &str| {
            Some(Objection::new(&format!("out.{name}{key}"), cause, remedy))
        };
        let is_name = name.len() <= 100
            && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        if !is_name {
            let remedy =
                "use letters, digits, `_` and `-`; a file name goes under `path`, as in `{path: plot.png}`";
            return object("", format!("`{name}` cannot be an output's name"), remedy);
        }
        let leaves = |path: &&String| path.split('/').any(|part| matches!(part, "" | "." | ".."));
        if let Some(path) = self.path.as_ref().filter(leaves) {
            let remedy = "give a path below the folder where the command starts, such as `results/fit.csv`";
            return object(".path", format!("an output cannot be written at `{path}`"), remedy);
        }
        if self.kind() != PortType::Table && !self.columns.is_empty() {
            return object(".columns", format!("output `{name}` is no table"), "make its `type` `table`");
        }
        let column = self.known_at.as_ref().filter(|column| !self.may_have(column))?;
        object(
            ".known_at",
            format!("output `{name}` has no column `{column}`"),
            &suggest(column, self.columns.keys()),
        )
    }

    /// The name under which the command writes it when no `path` is given.
    pub fn default_name(&self, name: &str, tables: Format) -> String {
        match self.kind() {
            PortType::Table => format!("{name}{}", crate::sandbox::extension(tables)),
            PortType::Metrics => format!("{name}.json"),
            _ => name.to_owned(),
        }
    }

    pub fn collect(&self, name: &str, sandbox: &Sandbox, node: &mut Context) -> Result<()> {
        let shown = || format!("output `{name}`");
        match self.kind() {
            PortType::Dir => node.put(name, Data::Dir(Arc::new(Dir::new(sandbox.take_folder(name)?)))),
            PortType::Metrics => {
                let ports: Vec<&str> = node.action.inputs.keys().map(String::as_str).collect();
                node.put_metrics(name, &metrics::read(&sandbox.written(name)?, &shown(), &ports)?)?;
            }
            PortType::Table => {
                let fields: Vec<Field> = self.columns.clone().into_iter().map(Field::from).collect();
                let table = read_written(Source::path(shown(), sandbox.written(name)?), &fields)?;
                if let Some(other) = table.names().find(|&column| !self.may_have(column)) {
                    let remedy = "add it to the output's `columns`, or set `more_columns: true`";
                    return Err(Error::input(
                        shown(),
                        format!("the column `{other}` is not declared"),
                        remedy,
                    ));
                }
                // Storing by year moves rows together, which suits a panel but not a table in an order of its own.
                if table.has("id") || table.ints(YEAR).is_ok_and(<[i64]>::is_sorted) {
                    node.put_table(name, &table)?;
                } else {
                    node.put(name, Data::Table(node.blobs().put_whole_table(&table)?));
                }
            }
            PortType::File | PortType::Any => {
                let file_name = self.path.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or(name);
                node.put(name, Data::File(sandbox.take_file(name, file_name)?));
            }
        }
        Ok(())
    }
}
