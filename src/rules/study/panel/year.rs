//! One year of the panel: its companies, and their signals.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::signal_table::{SignalTable, distinct};
use crate::error::{Error, Result};
use crate::finance::calendar::formation_day;
use crate::record::{Context, Use};
use crate::rules::study::ids::{IdIndex, as_kind, id_column};
use crate::rules::study::years::{numbers, put_year};
use crate::table::{Id, Kind, MISSING_INT, Table, Text, YEAR};

#[derive(Serialize, Deserialize)]
pub struct YearSettings {
    pub year: i32,
    /// `None` without June prices.
    pub min_price: Option<f64>,
}

/// The companies that might be in the year, in order of id.
struct Candidates {
    ids: Vec<Id>,
    kind: Kind,
    /// NaN where the traded price is not known.
    prices: Vec<f64>,
}

pub fn run(node: &mut Context) -> Result<()> {
    let YearSettings { year, min_price } = node.settings()?;
    let tables = SignalTable::all(node)?;
    let read = tables.iter().map(|table| table.read(node.blobs(), year));
    let (rows, late): (Vec<Table>, Vec<usize>) = read.collect::<Result<_>>()?;
    let row_ids = rows.iter().map(|rows| rows.ids("id")).collect::<Result<Vec<_>>>()?;
    let candidates = match node.optional_table("june")? {
        Some(june) => priced(june, year)?,
        None => with_signals(&row_ids, tables[0].id_kind),
    };
    if candidates.ids.iter().any(is_blank) {
        return Err(Error::failed(format!("a row of {year} has no id"), "give it one, or remove it"));
    }

    let index = IdIndex::new(&candidates.ids);
    let cheap = |row: usize| min_price.is_some_and(|floor| candidates.prices[row] < floor);
    let is_member = members(node, &index, candidates.ids.len(), year)?;
    let affordable: Vec<usize> = (0..candidates.ids.len()).filter(|&row| !cheap(row)).collect();
    let kept: Vec<usize> = affordable.iter().copied().filter(|&row| is_member[row]).collect();

    let columns = node.table("columns")?;
    let (names, sources) = (columns.texts("signal")?, columns.ints("table")?);
    let mut values = HashMap::new();
    let (mut without_price, mut uses) = (HashSet::new(), Vec::new());
    let labels = node.input("signals")?.members();
    for (source, ((table, rows), ids)) in tables.iter().zip(rows).zip(&row_ids).enumerate() {
        let own = names.iter().zip(sources).filter(|(_, from)| **from == source as i64);
        let own: Vec<&str> = own.map(|(name, _)| &**name).collect();
        let positions = index.positions(ids);
        let strangers = ids.iter().zip(&positions).filter(|(_, position)| position.is_none());
        without_price
            .extend(strangers.map(|(id, _)| as_kind(id.clone(), candidates.kind).unwrap_or(id.clone())));
        let placed = Placed { table, rows, year, positions, candidates: &candidates.ids };
        let spread = if table.long { placed.long(&own, &kept)? } else { placed.wide(&own, &kept)? };
        values.extend(own.iter().copied().zip(spread));
        let label: Vec<&str> = [labels[source].0].into_iter().filter(|label| !label.is_empty()).collect();
        // Without June prices, the rows themselves come from these tables.
        let keys = if min_price.is_some() { &[][..] } else { &["id", YEAR] };
        uses.push(Use::all("signals").columns(&label).only_for(&[&own, keys].concat()));
    }
    uses.extend(
        ["june", "membership"].into_iter().filter(|port| node.optional(port).is_some()).map(Use::all),
    );

    let ids = id_column(kept.iter().map(|&row| candidates.ids[row].clone()).collect(), candidates.kind);
    let firms = Table::new().with("id", ids).with(YEAR, vec![year; kept.len()]);
    let with_signal =
        |panel: Table, name: &Text| panel.with(&**name, values.remove(&**name).unwrap_or_default());
    let panel = names.iter().fold(firms.clone(), with_signal);
    let (present, complete) = coverage(&panel, names)?;
    let unpriced = kept.iter().filter(|&&row| min_price.is_some() && candidates.prices[row].is_nan()).count();
    let counts = [
        ("firms", kept.len()),
        ("signals", names.len()),
        ("values", present.iter().sum()),
        ("complete", complete),
        ("without_price", without_price.len()),
        ("cheap", candidates.ids.len() - affordable.len()),
        ("not_members", affordable.len() - kept.len()),
        ("unpriced", unpriced),
        ("late_rows", late.iter().sum()),
    ];
    let one_row = |row: Table, (name, count): (&str, usize)| row.with(name, vec![count]);
    node.put_table("counts", &counts.into_iter().fold(Table::new().with(YEAR, vec![year]), one_row))?;
    let shares: Vec<f64> = present.iter().map(|&count| count as f64 / kept.len() as f64).collect();
    let by_signal = Table::new().with(YEAR, vec![year; names.len()]).with("signal", names.to_vec());
    let by_signal = by_signal.with("firms", present).with("share", shares).filter(|_| !kept.is_empty());
    node.put_table("signal_coverage", &by_signal)?;
    node.put_table("firms", &firms)?;
    for output in ["signals", "signal_coverage", "firms", "counts"] {
        node.uses(output, uses.clone());
    }
    put_year(node, "signals", year, &panel)
}

