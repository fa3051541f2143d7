//! The long-short book month by month: what is held, what it earns, and what is traded.

use std::collections::BTreeMap;

use super::Settings;
use super::formation::Formation;
use crate::error::Result;
use crate::finance::calendar::holding_months;
use crate::finance::study::holding::{Months, delisting_month};
use crate::finance::study::portfolio::Held;
use crate::record::Context;
use crate::rules::study::ids::id_column;
use crate::rules::study::spread::WEIGHTINGS;
use crate::table::{Id, Kind, Table, YEAR};

/// Each stock's signed weights. Here and below, a pair is equal-weighted and then value-weighted.
type Positions<'a> = BTreeMap<&'a Id, [f64; 2]>;

/// Gives `holdings`, `latest`, `contributions`, `trades` and `spread`, and returns the last.
pub fn put(node: &mut Context, formations: &[Formation], settings: &Settings) -> Result<Table> {
    let mut all_holdings = Table::new();
    for formation in formations {
        all_holdings.append(holdings(formation))?;
    }
    node.put_table("holdings", &all_holdings)?;
    if let Some(newest) = formations.last() {
        let (long, short) = (newest.legs()[0].0, newest.legs()[1].0);
        let rows: Vec<usize> = short.rows.iter().chain(&long.rows).rev().copied().collect();
        node.put_table("latest", &holdings(newest).take(&rows))?;
    }

    let mut book = Book::default();
    for formation in formations {
        book.add_year(formation, settings.delisting_return);
    }
    let id_kind = all_holdings.column("id")?.kind();
    node.put_table("contributions", &book.contributions(id_kind).sorted_by(&[YEAR, "id", "month"])?)?;
    node.put_table("trades", &book.trades(id_kind).sorted_by(&[YEAR, "id", "month"])?)?;
    let spread = book.spread();
    node.put_table("spread", &spread)?;
    Ok(spread)
}

fn holdings(formation: &Formation) -> Table {
    let stocks = formation.ids.len();
    let (mut deciles, mut weights) = (vec![0; stocks], vec![[0.0; 2]; stocks]);
    for group in &formation.groups {
        group.rows.iter().for_each(|&row| deciles[row] = group.number);
    }
    for (leg, sign) in formation.legs() {
        for (place, &row) in leg.rows.iter().enumerate() {
            weights[row] = leg.weights.each_ref().map(|weights| signed(weights[place], sign));
        }
    }
    let table = Table::new()
        .with("id", formation.ids.clone())
        .with(YEAR, vec![formation.year; stocks])
        .with("decile", deciles)
        .with("prediction", formation.predictions.clone());
    with_pair(table, "_weight", weights.into_iter())
}

/// Adding zero keeps a short weight of nothing from printing as -0.
fn signed(weight: f64, sign: f64) -> f64 {
    sign * weight + 0.0
}

fn with_pair(table: Table, suffix: &str, pairs: impl Iterator<Item = [f64; 2]>) -> Table {
    let (equal, value): (Vec<f64>, Vec<f64>) = pairs.map(|[equal, value]| (equal, value)).unzip();
    table.with(format!("ew{suffix}"), equal).with(format!("vw{suffix}"), value)
}

#[derive(Clone, Copy)]
struct When {
    year: i32,
    month: i64,
}

struct Month {
    when: When,
    long: [f64; 2],
    short: [f64; 2],
    traded: [f64; 2],
}

struct Contribution<'a> {
    id: &'a Id,
    when: When,
    decile: usize,
    ret: f64,
    source: &'static str,
    weights: [f64; 2],
}

#[derive(Default)]
struct Book<'a> {
    months: Vec<Month>,
    contributions: Vec<Contribution<'a>>,
    trades: Vec<(&'a Id, When, [f64; 2])>,
    /// At the end of the latest month.
    positions: Positions<'a>,
}

