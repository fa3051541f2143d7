//! The XBRL facts that the signals use, and which of them were public on a given day.

use jiff::civil::Date;

use super::evidence::{Evidence, Figure, Filing};
use crate::finance::calendar::days_between;

/// An XBRL concept: its taxonomy, tag and unit, and how the name of each form that may report it starts.
pub type Concept = (&'static str, &'static str, &'static str, &'static str);

const fn dollars(tag: &'static str) -> Concept {
    ("us-gaap", tag, "USD", "10-K")
}

pub const ASSETS: Concept = dollars("Assets");
pub const GROSS_PROFIT: Concept = dollars("GrossProfit");
pub const OPERATING_INCOME: Concept = dollars("OperatingIncomeLoss");
pub const REVENUE: [Concept; 5] = [
    dollars("Revenues"),
    dollars("RevenueFromContractWithCustomerExcludingAssessedTax"),
    dollars("RevenueFromContractWithCustomerIncludingAssessedTax"),
    dollars("SalesRevenueNet"),
    dollars("SalesRevenueGoodsNet"),
];
pub const COST_OF_REVENUE: [Concept; 3] =
    [dollars("CostOfRevenue"), dollars("CostOfGoodsAndServicesSold"), dollars("CostOfGoodsSold")];
pub const NET_INCOME: [Concept; 2] = [dollars("NetIncomeLoss"), dollars("ProfitLoss")];
pub const OPERATING_CASH_FLOW: [Concept; 2] = [
    dollars("NetCashProvidedByUsedInOperatingActivities"),
    dollars("NetCashProvidedByUsedInOperatingActivitiesContinuingOperations"),
];
pub const BOOK_EQUITY: [Concept; 2] = [
    dollars("StockholdersEquity"),
    dollars("StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"),
];
pub const COVER_SHARES: Concept = ("dei", "EntityCommonStockSharesOutstanding", "shares", "");
pub const WEIGHTED_SHARES: Concept =
    ("us-gaap", "WeightedAverageNumberOfSharesOutstandingBasic", "shares", "");
/// The three counts of shares, in order of trust.
pub const SHARES: [Concept; 3] =
    [COVER_SHARES, ("us-gaap", "CommonStockSharesOutstanding", "shares", ""), WEIGHTED_SHARES];

/// Every concept that a signal may use.
pub fn concepts() -> Vec<Concept> {
    let single = [ASSETS, GROSS_PROFIT, OPERATING_INCOME];
    [&single[..], &REVENUE, &COST_OF_REVENUE, &NET_INCOME, &OPERATING_CASH_FLOW, &BOOK_EQUITY, &SHARES]
        .concat()
}

/// One reported figure. A flow has a `start`; a balance has none.
#[derive(Clone, Copy, Debug)]
pub struct Fact<'a> {
    pub start: Option<Date>,
    pub end: Date,
    pub value: f64,
    pub filing: Filing<'a>,
}

impl<'a> Fact<'a> {
    pub fn is_annual_report(&self) -> bool {
        matches!(self.filing.form, "10-K" | "10-K/A" | "10-KT" | "10-KT/A")
    }

    /// Whether it is a flow over a whole year.
    pub fn lasts_a_year(&self) -> bool {
        self.start.is_some_and(|start| a_year_apart(start, self.end))
    }

    /// The fact as a figure that plays `role`.
    pub fn cited(&self, role: &'static str, (_, tag, ..): Concept) -> Figure<'a> {
        let Self { start, end, value, filing } = *self;
        Evidence { role, tag, value, start, end, filing: Some(filing) }.into()
    }
}

/// Whether two dates are a fiscal year apart, which may be one of 52 or 53 weeks.
pub fn a_year_apart(from: Date, to: Date) -> bool {
    (350..=380).contains(&days_between(from, to))
}

/// One company's usable facts.
#[derive(Default)]
pub struct Facts<'a> {
    /// Each concept's facts in order of filing.
    series: Vec<(Concept, Vec<Fact<'a>>)>,
}

impl<'a> Facts<'a> {
    /// Adds a concept's facts, less those that no signal may use: other forms repeat figures carelessly,
    /// and a period that ends after its filing is a typing mistake.
    pub fn add(&mut self, concept: Concept, facts: impl Iterator<Item = Fact<'a>>) {
        let quarterly_too = SHARES.contains(&concept);
        let usable = |fact: &Fact| {
            let quarterly = || matches!(fact.filing.form, "10-Q" | "10-Q/A");
            fact.end <= fact.filing.filed && (fact.is_annual_report() || (quarterly_too && quarterly()))
        };
        let mut facts: Vec<Fact> = facts.filter(usable).collect();
        // The value breaks the last ties, so that the order in the file never matters.
        facts.sort_by(|a, b| {
            (a.filing, a.end, a.start).cmp(&(b.filing, b.end, b.start)).then(a.value.total_cmp(&b.value))
        });
        self.series.push((concept, facts));
    }

    /// A concept's facts that were filed by `day`, the latest filing last.
    pub fn known(&self, concept: Concept, day: Date) -> &[Fact<'a>] {
        let facts =
            self.series.iter().find(|(listed, _)| *listed == concept).map_or(&[][..], |(_, facts)| facts);
        &facts[..facts.partition_point(|fact| fact.filing.filed <= day)]
    }
}
