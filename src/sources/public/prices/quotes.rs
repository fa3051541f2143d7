//! One stock's daily closes: as a vendor wrote them, and as the study uses them.

use jiff::civil::Date;

use super::traded::{self, Basis};
use crate::error::{Error, Result};

/// A factor that is repeated on this many days is a running adjustment, and no split.
const RUNNING_FACTOR_DAYS: usize = 4;

/// One day, as a vendor wrote it. What it does not give is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub day: Date,
    pub close: f64,
    /// Adjusted for splits and dividends.
    pub adjusted: f64,
    /// New shares for each old one, on the ex-date. Vendors write 0 or 1 for none.
    pub split: f64,
    pub dividend: f64,
}

impl Bar {
    pub fn split_factor(&self) -> Option<f64> {
        (is_price(self.split) && self.split != 1.0).then_some(self.split)
    }

    fn same_as(&self, other: &Self) -> bool {
        let values = |bar: &Self| [bar.close, bar.adjusted, bar.split].map(f64::to_bits);
        self.day == other.day && values(self) == values(other)
    }
}

pub fn is_price(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

/// The days on which a stock has an adjusted close, in order.
#[derive(Debug, Default)]
pub struct Quotes {
    pub days: Vec<Date>,
    /// The close as traded that day, or NaN. Never a split-adjusted close, which knows of later splits.
    pub traded: Vec<f64>,
    pub adjusted: Vec<f64>,
    pub splits: Vec<(Date, f64)>,
    /// Why there are no traded prices, if there are none.
    pub untraded: Option<&'static str>,
    /// Whether the traded prices were worked out from what the file says of later days.
    pub recovered: bool,
    /// The days left out because their adjusted close is zero, negative or infinite.
    pub impossible: usize,
    pub simulated: bool,
}

impl Quotes {
    /// From bars in any order, whose closes are on `basis`.
    pub fn new(shown: &str, mut bars: Vec<Bar>, basis: Basis) -> Result<Self> {
        if !bars.is_sorted_by(|a, b| a.day < b.day) {
            bars.sort_by_key(|bar| bar.day);
            bars.dedup_by(|a, b| a.same_as(b));
            if let Some(pair) = bars.windows(2).find(|pair| pair[0].day == pair[1].day) {
                let cause = format!("{} is given twice, with different prices", pair[0].day);
                return Err(Error::input(shown, cause, "keep one row for each stock and day"));
            }
        }
        let same_split = |a: &Bar, b: &Bar| a.split_factor().is_some() && a.split == b.split;
        if let Some(run) = bars.chunk_by(same_split).find(|run| run.len() >= RUNNING_FACTOR_DAYS) {
            let cause = format!(
                "the split factor is {} on {} days in a row from {}",
                run[0].split,
                run.len(),
                run[0].day
            );
            let remedy = "give each split on its own day alone, or remove a column of cumulative factors";
            return Err(Error::input(shown, cause, remedy));
        }
        let mut quotes = Self::default();
        match traded::restore(&mut bars, basis) {
            Ok(recovered) => quotes.recovered = recovered,
            Err(why) => quotes.untraded = Some(why),
        }
        quotes.splits = bars.iter().filter_map(|bar| Some((bar.day, bar.split_factor()?))).collect();
        quotes.impossible =
            bars.iter().filter(|bar| !bar.adjusted.is_nan() && !is_price(bar.adjusted)).count();
        bars.retain(|bar| is_price(bar.adjusted));
        let traded =
            |bar: &Bar| if quotes.untraded.is_none() && is_price(bar.close) { bar.close } else { f64::NAN };
        quotes.traded = bars.iter().map(traded).collect();
        quotes.days = bars.iter().map(|bar| bar.day).collect();
        quotes.adjusted = bars.iter().map(|bar| bar.adjusted).collect();
        Ok(quotes)
    }
}
