//! Daily prices in a table: one stock's, or those of all stocks in long or wide form.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::quotes::{Bar, Quotes};
use super::traded::{Basis, NO_SPLITS};
use super::vendor::VENDORS;
use crate::error::Result;
use crate::sources::tabular::{Dialect, Ids, Reading, Row, Sheet, Source, Wanted, check_size, fold};

const DATE: Wanted =
    Wanted::new("date", Reading::Date).or(&["day", "datetime", "timestamp", "datadate", "dlycaldt"]);
const STOCK: Wanted = Wanted::new("ticker", Reading::Text).or(&["symbol", "tic", "id", "cik", "permno"]);
const CLOSE: Wanted = Wanted::new("close", Reading::Float).or(&["close_price", "price"]);
const ADJUSTED: Wanted =
    Wanted::new("adj_close", Reading::Float).or(&["adjusted_close", "adjusted", "close_adj"]);
const SPLIT: Wanted =
    Wanted::new("split_factor", Reading::Float).or(&["stock_splits", "split_coefficient", "split"]);
const DIVIDEND: Wanted = Wanted::new("dividends", Reading::Float);
/// The names that the setting `columns` may map.
pub const COLUMNS: [&str; 6] = [DATE.name, STOCK.name, CLOSE.name, ADJUSTED.name, SPLIT.name, DIVIDEND.name];

/// What the user says of the column `close`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Closes {
    Traded,
    Adjusted,
}

/// How to read tables of prices.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Layout {
    /// What `close` is, where the layout does not show it: `traded`, or `adjusted` for splits and dividends.
    pub closes: Option<Closes>,
    #[serde(flatten)]
    pub dialect: Dialect,
}

/// Reads one stock's table.
pub fn read_one(source: Source, layout: &Layout) -> Result<Quotes> {
    let sheet = Sheet::open_any(source, &layout.dialect, &[&[DATE, CLOSE], &[DATE, ADJUSTED]])?;
    let columns = Columns::of(&sheet)?;
    let mut bars = Vec::new();
    sheet.for_each(&mut |row| columns.bar(row).map(|bar| bars.push(bar)))?;
    if bars.is_empty() {
        return Err(sheet.no_rows());
    }
    columns.quotes(&sheet, sheet.name(), bars, layout)
}

/// Reads a table of many stocks, with a row for each stock and day or a column for each stock. Gives the
/// stocks that are `wanted`, by [`symbol`].
pub fn read_all(
    source: Source,
    layout: &Layout,
    wanted: &dyn Fn(&str) -> bool,
) -> Result<BTreeMap<String, Quotes>> {
    let sheet = Sheet::open(source, &layout.dialect, &[DATE])?;
    let columns = Columns::of(&sheet)?;
    let is_long = columns.close.or(columns.adjusted).is_some();
    let stocks = if is_long { long(&sheet, &columns, wanted)? } else { wide(&sheet, columns.date, wanted)? };
    let mut by_symbol = BTreeMap::<String, Vec<Bar>>::new();
    for (symbol, bars) in stocks.into_iter().filter(|(_, bars)| !bars.is_empty()) {
        by_symbol.entry(symbol).or_default().extend(bars);
    }
    let quotes = |(symbol, bars): (String, Vec<Bar>)| {
        let quotes = columns.quotes(&sheet, &format!("{}, {symbol}", sheet.name()), bars, layout)?;
        Ok((symbol, quotes))
    };
    by_symbol.into_iter().map(quotes).collect()
}

/// The name of the column that dates a table's rows.
pub fn date_column(source: Source, layout: &Layout) -> Result<String> {
    let sheet = Sheet::open(source, &layout.dialect, &[DATE])?;
    Ok(sheet.names()[sheet.column(&DATE)?].clone())
}

/// A ticker or a number, however it is spelled: `brk.b.us` is `BRK-B`, and `0001750` is `1750`.
pub fn symbol(written: &str) -> String {
    let upper = written.trim().to_uppercase();
    let bare = upper.strip_suffix(".US").unwrap_or(&upper);
    bare.parse::<u64>().map_or_else(|_| bare.replace(['.', '/', '_', ' '], "-"), |number| number.to_string())
}

