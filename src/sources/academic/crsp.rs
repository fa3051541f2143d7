//! CRSP's monthly stock file, in the legacy or the CIZ format, with its delisting returns.

use std::collections::BTreeMap;

use super::security::{PERMNO, Security, SecurityColumns, coded, permno};
use crate::error::Result;
use crate::finance::calendar::add_months;
use crate::sources::tabular::{Dialect, Duplicates, Reading, Row, Sheet, Source, Wanted, check_size};

const MONTH: Wanted = Wanted::new("month", Reading::Month).or(&["mthcaldt", "date", "yyyymm", "caldt"]);
const RETURN: Wanted = Wanted::new("ret", Reading::Float).or(&["mthret"]);
const PRICE: Wanted = Wanted::new("prc", Reading::Float).or(&["mthprc", "altprc", "price"]);
const SHARES: Wanted = Wanted::new("shrout", Reading::Float).optional();
const DELISTING_RETURN: Wanted = Wanted::new("dlret", Reading::Float).or(&["delret"]);
const DELISTING_MONTH: Wanted = Wanted::new("dlstdt", Reading::Month).or(&["delistingdt", "date"]);

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 6] = ["permno", "month", "ret", "prc", "shrout", "dlret"];

/// The numbers by which CRSP says why a return is missing.
const MISSING_RETURNS: [f64; 6] = [-44.0, -55.0, -66.0, -77.0, -88.0, -99.0];

const STILL_TRADING: f64 = 100.0;

/// The values of `mthdelflg` for which `mthret` already holds the delisting return.
const INCLUDED: [&str; 3] = ["A", "P", "V"];

/// One security in one month.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StockMonth {
    pub permno: i64,
    pub month: i64,
    /// As the file gives it.
    pub ret: Option<f64>,
    /// The last trade, or the midpoint of bid and ask.
    pub price: Option<f64>,
    /// In dollars.
    pub market_value: Option<f64>,
    pub security: Security,
    pub delisting: Delisting,
}

/// What is known of a delisting in a month.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delisting {
    happened: bool,
    ret: Option<f64>,
    for_performance: bool,
    /// Whether this month's return, or the next one's, already holds it.
    included: bool,
}

impl StockMonth {
    /// The month's return with any delisting return. `assumed` stands for one that is missing after a
    /// delisting for poor performance.
    pub fn total_return(&self, assumed: f64) -> Option<f64> {
        match (self.ret, self.delisting_return(assumed)) {
            (Some(ret), Some(delisting)) => Some((1.0 + ret) * (1.0 + delisting) - 1.0),
            (ret, delisting) => ret.or(delisting),
        }
    }

    /// The delisting return that is still to be compounded.
    pub fn delisting_return(&self, assumed: f64) -> Option<f64> {
        let Delisting { ret, for_performance, included, .. } = self.delisting;
        ret.or(for_performance.then_some(assumed)).filter(|_| !(included && self.ret.is_some()))
    }

    /// Whether the file says that it left the exchange in this month.
    pub fn is_delisted(&self) -> bool {
        self.delisting.happened
    }

    /// Whether its delisting return is the assumed one.
    pub fn is_assumed(&self) -> bool {
        self.delisting.for_performance && self.delisting.ret.is_none()
    }
}

/// A monthly export.
pub struct Export {
    /// In order of permno and month.
    pub months: Vec<StockMonth>,
    pub is_ciz: bool,
    /// Whether it can hold delisting returns at all.
    pub has_delistings: bool,
    pub is_simulated: bool,
}

impl Export {
    pub fn read(source: Source, dialect: &Dialect) -> Result<Self> {
        let sheet = Sheet::open(
            source,
            dialect,
            &[PERMNO, MONTH, RETURN, PRICE, SHARES, DELISTING_RETURN.optional()],
        )?;
        let [id, month, ret, price] = [PERMNO, MONTH, RETURN, PRICE].map(|wanted| sheet.column(&wanted));
        let (id, month, ret, price) = (id?, month?, ret?, price?);
        let is_ciz = sheet.named("mthret") == Some(ret);
        let (shares, cap, flag) = (sheet.find(&SHARES)?, sheet.named("mthcap"), sheet.named("mthdelflg"));
        let (securities, delistings) = (SecurityColumns::of(&sheet), DelistingColumns::of(&sheet)?);
        let mut months = Vec::new();
        sheet.for_each(&mut |row| {
            // A negative price is a midpoint, and 0 is none.
            let price = coded(row, Some(price))?.map(f64::abs).filter(|&price| price > 0.0);
            let thousands =
                coded(row, cap)?.or(coded(row, shares)?.zip(price).map(|(shares, price)| shares * price));
            let flag = flag.map(|column| row.text(column)).transpose()?;
            let flagged = flag.map(|flag| INCLUDED.iter().any(|value| value.eq_ignore_ascii_case(&flag)));
            let mut delisting = delistings.read(row)?;
            delisting.included = is_ciz && flagged != Some(false);
            delisting.happened |= flagged == Some(true);
            let stock = StockMonth {
                permno: permno(row, id)?,
                month: row.month(month)?.ok_or_else(|| row.unfilled(month))?,
                ret: read_return(row, Some(ret))?,
                price,
                market_value: thousands.filter(|&value| value > 0.0).map(|value| 1000.0 * value),
                security: securities.read(row)?,
                delisting,
            };
            months.push((stock, row.line));
            check_size(row, 16 * months.len())
        })?;
        if months.is_empty() {
            return Err(sheet.no_rows());
        }
        let has_delistings = is_ciz || delistings.ret.is_some();
        let mut months = unique(&sheet, months)?;
        count_delistings_once(&mut months);
        Ok(Self { months, is_ciz, has_delistings, is_simulated: sheet.is_simulated() })
    }