impl<'a> Book<'a> {
    fn add_year(&mut self, formation: &'a Formation, delisting_return: f64) {
        let legs = formation.legs();
        let [Some(long), Some(short)] = legs.map(|(leg, _)| formation.hold(leg, delisting_return)) else {
            return;
        };
        let Some(outcome) = &formation.outcome else { return };
        // After a year without portfolios, everything is bought afresh.
        if self.months.last().is_some_and(|last| last.when.year + 1 != formation.year) {
            self.positions.clear();
        }
        for (index, month) in holding_months(formation.year).into_iter().enumerate() {
            let when = When { year: formation.year, month };
            let (mut opening, mut closing) = (Positions::new(), Positions::new());
            for ((leg, sign), (earned, held)) in legs.into_iter().zip([&long, &short]) {
                for (place, &row) in leg.rows.iter().enumerate() {
                    let id = &formation.ids[row];
                    let weights = held.each_ref().map(|held| signed(held.opening[index][place], sign));
                    opening.insert(id, weights);
                    closing.insert(id, held.each_ref().map(|held| sign * held.closing[index][place]));
                    let (ret, source) = (earned[place][index], source(&outcome.returns[row], index));
                    self.contributions.push(Contribution {
                        id,
                        when,
                        decile: leg.number,
                        ret,
                        source,
                        weights,
                    });
                }
            }
            let traded = self.trade_to(opening, when);
            self.positions = closing;
            let returns = |held: &[Held; 2]| held.each_ref().map(|held| held.returns[index]);
            self.months.push(Month { when, long: returns(&long.1), short: returns(&short.1), traded });
        }
    }

    /// Records the trades from the present positions to these, and gives their sum.
    fn trade_to(&mut self, mut changes: Positions<'a>, when: When) -> [f64; 2] {
        for (id, before) in &self.positions {
            let change = changes.entry(id).or_default();
            // A weighting that had no weights last year held nothing.
            for side in (0..2).filter(|&side| !before[side].is_nan()) {
                change[side] -= before[side];
            }
        }
        let mut total = [0.0; 2];
        for (id, change) in changes {
            let traded = change.map(f64::abs);
            total = [total[0] + traded[0], total[1] + traded[1]];
            if traded.iter().any(|&weight| weight > 0.0) {
                self.trades.push((id, when, traded));
            }
        }
        total
    }

    fn spread(&self) -> Table {
        let months = || self.months.iter();
        let table = Table::new().with("month", months().map(|month| month.when.month).collect::<Vec<_>>());
        let table =
            with_pair(table, "", months().map(|month| [0, 1].map(|w| month.long[w] - month.short[w])));
        let table = with_pair(table, "_traded", months().map(|month| month.traded))
            .with(YEAR, months().map(|month| month.when.year).collect::<Vec<_>>());
        WEIGHTINGS.into_iter().enumerate().fold(table, |table, (side, name)| {
            table
                .with(format!("{name}_long"), months().map(|month| month.long[side]).collect::<Vec<_>>())
                .with(format!("{name}_short"), months().map(|month| month.short[side]).collect::<Vec<_>>())
        })
    }

    fn contributions(&self, id_kind: Kind) -> Table {
        let rows = || self.contributions.iter();
        let table = keys(rows().map(|row| (row.id, row.when)), id_kind)
            .with("decile", rows().map(|row| row.decile).collect::<Vec<_>>())
            .with("ret", rows().map(|row| row.ret).collect::<Vec<_>>())
            .with("source", rows().map(|row| row.source).collect::<Vec<_>>());
        let table = with_pair(table, "_weight", rows().map(|row| row.weights));
        with_pair(table, "", rows().map(|row| row.weights.map(|weight| signed(weight, row.ret))))
    }

    fn trades(&self, id_kind: Kind) -> Table {
        let table = keys(self.trades.iter().map(|&(id, when, _)| (id, when)), id_kind);
        with_pair(table, "_traded", self.trades.iter().map(|&(.., traded)| traded))
    }
}

fn keys<'a>(rows: impl Iterator<Item = (&'a Id, When)>, id_kind: Kind) -> Table {
    let (ids, years, months): (Vec<Id>, Vec<i32>, Vec<i64>) =
        rows.map(|(id, when)| (id.clone(), when.year, when.month)).collect();
    Table::new().with("id", id_column(ids, id_kind)).with(YEAR, years).with("month", months)
}

fn source(returns: &Months, month: usize) -> &'static str {
    if !returns[month].is_nan() {
        "return"
    } else if delisting_month(returns) == Some(month) {
        "delisting"
    } else {
        "riskfree"
    }
}
