//! Recovers the price at which a stock traded from a vendor's closes, or says why that cannot be done.
//!
//! A split-adjusted close is divided by every split up to the day of the download. As a price level it
//! would tell the study which stocks are going to rise and split.

use itertools::Itertools;

use super::quotes::{Bar, is_price};

/// What a vendor's `close` is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// As traded, and the splits are listed.
    Traded,
    /// As traded, and the splits show only against the adjusted close.
    TradedWithoutSplits,
    /// Adjusted for splits, which are listed. `current` if the file is known to run to its download.
    SplitAdjusted { current: bool },
    /// Adjusted for splits and dividends, which are both listed.
    FullyAdjusted,
    /// Of no use as a price level, for this reason.
    Unusable(&'static str),
}

pub const NO_SPLITS: Basis = Basis::Unusable("the closes are adjusted, and the splits are not listed");

/// A change of this factor between the two closes is a split, and no dividend.
const CLEAR_SPLIT: f64 = 1.2;

/// Makes each bar's `close` the traded price. Gives whether that took later days' events, or why it failed.
pub fn restore(bars: &mut [Bar], basis: Basis) -> Result<bool, &'static str> {
    match basis {
        Basis::Traded if closes_hide_splits(bars) => restore(bars, Basis::SplitAdjusted { current: false }),
        Basis::Traded if bars.iter().all(|bar| bar.split.is_nan()) => {
            restore(bars, Basis::TradedWithoutSplits)
        }
        Basis::Traded => {
            turn_inverted_splits(bars);
            Ok(false)
        }
        Basis::TradedWithoutSplits => {
            infer_splits(bars);
            Ok(false)
        }
        Basis::SplitAdjusted { current } if current || look_traded(bars.iter().rev()) => {
            undo_splits(bars);
            Ok(true)
        }
        Basis::SplitAdjusted { .. } => {
            Err("the closes may be adjusted for a split after the file's last day")
        }
        Basis::FullyAdjusted => {
            undo_dividends(bars);
            restore(bars, Basis::SplitAdjusted { current: false })
        }
        Basis::Unusable(why) => Err(why),
    }
}

/// Whether the first closes of `bars` can be traded prices, which are whole cents. A later split leaves
/// fractions of a cent, and a later reverse split leaves multiples of its factor.
pub fn look_traded<'a>(bars: impl Iterator<Item = &'a Bar>) -> bool {
    let closes: Vec<f64> =
        bars.map(|bar| 100.0 * bar.close).filter(|&cents| is_price(cents)).take(60).collect();
    // Yahoo keeps about seven digits.
    let is_whole = |cents: &&f64| (**cents - cents.round()).abs() <= 0.001 + 3e-7 * **cents;
    let whole: Vec<u64> = closes.iter().filter(is_whole).map(|cents| cents.round() as u64).collect();
    let most = |count: usize| 5 * count >= 4 * closes.len();
    let multiples_of = |factor: u64| most(whole.iter().filter(|&&cents| cents % factor == 0).count());
    closes.len() >= 10 && most(whole.len()) && !(2..=50).any(multiples_of)
}

/// The split that the two closes imply from one day to the next.
fn implied_split(before: &Bar, after: &Bar) -> f64 {
    (before.close / before.adjusted) / (after.close / after.adjusted)
}

fn is_clear(factor: f64) -> bool {
    is_price(factor) && factor.max(1.0 / factor) >= CLEAR_SPLIT
}

fn is_near_one(factor: f64) -> bool {
    (factor - 1.0).abs() < 0.05
}

/// Whether closes that are said to be as traded pass smoothly through most of their splits.
fn closes_hide_splits(bars: &[Bar]) -> bool {
    let splits = bars.windows(2).filter(|pair| pair[1].split_factor().is_some_and(is_clear));
    let shown: Vec<f64> =
        splits.map(|pair| implied_split(&pair[0], &pair[1])).filter(|&f| is_price(f)).collect();
    2 * shown.iter().filter(|&&factor| is_near_one(factor)).count() > shown.len()
}

/// Some vendors write old shares for each new one, 0.25 for a 4-for-1 split. The two closes tell which it is.
fn turn_inverted_splits(bars: &mut [Bar]) {
    for day in 1..bars.len() {
        if let Some(factor) = bars[day].split_factor().filter(|&factor| is_clear(factor))
            && is_near_one(factor * implied_split(&bars[day - 1], &bars[day]))
        {
            bars[day].split = 1.0 / factor;
        }
    }
}

fn infer_splits(bars: &mut [Bar]) {
    let priced: Vec<usize> =
        bars.iter().positions(|bar| is_price(bar.close) && is_price(bar.adjusted)).collect();
    for &[before, day] in priced.array_windows() {
        let implied = implied_split(&bars[before], &bars[day]);
        if is_clear(implied) {
            // Rounding in the closes blurs the ratio of two small whole numbers.
            let (larger, reverse) = (implied.max(1.0 / implied), implied < 1.0);
            let mut ratios = (1..=4).map(f64::from).map(|old| (larger * old).round() / old);
            let ratio = ratios.find(|ratio| (ratio / larger - 1.0).abs() < 0.015).unwrap_or(larger);
            bars[day].split = if reverse { 1.0 / ratio } else { ratio };
        }
    }
}

fn undo_splits(bars: &mut [Bar]) {
    let mut later_splits = 1.0;
    for bar in bars.iter_mut().rev() {
        let price = bar.close * later_splits;
        let ticks = if price < 1.0 { 10_000.0 } else { 100.0 };
        bar.close = (price * ticks).round() / ticks;
        later_splits *= bar.split_factor().unwrap_or(1.0);
    }
}

/// Every close before a dividend was multiplied by 1 - dividend / the close of the day before it.
fn undo_dividends(bars: &mut [Bar]) {
    let (mut later_dividends, mut next_dividend) = (1.0, 0.0);
    for bar in bars.iter_mut().rev() {
        if is_price(bar.adjusted) {
            bar.close = bar.adjusted / later_dividends + next_dividend;
            (later_dividends, next_dividend) = (bar.adjusted / bar.close, 0.0);
        }
        if is_price(bar.dividend) {
            next_dividend += bar.dividend;
        }
    }
}