    /// Takes delisting returns from a table of their own, such as `msedelist` or `stkdelists`.
    pub fn add_delistings(&mut self, source: Source) -> Result<()> {
        let sheet = Sheet::open(source, &Dialect::default(), &[PERMNO, DELISTING_MONTH, DELISTING_RETURN])?;
        let (id, month, columns) =
            (sheet.column(&PERMNO)?, sheet.column(&DELISTING_MONTH)?, DelistingColumns::of(&sheet)?);
        let (mut delistings, mut duplicates) = (BTreeMap::new(), Duplicates::default());
        sheet.for_each(&mut |row| {
            let (permno, delisting) = (permno(row, id)?, columns.read(row)?);
            if delisting.happened {
                let month = row.month(month)?.ok_or_else(|| row.unfilled(month))?;
                if let Some((_, earlier)) = delistings.insert((permno, month), (delisting, row.line)) {
                    duplicates.add(earlier, row.line, &|| format!("permno {permno}, month {month}"));
                }
            }
            Ok(())
        })?;
        duplicates.refuse(&sheet, "delisting")?;
        let mut added = Vec::new();
        for ((permno, month), (delisting, _)) in delistings {
            let place = self.months.partition_point(|stock| (stock.permno, stock.month) <= (permno, month));
            let Some(last) = self.months[..place].last_mut().filter(|stock| stock.permno == permno) else {
                continue;
            };
            if last.month == month {
                last.delisting = Delisting { included: last.delisting.included, ..delisting };
            } else if add_months(last.month, 1) == month && !last.delisting.included {
                // The legacy file can end with the last month of trading.
                added.push(StockMonth { permno, month, delisting, ..StockMonth::default() });
            }
        }
        self.months.extend(added);
        self.months.sort_by_key(|stock| (stock.permno, stock.month));
        self.has_delistings = true;
        Ok(())
    }
}

/// CIZ may put the payoff of a delisting at a month's end into the next month's return.
fn count_delistings_once(months: &mut [StockMonth]) {
    for row in 1..months.len() {
        let StockMonth { permno, delisting, .. } = months[row];
        if months[row - 1].permno == permno && delisting.happened && delisting.included {
            months[row - 1].delisting.included = true;
        }
    }
}

struct DelistingColumns {
    ret: Option<usize>,
    code: Option<usize>,
}

impl DelistingColumns {
    fn of(sheet: &Sheet) -> Result<Self> {
        Ok(Self { ret: sheet.find(&DELISTING_RETURN)?, code: sheet.named("dlstcd") })
    }

    fn read(&self, row: &Row) -> Result<Delisting> {
        let (ret, code) = (read_return(row, self.ret)?, coded(row, self.code)?.unwrap_or(STILL_TRADING));
        let for_performance = code == 500.0 || (520.0..=584.0).contains(&code);
        Ok(Delisting { happened: ret.is_some() || code >= 200.0, ret, for_performance, included: false })
    }
}

fn read_return(row: &Row, column: Option<usize>) -> Result<Option<f64>> {
    match (coded(row, column)?.filter(|ret| !MISSING_RETURNS.contains(ret)), column) {
        (Some(ret), Some(column)) if ret < -1.0 => Err(row.error(
            column,
            "is a loss of over 100%, or a percentage",
            "give returns as decimals, as CRSP does",
        )),
        (ret, _) => Ok(ret),
    }
}

/// An export with distributions repeats a month for each of them. Rows that disagree are refused.
fn unique(sheet: &Sheet, mut months: Vec<(StockMonth, u64)>) -> Result<Vec<StockMonth>> {
    months.sort_unstable_by_key(|(stock, line)| (stock.permno, stock.month, *line));
    let mut duplicates = Duplicates::default();
    months.dedup_by(|(stock, line), (kept, earlier)| {
        let is_repeat = (stock.permno, stock.month) == (kept.permno, kept.month);
        if is_repeat && stock != kept {
            duplicates.add(*earlier, *line, &|| format!("permno {}, month {}", stock.permno, stock.month));
        }
        is_repeat
    });
    duplicates.refuse(sheet, "permno and month")?;
    Ok(months.into_iter().map(|(stock, _)| stock).collect())
}
