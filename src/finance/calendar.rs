//! Formation years and their months.
//!
//! Formation year `t` knows what was public on 30 June `t`, and holds from July `t` to June `t + 1`.
//! A month is the whole number `YYYYMM`.

use jiff::civil::Date;

/// The month in which a day falls.
pub fn month_of(day: Date) -> i64 {
    i64::from(day.year()) * 100 + i64::from(day.month())
}

/// The latest month that is over by the end of a day.
pub fn last_whole_month(day: Date) -> i64 {
    add_months(month_of(day), if day == day.last_of_month() { 0 } else { -1 })
}

/// The month `count` months after `month`; before it if negative.
pub fn add_months(month: i64, count: i64) -> i64 {
    let index = month / 100 * 12 + month % 100 - 1 + count;
    index.div_euclid(12) * 100 + index.rem_euclid(12) + 1
}

/// The days from one date to another.
pub fn days_between(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_secs() / 86_400
}

/// The month in which a year's portfolios are formed.
pub fn june(year: i32) -> i64 {
    i64::from(year) * 100 + 6
}

/// The last day whose news a formation year knows.
pub fn formation_day(year: i32) -> Date {
    jiff::civil::date(year.clamp(-9999, 9999) as i16, 6, 30)
}

/// The twelve months for which a year's portfolios are held.
pub fn holding_months(year: i32) -> [i64; 12] {
    std::array::from_fn(|index| add_months(june(year), index as i64 + 1))
}

/// The formation year whose portfolios are held in `month`.
pub fn holding_year(month: i64) -> i32 {
    (month / 100 - i64::from(month % 100 <= 6)) as i32
}
