//! What an address names in a graph.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{
    Address, Blobs, Data, Digest, Graph, Json, Metric, Part, PortType, Setting, Stage, Status, TableRef,
};
use crate::error::{Error, Result, suggest};
use crate::table::{Cell, Column, Table, YEAR};

/// What stands in place of a stage in a parameter's address.
const PARAMS: &str = "params";

/// What an address names.
#[derive(Debug)]
pub enum Target<'g> {
    Stage(&'g Stage),
    /// A setting or, without a stage, a parameter. `value` is the part of it that was asked for.
    Setting {
        stage: Option<&'g Stage>,
        name: &'g str,
        setting: &'g Setting,
        value: &'g Json,
    },
    Metric {
        stage: &'g Stage,
        output: &'g str,
        metric: Metric,
    },
    Output {
        stage: &'g Stage,
        output: &'g str,
        data: &'g Data,
    },
    /// The rows that match, which are at least one, with all their columns. One row and a `column` is a cell.
    Rows {
        stage: &'g Stage,
        output: &'g str,
        rows: Table,
        column: Option<String>,
    },
    /// Something in an output that was skipped, blocked or degenerate.
    Absent {
        stage: &'g Stage,
        status: &'g Status,
    },
}

impl<'g> Target<'g> {
    /// Its stage, unless it is a parameter.
    pub fn stage(&self) -> Option<&'g Stage> {
        match self {
            Self::Setting { stage, .. } => *stage,
            Self::Stage(stage)
            | Self::Metric { stage, .. }
            | Self::Output { stage, .. }
            | Self::Rows { stage, .. }
            | Self::Absent { stage, .. } => Some(stage),
        }
    }

    /// The value of a setting, a metric or a cell; null if it is missing or undefined.
    pub fn value(&self) -> Option<Json> {
        match self {
            Self::Setting { value, .. } => Some((*value).clone()),
            Self::Metric { metric, .. } => Some(metric.value.into()),
            Self::Rows { rows, column: Some(column), .. } if rows.rows() == 1 => {
                Some(cell_value(rows.column(column).ok()?.cell(0)))
            }
            _ => None,
        }
    }

    /// The value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        self.value()?.as_f64()
    }
}

/// A cell as JSON.
pub fn cell_value(cell: Cell) -> Json {
    match cell {
        Cell::Missing => Json::Null,
        Cell::Int(value) => value.into(),
        Cell::Float(value) => value.into(),
        Cell::Text(_) | Cell::Date(_) => cell.to_string().into(),
    }
}

/// Looks addresses up in one graph, reading each piece of a table at most once.
pub struct Resolver<'g> {
    pub graph: &'g Graph,
    pub blobs: &'g dyn Blobs,
    parts: Mutex<HashMap<Digest, Arc<Table>>>,
}

impl<'g> Resolver<'g> {
    pub fn new(graph: &'g Graph, blobs: &'g dyn Blobs) -> Self {
        Self { graph, blobs, parts: Mutex::default() }
    }

