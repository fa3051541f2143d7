//! The eight signals that come from filed accounts, as they were known on a given day.

use jiff::civil::Date;

use super::evidence::{Definition, Figure, combined};
use super::facts::{self, ASSETS, Concept, Fact, Facts, WEIGHTED_SHARES, a_year_apart};
use super::shares::{self, Split};
use crate::finance::calendar::days_between;

/// The signals of [`signals`], in its order.
pub const SIGNALS: [Definition; 8] = [
    Definition {
        name: "accruals",
        formula: "(net income - operating cash flow) / mean of assets and last year's assets",
    },
    Definition { name: "asset_growth", formula: "assets / last year's assets - 1" },
    Definition { name: "bm", formula: "book equity / (price x shares x each split since the count)" },
    Definition { name: "gp", formula: "(gross profit, or else revenue - cost of revenue) / assets" },
    Definition { name: "me", formula: "price x shares x each split since the count" },
    Definition { name: "net_issuance", formula: "weighted shares / last year's weighted shares - 1" },
    Definition { name: "op", formula: "operating income / book equity" },
    Definition { name: "size", formula: "assets" },
];

/// Accounts older than this are no guide to the company.
const OLDEST_DAYS: i64 = 550;

/// The [`SIGNALS`] from what was filed by `day`, when the stock traded at `price`.
pub fn signals<'a>(
    facts: &Facts<'a>,
    splits: &[Split],
    price: Option<Figure<'a>>,
    day: Date,
) -> [Option<Figure<'a>>; 8] {
    let ratio = |above, below| combined(above, below, |above, below| above / below);
    let market_value =
        combined(&price, &shares::outstanding(facts, splits, day), |price, count| price * count);
    let Some(year) = FiscalYear::latest(facts, day) else {
        return [None, None, None, None, market_value, None, None, None];
    };
    let (assets, last_assets) = (year.assets(), year.last_years_assets());
    let equity = year.balance("book equity", &facts::BOOK_EQUITY, year.end).filter(is_positive);
    let income = year.flow("net income", &facts::NET_INCOME);
    let cash_flow = year.flow("operating cash flow", &facts::OPERATING_CASH_FLOW);
    let accrued = combined(&income, &cash_flow, |income, cash| income - cash);
    let mean_assets = combined(&assets, &last_assets, |now, before| (now + before) / 2.0);
    let (gross_profit, operating_income) =
        (year.gross_profit(), year.flow("operating income", &[facts::OPERATING_INCOME]));
    [
        ratio(&accrued, &mean_assets),
        combined(&assets, &last_assets, growth),
        ratio(&equity, &market_value),
        ratio(&gross_profit, &assets),
        market_value.clone(),
        year.net_issuance(),
        ratio(&operating_income, &equity),
        assets.clone(),
    ]
}

fn growth(now: f64, before: f64) -> f64 {
    now / before - 1.0
}

fn is_positive(figure: &Figure) -> bool {
    figure.value > 0.0
}

/// A fiscal year as it was known on `day`. A period is told by its dates alone, since `fy` and `fp`
/// describe the filing and not the fact.
struct FiscalYear<'f, 'a> {
    facts: &'f Facts<'a>,
    day: Date,
    end: Date,
}

impl<'f, 'a> FiscalYear<'f, 'a> {
    fn latest(facts: &'f Facts<'a>, day: Date) -> Option<Self> {
        let end = facts.known(ASSETS, day).iter().map(|fact| fact.end).max()?;
        let year = Self { facts, day, end };
        (days_between(end, day) <= OLDEST_DAYS && year.assets().is_some()).then_some(year)
    }

    /// A concept's facts from annual reports, the latest filing first.
    fn reported(&self, concept: Concept) -> impl Iterator<Item = &'f Fact<'a>> + use<'f, 'a> {
        self.facts.known(concept, self.day).iter().rev().filter(|fact| fact.is_annual_report())
    }

    /// The latest copy of the first of `concepts` that has a fact which passes `wanted`.
    fn first(
        &self,
        role: &'static str,
        concepts: &[Concept],
        wanted: &dyn Fn(&Fact) -> bool,
    ) -> Option<Figure<'a>> {
        concepts
            .iter()
            .find_map(|&concept| Some(self.reported(concept).find(|fact| wanted(fact))?.cited(role, concept)))
    }

    fn balance(&self, role: &'static str, concepts: &[Concept], on: Date) -> Option<Figure<'a>> {
        self.first(role, concepts, &|fact| fact.end == on)
    }

    fn flow(&self, role: &'static str, concepts: &[Concept]) -> Option<Figure<'a>> {
        self.first(role, concepts, &|fact| fact.end == self.end && fact.lasts_a_year())
    }

    fn assets(&self) -> Option<Figure<'a>> {
        self.balance("assets", &[ASSETS], self.end).filter(is_positive)
    }

    /// Of several dates about a year back, the earliest: a later one is an opening balance.
    fn last_years_assets(&self) -> Option<Figure<'a>> {
        let end =
            self.reported(ASSETS).map(|fact| fact.end).filter(|&end| a_year_apart(end, self.end)).min()?;
        self.balance("last year's assets", &[ASSETS], end).filter(is_positive)
    }

    fn gross_profit(&self) -> Option<Figure<'a>> {
        self.flow("gross profit", &[facts::GROSS_PROFIT]).or_else(|| {
            // Any of the revenue tags may hold only a slice of the total.
            let revenues = facts::REVENUE.iter().filter_map(|&concept| self.flow("revenue", &[concept]));
            let revenue = revenues.rev().max_by(|a, b| a.value.total_cmp(&b.value));
            combined(&revenue, &self.flow("cost of revenue", &facts::COST_OF_REVENUE), |sales, cost| {
                sales - cost
            })
        })
    }

    /// Both counts come from one filing, so that splits cancel.
    fn net_issuance(&self) -> Option<Figure<'a>> {
        let now = self.flow("weighted shares", &[WEIGHTED_SHARES]).filter(is_positive);
        let filing = now.as_ref()?.evidence[0].filing?;
        let before = self.first("last year's weighted shares", &[WEIGHTED_SHARES], &|fact| {
            fact.filing == filing && fact.lasts_a_year() && a_year_apart(fact.end, self.end)
        });
        combined(&now, &before.filter(is_positive), growth)
    }
}
