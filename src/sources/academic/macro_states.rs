//! Monthly series that describe the state of the market: FRED's, Baker and Wurgler's sentiment, and Pastor and
//! Stambaugh's liquidity.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::finance::calendar::month_of;
use crate::finance::study::statistics::mean;
use crate::sources::tabular::{Dialect, Duplicates, Reading, SIMULATED, Sheet, Source, Wanted};

/// One value for each month that has one.
#[derive(Debug)]
pub struct Series {
    pub by_month: BTreeMap<i64, f64>,
    pub is_simulated: bool,
}

/// A FRED series, of which `id` is the name. A daily one gives each month's mean.
pub fn fred(source: Source, id: &str) -> Result<Series> {
    let day = Wanted::new("date", Reading::Date).or(&["observation_date"]).filled();
    let wanted = [day, Wanted::new(id, Reading::Float).or(&["value"])];
    let sheet = Sheet::open(source, &Dialect::default(), &wanted)?;
    let table = sheet.sorted_unique(sheet.read(&wanted)?, &["date"])?;
    let values =
        table.dates("date")?.iter().flatten().zip(table.floats(id)?).filter(|(_, value)| value.is_finite());
    let months = values.chunk_by(|&(&day, _)| month_of(day));
    let means =
        months.into_iter().map(|(month, days)| (month, mean(&days.map(|(_, &value)| value).collect_vec())));
    finish(&sheet, means.collect())
}

/// The sentiment index, or the one that is orthogonal to the business cycle.
pub fn sentiment(source: Source, orthogonal: bool) -> Result<Series> {
    let month = Wanted::new("month", Reading::Month).or(&["yearmo", "yyyymm", "date"]);
    let plain = Wanted::new("SENT", Reading::Float);
    let sheet = Sheet::open(source, &Dialect::default(), &[month, plain])?;
    // Older editions mark the orthogonal index by a caret alone.
    let caret = sheet.names().iter().position(|name| name.eq_ignore_ascii_case("SENT^"));
    let index = match caret.filter(|_| orthogonal) {
        Some(column) => column,
        None => sheet.column(&if orthogonal { Wanted::new("SENT_ORTH", Reading::Float) } else { plain })?,
    };
    let month = sheet.column(&month)?;
    let (mut lines, mut by_month, mut duplicates) = (BTreeMap::new(), BTreeMap::new(), Duplicates::default());
    sheet.for_each(&mut |row| {
        let value = row.number(index)?;
        if value.is_finite() {
            let month = row.month(month)?.ok_or_else(|| row.unfilled(month))?;
            by_month.insert(month, value);
            if let Some(earlier) = lines.insert(month, row.line) {
                duplicates.add(earlier, row.line, &|| format!("month {month}"));
            }
        }
        Ok(())
    })?;
    duplicates.refuse(&sheet, "month")?;
    finish(&sheet, by_month)
}

/// The level of aggregate liquidity, from a text whose comments, the header among them, start with `%`.
pub fn liquidity(source: Source) -> Result<Series> {
    const MISSING: f64 = -99.0;
    const LARGEST: u64 = 16 << 20;
    let name = source.name().to_owned();
    let bytes = source.unpacked(LARGEST)?;
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let (mut by_month, mut is_simulated) = (BTreeMap::new(), false);
    for (index, line) in text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).enumerate() {
        if line.is_empty() || line.starts_with('%') {
            is_simulated |= line.contains(SIMULATED);
            continue;
        }
        let fault = |cause| Error::input(format!("{name}:{}", index + 1), cause, "download the file again");
        let fields = line.split_whitespace().collect_tuple();
        let read = fields
            .and_then(|(month, level, _, _)| Some((month.parse::<i64>().ok()?, level.parse::<f64>().ok()?)));
        let is_sound = |&(month, level): &(i64, f64)| {
            (190_001..230_000).contains(&month) && (1..=12).contains(&(month % 100)) && level.is_finite()
        };
        let (month, level) =
            read.filter(is_sound).ok_or_else(|| fault("this is not a month and three numbers"))?;
        if level != MISSING && by_month.insert(month, level).is_some() {
            return Err(fault("this month was given before"));
        }
    }
    if by_month.is_empty() {
        return Err(Error::input(name, "the file holds no month", "download it again"));
    }
    Ok(Series { by_month, is_simulated })
}

fn finish(sheet: &Sheet, by_month: BTreeMap<i64, f64>) -> Result<Series> {
    if by_month.is_empty() {
        Err(sheet.no_rows())
    } else {
        Ok(Series { by_month, is_simulated: sheet.is_simulated() })
    }
}
