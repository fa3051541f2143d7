//! Hou, Xue and Zhang's monthly q factors, from global-q.org.

use jiff::civil::Date;

use super::monthly::Monthly;
use super::packed::{cut_table, unpack};
use crate::error::Result;
use crate::sources::tabular::{Dialect, Period, Reading, Sheet, Source, Wanted};

const FACTORS: [Wanted; 4] = [
    Wanted::new("mkt", Reading::Float).or(&["R_MKT"]),
    Wanted::new("me", Reading::Float).or(&["R_ME"]),
    Wanted::new("ia", Reading::Float).or(&["R_IA"]),
    Wanted::new("roe", Reading::Float).or(&["R_ROE"]),
];

/// Reads the four factors of the q model.
pub fn read(shown: &str, bytes: &[u8]) -> Result<Monthly> {
    let source = Source::bytes(shown, unpack(shown, bytes)?);
    let sheet = Sheet::open(source, &Dialect::default(), &FACTORS)?;
    let period = Period::of(&sheet)?;
    Monthly::read(&sheet, &FACTORS, &|row| period.month(row))
}

/// The same file with only the months that were over by `day`.
pub fn cut(shown: &str, bytes: &[u8], day: Date) -> Result<Vec<u8>> {
    cut_table(shown, bytes, &Dialect::default(), None, day)
}
