//! The rule `priced`: how much of the signal panel can be priced, and whether that is enough to go on.

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bridge::{MATCHED, UNLINKED};
use super::stocks;
use crate::error::{Error, Result};
use crate::record::{
    Context, Data, Metric, Planner, Port, Rule, Signature, Status, Step, TableRef, Use, Wire,
};
use crate::rules::own_data::mixing::refuse_mixture;
use crate::table::Table;

/// What a permno is called that has a link, but not one June price.
const NO_PRICES: &str = "no prices";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The share of the signals' firm-years that must have a June price. Below it the study is blocked.
    #[schemars(range(min = 0, max = 1))]
    min_coverage: f64,
    /// The first formation year that counts toward that share.
    first_year: Option<i32>,
    /// The last formation year that counts toward that share.
    last_year: Option<i32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { min_coverage: 0.8, first_year: None, last_year: None }
    }
}

pub struct Priced;

impl Rule for Priced {
    fn name(&self) -> &'static str {
        "priced"
    }

    fn signature(&self) -> Signature {
        let if_there = |port: Port| port.optional().tolerant();
        let reconciliation = ["identifiers", "permnos", "firm_years", "priced_firm_years"];
        Signature::new::<Settings>(
            file!(),
            "Prices the signals from CRSP, or else a feed; blocks if too few can be",
        )
        .input(Port::table("signals", &["id", "year"], "The signals, by permno").more_columns())
        .input(if_there(stocks::port("crsp")))
        .input(if_there(stocks::returns_port("crsp_returns")))
        .input(if_there(stocks::port("feed")))
        .input(if_there(stocks::returns_port("feed_returns")))
        .input(if_there(
            Port::table("links", &["id", "status"], "What the bridge made of each permno").more_columns(),
        ))
        .input(if_there(Port::table("others", &[], "Whatever else must be real if the signals are").many()))
        .output(stocks::port("stocks"))
        .output(stocks::returns_port("returns"))
        .output(Port::table("reconciliation", &reconciliation, "What became of the permnos").shareable())
        .output(
            Port::table("coverage", &["year", "firms", "priced", "share"], "What can be priced, by year")
                .shareable(),
        )
        .output(Port::metrics("metrics", "permnos, firm_years, priced_firm_years, share, from_crsp"))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let is_there =
            |port: &&str| plan.inputs.get(*port).is_some_and(|data| !matches!(data, Data::Absent(_)));
        let ports: &[&str] =
            if is_there(&"crsp") { &["crsp", "crsp_returns"] } else { &["feed", "feed_returns", "links"] };
        if ["crsp", "feed"].iter().any(is_there) {
            refuse_mixture(plan)?;
        }
        let step =
            Step::new("", "run", &plan.settings::<Settings>()?).input("signals", Wire::input("signals"));
        let step = ports
            .iter()
            .copied()
            .filter(is_there)
            .fold(step, |step, port| step.input(port, Wire::input(port)));
        plan.finish_with(step);
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { min_coverage, first_year, last_year } = node.settings()?;
        let years = first_year.unwrap_or(i32::MIN)..=last_year.unwrap_or(i32::MAX);
        let wanted =
            firm_years(node, &node.input("signals")?.as_table()?.only(|year| years.contains(&year)))?;
        if wanted.is_empty() {
            let cause = "the signals have no rows in the study's years";
            return Err(Error::failed(cause, "check `first_year` and `last_year`"));
        }
        let route = ["crsp", "feed"].into_iter().find(|port| node.optional(port).is_some());
        let priced: HashSet<_> = match route {
            Some(port) => firm_years(node, node.input(port)?.as_table()?)?.into_iter().collect(),
            None => HashSet::new(),
        };
        let (mut by_year, mut by_permno) = (BTreeMap::<i64, Tally>::new(), BTreeMap::<i64, Tally>::new());
        for key @ (permno, year) in wanted {
            let one = Tally { permnos: 0, firm_years: 1, priced: usize::from(priced.contains(&key)) };
            by_year.entry(year).or_default().add(one);
            by_permno.entry(permno).or_default().add(one);
        }
        node.put_table("coverage", &coverage(&by_year))?;
        let by_status = reconcile(node, &by_permno)?;
        node.put_table("reconciliation", &reconciliation(&by_status))?;

        let mut all = Tally::default();
        by_status.iter().for_each(|&(_, tally)| all.add(tally));
        let metric = |name, value: f64, formula: &str| Metric::new(name, value, formula, Vec::new());
        let metrics = [
            metric("permnos", all.permnos as f64, "the permnos with signals in the study's years"),
            metric("firm_years", all.firm_years as f64, "the signals' June rows in the study's years"),
            metric("priced_firm_years", all.priced as f64, "those of them that have a June price"),
            metric("share", all.share(), &format!("{} priced / {} firm-years", all.priced, all.firm_years)),
            metric("from_crsp", f64::from(route == Some("crsp")), "1 if the prices are CRSP's, else 0"),
        ];
        node.put_metrics("metrics", &metrics)?;

        let Some(route) = route.filter(|_| all.priced > 0 && all.share() >= min_coverage) else {
            let reason = seam(route, node.optional("links").is_some(), all, min_coverage);
            node.set_status(Status::Blocked(reason));
            return Ok(());
        };
        if route == "feed" {
            let dead = by_status
                .iter()
                .find(|(status, _)| *status == "dead")
                .map_or(0, |(_, tally)| tally.firm_years);
            node.warn(format!(
                "a feed by ticker has only surviving companies and no delisting returns: {dead} of the {} \
                 firm-years belong to dead permnos and are left out",
                all.firm_years
            ));
        }
        for (output, port) in [("stocks", route.to_owned()), ("returns", format!("{route}_returns"))] {
            node.put(output, node.input(&port)?.clone());
            node.uses(output, vec![Use::same_year(&port)]);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    permnos: usize,
    firm_years: usize,
    priced: usize,
}

impl Tally {
    fn add(&mut self, more: Self) {
        self.permnos += more.permnos;
        self.firm_years += more.firm_years;
        self.priced += more.priced;
    }

    fn share(&self) -> f64 {
        self.priced as f64 / self.firm_years as f64
    }
}

fn firm_years(node: &Context, table: &TableRef) -> Result<Vec<(i64, i64)>> {
    let columns = node.blobs().columns(table)?;
    let keys = Table::new().with("id", columns.column("id")?).with("year", columns.column("year")?);
    Ok(keys.ints("id")?.iter().copied().zip(keys.ints("year")?.iter().copied()).collect())
}

fn coverage(by_year: &BTreeMap<i64, Tally>) -> Table {
    Table::new()
        .with("year", by_year.keys().copied().collect::<Vec<_>>())
        .with("firms", by_year.values().map(|tally| tally.firm_years).collect::<Vec<_>>())
        .with("priced", by_year.values().map(|tally| tally.priced).collect::<Vec<_>>())
        .with("share", by_year.values().map(Tally::share).collect::<Vec<_>>())
}

/// The permnos by what became of them, with a row for everything that could have.
fn reconcile(node: &Context, by_permno: &BTreeMap<i64, Tally>) -> Result<Vec<(&'static str, Tally)>> {
    let links = node.optional_table("links")?;
    let mut statuses = HashMap::new();
    if let Some(links) = &links {
        statuses.extend(links.ints("id")?.iter().zip(links.texts("status")?));
    }
    let unlinked = UNLINKED.into_iter().filter(|_| links.is_some());
    let mut rows: Vec<_> =
        [MATCHED].into_iter().chain(unlinked).chain([NO_PRICES]).map(|s| (s, Tally::default())).collect();
    for (permno, tally) in by_permno {
        let status = match statuses.get(permno) {
            Some(status) if ***status != *MATCHED => status,
            _ if tally.priced == 0 => NO_PRICES,
            _ => MATCHED,
        };
        let row = rows.iter_mut().find(|(listed, _)| *listed == status);
        let unknown = || {
            Error::failed(format!("`{status}` is no status of a link"), "wire the links of `ticker_bridge`")
        };
        row.ok_or_else(unknown)?.1.add(Tally { permnos: 1, ..*tally });
    }
    Ok(rows)
}

fn reconciliation(rows: &[(&str, Tally)]) -> Table {
    let counts = |of: fn(&Tally) -> usize| rows.iter().map(|(_, tally)| of(tally)).collect::<Vec<_>>();
    Table::new()
        .with("identifiers", rows.iter().map(|&(status, _)| status).collect::<Vec<_>>())
        .with("permnos", counts(|tally| tally.permnos))
        .with("firm_years", counts(|tally| tally.firm_years))
        .with("priced_firm_years", counts(|tally| tally.priced))
}

/// Why the study cannot go on.
fn seam(route: Option<&str>, has_bridge: bool, all: Tally, needed: f64) -> String {
    // Rounded down, so that a share just short of the bar does not print as the bar.
    let short = format!(
        "prices only {} of the {} firm-years ({}%), and {}% are needed",
        all.priced,
        all.firm_years,
        (1000.0 * all.share()).floor() / 10.0,
        (1000.0 * needed).round() / 10.0
    );
    match route {
        Some("crsp") => format!("the signals go by permno, and the CRSP export {short}"),
        _ if has_bridge => format!("the signals go by permno, and the permno-to-ticker bridge {short}"),
        _ => {
            "the signals go by permno and public prices by ticker, and there is neither a bridge between the \
              two (params.bridge) nor a CRSP export (params.crsp)"
                .to_owned()
        }
    }
}
