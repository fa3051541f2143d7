//! Yahoo Finance: replies of its chart service, and the CSV files that its site and yfinance have written.
//! Its `close` is split-adjusted, except in the oldest form.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::Offset;
use serde::Deserialize;

use super::quotes::Bar;
use super::traded::{Basis, NO_SPLITS, look_traded};
use super::vendor::{Json, Service, Vendor, has};
use crate::error::{Error, Result};
use crate::sources::public::json;

pub const YAHOO: Vendor = Vendor {
    name: "yahoo",
    table,
    json: Some(Json { opens: b'{', read, cut: None }),
    service: Some(Service {
        url: "https://query2.finance.yahoo.com/v8/finance/chart/{ticker}?period1={from_seconds}\
              &period2={now_seconds}&interval=1d&includePrePost=false&events=div,splits",
        key: None,
        pace: (1, 1),
        quota_phrase: None,
        licensed: true,
    }),
};

fn table(columns: &[String], bars: &[Bar]) -> Option<Basis> {
    let oldest_form = columns == ["date", "open", "high", "low", "close", "volume", "adjclose"]
        && bars.first()?.day > bars.last()?.day
        && look_traded(bars.iter())
        && look_traded(bars.iter().rev());
    has(columns, &["open", "high", "low", "close", "volume"]).then(|| match has(columns, &["stocksplits"]) {
        _ if oldest_form => Basis::TradedWithoutSplits,
        true if has(columns, &["adjclose"]) => Basis::SplitAdjusted { current: false },
        true if has(columns, &["dividends"]) => Basis::FullyAdjusted,
        _ => NO_SPLITS,
    })
}

#[derive(Deserialize)]
struct Reply {
    chart: Chart,
}

#[derive(Deserialize)]
struct Chart {
    result: Option<Vec<Series>>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    description: String,
}

#[derive(Deserialize)]
struct Series {
    meta: Meta,
    #[serde(default)]
    timestamp: Vec<i64>,
    events: Option<Events>,
    indicators: Indicators,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    currency: Option<String>,
    data_granularity: Option<String>,
    #[serde(default)]
    gmtoffset: i64,
    /// The time of the latest trade when the reply was made.
    regular_market_time: Option<i64>,
}

#[derive(Deserialize)]
struct Events {
    #[serde(default)]
    splits: BTreeMap<String, Split>,
}

#[derive(Deserialize)]
struct Split {
    date: i64,
    numerator: f64,
    denominator: f64,
}

#[derive(Deserialize)]
struct Indicators {
    quote: Vec<Closes>,
    #[serde(default)]
    adjclose: Vec<Closes>,
}

#[derive(Deserialize)]
struct Closes {
    #[serde(default, alias = "adjclose")]
    close: Vec<Option<f64>>,
}

fn read(shown: &str, bytes: &[u8]) -> Result<(Vec<Bar>, Basis)> {
    let fault =
        |cause: &str| Error::input(shown, cause, "download it again, with `interval=1d&events=div,splits`");
    let Reply { chart } = json::parse(shown, bytes, "a reply of Yahoo's chart service")?;
    let Some(Series { meta, timestamp, events, indicators }) = chart.result.into_iter().flatten().next()
    else {
        let said = chart.error.map_or("nothing".to_owned(), |error| error.description);
        return Err(fault(&format!("it holds no prices; Yahoo said: {said:.200}")));
    };
    if meta.data_granularity.is_some_and(|interval| interval != "1d") {
        return Err(fault("its prices are not daily"));
    }
    let [closes, adjusted] =
        [&indicators.quote, &indicators.adjclose].map(|all| all.first().map_or(&[][..], |one| &one.close));
    if closes.len() != timestamp.len() || adjusted.len() != timestamp.len() {
        return Err(fault("it does not have a close and an adjusted close for each day"));
    }
    let blank_bar = |seconds: i64| {
        let local = Timestamp::from_second(seconds.saturating_add(meta.gmtoffset))
            .map_err(|_| fault("a time is out of range"))?;
        let [close, adjusted, split, dividend] = [f64::NAN; 4];
        Ok::<_, Error>(Bar { day: Offset::UTC.to_datetime(local).date(), close, adjusted, split, dividend })
    };

    // A live bar may repeat the last day, and a split may fall on a day without a bar.
    let mut bars = BTreeMap::new();
    for ((&seconds, close), adjusted) in timestamp.iter().zip(closes).zip(adjusted) {
        let bar = Bar {
            close: close.unwrap_or(f64::NAN),
            adjusted: adjusted.unwrap_or(f64::NAN),
            ..blank_bar(seconds)?
        };
        bars.insert(bar.day, bar);
    }
    for split in events.iter().flat_map(|events| events.splits.values()) {
        let blank = blank_bar(split.date)?;
        bars.entry(blank.day).or_insert(blank).split = split.numerator / split.denominator;
    }
    let bars: Vec<Bar> = bars.into_values().collect();

    let current = timestamp
        .last()
        .zip(meta.regular_market_time)
        .is_some_and(|(&last, now)| now.saturating_sub(last) < 86_400);
    let basis = if meta.currency.is_some_and(|currency| currency != "USD") {
        Basis::Unusable("the closes are not in US dollars")
    } else if events.is_none() && !look_traded(bars.iter()) {
        // There are no events both when none happened and when none were asked for.
        NO_SPLITS
    } else {
        Basis::SplitAdjusted { current }
    };
    Ok((bars, basis))
}
