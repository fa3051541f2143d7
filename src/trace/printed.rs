//! Finds the addresses behind a number as it was printed, a line of a report, or a file in `artifacts/`.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::error::{Error, Result, suggest};
use crate::record::{Address, Data, Resolver, Stage};
use crate::store::artifacts;

/// A number that was printed.
#[derive(Clone, Serialize)]
pub struct Printed {
    pub address: String,
    pub value: f64,
    pub text: String,
    /// Where a report first prints it: `report.md:41`.
    pub place: Option<String>,
}

/// The numbers that `what` means, one for each address. None if it is neither a number nor a place.
pub fn find(resolver: &Resolver, what: &str) -> Result<Option<Vec<Printed>>> {
    let place = what.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    let found = match (Numeral::parse(what), place) {
        (Some(numeral), _) => by_number(resolver, what, &numeral)?,
        (None, Some((file, line))) => by_place(resolver, file, line)?,
        // A month is printed in words.
        (None, None) if what.contains(' ') && !what.contains(['[', '.']) => {
            let all = reports(resolver).map(|stage| numbers(resolver, stage)).flatten_ok();
            all.map_ok(|(_, number)| number).filter_ok(|number| number.text == what).try_collect()?
        }
        (None, None) => Vec::new(),
    };
    let mut found: Vec<Printed> = found.into_iter().unique_by(|number| number.address.clone()).collect();
    found.sort_by_key(|number| (!resolver.graph.headline.contains(&number.address), number.text != what));
    Ok((!found.is_empty()).then_some(found))
}

/// The address that `what` means: that of the output which a file in `artifacts/` shows, or else itself.
/// The last word of a metric is refused with the addresses that end in it.
pub fn named(resolver: &Resolver, what: &str) -> Result<String> {
    let stages = || resolver.graph.stages.iter().filter(|stage| stage.variant().is_none());
    if what.contains('/') {
        for stage in stages() {
            let is_shown_by = |port: &&String| {
                artifacts::place(stage, port)
                    .is_some_and(|place| Path::new(what).ancestors().any(|path| path.ends_with(&place)))
            };
            if let Some(port) = stage.outputs.keys().find(is_shown_by) {
                return Ok(Address::new(&stage.name, port).to_string());
            }
        }
    }
    if !what.contains('[') && matches!(resolver.resolve(&what.parse()?), Err(Error::Usage(_))) {
        let last = what.rsplit('.').next();
        let mut alike = Vec::new();
        for stage in stages() {
            let metrics =
                resolver.metrics(stage).unwrap_or_default().into_iter().map(|(_, metric)| metric.name);
            let ending = metrics.filter(|name| name.rsplit('.').next() == last);
            alike.extend(ending.map(|name| Address::new(&stage.name, &name).to_string()));
        }
        if !alike.is_empty() {
            return Err(Error::usage(
                format!("nothing in this run has the address `{what}`"),
                suggest("", alike),
            ));
        }
    }
    Ok(what.to_owned())
}

/// A number as someone wrote it.
#[derive(PartialEq)]
struct Numeral {
    digits: f64,
    decimals: usize,
    is_percent: bool,
}

impl Numeral {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace('−', "-").replace(',', "");
        let bare = text.trim_end_matches('%').trim_end();
        let digits = bare.parse().ok().filter(|digits: &f64| digits.is_finite())?;
        let decimals = bare.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        Some(Self { digits, decimals, is_percent: bare.len() < text.len() })
    }

    /// Whether a value would be written so.
    fn is_rounded_from(&self, value: f64) -> bool {
        let scaled = if self.is_percent { value * 100.0 } else { value };
        format!("{scaled:.*}", self.decimals.min(40)).parse() == Ok(self.digits)
    }
}

