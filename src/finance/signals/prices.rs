//! Monthly returns and the nine signals that come from one stock's daily closes.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::evidence::{Definition, Evidence, Figure};
use crate::finance::calendar::{add_months, month_of};
use crate::finance::study::statistics::deviation;

/// With fewer closes in a year, the best return between two of them is not that of a day.
const FEWEST_DAILY_CLOSES: usize = 120;

/// The signals of [`Months::signals`], in its order.
pub const SIGNALS: [Definition; 9] = [
    Definition { name: "lrrev", formula: "last close / first close - 1, over lags 13 to 60" },
    Definition { name: "maxret12", formula: "last close / first close - 1, on the best day of lags 0 to 11" },
    Definition { name: "mom12", formula: "last close / first close - 1, over lags 1 to 11" },
    Definition { name: "mom6", formula: "last close / first close - 1, over lags 1 to 5" },
    Definition { name: "price", formula: "June's last close, as traded" },
    Definition { name: "ret12", formula: "last close / first close - 1, over lags 0 to 11" },
    Definition { name: "strev", formula: "last close / first close - 1, over June" },
    Definition { name: "vol12", formula: "standard deviation of the monthly returns at lags 0 to 11" },
    Definition { name: "vol36", formula: "standard deviation of the monthly returns at lags 0 to 35" },
];

/// A month in which the stock has a close.
#[derive(Clone, Copy, Debug)]
pub struct Month {
    /// `YYYYMM`.
    pub month: i64,
    /// The index of its last day.
    pub last: usize,
    /// NaN if the month before has no close.
    pub ret: f64,
    /// Its largest daily return, and the index of that day.
    best: (f64, usize),
}

/// One stock's closes, by month.
pub struct Months<'a> {
    days: &'a [Date],
    traded: &'a [f64],
    adjusted: &'a [f64],
    pub months: Vec<Month>,
}

impl<'a> Months<'a> {
    /// From ascending days, each with its close as traded (NaN if unknown) and its positive adjusted close.
    pub fn new(days: &'a [Date], traded: &'a [f64], adjusted: &'a [f64]) -> Self {
        let mut months = Vec::<Month>::new();
        for (index, &day) in days.iter().enumerate() {
            let month = month_of(day);
            let daily =
                if index == 0 { f64::NEG_INFINITY } else { adjusted[index] / adjusted[index - 1] - 1.0 };
            match months.last_mut() {
                Some(current) if current.month == month => {
                    current.last = index;
                    if daily > current.best.0 {
                        current.best = (daily, index);
                    }
                }
                _ => months.push(Month { month, last: index, ret: f64::NAN, best: (daily, index) }),
            }
        }
        for index in 1..months.len() {
            let (before, current) = (months[index - 1], &mut months[index]);
            if add_months(before.month, 1) == current.month {
                current.ret = adjusted[current.last] / adjusted[before.last] - 1.0;
            }
        }
        Self { days, traded, adjusted, months }
    }

    /// The [`SIGNALS`] as of the end of a month in which the stock has a close.
    pub fn signals(&self, formed: &Month) -> [Option<Figure<'static>>; 9] {
        let window = |lags| self.window(formed.month, lags);
        let compound = |lags| window(lags).map(|window| self.compound(window));
        let volatility = |lags| window(lags).map(|window| self.volatility(window));
        let is_daily = |year: &&[Month]| year[12].last - year[0].last >= FEWEST_DAILY_CLOSES;
        let price = Evidence::quoted("price", "close", self.traded[formed.last], self.days[formed.last]);
        [
            compound(13..=60),
            window(0..=11).filter(is_daily).map(|window| self.best_day(window)),
            compound(1..=11),
            compound(1..=5),
            (!price.value.is_nan()).then(|| price.into()),
            compound(0..=11),
            window(0..=0).map(|window| self.change(window[1].ret, window[0].last, window[1].last)),
            volatility(0..=11),
            volatility(0..=35),
        ]
    }

    /// The months at these lags, oldest first and led by the month before them, unless one has no close.
    fn window(&self, formed: i64, lags: RangeInclusive<i64>) -> Option<&[Month]> {
        let find = |lag: i64| self.months.binary_search_by_key(&add_months(formed, -lag), |m| m.month).ok();
        let window = &self.months[find(lags.end() + 1)?..=find(*lags.start())?];
        (window.len() == lags.count() + 1).then_some(window)
    }

    fn compound(&self, window: &[Month]) -> Figure<'static> {
        let growth: f64 = window[1..].iter().map(|month| 1.0 + month.ret).product();
        self.change(growth - 1.0, window[0].last, window[window.len() - 1].last)
    }

    fn best_day(&self, window: &[Month]) -> Figure<'static> {
        let days = window[1..].iter().map(|month| month.best);
        let (ret, day) = days.fold(window[1].best, |best, next| if next.0 > best.0 { next } else { best });
        self.change(ret, day - 1, day)
    }

    fn volatility(&self, window: &[Month]) -> Figure<'static> {
        let returns: Vec<f64> = window[1..].iter().map(|month| month.ret).collect();
        let last = self.days[window[window.len() - 1].last];
        let closes =
            Evidence::quoted("number of month-end closes", "adjusted close", window.len() as f64, last);
        let evidence = vec![Evidence { start: Some(self.days[window[0].last]), ..closes }];
        Figure { value: deviation(&returns), evidence }
    }

    /// A return between the closes of two days.
    fn change(&self, value: f64, first: usize, last: usize) -> Figure<'static> {
        let close =
            |role, day: usize| Evidence::quoted(role, "adjusted close", self.adjusted[day], self.days[day]);
        Figure { value, evidence: vec![close("first close", first), close("last close", last)] }
    }
}