fn is_blank(id: &Id) -> bool {
    match id {
        Id::Int(id) => *id == MISSING_INT,
        Id::Text(id) => id.is_empty(),
    }
}

fn priced(june: Table, year: i32) -> Result<Candidates> {
    let june = june.sorted_by(&["id"])?;
    let ids = june.ids("id")?;
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
        let cause = format!("`june` has two rows for id `{}` in {year}", pair[0]);
        return Err(Error::failed(cause, "keep one row for each id and year"));
    }
    Ok(Candidates { ids, kind: june.column("id")?.kind(), prices: numbers(&june, "price")? })
}

/// Every company that has a row in some table, with ids of the first table's kind.
fn with_signals(tables: &[Vec<Id>], kind: Kind) -> Candidates {
    let mut ids = Vec::new();
    for more in tables {
        let known = IdIndex::new(&ids);
        let new = more.chunk_by(|a, b| a == b).map(|run| &run[0]).filter(|id| known.position(id).is_none());
        ids.extend(new.filter_map(|id| as_kind(id.clone(), kind)));
        ids.sort_unstable();
        ids.dedup();
    }
    Candidates { prices: vec![f64::NAN; ids.len()], ids, kind }
}

/// Whether each candidate is a member on 30 June. Without a membership table, all are.
fn members(node: &Context, index: &IdIndex, candidates: usize, year: i32) -> Result<Vec<bool>> {
    let Some(spells) = node.optional_table("membership")? else { return Ok(vec![true; candidates]) };
    let (day, from, to) = (formation_day(year), spells.dates("from")?, spells.dates("to")?);
    let mut is_member = vec![false; candidates];
    for (spell, position) in index.positions(&spells.ids("id")?).into_iter().enumerate() {
        if let Some(row) = position {
            is_member[row] |=
                from[spell].is_none_or(|from| from <= day) && to[spell].is_none_or(|to| day <= to);
        }
    }
    Ok(is_member)
}

/// The firms that have each signal, and the firms that have all.
fn coverage(panel: &Table, signals: &[Text]) -> Result<(Vec<usize>, usize)> {
    let (mut present, mut complete) = (Vec::new(), vec![true; panel.rows()]);
    for signal in signals {
        let values = panel.floats(signal)?;
        present.push(values.iter().filter(|value| !value.is_nan()).count());
        complete.iter_mut().zip(values).for_each(|(complete, value)| *complete &= !value.is_nan());
    }
    Ok((present, complete.into_iter().filter(|&complete| complete).count()))
}

/// A year of one table, with each row's position among the candidates.
struct Placed<'a> {
    table: &'a SignalTable<'a>,
    rows: Table,
    year: i32,
    positions: Vec<Option<usize>>,
    candidates: &'a [Id],
}

impl Placed<'_> {
    /// Each signal's column, for the candidates that are `kept`.
    fn wide(&self, signals: &[&str], kept: &[usize]) -> Result<Vec<Vec<f64>>> {
        let mut row_of = vec![None; self.candidates.len()];
        for (row, candidate) in self.placed_rows() {
            if row_of[candidate].replace(row).is_some() {
                return Err(self.duplicate(candidate, "", "id and year"));
            }
        }
        let column = |signal: &&str| {
            let values = numbers(&self.rows, signal)?;
            Ok(kept.iter().map(|&candidate| row_of[candidate].map_or(f64::NAN, |row| values[row])).collect())
        };
        signals.iter().map(column).collect()
    }

    /// As [`Self::wide`], from a row per signal.
    fn long(&self, signals: &[&str], kept: &[usize]) -> Result<Vec<Vec<f64>>> {
        let (names, places) = distinct(self.rows.texts("signal")?);
        let (values, candidates) = (numbers(&self.rows, "value")?, self.candidates.len());
        let mut cells = vec![None; names.len() * candidates];
        for (row, candidate) in self.placed_rows() {
            let place = places[row] as usize;
            if cells[place * candidates + candidate].replace(values[row]).is_some() {
                return Err(self.duplicate(
                    candidate,
                    &format!(" of `{}`", names[place]),
                    "id, year and signal",
                ));
            }
        }
        let place_of: HashMap<&str, usize> = names.into_iter().map(|name| &**name).zip(0..).collect();
        let column = |signal| {
            let place = place_of.get(signal);
            kept.iter()
                .map(|row| place.and_then(|place| cells[place * candidates + row]).unwrap_or(f64::NAN))
                .collect()
        };
        Ok(signals.iter().map(column).collect())
    }

    fn placed_rows(&self) -> impl Iterator<Item = (usize, usize)> {
        self.positions.iter().enumerate().filter_map(|(row, position)| Some((row, (*position)?)))
    }

    fn duplicate(&self, candidate: usize, of_signal: &str, key: &str) -> Error {
        let (name, id, year) = (&self.table.name, &self.candidates[candidate], self.year);
        let cause = format!("{name} has two rows{of_signal} for id `{id}` in {year}");
        Error::failed(cause, format!("keep one row for each {key}"))
    }
}
