//! The study row by row: from a month's spread to its holdings, a holding to the signals that drove its
//! prediction, and a signal to the prices or filed facts behind it.

use itertools::Itertools;

use super::drivers::{self, Drivers};
use super::words::{self, figure};
use crate::error::{Error, Result, counted};
use crate::finance::calendar::add_months;
use crate::record::{Address, Data, Resolver, Stage, Target};
use crate::table::{Cell, Table, YEAR};

/// The most holdings or signals that are listed.
const MOST_LISTED: usize = 10;

/// The rows behind a row.
#[derive(Default)]
pub struct Behind {
    /// How the rows make the value.
    pub formula: String,
    /// The rows that matter most, in words.
    pub listed: Vec<String>,
    /// All of them.
    pub rows: Table,
    pub deeper: Option<Address>,
    /// The names of the source files that hold the rows, where the trace ends in them.
    pub files: Vec<String>,
}

/// The rows behind a target, if it is a row of one of the study's tables.
pub fn behind(resolver: &Resolver, target: &Target) -> Result<Option<Behind>> {
    let whole;
    let (stage, output, rows, column) = match target {
        Target::Rows { stage, output, rows, column } => (*stage, *output, rows, column.as_deref()),
        Target::Output { stage, output: "spread", data: Data::Table(table) } => {
            whole = resolver.blobs.table(table)?;
            (*stage, "spread", &whole, None)
        }
        _ => return Ok(None),
    };
    let (study, row) = (Study { resolver }, Row(rows, 0));
    let weighting = column.or(Some("ew")).filter(|column| ["ew", "vw"].contains(column));
    let signal = column.filter(|column| !["id", YEAR].contains(column));
    match (stage.rule.as_str(), output, rows.rows(), weighting) {
        ("portfolios", "spread", 1, Some(weighting)) => study.holdings_in(stage, row, weighting),
        ("portfolios", "spread", 2.., Some(weighting)) => months(stage, rows, weighting),
        ("portfolios", "by_year", 1, Some(weighting)) => {
            let spread = study.find(Address::new(&stage.name, "spread").key(YEAR, row.key(YEAR)))?;
            spread.map_or(Ok(None), |spread| months(stage, &spread, weighting))
        }
        ("portfolios", "contributions", 1, _) => study.contribution(stage, row, weighting.unwrap_or("ew")),
        ("portfolios", "holdings" | "latest", 1, _) => study.holding(stage, row),
        ("forecast", "predictions", 1, _) => study.prediction(stage, row),
        ("ranks", "features", 1, _) => study.rank(stage, row, signal),
        ("targets", "table", 1, _) => study.target(stage, row),
        ("daily_prices", "returns", 1, _) => study.monthly_return(stage, row),
        ("panel" | "daily_prices" | "sec_accounts", "signals", 1, _) => match signal {
            Some(signal) if stage.rule == "panel" => study.joined_signal(stage, row, signal),
            Some(signal) => study.facts(stage, row, signal),
            None => Ok(Some(study.signals(stage, row))),
        },
        _ => Ok(None),
    }
}

/// The same address with a ticker in place of an id made that company's id.
pub fn with_id_for_ticker(resolver: &Resolver, mut address: Address) -> Result<Address> {
    for (_, id) in address.keys.iter_mut().filter(|(key, id)| key == "id" && id.parse::<i64>().is_err()) {
        if let Some(company) = (Study { resolver }).company("ticker", &id.to_uppercase())? {
            *id = Row(&company, 0).key("id");
        }
    }
    Ok(address)
}

#[derive(Clone, Copy)]
struct Row<'t>(&'t Table, usize);

impl<'t> Row<'t> {
    fn all(table: &'t Table) -> impl Iterator<Item = Self> {
        (0..table.rows()).map(move |row| Self(table, row))
    }

    fn cell(self, column: &str) -> Cell<'t> {
        self.0.column(column).map_or(Cell::Missing, |column| column.cell(self.1))
    }

    /// A cell as an address writes it.
    fn key(self, column: &str) -> String {
        self.cell(column).to_string()
    }

    fn shown(self, column: &str) -> String {
        words::cell(self.cell(column))
    }

    fn number(self, column: &str) -> f64 {
        self.cell(column).number().unwrap_or(f64::NAN)
    }

    /// The same company and year in another table.
    fn within(self, table: Address) -> Address {
        table.key("id", self.key("id")).key(YEAR, self.key(YEAR))
    }
}

/// A table's rows, largest in `column` first, whatever the sign.
fn by_size(table: &Table, column: &str) -> Table {
    let size = |row: usize| Row(table, row).number(column).abs().max(0.0);
    table.take(&(0..table.rows()).sorted_by(|&a, &b| size(b).total_cmp(&size(a))).collect_vec())
}

/// The first rows in words, and the sum of the rest.
fn first_and_rest(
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
fn inputs(stage: &Stage, port: &str) -> impl Iterator<Item = Address> {
    stage.inputs.get(port).into_iter().flatten().filter_map(|address| address.parse().ok())
}

fn months(stage: &Stage, spread: &Table, weighting: &str) -> Result<Option<Behind>> {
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

#[derive(Clone, Copy)]
struct Study<'r, 'g> {
    resolver: &'r Resolver<'g>,
}

impl Study<'_, '_> {
    /// The rows at an address, if it has any.
    fn find(self, address: Address) -> Result<Option<Table>> {
        match self.resolver.resolve(&address) {
            Ok(Target::Rows { rows, .. }) => Ok(Some(rows)),
            Ok(_) | Err(Error::Usage(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn company(self, column: &str, value: &str) -> Result<Option<Table>> {
        let universe = self.resolver.graph.stages.iter().find(|stage| stage.rule == "universe");
        universe
            .map_or(Ok(None), |stage| self.find(Address::new(&stage.name, "companies").key(column, value)))
    }

    /// A row's company: `AAPL (320193)`.
    fn name(self, row: Row) -> String {
        let id = row.key("id");
        match self.company("id", &id) {
            Ok(Some(company)) => format!("{} ({id})", Row(&company, 0).key("ticker")),
            _ => format!("id {id}"),
        }
    }

    fn holdings_in(self, stage: &Stage, month: Row, weighting: &str) -> Result<Option<Behind>> {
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

    fn contribution(self, stage: &Stage, row: Row, weighting: &str) -> Result<Option<Behind>> {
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

    fn holding(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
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

    fn prediction(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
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

    fn rank(self, stage: &Stage, row: Row, signal: Option<&str>) -> Result<Option<Behind>> {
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

    fn target(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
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

    fn monthly_return(self, stage: &Stage, row: Row) -> Result<Option<Behind>> {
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

    fn signals(self, stage: &Stage, row: Row) -> Behind {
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
    fn joined_signal(self, panel: &Stage, row: Row, signal: &str) -> Result<Option<Behind>> {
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

    fn facts(self, stage: &Stage, row: Row, signal: &str) -> Result<Option<Behind>> {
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
