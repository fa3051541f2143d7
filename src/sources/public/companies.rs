//! A list of the companies that a study may use.

use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted};
use crate::table::MISSING_INT;

const COLUMNS: [Wanted; 3] = [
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

/// Reads a table with one row for each CIK.
pub fn read(shown: &str, bytes: Vec<u8>, dialect: &Dialect) -> Result<List> {
    let sheet = Sheet::open(Source::bytes(shown, bytes), dialect, &COLUMNS)?;
    let table = sheet.sorted_unique(sheet.read(&COLUMNS)?, &["cik"])?;
    if table.rows() == 0 {
        return Err(sheet.no_rows());
    }
    let rows = itertools::izip!(table.ints("cik")?, table.texts("ticker")?, table.ints("sic")?);
    let company = |(&cik, ticker, &sic): (&i64, &crate::table::Text, &i64)| Company {
        cik,
        ticker: ticker.to_string(),
        sic: Some(sic).filter(|&sic| sic != MISSING_INT),
    };
    Ok(List { companies: rows.map(company).collect(), simulated: sheet.is_simulated() })
}
