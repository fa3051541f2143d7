//! The rule `bridged_stocks`: what a public price feed and a bridge together say of each June.

use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;

use super::stocks::{self, June};
use crate::error::Result;
use crate::finance::calendar::{days_between, formation_day, june};
use crate::finance::signals::shares::OLDEST_DAYS;
use crate::record::{Context, Json, Objection, Port, Rule, Signature};
use crate::rules::own_data::inputs::{check_columns, optional_source};
use crate::sources::academic::security::Security;
use crate::sources::academic::share_counts;
use crate::sources::tabular::{Dialect, Source};
use crate::table::{MISSING_INT, Table};

/// Values by permno and day.
type Dated<T> = BTreeMap<(i64, Date), T>;

pub struct BridgedStocks;

impl Rule for BridgedStocks {
    fn name(&self) -> &'static str {
        "bridged_stocks"
    }

    fn signature(&self) -> Signature {
        let shares = "`permno`, `date`, and `shares`, or `shrout` in thousands; market values need it";
        Signature::new::<Dialect>(
            file!(),
            "Each June's price, return and market value, from a feed by ticker",
        )
        .input(Port::table("june", &["id", "year", "price"], "June's last close, as traded").more_columns())
        .input(stocks::returns_port("returns"))
        .input(Port::table("splits", &["id", "date", "factor"], "New shares for each old one").more_columns())
        .input(Port::table("history", &["id", "from", "common", "sic"], "What each security was"))
        .input(Port::file("shares", shares).optional())
        .output(stocks::port("stocks"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &share_counts::COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let counts = optional_source(node, "shares")?.map(|source| read_counts(node, source)).transpose()?;
        let (splits, history) = (node.table("splits")?, securities(&node.table("history")?)?);
        let splits = dated(&splits, "date", splits.floats("factor")?.iter().copied())?;
        let returns = node.table("returns")?;
        let keys = returns.ints("id")?.iter().copied().zip(returns.ints("month")?.iter().copied());
        let june_returns: HashMap<_, f64> = keys
            .zip(returns.floats("ret")?.iter().copied())
            .filter(|((_, month), _)| month % 100 == 6)
            .collect();

        let closes = node.table("june")?;
        let stock = |((&permno, &year), &price): ((&i64, &i64), &f64)| {
            let (year, day) = (year as i32, formation_day(year as i32));
            let shares = counts.as_ref().and_then(|counts| shares_on(counts, &splits, permno, day));
            June {
                permno,
                year,
                price,
                market_value: price * shares.unwrap_or(f64::NAN),
                ret: june_returns.get(&(permno, june(year))).copied().unwrap_or(f64::NAN),
                security: latest(&history, permno, day).map(|(_, security)| security).unwrap_or_default(),
            }
        };
        let rows = closes.ints("id")?.iter().zip(closes.ints("year")?).zip(closes.floats("price")?);
        node.put_table("stocks", &stocks::table(&rows.map(stock).collect::<Vec<_>>(), counts.is_some()))
    }
}

/// A value for each row of a table, by its id and a date. One without a date has always held.
fn dated<T>(table: &Table, date: &str, values: impl Iterator<Item = T>) -> Result<Dated<T>> {
    let days = table.dates(date)?.iter().map(|day| day.unwrap_or(Date::MIN));
    Ok(table.ints("id")?.iter().copied().zip(days).zip(values).collect())
}

fn latest<T: Copy>(values: &Dated<T>, permno: i64, day: Date) -> Option<(Date, T)> {
    values.range((permno, Date::MIN)..=(permno, day)).next_back().map(|(&(_, day), &value)| (day, value))
}

fn securities(history: &Table) -> Result<Dated<Security>> {
    let known = |value: &i64| Some(*value).filter(|&value| value != MISSING_INT);
    let security =
        |(common, sic)| Security { is_common: known(common).map(|common| common == 1), sic: known(sic) };
    dated(history, "from", history.ints("common")?.iter().zip(history.ints("sic")?).map(security))
}

fn read_counts(node: &mut Context, source: Source) -> Result<Dated<f64>> {
    let (table, is_simulated) = share_counts::read(source, &node.settings()?)?;
    if is_simulated {
        node.mark_simulated();
    }
    dated(&table, "date", table.floats("shares")?.iter().copied())
}

/// The latest count that is not too old, times every split since.
fn shares_on(counts: &Dated<f64>, splits: &Dated<f64>, permno: i64, day: Date) -> Option<f64> {
    let (counted, count) = latest(counts, permno, day)?;
    let since = splits.range((permno, counted)..=(permno, day)).filter(|((_, split), _)| *split > counted);
    let is_fresh = days_between(counted, day) <= OLDEST_DAYS;
    is_fresh.then(|| since.fold(count, |count, (_, factor)| count * factor))
}
