//! One stock's file of daily prices, from any vendor. The layout is told by content, not by name.

use std::fmt::Write;

use jiff::civil::Date;

use super::quotes::Quotes;
use super::table::{self, Layout, symbol};
use super::vendor::{Json, VENDORS};
use crate::error::{Error, Result};
use crate::sources::public::json;
use crate::sources::public::packed::{cut_table, repack, unpack};
use crate::sources::tabular::Source;

const FORMATS: [&str; 6] = ["csv", "tsv", "txt", "json", "parquet", "xlsx"];

/// The [`symbol`] of the stock whose file has this name: `AAPL.csv.gz`, `nasdaq/aapl.us.txt`.
pub fn symbol_of_file(path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?.to_lowercase();
    let name = name.strip_suffix(".gz").or(name.strip_suffix(".zip")).unwrap_or(&name);
    name.rsplit_once('.').filter(|(_, format)| FORMATS.contains(format)).map(|(stem, _)| symbol(stem))
}

/// Reads a file, which may be gzipped or zipped. A vendor's reply that lists no day gives no quotes.
pub fn read(shown: &str, bytes: &[u8], layout: &Layout) -> Result<Quotes> {
    let content = unpack(shown, bytes)?;
    let Some(reply) = reply_in(&content) else {
        return table::read_one(Source::bytes(shown, content), layout);
    };
    let (bars, basis) = (reply.read)(shown, &content)?;
    Quotes::new(shown, bars, basis)
}

/// The same file with only the days up to `day`, or nothing if there are none.
///
/// Closes that are adjusted for later splits cannot outlive those splits' rows, so such a file comes back
/// as a table of the traded prices.
pub fn cut(shown: &str, bytes: &[u8], layout: &Layout, day: Date) -> Result<Option<Vec<u8>>> {
    let (quotes, content) = (read(shown, bytes, layout)?, unpack(shown, bytes)?);
    if quotes.days.first().is_none_or(|&first| first > day) {
        return Ok(None);
    }
    let cut = match reply_in(&content).map(|reply| reply.cut) {
        _ if quotes.recovered => as_table(&quotes, day),
        Some(None) => as_table(&quotes, day),
        Some(Some(cut)) => cut(shown, &content, day)?,
        None => return cut_all(shown, bytes, layout, day).map(Some),
    };
    repack(shown, bytes, cut).map(Some)
}

/// A table of prices, of one stock or of many, with only the days up to `day`.
pub fn cut_all(shown: &str, bytes: &[u8], layout: &Layout, day: Date) -> Result<Vec<u8>> {
    let column = table::date_column(Source::bytes(shown, bytes.to_vec()), layout)?;
    cut_table(shown, bytes, &layout.dialect, Some(&column), day)
}

/// The error for a file in which no day has a price.
pub fn no_prices(shown: &str) -> Error {
    Error::input(
        shown,
        "no day has an adjusted close",
        "download it again, or remove it to leave the stock out",
    )
}

fn reply_in(content: &[u8]) -> Option<&'static Json> {
    let first = json::body(content).first()?;
    VENDORS.iter().filter_map(|vendor| vendor.json.as_ref()).find(|reply| reply.opens == *first)
}

fn as_table(quotes: &Quotes, last: Date) -> Vec<u8> {
    let mut rows = std::collections::BTreeMap::new();
    for (index, &day) in quotes.days.iter().enumerate() {
        rows.insert(day, [quotes.traded[index], quotes.adjusted[index], 1.0]);
    }
    for &(day, factor) in &quotes.splits {
        rows.entry(day).or_insert([f64::NAN; 3])[2] = factor;
    }
    let mut text = String::from("date,close,adj_close,split_factor\n");
    for (day, [close, adjusted, split]) in rows.range(..=last) {
        _ = writeln!(text, "{day},{close},{adjusted},{split}");
    }
    text.into_bytes()
}
