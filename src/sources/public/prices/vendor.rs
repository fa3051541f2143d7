//! What has to be known of a vendor of prices, and the list of them. To add one, describe it in a file
//! beside this one and name it in [`VENDORS`].

use jiff::civil::Date;

use super::quotes::Bar;
use super::traded::Basis;
use super::{stooq, tiingo, yahoo};
use crate::error::Result;

/// A file is read as that of the first vendor who knows its layout.
pub const VENDORS: [&Vendor; 3] = [&tiingo::TIINGO, &yahoo::YAHOO, &stooq::STOOQ];

pub struct Vendor {
    /// Its name in the setting `downloads.vendor`.
    pub name: &'static str,
    /// What `close` is in a table of this vendor's, from the folded names of the columns and the rows.
    pub table: fn(&[String], &[Bar]) -> Option<Basis>,
    pub json: Option<Json>,
    pub service: Option<Service>,
}

type Reader = fn(shown: &str, json: &[u8]) -> Result<(Vec<Bar>, Basis)>;
type Cutter = fn(shown: &str, json: &[u8], last: Date) -> Result<Vec<u8>>;

/// A vendor's JSON reply.
pub struct Json {
    /// The byte that it starts with.
    pub opens: u8,
    pub read: Reader,
    /// Leaves out the days after a given one, where that leaves the rest as it was.
    pub cut: Option<Cutter>,
}

/// How to download from a vendor.
pub struct Service {
    /// With `{ticker}`, `{from}` as a date, and `{from_seconds}` and `{now_seconds}` since 1970.
    pub url: &'static str,
    /// The environment variable that holds the key, and the scheme under which it is sent.
    pub key: Option<(&'static str, &'static str)>,
    /// At most this many requests in this many seconds.
    pub pace: (usize, i64),
    /// Words by which a reply, whatever its status, says that a quota is used up.
    pub quota_phrase: Option<&'static str>,
    /// Whether its terms forbid passing the prices on.
    pub licensed: bool,
}

/// Whether a table has all of these columns.
pub fn has(columns: &[String], names: &[&str]) -> bool {
    names.iter().all(|name| columns.iter().any(|column| column == name))
}
