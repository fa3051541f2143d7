//! Compares a build with the same build on changed inputs, and finds the stage at which they part.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use crate::error::{Result, counted};
use crate::record::{Address, Blobs, Data, Part, Stage, TableRef};
use crate::table::{Cell, Table, YEAR};
use crate::trace::changes::Index;
use crate::trace::words::{self, some_of};

/// The columns that tell a year's rows apart, where a table has them.
const KEYS: [&str; 3] = ["id", "month", "signal"];

/// A stage whose output changed although all the tables that it reads stayed the same.
#[derive(Serialize)]
pub struct Fault {
    pub stage: String,
    pub output: String,
    /// The latest year whose rows differ.
    pub rows_of: i32,
    pub difference: String,
}

pub struct Comparison<'a> {
    pub whole: &'a Index<'a>,
    pub changed: &'a Index<'a>,
    pub blobs: &'a dyn Blobs,
    /// The outputs that must agree.
    pub checked: &'a [Address],
    /// The last year whose rows must agree.
    pub year: i32,
    /// The share by which two numbers may differ.
    pub tolerance: f64,
}

impl Comparison<'_> {
    /// The stages to blame for any of `checked` that differs. An output that was not made is passed over.
    pub fn faults(&self) -> Result<Vec<Fault>> {
        let (mut faults, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = self.differing(self.checked.iter().cloned())?;
        while let Some((address, (rows_of, difference))) = pending.pop() {
            if !seen.insert(address.clone()) {
                continue;
            }
            let inputs = self.whole.stages[address.stage.as_str()].inputs.values().flatten();
            let earlier = self.differing(inputs.filter_map(|input| input.parse().ok()))?;
            if earlier.is_empty() {
                faults.push(Fault { output: address.to_string(), stage: address.stage, rows_of, difference });
            }
            pending.extend(earlier);
        }
        faults.sort_by(|a, b| a.output.cmp(&b.output));
        Ok(faults)
    }

    fn differing(&self, addresses: impl Iterator<Item = Address>) -> Result<Vec<(Address, (i32, String))>> {
        addresses
            .filter_map(|address| self.output(&address).map(|found| Some((address, found?))).transpose())
            .collect()
    }

    fn output(&self, address: &Address) -> Result<Option<(i32, String)>> {
        let data =
            |index: &Index<'_>| index.stages.get(address.stage.as_str())?.outputs.get(&address.name).cloned();
        let (Some(whole), Some(changed)) = (data(self.whole), data(self.changed)) else { return Ok(None) };
        let members: HashMap<&str, &Data> = changed.members().into_iter().collect();
        for (label, member) in whole.members() {
            let Data::Table(before) = member else { continue };
            let after = members.get(label).and_then(|member| member.as_table().ok());
            let last = self.year - i32::from(self.is_outcome(address, before));
            let years: BTreeSet<i32> =
                before.years().into_iter().chain(after.into_iter().flat_map(TableRef::years)).collect();
            for year in years.into_iter().rev().filter(|&year| year <= last) {
                let parts = |table: &TableRef| table.only(|other| other == year);
                let (before, after) = (parts(before), after.map(parts));
                let blobs = |table: &TableRef| table.parts.iter().map(|part: &Part| part.blob).collect_vec();
                if after.as_ref().is_some_and(|after| blobs(after) == blobs(&before)) {
                    continue;
                }
                let after = after.map(|after| self.blobs.table(&after)).transpose()?.unwrap_or_default();
                if let Some(difference) = self.rows(&self.blobs.table(&before)?, &after) {
                    return Ok(Some((year, difference)));
                }
            }
        }
        Ok(None)
    }

    /// Whether a table's rows of a year say what happened after that year's formation.
    /// A checked output is never taken for one, since its last year is what the audit is about.
    fn is_outcome(&self, address: &Address, table: &TableRef) -> bool {
        if self.checked.contains(address) {
            return false;
        }
        let is_target_of = |stage: &Stage| {
            stage.rule == "forecast"
                && stage.inputs.get("targets").is_some_and(|wired| wired.contains(&address.to_string()))
        };
        table.schema.iter().any(|field| ["month", "target"].contains(&field.name.as_str()))
            || self.whole.graph.stages.iter().any(is_target_of)
    }

    /// How one year's rows differ, if they do. Their order does not count.
    fn rows(&self, before: &Table, after: &Table) -> Option<String> {
        let keys = KEYS.into_iter().filter(|key| before.has(key)).collect_vec();
        let key =
            |table: &Table, row| keys.iter().map(|key| format!("{key} {}", cell(table, key, row))).join(", ");
        let mut unmatched = (0..after.rows()).rev().map(|row| (key(after, row), row)).into_group_map();
        let columns = before.names().chain(after.names()).unique().filter(|name| *name != YEAR).collect_vec();
        let (mut gone, mut moved, mut moved_columns) = (Vec::new(), Vec::new(), BTreeSet::<&str>::new());
        for row in 0..before.rows() {
            let Some(other) = unmatched.get_mut(&key(before, row)).and_then(Vec::pop) else {
                gone.push(row);
                continue;
            };
            // A signal that no row has yet is no column at all, and ranks as 0 where it is one.
            let is_blank = |name: &str| !after.has(name) && cell(before, name, row).number() == Some(0.0);
            let differs = |name: &&str| {
                !self.is_same(cell(before, name, row), cell(after, name, other)) && !is_blank(name)
            };
            let differing = columns.iter().copied().filter(differs).collect_vec();
            moved.extend(differing.first().map(|&name| (row, other, name)));
            moved_columns.extend(differing);
        }
        let new = unmatched.into_values().flatten().sorted().collect_vec();
        let such_as = |table, row| {
            if keys.is_empty() { String::new() } else { format!(" (such as {})", key(table, row)) }
        };
        let all = counted(before.rows(), "row");
        let phrases = [
            gone.first().map(|&row| format!("{} of {all} gone{}", gone.len(), such_as(before, row))),
            new.first().map(|&row| format!("{} added{}", counted(new.len(), "row"), such_as(after, row))),
            moved.first().map(|&(row, other, name)| {
                let [old, new] = [cell(before, name, row), cell(after, name, other)];
                let is_close = words::cell(old) == words::cell(new);
                let [old, new] =
                    [old, new].map(|cell| if is_close { cell.to_string() } else { words::cell(cell) });
                let columns = some_of(moved_columns.iter().map(|name| format!("`{name}`")), 4);
                format!(
                    "{columns} changed in {} of {all}: {old} became {new}{}",
                    moved.len(),
                    such_as(before, row)
                )
            }),
        ];
        Some(phrases.iter().flatten().join("; ")).filter(|difference| !difference.is_empty())
    }

    fn is_same(&self, a: Cell, b: Cell) -> bool {
        a == b
            || a.number()
                .zip(b.number())
                .is_some_and(|(a, b)| (a - b).abs() <= self.tolerance * a.abs().min(b.abs()))
    }
}

fn cell<'t>(table: &'t Table, column: &str, row: usize) -> Cell<'t> {
    table.column(column).map_or(Cell::Missing, |column| column.cell(row))
}
