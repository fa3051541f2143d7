//! Kenneth French's files of monthly factors: free text, the monthly table, and then an annual one.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;
use jiff::civil::Date;

use super::monthly::Monthly;
use super::packed::{repack, unpack};
use crate::error::{At, Result};
use crate::finance::calendar::last_whole_month;
use crate::sources::tabular::{Dialect, Reading, Row, SIMULATED, Sheet, Source, Wanted, fold};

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
    let (sheet, above) = monthly_table(shown, &lines)?;
    let column = sheet.column(&MONTH)?;
    let mut monthly = Monthly::read(&sheet, &FACTORS, &|row| month(row, column))?;

    let preamble = lines[..above].join(" ");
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
    let (sheet, above) = monthly_table(shown, &lines)?;
    let column = sheet.column(&MONTH)?;
    let mut kept = lines[..above].to_vec();
    sheet.for_each(&mut |row| {
        if month(row, column)? <= last_whole_month(day) {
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
    if matches!(row.whole(column), Ok(Some(10_000_000..))) {
        return Err(row.error(column, "is a day", "download the monthly file, not the daily one"));
    }
    row.month(column)?.ok_or_else(|| row.unfilled(column))
}

/// The file down to the end of its first table, and how many lines come before that table's rows.
fn monthly_table(shown: &str, lines: &[&str]) -> Result<(Sheet, usize)> {
    let names_a_factor = |field: &str| matches!(fold(field).as_str(), "mktrf" | "mkt" | "mom" | "umd");
    let above = lines.iter().position(|line| line.split([',', ';', '\t', '|']).any(names_a_factor));
    let above = above.map_or(lines.len(), |header| header + 1);
    let in_table =
        |line: &&&str| !["annual", "copyright"].iter().any(|word| line.to_lowercase().contains(word));
    let end = above + lines[above..].iter().take_while(in_table).count();
    let source = Source::bytes(shown, lines[..end].join("\n").into_bytes());
    Ok((Sheet::open_any(source, &Dialect::default(), &[&[MONTH, MARKET], &[MONTH, MOMENTUM]])?, above))
}
