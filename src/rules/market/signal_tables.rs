//! The two tables that a rule of signals gives: the signals, and the facts behind each.

use rayon::prelude::*;

use crate::error::Result;
use crate::finance::signals::evidence::{Definition, Evidence, Figure};
use crate::record::{Context, Data, Port, TableRef};
use crate::table::{Column, Table, Text};

const FACT_COLUMNS: [&str; 13] = [
    "id", "year", "signal", "formula", "role", "tag", "value", "start", "end", "accn", "form", "filed",
    "source",
];

/// One company's signals in one year.
pub struct FirmYear {
    /// The company's row in the table of companies.
    pub company: usize,
    pub year: i32,
    values: Vec<f64>,
    facts: Vec<FactRow>,
}

/// Evidence that has outlived the file that it was read from.
struct FactRow {
    signal: usize,
    evidence: Evidence<'static>,
    filing: Option<(jiff::civil::Date, Text, Text)>,
}

impl FirmYear {
    pub fn new(company: usize, year: i32, figures: &[Option<Figure>]) -> Self {
        let values =
            figures.iter().map(|figure| figure.as_ref().map_or(f64::NAN, |figure| figure.value)).collect();
        let mut facts = Vec::new();
        for (signal, figure) in figures.iter().enumerate() {
            for &Evidence { role, tag, value, start, end, filing } in
                figure.iter().flat_map(|figure| &figure.evidence)
            {
                let filing = filing.map(|filing| (filing.filed, filing.accn.into(), filing.form.into()));
                facts.push(FactRow {
                    signal,
                    evidence: Evidence { role, tag, value, start, end, filing: None },
                    filing,
                });
            }
        }
        Self { company, year, values, facts }
    }
}

/// The ports `signals` and `facts`.
pub fn ports(signals: &[Definition]) -> [Port; 2] {
    let columns: Vec<&str> =
        ["id", "year"].into_iter().chain(signals.iter().map(|signal| signal.name)).collect();
    [
        Port::table("signals", &columns, "The signals of each company and year that has a June close"),
        Port::table("facts", &FACT_COLUMNS, "What each signal was computed from"),
    ]
}

/// What the rows of a rule's tables refer to.
pub struct Companies<'a> {
    /// In ascending order.
    pub ids: &'a Column,
    /// The name of the file that a company's fact is in, given whether it was filed or quoted.
    pub source: &'a (dyn Fn(usize, bool) -> Text + Sync),
}

/// Gives `signals` and `facts`, from rows in order of year and company.
pub fn put(
    node: &mut Context,
    signals: &[Definition],
    companies: &Companies,
    rows: &[FirmYear],
) -> Result<()> {
    let mut wide = keyed(companies.ids, rows.iter().map(|row| (row.company, row.year)));
    for (index, signal) in signals.iter().enumerate() {
        wide = wide.with(signal.name, column(rows, |row| row.values[index]));
    }
    node.put_table("signals", &wide)?;

    // The facts outnumber the signals many times, so each year's are stored by a thread of their own.
    let blobs = node.blobs();
    let years = rows.par_chunk_by(|a, b| a.year == b.year);
    let stored: Vec<TableRef> =
        years.map(|year| blobs.put_table(&facts(signals, companies, year))).collect::<Result<_>>()?;
    let parts = stored.into_iter().flat_map(|year| year.parts).collect();
    node.put(
        "facts",
        Data::Table(TableRef { schema: facts(signals, companies, &[]).schema().into(), parts }),
    );
    Ok(())
}

fn facts(signals: &[Definition], companies: &Companies, rows: &[FirmYear]) -> Table {
    let facts: Vec<(&FirmYear, &FactRow)> =
        rows.iter().flat_map(|row| row.facts.iter().map(move |fact| (row, fact))).collect();
    // The words are a few dozen constants, which are quickest told apart by where they lie.
    let repeated = |word: &dyn Fn(&FactRow) -> &'static str| {
        let mut seen = Vec::<(&str, Text)>::new();
        column(&facts, |(_, fact)| {
            let word = word(fact);
            let place =
                seen.iter().position(|(earlier, _)| std::ptr::eq(*earlier, word)).unwrap_or_else(|| {
                    seen.push((word, word.into()));
                    seen.len() - 1
                });
            seen[place].1.clone()
        })
    };
    let none = Text::from("");
    keyed(companies.ids, facts.iter().map(|(row, _)| (row.company, row.year)))
        .with("signal", repeated(&|fact| signals[fact.signal].name))
        .with("formula", repeated(&|fact| signals[fact.signal].formula))
        .with("role", repeated(&|fact| fact.evidence.role))
        .with("tag", repeated(&|fact| fact.evidence.tag))
        .with("value", column(&facts, |(_, fact)| fact.evidence.value))
        .with("start", column(&facts, |(_, fact)| fact.evidence.start))
        .with("end", column(&facts, |(_, fact)| fact.evidence.end))
        .with(
            "accn",
            column(&facts, |(_, fact)| fact.filing.as_ref().map_or(&none, |filing| &filing.1).clone()),
        )
        .with(
            "form",
            column(&facts, |(_, fact)| fact.filing.as_ref().map_or(&none, |filing| &filing.2).clone()),
        )
        .with("filed", column(&facts, |(_, fact)| fact.filing.as_ref().map(|filing| filing.0)))
        .with("source", column(&facts, |(row, fact)| (companies.source)(row.company, fact.filing.is_some())))
}

/// The columns `id` and `year`, from each row's company and year.
pub fn keyed(ids: &Column, rows: impl Iterator<Item = (usize, i32)>) -> Table {
    let (companies, years): (Vec<usize>, Vec<i32>) = rows.unzip();
    Table::new().with("id", ids.take(&companies)).with("year", years)
}

/// One value from each row.
pub fn column<R, T>(rows: &[R], value: impl FnMut(&R) -> T) -> Vec<T> {
    rows.iter().map(value).collect()
}
