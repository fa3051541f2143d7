//! What is known of a stock on 30 June, from whichever source prices it.

use crate::record::Port;
use crate::sources::academic::security::Security;
use crate::table::{MISSING_INT, Table};

/// One stock on one 30 June. An unknown figure is NaN.
pub struct June {
    pub permno: i64,
    pub year: i32,
    pub price: f64,
    pub market_value: f64,
    pub ret: f64,
    pub security: Security,
}

pub fn port(name: &str) -> Port {
    let about = "Each June's price and return, whether the stock is common (0 or 1), its SIC code and, if the \
                 source has share counts, its market value `me`";
    Port::table(name, &["id", "year", "price", "ret", "common", "sic"], about).more_columns()
}

pub fn returns_port(name: &str) -> Port {
    Port::table(name, &["id", "year", "month", "ret"], "Monthly total returns, by holding year")
        .more_columns()
}

/// The table of rows that are in order of permno. It has the column `me` if the source can give it.
pub fn table(rows: &[June], has_shares: bool) -> Table {
    let ints = |of: fn(&June) -> Option<i64>| {
        rows.iter().map(|row| of(row).unwrap_or(MISSING_INT)).collect::<Vec<_>>()
    };
    let floats = |of: fn(&June) -> f64| rows.iter().map(of).collect::<Vec<_>>();
    let table = Table::new()
        .with("id", ints(|row| Some(row.permno)))
        .with("year", ints(|row| Some(row.year.into())))
        .with("price", floats(|row| row.price))
        .with("ret", floats(|row| row.ret))
        .with("common", ints(|row| row.security.is_common.map(i64::from)))
        .with("sic", ints(|row| row.security.sic));
    if has_shares { table.with("me", floats(|row| row.market_value)) } else { table }
}
