//! The rule `ticker_bridge`: which of the signals' permnos can be priced under a ticker of today.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature, Status, Use};
use crate::rules::own_data::inputs::{check_columns, optional_source};
use crate::sources::academic::stocknames::{Bridge, COLUMNS, Link};
use crate::sources::tabular::Dialect;
use crate::table::{MISSING_INT, Table};

pub const MATCHED: &str = "matched";
/// Why a permno has no ticker to be priced under.
pub const UNLINKED: [&str; 4] = ["ambiguous", "dead", "no ticker", "not in the bridge"];

pub struct TickerBridge;

impl Rule for TickerBridge {
    fn name(&self) -> &'static str {
        "ticker_bridge"
    }

    fn signature(&self) -> Signature {
        let links = "What became of each permno: matched, ambiguous, dead, no ticker, or not in the bridge";
        Signature::new::<Dialect>(file!(), "Links permnos to the tickers under which price feeds file them")
            .input(Port::file("names", "CRSP's stocknames, or any table of `permno` and `ticker`").optional())
            .input(Port::table("signals", &["id"], "The permnos to link").more_columns())
            .output(Port::table("companies", &["id", "ticker"], "The permnos that were matched"))
            .output(Port::table("links", &["id", "status", "detail"], links))
            .output(Port::table("history", &["id", "from", "common", "sic"], "What each was, from a day on"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Some(source) = optional_source(node, "names")? else {
            node.set_status(Status::Skipped("there is no bridge from permnos to tickers".to_owned()));
            return Ok(());
        };
        let bridge = Bridge::read(source, &node.settings()?)?;
        if bridge.is_simulated {
            node.mark_simulated();
        }
        let ids = node.blobs().columns(node.input("signals")?.as_table()?)?.column("id")?;
        let ids: BTreeSet<i64> = Table::new().with("id", ids).ints("id")?.iter().copied().collect();

        let links = bridge.links();
        let [ambiguous, dead, no_ticker, absent] = UNLINKED;
        let describe = |id: &i64| match links.get(id) {
            Some(Link::Matched(ticker)) => (MATCHED, ticker.clone()),
            Some(Link::Ambiguous(why)) => (ambiguous, why.clone()),
            Some(Link::Dead(day)) => (dead, format!("its last name ended on {day}")),
            Some(Link::NoTicker) => (no_ticker, String::new()),
            None => (absent, String::new()),
        };
        let (statuses, details): (Vec<&str>, Vec<String>) = ids.iter().map(describe).unzip();
        let links = Table::new()
            .with("id", Vec::from_iter(ids))
            .with("status", statuses.clone())
            .with("detail", details);
        node.put_table("links", &links)?;

        let matched = links.filter(|row| statuses[row] == MATCHED);
        if matched.rows() == 0 {
            node.set_status(Status::Skipped("the bridge gives none of the permnos a ticker".to_owned()));
            return Ok(());
        }
        node.put_table(
            "companies",
            &matched.select(&["id"])?.with("ticker", matched.column("detail")?.clone()),
        )?;
        node.put_table("history", &history(&bridge, matched.ints("id")?))?;
        for output in ["companies", "history"] {
            node.uses(output, vec![Use::all("names")]);
        }
        Ok(())
    }
}

fn history(bridge: &Bridge, ids: &[i64]) -> Table {
    let names = || ids.iter().flat_map(|id| bridge.names[id].iter().map(move |name| (*id, name)));
    let common = names().map(|(_, name)| name.security.is_common.map_or(MISSING_INT, i64::from));
    Table::new()
        .with("id", names().map(|(id, _)| id).collect::<Vec<_>>())
        .with("from", names().map(|(_, name)| name.from).collect::<Vec<_>>())
        .with("common", common.collect::<Vec<_>>())
        .with("sic", names().map(|(_, name)| name.security.sic.unwrap_or(MISSING_INT)).collect::<Vec<_>>())
}
