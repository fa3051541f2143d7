//! Tiingo's end-of-day prices, as JSON or CSV. Its `close` is as traded, and it lists the splits.

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::quotes::Bar;
use super::traded::Basis;
use super::vendor::{Json, Service, Vendor, has};
use crate::error::{Error, Result};
use crate::sources::public::json;

const WHAT: &str = "Tiingo's list of daily prices";

pub const TIINGO: Vendor = Vendor {
    name: "tiingo",
    table: |columns, _| has(columns, &["close", "adjclose", "splitfactor"]).then_some(Basis::Traded),
    json: Some(Json { opens: b'[', read, cut: Some(cut) }),
    service: Some(Service {
        url: "https://api.tiingo.com/tiingo/daily/{ticker}/prices?startDate={from}&format=json&resampleFreq=daily",
        key: Some(("TIINGO_API_KEY", "Token")),
        pace: (50, 3600),
        quota_phrase: Some("run over"),
        licensed: true,
    }),
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Day<'a> {
    date: &'a str,
    close: Option<f64>,
    #[serde(deserialize_with = "Option::deserialize")]
    adj_close: Option<f64>,
    split_factor: f64,
}

impl Day<'_> {
    /// The time after the date is always midnight, in a zone that means nothing.
    fn day(&self, shown: &str) -> Result<Date> {
        let day = self.date.get(..10).and_then(json::day);
        day.ok_or_else(|| {
            Error::input(shown, format!("`{:.30}` is not a date", self.date), "download it again")
        })
    }
}

fn read(shown: &str, bytes: &[u8]) -> Result<(Vec<Bar>, Basis)> {
    let bar = |day: &Day| {
        let [close, adjusted] = [day.close, day.adj_close].map(|price| price.unwrap_or(f64::NAN));
        Ok(Bar { day: day.day(shown)?, close, adjusted, split: day.split_factor, dividend: f64::NAN })
    };
    let days: Vec<Day> = json::parse(shown, bytes, WHAT)?;
    Ok((days.iter().map(bar).collect::<Result<_>>()?, Basis::Traded))
}

fn cut(shown: &str, bytes: &[u8], last: Date) -> Result<Vec<u8>> {
    let days: Vec<&RawValue> = json::parse(shown, bytes, WHAT)?;
    json::retain(bytes, &[days], &|day| {
        Ok(json::parse::<Day>(shown, day.as_bytes(), WHAT)?.day(shown)? <= last)
    })
}
