//! Stooq's bulk files, such as `aapl.us.txt`. Their only close is adjusted.

use super::traded::NO_SPLITS;
use super::vendor::{Vendor, has};

pub const STOOQ: Vendor = Vendor {
    name: "stooq",
    table: |columns, _| has(columns, &["ticker", "per", "date", "close", "openint"]).then_some(NO_SPLITS),
    json: None,
    service: None,
};
