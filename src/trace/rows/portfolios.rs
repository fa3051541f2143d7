//! From a spread to its months, a month to its holdings, and a holding to its prediction.

use super::Behind;
use super::lookup::{Row, Study, by_size, first_and_rest, inputs};
use crate::error::{Result, counted};
use crate::finance::study::statistics::{deviation, mean, present};
use crate::record::{Address, Stage};
use crate::table::{Table, YEAR};

pub fn months(stage: &Stage, spread: &Table, weighting: &str) -> Result<Option<Behind>> {
    let rows = by_size(&spread.select(&["month", weighting])?, weighting);
    let line = |row: Row| Ok(format!("{}: {}", row.key("month"), row.shown(weighting)));
    let largest = Address::new(&stage.name, "spread").key("month", Row(&rows, 0).key("month"));
    Ok(Some(Behind {
        formula: format!("{} of {weighting} spreads, largest first", counted(rows.rows(), "month")),
        listed: first_and_rest(&rows, weighting, line)?,
        deeper: Some(largest.column(weighting)),
        rows,
        ..Behind::default()
    }))
}

impl Study<'_, '_> {
    pub fn variant_sharpe(self, stage: &Stage, row: Row, weighting: &str) -> Result<Option<Behind>> {
        // The table has a row for each spread, in the order in which they are wired.
        let all = self.find(Address::new(&stage.name, "table.variant"))?.unwrap_or_default();
        let own = Row::all(&all)
            .zip(inputs(stage, "spreads"))
            .find(|(other, _)| other.key("variant") == row.key("variant"));
        let Some((_, spread)) = own else { return Ok(None) };
        let Some(months) = self.find(Address::new(&spread.stage, &format!("{}.{weighting}", spread.name)))?
        else {
            return Ok(None);
        };
        let returns = present(months.floats(weighting)?);
        let formula = format!("= mean {:.6} / sd {:.6} x sqrt(12)", mean(&returns), deviation(&returns));
        Ok(Some(Behind { formula, ..Behind::default() }))
    }

    pub fn holdings_in(self, stage: &Stage, month: Row, weighting: &str) -> Result<Option<Behind>> {
        let in_month = |address: Address| address.key(YEAR, month.key(YEAR)).key("month", month.key("month"));
        let contributions = Address::new(&stage.name, "contributions");
        let Some(rows) = self.find(in_month(contributions.clone()))? else { return Ok(None) };
        let rows = by_size(&rows, weighting);
        let line = |row: Row| Ok(format!("{}: {}", self.name(row), product(row, weighting)));
        let [long, short] = ["long", "short"].map(|leg| month.shown(&format!("{weighting}_{leg}")));
        let holdings = counted(rows.rows(), "holding");
        Ok(Some(Behind {
            formula: format!(
                "= long leg {long} - short leg {short} = the sum over {holdings}, largest first"
            ),
            listed: first_and_rest(&rows, weighting, line)?,
            deeper: Some(Row(&rows, 0).within(Address::new(&stage.name, "holdings"))),
            rows,
            ..Behind::default()
        }))
    }

    pub fn contribution(self, stage: &Stage, row: Row, weighting: &str) -> Result<Option<Behind>> {
        let in_month = |returns: Address| row.within(returns).key("month", row.key("month")).column("ret");
        let earned = inputs(stage, "returns").next().filter(|_| row.key("source") == "return").map(in_month);
        let holding = row.within(Address::new(&stage.name, "holdings"));
        let listed = earned.iter().map(|address| format!("the return is {address}"));
        Ok(Some(Behind {
            formula: format!("{} in {}: {}", self.name(row), row.key("month"), product(row, weighting)),
            listed: listed.chain([format!("the weight began as {holding}")]).collect(),
            rows: row.0.clone(),
            deeper: Some(holding),
            ..Behind::default()
        }))
    }

    pub fn holding(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
        let year =
            self.find(Address::new(&stage.name, "holdings").key(YEAR, row.key(YEAR)))?.unwrap_or_default();
        let higher = Row::all(&year).filter(|other| other.number("prediction") > row.number("prediction"));
        let place = format!(
            "{} is number {} of {} by prediction in {}, so in group {}, with weights ew {} and vw {}",
            self.name(row),
            higher.count() + 1,
            year.rows(),
            row.key(YEAR),
            row.key("decile"),
            row.shown("ew_weight"),
            row.shown("vw_weight"),
        );
        let Some(predictions) = inputs(stage, "predictions").next() else { return Ok(None) };
        let forecast = self.resolver.graph.stage(&predictions.stage).filter(|stage| stage.rule == "forecast");
        let driven = forecast.map(|forecast| self.prediction(forecast, row)).transpose()?.flatten();
        Ok(Some(match driven {
            Some(driven) => Behind { formula: format!("{place}\n{}", driven.formula), ..driven },
            None => {
                let deeper = Some(row.within(predictions).column("prediction"));
                Behind { formula: place, deeper, ..Behind::default() }
            }
        }))
    }
}

/// A holding's part of a month's spread.
fn product(row: Row, weighting: &str) -> String {
    let earned = match row.key("source").as_str() {
        "riskfree" => "risk-free rate",
        "delisting" => "delisting return",
        _ => "return",
    };
    let weight = row.shown(&format!("{weighting}_weight"));
    format!("weight {weight} x {earned} {} = {}", row.shown("ret"), row.shown(weighting))
}
