//! A bridge from permnos to tickers: CRSP's table of names, or any table of the two.
//!
//! Public feeds file a company's whole history under today's ticker. So only a name that is still in use links
//! a permno to prices: a dead permno's ticker may since have gone to another company.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use jiff::civil::Date;

use super::security::{PERMNO, Security, SecurityColumns, permno};
use crate::error::Result;
use crate::sources::tabular::{Dialect, Reading, Sheet, Source, Wanted, check_size};

const TICKER: Wanted =
    Wanted::new("ticker", Reading::Text).or(&["tradingsymbol", "tsymbol", "symbol", "tic"]);
const FROM: Wanted =
    Wanted::new("from", Reading::Date).or(&["namedt", "secinfostartdt", "start", "start_date"]).optional();
const TO: Wanted = Wanted::new("to", Reading::Date)
    .or(&["nameenddt", "nameendt", "secinfoenddt", "end", "end_date", "thru"])
    .optional();
const CLASS: Wanted = Wanted::new("class", Reading::Text).or(&["shrcls", "shareclass"]).optional();

/// The keys that the setting `columns` may have.
pub const COLUMNS: [&str; 5] = ["permno", "ticker", "from", "to", "class"];

/// What a permno was called for a time.
pub struct Name {
    pub from: Option<Date>,
    to: Option<Date>,
    ticker: String,
    class: String,
    pub security: Security,
}

/// What a bridge makes of a permno.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Matched(String),
    /// It has several tickers, or shares one; with which.
    Ambiguous(String),
    /// Its last name has ended; with the day.
    Dead(Date),
    NoTicker,
}

pub struct Bridge {
    /// Each permno's names, oldest first.
    pub names: BTreeMap<i64, Vec<Name>>,
    pub is_simulated: bool,
}

impl Bridge {
    pub fn read(source: Source, dialect: &Dialect) -> Result<Self> {
        let sheet = Sheet::open(source, dialect, &[PERMNO, TICKER, FROM, TO, CLASS])?;
        let (id, ticker, securities) =
            (sheet.column(&PERMNO)?, sheet.column(&TICKER)?, SecurityColumns::of(&sheet));
        let (from, to, class) = (sheet.find(&FROM)?, sheet.find(&TO)?, sheet.find(&CLASS)?);
        let (mut names, mut rows) = (BTreeMap::<i64, Vec<Name>>::new(), 0);
        sheet.for_each(&mut |row| {
            let day = |column: Option<usize>| column.map_or(Ok(None), |column| row.date(column));
            let class = class.map(|column| row.text(column)).transpose()?.unwrap_or_default().to_uppercase();
            let name = Name {
                from: day(from)?,
                to: day(to)?,
                ticker: row.text(ticker)?.to_uppercase().replace(['.', '/'], "-"),
                // R writes NA where there is no class.
                class: if class.len() == 1 { class } else { String::new() },
                security: securities.read(row)?,
            };
            names.entry(permno(row, id)?).or_default().push(name);
            rows += 1;
            check_size(row, 16 * rows)
        })?;
        if names.is_empty() {
            return Err(sheet.no_rows());
        }
        for names in names.values_mut() {
            names.sort_by_key(|name| (name.from, name.to.is_none(), name.to));
        }
        Ok(Self { names, is_simulated: sheet.is_simulated() })
    }

    /// Each permno's link to a ticker of today.
    pub fn links(&self) -> BTreeMap<i64, Link> {
        // A live name ends on the file's last day, unless the file leaves such ends open.
        let ends = || self.names.values().filter_map(|names| names.last()).map(|name| name.to);
        let last_day = if ends().contains(&None) { None } else { ends().max().flatten() };
        let is_live = |name: &&Name| name.to.is_none_or(|to| Some(to) == last_day || to.year() >= 2099);

        let mut links = BTreeMap::new();
        let mut holders = HashMap::<&str, Vec<(i64, &str)>>::new();
        for (&permno, names) in &self.names {
            let latest = names.last().and_then(|name| name.from);
            let live: Vec<&Name> = names.iter().filter(|name| name.from == latest).filter(is_live).collect();
            let named = live.iter().filter(|name| !name.ticker.is_empty());
            let named: Vec<_> =
                named.sorted_by_key(|name| &name.ticker).unique_by(|name| &name.ticker).collect();
            match (&named[..], names.last().and_then(|name| name.to).filter(|_| live.is_empty())) {
                (_, Some(end)) => drop(links.insert(permno, Link::Dead(end))),
                ([], _) => drop(links.insert(permno, Link::NoTicker)),
                ([only], _) => holders.entry(&only.ticker).or_default().push((permno, &only.class)),
                (many, _) => {
                    let tickers = many.iter().map(|name| &name.ticker).join(", ");
                    links.insert(permno, Link::Ambiguous(format!("it has the tickers {tickers}")));
                }
            }
        }
        for (ticker, holders) in holders {
            for &(permno, class) in &holders {
                let link = if holders.len() == 1 || (class.is_empty() && is_alone(&holders, class)) {
                    Link::Matched(ticker.to_owned())
                } else if is_alone(&holders, class) {
                    Link::Matched(format!("{ticker}-{class}"))
                } else {
                    Link::Ambiguous(format!("{} live permnos have the ticker {ticker}", holders.len()))
                };
                links.insert(permno, link);
            }
        }
        links
    }
}

/// Whether just one of a ticker's holders is of this class.
fn is_alone(holders: &[(i64, &str)], class: &str) -> bool {
    holders.iter().filter(|(_, other)| *other == class).take(2).count() == 1
}