/// The numbers that a report prints so or, failing those, the printed numbers and metrics that round to it.
fn by_number(resolver: &Resolver, typed: &str, numeral: &Numeral) -> Result<Vec<Printed>> {
    let mut all: Vec<Printed> = Vec::new();
    for stage in reports(resolver) {
        all.extend(numbers(resolver, stage)?.into_iter().map(|(_, number)| number));
    }
    let is_so_printed = |number: &&Printed| {
        let printed = Numeral::parse(&number.text);
        printed.is_some_and(|printed| {
            Numeral { is_percent: printed.is_percent && numeral.is_percent, ..printed } == *numeral
        })
    };
    let exact: Vec<Printed> = all.iter().filter(is_so_printed).cloned().collect();
    if !exact.is_empty() {
        return Ok(exact);
    }
    for stage in resolver.graph.stages.iter().filter(|stage| stage.variant().is_none()) {
        all.extend(resolver.metrics(stage)?.into_iter().map(|(_, metric)| Printed {
            address: Address::new(&stage.name, &metric.name).to_string(),
            value: metric.value,
            text: typed.to_owned(),
            place: None,
        }));
    }
    all.retain(|number| numeral.is_rounded_from(number.value));
    if all.is_empty() {
        let cause = format!("no report of this run prints {typed}, and no metric rounds to it");
        return Err(Error::usage(
            cause,
            "if it is from an earlier run, name that with `--run`; `rtml-make runs` lists them",
        ));
    }
    Ok(all)
}

fn by_place(resolver: &Resolver, file: &str, line: i64) -> Result<Vec<Printed>> {
    let path = Path::new(file);
    let named = reports(resolver).filter(|stage| path.ends_with(file_name(stage))).collect_vec();
    let in_own_folder =
        named.iter().find(|stage| path.parent().is_some_and(|dir| dir.ends_with(&stage.name)));
    let stage = match (in_own_folder, named.as_slice()) {
        (Some(stage), _) | (None, [stage]) => stage,
        (None, _) if reports(resolver).next().is_none() => {
            return Err(Error::usage("this run made no report", "run `rtml-make build report`"));
        }
        (None, _) => {
            let places = reports(resolver).map(|stage| format!("{}/{}:{line}", stage.name, file_name(stage)));
            return Err(Error::usage(format!("`{file}` is not one report's Markdown"), suggest("", places)));
        }
    };
    let all = numbers(resolver, stage)?;
    match all.iter().map(|(at, _)| *at).min_by_key(|at| at.abs_diff(line)) {
        Some(nearest) if nearest == line => {
            Ok(all.into_iter().filter(|(at, _)| *at == line).map(|(_, number)| number).collect())
        }
        nearest => Err(Error::usage(
            format!("no cited number is on line {line} of {file}"),
            nearest.map_or("the report cites none".to_owned(), |at| format!("the nearest is on line {at}")),
        )),
    }
}

fn reports<'g>(resolver: &Resolver<'g>) -> impl Iterator<Item = &'g Stage> {
    let has_numbers = |stage: &&Stage| matches!(stage.outputs.get("numbers"), Some(Data::Table(_)));
    resolver.graph.stages.iter().filter(|stage| stage.rule == "report").filter(has_numbers)
}

fn file_name(report: &Stage) -> &str {
    report.outputs.get("markdown").and_then(|data| data.as_file().ok()).map_or("", |file| &file.name)
}

/// Every number in a report, with its line.
fn numbers(resolver: &Resolver, report: &Stage) -> Result<Vec<(i64, Printed)>> {
    let table = resolver.blobs.table(report.outputs["numbers"].as_table()?)?;
    let (lines, texts) = (table.ints("line")?, table.texts("text")?);
    let (addresses, values) = (table.texts("address")?, table.floats("value")?);
    let printed = |row: usize| {
        let mut address: Address = addresses[row].parse()?;
        // A report's key holds no stage name, so it calls itself by its rule's.
        if address.stage == report.rule && !report.needs.contains(&address.stage) {
            address.stage.clone_from(&report.name);
        }
        let (text, place) = (texts[row].to_string(), Some(format!("{}:{}", file_name(report), lines[row])));
        Ok((lines[row], Printed { address: address.to_string(), value: values[row], text, place }))
    };
    (0..table.rows()).map(printed).collect()
}
