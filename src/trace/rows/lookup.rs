//! Finding the study's rows, and listing them.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::record::{Address, Resolver, Stage, Target};
use crate::table::{Cell, Kind, Table, YEAR};
use crate::trace::words::{self, figure};

/// The most holdings or signals that are listed.
pub const MOST_LISTED: usize = 10;

/// The same address with a company's id in place of its ticker, where the table's ids are numbers.
pub fn with_id_for_ticker(resolver: &Resolver, mut address: Address) -> Result<Address> {
    let table = resolver
        .graph
        .stage(&address.stage)
        .and_then(|stage| stage.outputs.get(&address.name)?.as_table().ok());
    let has_numbers = table
        .is_some_and(|table| table.schema.iter().any(|field| field.name == "id" && field.kind == Kind::Int));
    let Some(companies) = (Study { resolver }).companies().filter(|_| has_numbers) else {
        return Ok(address);
    };
    for (_, id) in address.keys.iter_mut().filter(|(key, id)| key == "id" && id.parse::<i64>().is_err()) {
        if let Target::Rows { rows, .. } =
            resolver.resolve(&companies.clone().key("ticker", id.to_uppercase()))?
        {
            *id = Row(&rows, 0).key("id");
        }
    }
    Ok(address)
}

#[derive(Clone, Copy)]
pub struct Row<'t>(pub &'t Table, pub usize);

impl<'t> Row<'t> {
    pub fn all(table: &'t Table) -> impl Iterator<Item = Self> {
        (0..table.rows()).map(move |row| Self(table, row))
    }

    pub fn cell(self, column: &str) -> Cell<'t> {
        self.0.column(column).map_or(Cell::Missing, |column| column.cell(self.1))
    }

    /// A cell as an address writes it.
    pub fn key(self, column: &str) -> String {
        self.cell(column).to_string()
    }

    pub fn shown(self, column: &str) -> String {
        words::cell(self.cell(column))
    }

    pub fn number(self, column: &str) -> f64 {
        self.cell(column).number().unwrap_or(f64::NAN)
    }

    /// The same company and year in another table.
    pub fn within(self, table: Address) -> Address {
        table.key("id", self.key("id")).key(YEAR, self.key(YEAR))
    }
}

/// A table's rows, largest in `column` first, whatever the sign.
pub fn by_size(table: &Table, column: &str) -> Table {
    let size = |row: usize| Row(table, row).number(column).abs().max(0.0);
    table.take(&(0..table.rows()).sorted_by(|&a, &b| size(b).total_cmp(&size(a))).collect_vec())
}

/// The first rows in words, and the sum of the rest.
pub fn first_and_rest(
    table: &Table,
    column: &str,
    mut line: impl FnMut(Row) -> Result<String>,
) -> Result<Vec<String>> {
    let mut lines: Vec<String> = Row::all(table).take(MOST_LISTED).map(&mut line).try_collect()?;
    if let Some(more) = table.rows().checked_sub(MOST_LISTED).filter(|&more| more > 0) {
        let rest =
            Row::all(table).skip(MOST_LISTED).map(|row| row.number(column)).filter(|part| !part.is_nan());
        lines.push(format!("and {more} more, together {}", figure(rest.sum())));
    }
    Ok(lines)
}

/// What is wired to a stage's input.
pub fn inputs(stage: &Stage, port: &str) -> impl Iterator<Item = Address> {
    stage.inputs.get(port).into_iter().flatten().filter_map(|address| address.parse().ok())
}

/// A run, read as the study's tables.
#[derive(Clone, Copy)]
pub struct Study<'r, 'g> {
    pub resolver: &'r Resolver<'g>,
}

impl Study<'_, '_> {
    /// The rows at an address, if it has any.
    pub fn find(self, address: Address) -> Result<Option<Table>> {
        match self.resolver.resolve(&address) {
            Ok(Target::Rows { rows, .. }) => Ok(Some(rows)),
            Ok(_) | Err(Error::Usage(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The table that gives each company's ticker, if the run has one.
    fn companies(self) -> Option<Address> {
        let universe = self.resolver.graph.stages.iter().find(|stage| stage.rule == "universe")?;
        Some(Address::new(&universe.name, "companies"))
    }

    /// A row's company: `AAPL (320193)`.
    pub fn name(self, row: Row) -> String {
        let id = row.key("id");
        match self.companies().map(|companies| self.find(companies.key("id", &id))) {
            Some(Ok(Some(company))) => format!("{} ({id})", Row(&company, 0).key("ticker")),
            _ => format!("id {id}"),
        }
    }
}