fn long(sheet: &Sheet, columns: &Columns, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<(String, Vec<Bar>)>> {
    let (stock, mut ids, mut kept) = (sheet.column(&STOCK)?, Ids::default(), 0);
    let mut stocks = Vec::<Option<(String, Vec<Bar>)>>::new();
    sheet.for_each(&mut |row| {
        let code = ids.read(row, stock)? as usize;
        if code == stocks.len() {
            let symbol = symbol(&row.text(stock)?);
            stocks.push(wanted(&symbol).then_some((symbol, Vec::new())));
        }
        let Some((_, bars)) = &mut stocks[code] else { return Ok(()) };
        bars.push(columns.bar(row)?);
        kept += 5;
        check_size(row, kept)
    })?;
    if stocks.is_empty() { Err(sheet.no_rows()) } else { Ok(stocks.into_iter().flatten().collect()) }
}

fn wide(sheet: &Sheet, date: usize, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<(String, Vec<Bar>)>> {
    let named =
        sheet.other_columns(&[date])?.into_iter().map(|column| (column, symbol(&sheet.names()[column])));
    let (columns, mut stocks): (Vec<usize>, Vec<_>) = named
        .filter(|(_, symbol)| wanted(symbol))
        .map(|(column, symbol)| (column, (symbol, Vec::new())))
        .unzip();
    let mut kept = 0;
    sheet.for_each(&mut |row| {
        let day = row.date(date)?.ok_or_else(|| row.unfilled(date))?;
        for (&column, (_, bars)) in columns.iter().zip(&mut stocks) {
            let close = row.number(column)?;
            if !close.is_nan() {
                bars.push(Bar { day, close, adjusted: f64::NAN, split: f64::NAN, dividend: f64::NAN });
                kept += 5;
            }
        }
        check_size(row, kept)
    })?;
    Ok(stocks)
}

struct Columns {
    date: usize,
    close: Option<usize>,
    adjusted: Option<usize>,
    split: Option<usize>,
    dividend: Option<usize>,
}

impl Columns {
    fn of(sheet: &Sheet) -> Result<Self> {
        Ok(Self {
            date: sheet.column(&DATE)?,
            close: sheet.find(&CLOSE)?,
            adjusted: sheet.find(&ADJUSTED)?,
            split: sheet.find(&SPLIT)?,
            dividend: sheet.find(&DIVIDEND)?,
        })
    }

    fn bar(&self, row: &Row) -> Result<Bar> {
        let number = |column: Option<usize>| column.map_or(Ok(f64::NAN), |column| row.number(column));
        Ok(Bar {
            day: row.date(self.date)?.ok_or_else(|| row.unfilled(self.date))?,
            close: number(self.close)?,
            adjusted: number(self.adjusted)?,
            split: number(self.split)?,
            dividend: number(self.dividend)?,
        })
    }

    fn quotes(&self, sheet: &Sheet, shown: &str, mut bars: Vec<Bar>, layout: &Layout) -> Result<Quotes> {
        let names: Vec<String> = sheet.names().iter().map(|name| fold(name)).collect();
        let vendors = || VENDORS.iter().find_map(|vendor| (vendor.table)(&names, &bars));
        let basis = match (layout.closes, self.close, self.adjusted) {
            (_, None, Some(_)) | (Some(Closes::Adjusted), ..) => NO_SPLITS,
            (Some(Closes::Traded), _, Some(_)) if self.split.is_some() => Basis::Traded,
            (Some(Closes::Traded), _, Some(_)) => Basis::TradedWithoutSplits,
            (None, _, Some(_)) => vendors().unwrap_or(Basis::Unusable(
                "nothing shows that the closes are as traded; if they are, set `closes: traded`",
            )),
            (closes, _, None) => vendors().filter(|_| closes.is_none()).ok_or_else(|| {
                let cause = "there is no adjusted close, without which a split would count as a loss";
                let remedy = "name its column with `columns: {adj_close: NAME}`, or set `closes: adjusted` \
                              if these closes are adjusted for splits and dividends";
                sheet.header_error(cause, remedy)
            })?,
        };
        if self.adjusted.is_none() {
            bars.iter_mut().for_each(|bar| bar.adjusted = bar.close);
        }
        Ok(Quotes { simulated: sheet.is_simulated(), ..Quotes::new(shown, bars, basis)? })
    }
}
