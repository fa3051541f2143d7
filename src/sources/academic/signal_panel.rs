//! Joins files of signals into one wide table, a year at a time.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::signal_file::SignalFile;
use crate::error::{Error, Result};
use crate::sources::tabular::Duplicates;
use crate::table::{Column, Id, Table};

/// The most values in one year of a panel.
const MOST_IN_A_YEAR: usize = 500_000_000;

/// Hands `give` each year's table: `id`, `year` and the signals by name, with rows in order of id.
pub fn by_year(files: &[SignalFile], give: &mut dyn FnMut(Table) -> Result<()>) -> Result<()> {
    let mut owners = BTreeMap::<&str, &str>::new();
    for file in files {
        for signal in file.signals.iter().flatten() {
            if let Some(other) = owners.insert(signal, file.sheet.name()) {
                return Err(file
                    .sheet
                    .header_error(format!("{other} holds `{signal}` too"), "remove one of the two"));
            }
        }
    }
    let signals: Vec<&str> = owners.into_keys().collect();
    let ids: Vec<&Id> = files.iter().flat_map(|file| &file.ids).sorted_unstable().dedup().collect();
    let id_column = Column::from(ids.iter().map(|&id| id.clone()).collect::<Vec<_>>());
    let places =
        |file: &SignalFile| file.ids.iter().map(|id| ids.partition_point(|other| *other < id)).collect();
    let places: Vec<Vec<usize>> = files.iter().map(places).collect();

    for year in files.iter().flat_map(|file| file.runs.years()).collect::<BTreeSet<_>>() {
        let mut is_present = vec![false; ids.len()];
        for (file, places) in files.iter().zip(&places) {
            file.runs.for_each(year, &mut |run| {
                is_present[places[run.id as usize]] = true;
                Ok(())
            })?;
        }
        let present: Vec<usize> = is_present.iter().positions(|&is| is).collect();
        if present.len() * signals.len() > MOST_IN_A_YEAR {
            let cause = format!("{year} has {} companies and {} signals", present.len(), signals.len());
            let remedy = format!("bring a year's values down to {MOST_IN_A_YEAR}");
            return Err(Error::input(files[0].sheet.name(), cause, remedy));
        }
        let mut row_of = vec![0; ids.len()];
        present.iter().enumerate().for_each(|(row, &place)| row_of[place] = row);
        let mut columns = vec![vec![f64::NAN; present.len()]; signals.len()];
        for (file, places) in files.iter().zip(&places) {
            fill(file, year, &signals, &|id| row_of[places[id]], &mut columns)?;
        }
        let keys = Table::new().with("id", id_column.take(&present)).with("year", vec![year; present.len()]);
        let table = signals
            .iter()
            .zip(columns)
            .fold(keys, |table, (name, values)| table.with(*name, Column::Float(values)));
        give(table)?;
    }
    Ok(())
}

/// Puts one file's values for a year in their cells, none of which it may give twice.
fn fill(
    file: &SignalFile,
    year: i32,
    signals: &[&str],
    row_of: &dyn Fn(usize) -> usize,
    columns: &mut [Vec<f64>],
) -> Result<()> {
    let column_of = |name: &Option<String>| signals.binary_search(&name.as_deref()?).ok();
    let targets: Vec<Option<usize>> = file.signals.iter().map(column_of).collect();
    let keys_in_a_row = if file.is_long { targets.len() } else { 1 };
    let mut lines = vec![0; columns.first().map_or(0, Vec::len) * keys_in_a_row];
    let mut duplicates = Duplicates::default();
    file.runs.for_each(year, &mut |run| {
        let (row, first) = (row_of(run.id as usize), run.first as usize);
        let earlier = std::mem::replace(&mut lines[row * keys_in_a_row + first], run.line);
        if earlier != 0 {
            let signal =
                file.signals[first].iter().filter(|_| file.is_long).map(|name| format!(", signal {name}"));
            let key = || format!("id {}, year {year}{}", file.ids[run.id as usize], signal.clone().join(""));
            duplicates.add(earlier, run.line, &key);
        }
        for (target, value) in targets[first..].iter().zip(run.values) {
            if let Some(column) = *target {
                columns[column][row] = file.sign * value;
            }
        }
        Ok(())
    })?;
    duplicates.refuse(&file.sheet, if file.is_long { "id, year and signal" } else { "id and year" })
}
