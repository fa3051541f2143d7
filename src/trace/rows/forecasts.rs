//! From a prediction to the signals that drove it, and from a rank or a target to what it was made of.

use itertools::Itertools;

use super::Behind;
use super::drivers::{self, Drivers};
use super::lookup::{MOST_LISTED, Row, Study, by_size, first_and_rest, inputs};
use crate::error::Result;
use crate::record::{Data, Stage};
use crate::table::{Table, YEAR};
use crate::trace::words::figure;

impl Study<'_, '_> {
    pub fn prediction(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
        let Some(features) = inputs(stage, "features").next() else { return Ok(None) };
        let Some(ranks) = self.find(row.within(features.clone()))? else { return Ok(None) };
        let signals = ranks.names().filter(|name| !["id", YEAR].contains(name)).sorted().collect_vec();
        let values = signals.iter().map(|signal| Row(&ranks, 0).number(signal)).collect_vec();
        let models = stage.outputs.get("models").map(Data::files).unwrap_or_default();
        let model = models.into_iter().find(|file| file.name.starts_with(&format!("{}.", row.key(YEAR))));
        let drivers =
            model.map(|model| drivers::of(model, &values, self.resolver.blobs)).transpose()?.flatten();

        let raw_signals = inputs(stage, "raw").next();
        let raw = raw_signals.clone().map(|raw| self.find(row.within(raw))).transpose()?.flatten();
        let raw_value = |signal: &&str| raw.as_ref().map_or(f64::NAN, |raw| Row(raw, 0).number(signal));
        let rows = Table::new()
            .with("signal", signals.clone())
            .with("value", signals.iter().map(raw_value).collect_vec())
            .with("rank", values);
        let line = |row: Row| {
            let value = if raw.is_some() { format!("value {}, ", row.shown("value")) } else { String::new() };
            format!("{value}rank {}", row.shown("rank"))
        };
        let prediction = format!("prediction {}", row.shown("prediction"));
        let (formula, listed, rows) = match drivers {
            Some(Drivers { baseline, shares, method }) => {
                let rows = by_size(&rows.with("share", shares), "share");
                let line =
                    |row: Row| Ok(format!("{}: {}  ({})", row.key("signal"), row.shown("share"), line(row)));
                let formula = format!("{prediction} = {} + ..., {method}", figure(baseline));
                (formula, first_and_rest(&rows, "share", line)?, rows)
            }
            None => {
                let rows = by_size(&rows, "rank");
                let lines = Row::all(&rows).map(|row| format!("{}: {}", row.key("signal"), line(row)));
                let formula =
                    format!("{prediction}, from a model that cannot be split by signal; the extreme ranks");
                (formula, lines.take(MOST_LISTED).collect(), rows.clone())
            }
        };
        let first = Row::all(&rows).find(|row| !row.number("value").is_nan()).unwrap_or(Row(&rows, 0));
        let deeper = Some(row.within(raw_signals.unwrap_or(features)).column(&first.key("signal")));
        Ok(Some(Behind { formula, listed, rows, deeper, ..Behind::default() }))
    }

    pub fn rank(self, stage: &Stage, row: Row, signal: Option<&str>) -> Result<Option<Behind>> {
        let Some(raw) = inputs(stage, "signals").next().map(|raw| row.within(raw)) else { return Ok(None) };
        let (Some(signal), Some(rows)) = (signal, self.find(raw.clone())?) else {
            let formula = format!("the ranks of {}'s signals in {}", self.name(row), row.key(YEAR));
            return Ok(Some(Behind { formula, deeper: Some(raw), ..Behind::default() }));
        };
        let value = Row(&rows, 0).shown(signal);
        Ok(Some(Behind {
            formula: format!(
                "the rank, from -1 to 1, of {value} among the values of {signal} in {}",
                row.key(YEAR)
            ),
            rows: rows.select(&["id", YEAR, signal])?,
            deeper: Some(raw.column(signal)),
            ..Behind::default()
        }))
    }

    pub fn target(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
        let Some(returns) = inputs(stage, "returns").next().map(|all| row.within(all)) else {
            return Ok(None);
        };
        let Some(rows) = self.find(returns.clone())? else { return Ok(None) };
        Ok(Some(Behind {
            formula: format!("= {}'s returns compounded - the risk-free rate compounded", self.name(row)),
            listed: Row::all(&rows)
                .map(|row| format!("{}: {}", row.key("month"), row.shown("ret")))
                .collect(),
            deeper: Some(returns.key("month", Row(&rows, 0).key("month")).column("ret")),
            rows,
            ..Behind::default()
        }))
    }
}
