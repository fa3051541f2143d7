//! Kenneth French's files of monthly factors: free text, the monthly table, and then an annual one.

use std::io::Read;
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytes;
use jiff::civil::Date;

use super::monthly::Monthly;
use super::packed::{repack, unpack};
use crate::error::{At, Error, Result};
use crate::sources::tabular::{Dialect, Reading, Row, SIMULATED, Sheet, Source, Wanted};

const MONTH: Wanted = Wanted::new("month", Reading::Month).or(&["", "date", "yyyymm"]);
const MARKET: Wanted = Wanted::new("mkt", Reading::Float).or(&["Mkt-RF"]);
const MOMENTUM: Wanted = Wanted::new("mom", Reading::Float).or(&["umd"]);
const FACTORS: [Wanted; 7] =
    [MARKET, factor("smb"), factor("hml"), factor("rmw"), factor("cma"), MOMENTUM, factor("rf")];

const fn factor(name: &'static str) -> Wanted<'static> {
    Wanted::new(name, Reading::Float)
}

/// Reads the three-factor, five-factor or momentum file, zipped or not.
pub fn read(shown: &str, bytes: &[u8]) -> Result<Monthly> {
    let text = text(shown, bytes)?;
    let lines: Vec<&str> = text.lines().collect();
    let (sheet, rows) = monthly_table(shown, &lines)?;
    let column = sheet.column(&MONTH)?;
    let mut monthly = Monthly::read(&sheet, &FACTORS, &|row| month(row, column))?;

    let preamble = lines[..rows.start].join(" ");
    if let Some(release) =
        preamble.split_once(" CRSP database").and_then(|(before, _)| before.rsplit(' ').next())
    {
        monthly.vintage = format!("{release} CRSP database");
    }
    monthly.simulated |= preamble.contains(SIMULATED);
    Ok(monthly)
}

/// The same file with only the months that were over by `day`, and without the annual table.
pub fn cut(shown: &str, bytes: &[u8], day: Date) -> Result<Vec<u8>> {
    let text = text(shown, bytes)?;
    let lines: Vec<&str> = text.lines().collect();
    let (sheet, rows) = monthly_table(shown, &lines)?;
    let column = sheet.column(&MONTH)?;
    let this_month = i64::from(day.year()) * 100 + i64::from(day.month());
    let mut kept = lines[..rows.start].to_vec();
    sheet.for_each(&mut |row| {
        if month(row, column)? < this_month + i64::from(day == day.last_of_month()) {
            kept.push(lines[row.line as usize - 1]);
        }
        Ok(())
    })?;
    repack(shown, bytes, (kept.join("\r\n") + "\r\n").into_bytes())
}

fn text(shown: &str, bytes: &[u8]) -> Result<String> {
    let mut text = Vec::new();
    DecodeReaderBytes::new(&*unpack(shown, bytes)?).read_to_end(&mut text).at(shown)?;
    Ok(String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n"))
}

fn month(row: &Row, column: usize) -> Result<i64> {
    if row.text(column)?.len() == "YYYYMMDD".len() && row.whole(column).is_ok() {
        return Err(row.error(column, "is a day", "download the monthly file, not the daily one"));
    }
    row.month(column)?.ok_or_else(|| row.unfilled(column))
}

/// The file down to the end of its first table, and which of the lines are that table's rows.
fn monthly_table(shown: &str, lines: &[&str]) -> Result<(Sheet, Range<usize>)> {
    let says = |line: &str, word: &str| line.to_lowercase().contains(word);
    let is_row = |line: &str| {
        line.contains(|c: char| c.is_ascii_digit()) && line.matches(char::is_alphabetic).count() < 4
    };
    let start = lines
        .iter()
        .position(|line| is_row(line) && line.contains([',', ';', '\t', '|']))
        .ok_or_else(|| {
            let empty = lines.iter().all(|line| line.trim().is_empty());
            Error::input(
                shown,
                if empty { "the file is empty" } else { "it has no table of months" },
                "download it again",
            )
        })?;
    let ends_table = |line: &&str| says(line, "annual") || says(line, "copyright");
    let end = start + lines[start..].iter().position(ends_table).unwrap_or(lines.len() - start);
    let source = Source::bytes(shown, lines[..end].join("\n").into_bytes());
    Ok((Sheet::open_any(source, &Dialect::default(), &[&[MONTH, MARKET], &[MONTH, MOMENTUM]])?, start..end))
}
