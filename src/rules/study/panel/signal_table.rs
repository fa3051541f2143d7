//! One table of signals, long or wide, and the rows of it that were known in time.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::finance::calendar::formation_day;
use crate::record::{Blobs, Context, Data, TableRef};
use crate::rules::study::years::{by_year, kind_of, read_columns, read_year};
use crate::table::{Kind, Table, Text, YEAR};

pub struct SignalTable<'a> {
    pub stored: &'a TableRef,
    /// What to call it in a message.
    pub name: String,
    pub id_kind: Kind,
    /// Whether it has a row, rather than a column, for each signal.
    pub long: bool,
}

impl<'a> SignalTable<'a> {
    pub fn new(data: &'a Data, name: String) -> Result<Self> {
        let stored = by_year(data, &name)?;
        let long = kind_of(stored, "signal") == Some(Kind::Text) && kind_of(stored, "value").is_some();
        let wrong_type = |column: &str, kind: Kind, remedy: &str| {
            Err(Error::failed(format!("column `{column}` of {name} is of type {kind}"), remedy))
        };
        let id_kind = match kind_of(stored, "id") {
            Some(kind @ (Kind::Int | Kind::Text)) => kind,
            Some(kind) => return wrong_type("id", kind, "declare it as `id: int` or `id: text`"),
            None => {
                return Err(Error::failed(format!("{name} has no column `id`"), "name its identifier `id`"));
            }
        };
        let is_wrong = |column: &str, kind: Kind| match column {
            "value" if long => matches!(kind, Kind::Text | Kind::Date),
            _ => !long && column != "id" && kind == Kind::Text,
        };
        if let Some(field) = stored.schema.iter().find(|field| is_wrong(&field.name, field.kind)) {
            let remedy = "declare a signal as `float`, and leave other columns out; a long table has the \
                          columns id, year, signal and value";
            return wrong_type(&field.name, field.kind, remedy);
        }
        Ok(Self { stored, name, id_kind, long })
    }

    /// The tables wired to a node's `signals`. They go by their place, since no stage's name is in a key.
    pub fn all(node: &Context<'a>) -> Result<Vec<Self>> {
        let members = node.input("signals")?.members();
        let name = |place: usize| match members.len() {
            1 => "`signals`".to_owned(),
            _ => format!("table {place} of `signals`"),
        };
        members.iter().zip(1..).map(|((_, data), place)| Self::new(data, name(place))).collect()
    }

    /// A wide table's signals.
    pub fn signal_columns(&self) -> impl Iterator<Item = &'a str> {
        let values = self.stored.schema.iter().filter(|field| field.kind != Kind::Date);
        values.map(|field| field.name.as_str()).filter(|&name| name != "id" && name != YEAR)
    }

    /// A year's rows that were known by its 30 June, and the number that were not.
    pub fn read(&self, blobs: &dyn Blobs, year: i32) -> Result<(Table, usize)> {
        self.known(read_year(blobs, self.stored, year)?, year)
    }

    /// One column of the rows that [`Self::read`] gives, beside the dates.
    pub fn read_column(&self, blobs: &dyn Blobs, year: i32, column: &str) -> Result<Table> {
        let columns: Vec<&str> = self.date_columns().chain([column]).collect();
        Ok(self.known(read_columns(blobs, self.stored, year, &columns)?, year)?.0)
    }

    pub fn date_columns(&self) -> impl Iterator<Item = &str> {
        self.stored.schema.iter().filter(|field| field.kind == Kind::Date).map(|field| field.name.as_str())
    }

    fn known(&self, rows: Table, year: i32) -> Result<(Table, usize)> {
        let dates = self.date_columns().map(|column| rows.dates(column)).collect::<Result<Vec<_>>>()?;
        let formation = Some(formation_day(year));
        let is_late = |row: usize| dates.iter().any(|dates| dates[row] > formation);
        Ok(match (0..rows.rows()).filter(|&row| is_late(row)).count() {
            0 => (rows, 0),
            late => (rows.filter(|row| !is_late(row)), late),
        })
    }
}

/// The distinct names in a long table's `signal` column, and each row's place among them.
pub fn distinct(names: &[Text]) -> (Vec<&Text>, Vec<u32>) {
    let (mut distinct, mut place_of) = (Vec::<&Text>::new(), HashMap::new());
    // Names come in runs or in cycles, so guessing what followed last time saves nearly every look-up.
    let (mut successors, mut previous) = (vec![0], 0);
    let place = |name| {
        if distinct.get(successors[previous]) != Some(&name) {
            successors[previous] = *place_of.entry(name).or_insert_with(|| {
                distinct.push(name);
                distinct.len() - 1
            });
            successors.resize(distinct.len(), 0);
        }
        previous = successors[previous];
        previous as u32
    };
    let places = names.iter().map(place).collect();
    (distinct, places)
}
