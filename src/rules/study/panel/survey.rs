//! What must be settled across all years before any is joined: the panel's columns, and that its inputs
//! speak of the same companies.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::signal_table::{SignalTable, distinct};
use crate::error::{Error, Result};
use crate::record::{Blobs, Context, TableRef};
use crate::rules::study::ids::{IdIndex, examples};
use crate::rules::study::years::read_columns;
use crate::table::{Id, Table, YEAR};

/// Gives `columns`: each `signal` in order of name, with the index of its `table`.
pub fn run(node: &mut Context) -> Result<()> {
    let (blobs, tables) = (node.blobs(), SignalTable::all(node)?);
    let port = if node.optional("june").is_some() { "june" } else { "returns" };
    let companies = Companies::read(blobs, port, node.input(port)?.as_table()?)?;
    let mut columns = BTreeMap::<String, usize>::new();
    for (index, table) in tables.iter().enumerate() {
        check_ids(blobs, table, &companies)?;
        for signal in signals(blobs, table)? {
            if signal.trim().is_empty() || signal == "id" || signal == YEAR {
                let cause = format!("{} has a signal named `{signal}`", table.name);
                return Err(Error::failed(cause, "give every signal a name, other than `id` and `year`"));
            }
            if let Some(&first) = columns.get(&signal) {
                let cause =
                    format!("the signal `{signal}` is in {} and in {}", tables[first].name, table.name);
                return Err(Error::failed(cause, "rename one of them"));
            }
            columns.insert(signal, index);
        }
    }
    if columns.is_empty() {
        return Err(Error::failed(
            "`signals` holds no signal",
            "add a column of numbers beside `id` and `year`",
        ));
    }
    if let Some(spells) = node.optional_table("membership")? {
        let members = spells.ids("id")?;
        if !companies.has_any(&members) {
            return Err(companies.mismatch("`membership`", &members));
        }
    }
    let (signals, tables): (Vec<String>, Vec<usize>) = columns.into_iter().unzip();
    node.put_table("columns", &Table::new().with("signal", signals).with("table", tables))
}

fn signals(blobs: &dyn Blobs, table: &SignalTable) -> Result<BTreeSet<String>> {
    if !table.long {
        return Ok(table.signal_columns().map(str::to_owned).collect());
    }
    let mut names = BTreeSet::new();
    for year in table.stored.years() {
        let rows = table.read_column(blobs, year, "signal")?;
        names.extend(distinct(rows.texts("signal")?).0.into_iter().map(|name| name.to_string()));
    }
    Ok(names)
}

fn check_ids(blobs: &dyn Blobs, table: &SignalTable, companies: &Companies) -> Result<()> {
    let mut strangers = Vec::new();
    for year in table.stored.years() {
        let ids = table.read_column(blobs, year, "id")?.ids("id")?;
        if companies.has_any(&ids) {
            return Ok(());
        }
        if strangers.is_empty() {
            strangers = ids;
        }
    }
    if !strangers.is_empty() {
        return Err(companies.mismatch(&table.name, &strangers));
    }
    if table.stored.rows() == 0 {
        return Ok(());
    }
    let dates = table.date_columns().map(|column| format!("`{column}`")).join(" or ");
    Err(Error::failed(
        format!("every row of {} has a date in {dates} after 30 June of its year", table.name),
        "a row's `year` is the June at which it is used, and its dates say when it became known",
    ))
}

/// Every id that has a price or a return.
struct Companies {
    port: &'static str,
    ids: Vec<Id>,
    index: IdIndex,
}

impl Companies {
    fn read(blobs: &dyn Blobs, port: &'static str, table: &TableRef) -> Result<Self> {
        let mut ids = HashSet::new();
        for year in table.years() {
            ids.extend(read_columns(blobs, table, year, &["id"])?.ids("id")?.into_iter().dedup());
        }
        let ids: Vec<Id> = ids.into_iter().sorted().collect();
        Ok(Self { port, index: IdIndex::new(&ids), ids })
    }

    fn has_any(&self, ids: &[Id]) -> bool {
        ids.iter().any(|id| self.index.position(id).is_some())
    }

    fn mismatch(&self, name: &str, ids: &[Id]) -> Error {
        let (theirs, port, ours) = (examples(ids), self.port, examples(&self.ids));
        Error::failed(
            format!("no id of {name} (such as {theirs}) is among those of `{port}` (such as {ours})"),
            "use the same identifier in both",
        )
    }
}
