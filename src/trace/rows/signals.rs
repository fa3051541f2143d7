//! From a signal or a return to the prices and filed facts behind it.

use itertools::Itertools;

use super::Behind;
use super::lookup::{Row, Study, inputs};
use crate::error::Result;
use crate::finance::calendar::add_months;
use crate::record::{Address, Stage};
use crate::table::{Cell, YEAR};

impl Study<'_, '_> {
    pub fn monthly_return(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
        let company = |output| Address::new(&stage.name, output).key("id", row.key("id"));
        let before = add_months(row.number("month") as i64, -1);
        // A stock's first close ends no return, so it is not in the table.
        let mut rows = self.find(company("returns").key("month", before))?.unwrap_or_default();
        rows.append(row.0.clone())?;
        let close = |row: Row| format!("adjusted close {} on {}", row.shown("adj_close"), row.key("date"));
        let junes = self.find(company("june"))?.unwrap_or_default();
        Ok(Some(Behind {
            formula: format!("= {}'s last close of the month / that of the month before - 1", self.name(row)),
            listed: Row::all(&rows).map(close).collect(),
            files: Row::all(&junes).map(|june| june.key("source")).unique().collect(),
            rows,
            deeper: None,
        }))
    }

    pub fn signals(self, stage: &Stage, row: Row) -> Behind {
        let signals = || row.0.names().filter(|name| !["id", YEAR].contains(name));
        let first = signals().find(|signal| row.cell(signal) != Cell::Missing);
        Behind {
            formula: format!("{}'s signals on 30 June {}", self.name(row), row.key(YEAR)),
            listed: signals().map(|signal| format!("{signal}: {}", row.shown(signal))).collect(),
            rows: row.0.clone(),
            deeper: first.map(|signal| row.within(Address::new(&stage.name, "signals")).column(signal)),
            ..Behind::default()
        }
    }

    /// A signal of the panel, in whichever of the joined tables it came from.
    pub fn joined_signal(self, panel: &Stage, row: Row, signal: &str) -> Result<Option<Behind>> {
        for table in inputs(panel, "signals") {
            let wide = row.within(table.clone()).column(signal);
            let long = row.within(table.clone()).key("signal", signal).column("value");
            for address in [wide, long] {
                let Some(rows) = self.find(address.clone())? else { continue };
                let stage = self.resolver.graph.stage(&table.stage);
                let facts = stage.map(|stage| self.facts(stage, row, signal)).transpose()?.flatten();
                let formula = format!("as {address} gives it");
                return Ok(facts.or(Some(Behind {
                    formula,
                    rows,
                    deeper: Some(address),
                    ..Behind::default()
                })));
            }
        }
        Ok(None)
    }

    pub fn facts(self, stage: &Stage, row: Row, signal: &str) -> Result<Option<Behind>> {
        let facts = row.within(Address::new(&stage.name, "facts")).key("signal", signal);
        let Some(rows) = self.find(facts)? else { return Ok(None) };
        Ok(Some(Behind {
            formula: format!(
                "= {}, for {} as known on 30 June {}  ({}, {})",
                Row(&rows, 0).key("formula"),
                self.name(row),
                row.key(YEAR),
                stage.name,
                stage.declared_at
            ),
            listed: Row::all(&rows).map(fact).collect(),
            files: Row::all(&rows).map(|fact| fact.key("source")).unique().collect(),
            rows,
            deeper: None,
        }))
    }
}

fn fact(row: Row) -> String {
    let period = match row.cell("start") {
        Cell::Missing => format!("on {}", row.key("end")),
        start => format!("from {start} to {}", row.key("end")),
    };
    let filing = match row.cell("filed") {
        Cell::Missing => String::new(),
        filed => format!(", in {} {} filed {filed}", row.key("form"), row.key("accn")),
    };
    format!("{} = {}: {} {period}{filing}", row.key("role"), row.shown("value"), row.key("tag"))
}
