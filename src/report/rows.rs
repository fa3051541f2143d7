//! A table's rows for a template: each a map from a column's name to the address of its cell.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Deserialize;

use super::desk::{Desk, text_of};
use super::draft::printed;
use super::format::Format;
use crate::error::{Error, Result, suggest};
use crate::record::{Address, Data, Json, Metric, PortType, Target, cell_value};
use crate::table::{Kind, Table};

const MOST_ROWS: usize = 50_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The column to order by, ascending.
    sort: Option<String>,
    /// The columns to keep; by default, all.
    columns: Option<Vec<String>>,
    /// The decimals to which `tabulate` prints fractions.
    digits: Option<u8>,
}

/// Some rows of an output.
struct Rows {
    address: Address,
    table: Table,
    are_metrics: bool,
}

impl Rows {
    /// The rows at an address. There are none if the output is absent or no row has the keys.
    fn at(desk: &Desk, input: &Json, more_keys: Vec<(String, String)>) -> Result<Self> {
        let mut address = desk.output(input)?;
        address.keys.extend(more_keys);
        let (stage, stored) = match desk.resolve(&Address::new(&address.stage, &address.name))? {
            Target::Output { stage, data: Data::Table(stored), .. } if address.column.is_none() => {
                (stage, stored)
            }
            Target::Output { data: Data::Absent(_), .. } | Target::Absent { .. } => {
                return Ok(Self { address, table: Table::new(), are_metrics: false });
            }
            _ => {
                return Err(Error::usage(
                    format!("`{address}` is not a table"),
                    "name an output: STAGE.OUTPUT",
                ));
            }
        };
        let empty = Table::empty(&stored.schema);
        address.keys.iter().try_for_each(|(column, _)| has_column(&empty, &address, column))?;
        let too_many = || {
            let cause = format!("`{address}` has more than {MOST_ROWS} rows");
            Error::usage(cause, "pick some with `[COLUMN=VALUE]`, or sum them up in a stage")
        };
        if address.keys.is_empty() && stored.rows() > MOST_ROWS {
            return Err(too_many());
        }
        let table = desk.subject.resolver.matching(stored, &address.keys)?;
        if table.rows() > MOST_ROWS {
            return Err(too_many());
        }
        Ok(Self { are_metrics: stage.types.get(&address.name) == Some(&PortType::Metrics), address, table })
    }

    fn sorted(mut self, options: &Options) -> Result<Self> {
        if self.table.rows() > 0 {
            let mut named = options.sort.iter().chain(options.columns.iter().flatten());
            named.try_for_each(|column| has_column(&self.table, &self.address, column))?;
            self.table =
                self.table.sorted_by(&options.sort.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok(self)
    }

    /// Each row's address, by as few of the leading columns as tell the rows apart.
    fn addresses(&self) -> Result<Vec<Address>> {
        let mut addresses = vec![self.address.clone(); self.table.rows()];
        let distinct = |addresses: &[Address]| {
            addresses.iter().all(|address| !address.keys.is_empty())
                && addresses.iter().collect::<HashSet<_>>().len() == addresses.len()
        };
        let is_key = |name: &str| self.address.keys.iter().any(|(key, _)| key == name);
        for (name, column) in self.table.columns().filter(|(name, _)| !is_key(name)) {
            if distinct(&addresses) {
                break;
            }
            for (row, address) in addresses.iter_mut().enumerate() {
                address.keys.push((name.to_owned(), column.cell(row).to_string()));
            }
        }
        distinct(&addresses).then_some(addresses).ok_or_else(|| {
            let cause = format!("`{}` has equal rows, which no address can tell apart", self.address);
            Error::usage(cause, "give the table a column that names each row")
        })
    }

    /// The rows as a template gets them. The desk learns their values, and need not search for each.
    fn for_template(&self, desk: &mut Desk) -> Result<Vec<Json>> {
        let row = |(row, address): (usize, Address)| {
            let cells = self.table.columns().map(|(name, column)| {
                let address = address.clone().column(name).to_string();
                desk.values.insert(address.clone(), cell_value(column.cell(row)));
                (name.to_owned(), address.into())
            });
            Json::Object(cells.collect())
        };
        Ok(self.addresses()?.into_iter().enumerate().map(row).collect())
    }
}

fn has_column(table: &Table, address: &Address, column: &str) -> Result<()> {
    let cause = || format!("`{}.{}` has no column `{column}`", address.stage, address.name);
    table.has(column).then_some(()).ok_or_else(|| Error::usage(cause(), suggest(column, table.names())))
}

/// The filter `rows`.
pub fn all(desk: &mut Desk, input: &Json, options: &Options) -> Result<Json> {
    Ok(Rows::at(desk, input, Vec::new())?.sorted(options)?.for_template(desk)?.into())
}

/// The filter `row`: the first row that has these keys, or null.
pub fn one(desk: &mut Desk, input: &Json, keys: &Json) -> Result<Json> {
    let keys = keys.as_object().into_iter().flatten().map(|(column, value)| (column.clone(), text_of(value)));
    Ok(Rows::at(desk, input, keys.sorted().collect())?.for_template(desk)?.into_iter().next().into())
}

/// The filter `tabulate`: a table or a set of metrics, whole, as Markdown.
pub fn tabulate(desk: &mut Desk, input: &Json, options: &Options) -> Result<String> {
    let rows = Rows::at(desk, input, Vec::new())?.sorted(options)?;
    if rows.table.rows() == 0 {
        return Ok("There are no rows to show.".to_owned());
    }
    let all = || rows.table.names().map(String::from).collect();
    let columns: Vec<String> = if rows.are_metrics {
        vec!["name".into(), "value".into()]
    } else {
        options.columns.clone().unwrap_or_else(all)
    };
    let kinds: Vec<Kind> =
        columns.iter().map(|name| Ok(rows.table.column(name)?.kind())).collect::<Result<_>>()?;
    let alignment =
        |kind: &Kind| if matches!(kind, Kind::Int | Kind::Float) { "---:" } else { "---" }.to_owned();
    let mut lines =
        vec![columns.iter().map(|name| printed(name)).collect_vec(), kinds.iter().map(alignment).collect()];
    let metrics = if rows.are_metrics { Metric::from_table(&rows.table)? } else { Vec::new() };
    for (index, row) in rows.for_template(desk)?.iter().enumerate() {
        let cell = |(name, kind): (&String, &Kind)| {
            let mut address: Address = text_of(&row[name]).parse()?;
            if let Some(metric) = metrics.get(index).filter(|_| *kind == Kind::Float) {
                let short = Address::new(&address.stage, &metric.name);
                if matches!(desk.resolve(&short), Ok(Target::Metric { output, .. }) if output == address.name)
                {
                    address = short;
                }
            }
            desk.cite(
                &address,
                Format { digits: options.digits.filter(|_| *kind == Kind::Float), ..Format::default() },
            )
        };
        lines.push(columns.iter().zip(&kinds).map(cell).collect::<Result<_>>()?);
    }
    Ok(lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).join("\n"))
}