    /// What an address names. If nothing, the error is an [`Error::Usage`] with the nearest spelling.
    ///
    /// Where names collide, an output comes before a setting and a setting before a metric, which is then
    /// still `STAGE.OUTPUT[name=NAME].value`.
    pub fn resolve(&self, address: &Address) -> Result<Target<'g>> {
        let name = address.name.as_str();
        if address.stage == PARAMS {
            return setting(None, &self.graph.params, address).ok_or_else(|| {
                Error::usage(
                    format!("there is no parameter `{name}`"),
                    suggest(name, self.graph.params.keys()),
                )
            });
        }
        let stage = self.stage(&address.stage)?;
        if name.is_empty() {
            return Ok(Target::Stage(stage));
        }
        let whole = address.keys.is_empty() && address.column.is_none();
        if let Some((output, data)) = stage.outputs.get_key_value(name) {
            return if whole {
                Ok(Target::Output { stage, output, data })
            } else {
                self.rows(stage, output, &address.keys, address.column.as_deref())
            };
        }
        if let Some(found) = setting(Some(stage), &stage.settings, address) {
            return Ok(found);
        }
        if whole && let Some((output, metric)) = self.metric(stage, name)? {
            return Ok(Target::Metric { stage, output, metric });
        }
        if whole
            && let Some((output, column)) = name.split_once('.')
            && let Some((output, _)) = stage.outputs.get_key_value(output)
            && stage.types.get(output) == Some(&PortType::Table)
        {
            return self.rows(stage, output, &[], Some(column));
        }
        self.unknown(stage, name)
    }

    /// Every metric of a stage, with the output that holds it.
    pub fn metrics(&self, stage: &'g Stage) -> Result<Vec<(&'g str, Metric)>> {
        let mut all = Vec::new();
        for (output, part) in metric_parts(stage) {
            all.extend(Metric::from_table(&*self.part(part)?)?.into_iter().map(|metric| (output, metric)));
        }
        Ok(all)
    }

    fn metric(&self, stage: &'g Stage, name: &str) -> Result<Option<(&'g str, Metric)>> {
        for (output, part) in metric_parts(stage) {
            let table = self.part(part)?;
            if let Some(row) = table.texts("name")?.iter().position(|existing| **existing == *name) {
                return Ok(Metric::from_table(&table.take(&[row]))?.pop().map(|metric| (output, metric)));
            }
        }
        Ok(None)
    }

    fn stage(&self, name: &str) -> Result<&'g Stage> {
        self.graph.stage(name).ok_or_else(|| {
            let names = self.graph.stages.iter().map(|stage| stage.name.as_str());
            let alike = names.filter(|other| other.contains('@') == name.contains('@'));
            Error::usage(format!("there is no stage `{name}`"), suggest(name, alike.chain([PARAMS])))
        })
    }

    fn unknown(&self, stage: &'g Stage, name: &str) -> Result<Target<'g>> {
        if !stage.finished {
            let cause = format!("stage `{}` has no results in this run", stage.name);
            return Err(Error::usage(
                cause,
                format!("run `rtml-make build {}`", Stage::declared_name(&stage.name)),
            ));
        }
        if let Some(status) = metric_outputs(stage).find_map(|(_, data)| data.absence()) {
            return Ok(Target::Absent { stage, status });
        }
        let metrics = self.metrics(stage)?.into_iter().map(|(_, metric)| metric.name);
        let names = stage.outputs.keys().cloned().chain(metrics).chain(stage.settings.keys().cloned());
        let cause = format!("stage `{}` has no output, metric or setting `{name}`", stage.name);
        Err(Error::usage(cause, suggest(name, names)))
    }

    fn rows(
        &self,
        stage: &'g Stage,
        output: &'g str,
        keys: &[(String, String)],
        column: Option<&str>,
    ) -> Result<Target<'g>> {
        let shown = format!("{}.{output}", stage.name);
        let table = match &stage.outputs[output] {
            Data::Table(table) => table,
            Data::Absent(status) => return Ok(Target::Absent { stage, status }),
            _ => {
                return Err(Error::usage(
                    format!("`{shown}` is not a table"),
                    "leave out the rows and column",
                ));
            }
        };
        let names = || table.schema.iter().map(|field| field.name.as_str());
        let mut wanted = keys.iter().map(|(column, _)| column.as_str()).chain(column);
        if let Some(unknown) = wanted.find(|wanted| names().all(|name| name != *wanted)) {
            return Err(Error::usage(
                format!("`{shown}` has no column `{unknown}`"),
                suggest(unknown, names()),
            ));
        }
        let rows = self.matching(table, keys)?;
        if rows.rows() == 0 {
            return Err(self.no_row(&shown, table, keys)?);
        }
        if stage.types.get(output) == Some(&PortType::Metrics) && rows.rows() == 1 && column == Some("value")
        {
            return Ok(Target::Metric { stage, output, metric: Metric::from_table(&rows)?.remove(0) });
        }
        Ok(Target::Rows { stage, output, rows, column: column.map(str::to_owned) })
    }

    /// The rows of a table that have all these keys.
    pub fn matching(&self, table: &TableRef, keys: &[(String, String)]) -> Result<Table> {
        let year = keys.iter().find(|(column, _)| column == YEAR).and_then(|(_, year)| year.parse().ok());
        let mut found = Table::empty(&table.schema);
        for part in
            table.parts.iter().filter(|part| part.year.zip(year).is_none_or(|(a, b): (i32, i32)| a == b))
        {
            let part = self.part(part)?;
            let mut rows: Vec<usize> = (0..part.rows()).collect();
            for (column, value) in keys {
                let column = part.column(column)?;
                let wanted = key_cell(column, value);
                rows.retain(|&row| Some(column.cell(row)) == wanted);
            }
            found.append(part.take(&rows))?;
        }
        Ok(found)
    }

    /// The error for keys that match no row, which blames the first key that leaves none.
    fn no_row(&self, shown: &str, table: &TableRef, keys: &[(String, String)]) -> Result<Error> {
        for (index, (column, value)) in keys.iter().enumerate() {
            if self.matching(table, &keys[..=index])?.rows() == 0 {
                let rest = self.matching(table, &keys[..index])?.select(&[column])?.sorted_by(&[column])?;
                let cells = rest.column(column)?;
                let mut values: Vec<String> =
                    (0..rest.rows()).map(|row| cells.cell(row).to_string()).collect();
                values.dedup();
                let cause = format!("`{shown}` has no such row with {column} = {value}");
                return Ok(Error::usage(cause, suggest(value, values)));
            }
        }
        Ok(Error::usage(format!("`{shown}` has no rows"), "name the output as a whole"))
    }

    fn part(&self, part: &Part) -> Result<Arc<Table>> {
        let parts = || self.parts.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(table) = parts().get(&part.blob.digest) {
            return Ok(table.clone());
        }
        let table = Arc::new(self.blobs.part(part)?);
        parts().insert(part.blob.digest, table.clone());
        Ok(table)
    }
}

