//! A list of the companies that a study may use.

use std::collections::HashMap;

use super::prices::table::symbol;
use crate::error::Result;
use crate::sources::tabular::{Dialect, Duplicates, Reading, Sheet, Source, Wanted};
use crate::table::MISSING_INT;

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 3] = ["cik", "ticker", "sic"];

const WANTED: [Wanted; 3] = [
    Wanted::new("cik", Reading::Int).or(&["cik_str", "id"]).filled(),
    Wanted::new("ticker", Reading::Text).or(&["symbol"]).filled(),
    Wanted::new("sic", Reading::Int).or(&["sic_code", "siccd"]),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Company {
    pub cik: i64,
    pub ticker: String,
    pub sic: Option<i64>,
}

#[derive(Debug)]
pub struct List {
    /// In order of CIK.
    pub companies: Vec<Company>,
    pub simulated: bool,
}

/// Whether a SIC code is that of a bank, an insurer or another financial company.
pub fn is_financial(sic: i64) -> bool {
    (6000..=6999).contains(&sic)
}

/// Reads a table with one row for each CIK and ticker.
pub fn read(shown: &str, bytes: Vec<u8>, dialect: &Dialect) -> Result<List> {
    let sheet = Sheet::open(Source::bytes(shown, bytes), dialect, &WANTED)?;
    let rows = sheet.read(&WANTED)?;
    if rows.lines.is_empty() {
        return Err(sheet.no_rows());
    }
    // Prices are found by ticker, so two companies with one would hold the same stock twice.
    let (mut lines, mut shared) = (HashMap::new(), Duplicates::default());
    for (ticker, &line) in rows.table.texts("ticker")?.iter().zip(&rows.lines) {
        if let Some(earlier) = lines.insert(symbol(ticker), line) {
            shared.add(earlier, line, &|| format!("ticker {ticker}"));
        }
    }
    let table = sheet.sorted_unique(rows, &["cik"])?;
    shared.refuse(&sheet, "ticker")?;
    let rows = itertools::izip!(table.ints("cik")?, table.texts("ticker")?, table.ints("sic")?);
    let company = |(&cik, ticker, &sic): (&i64, &crate::table::Text, &i64)| Company {
        cik,
        ticker: ticker.to_string(),
        sic: Some(sic).filter(|&sic| sic != MISSING_INT),
    };
    Ok(List { companies: rows.map(company).collect(), simulated: sheet.is_simulated() })
}