/// The setting that an address names, or the part of it that further names or positions pick.
fn setting<'g>(
    stage: Option<&'g Stage>,
    settings: &'g std::collections::BTreeMap<String, Setting>,
    address: &Address,
) -> Option<Target<'g>> {
    let mut path = address.name.split('.');
    let (name, setting) = settings.get_key_value(path.next()?).filter(|_| address.keys.is_empty())?;
    let value = path.try_fold(&setting.value, |value, step| match value {
        Json::Array(items) => items.get(step.parse::<usize>().ok()?),
        other => other.get(step),
    })?;
    Some(Target::Setting { stage, name, setting, value })
}

fn metric_outputs(stage: &Stage) -> impl Iterator<Item = (&str, &Data)> {
    let outputs = stage.outputs.iter().filter(|(name, _)| stage.types.get(*name) == Some(&PortType::Metrics));
    outputs.map(|(name, data)| (name.as_str(), data))
}

fn metric_parts(stage: &Stage) -> impl Iterator<Item = (&str, &Part)> {
    let tables = metric_outputs(stage).filter_map(|(name, data)| Some((name, data.as_table().ok()?)));
    tables.flat_map(|(name, table)| table.parts.iter().map(move |part| (name, part)))
}

/// A key's text as a value of its column's type, so that `0000320193` finds 320193.
fn key_cell<'t>(column: &Column, text: &'t str) -> Option<Cell<'t>> {
    match column {
        _ if text.is_empty() => Some(Cell::Missing),
        Column::Int(_) => text.parse().ok().map(Cell::Int),
        Column::Float(_) => text.parse().ok().map(Cell::Float),
        Column::Text(_) => Some(Cell::Text(text)),
        Column::Date(_) => text.parse().ok().map(Cell::Date),
    }
}
