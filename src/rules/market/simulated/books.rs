//! A simulated company's accounts, and its filings in the SEC's companyfacts format.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;

use super::draws::Draws;

/// Nothing is filed for a period that ends before this year.
const FIRST_FILED_YEAR: i16 = 2008;

/// One fiscal year's statements.
#[derive(Clone, Copy)]
struct Statements {
    end: Date,
    assets: f64,
    equity: f64,
    revenue: f64,
    cost: f64,
    operating_income: f64,
    net_income: f64,
    cash_flow: f64,
    weighted_shares: f64,
}

/// A filing: its form, its day, and the end of the period that it covers.
type Report = (&'static str, Date, Date);

pub struct Books {
    cik: i64,
    /// The last day whose filings are published.
    today: Date,
    /// Profitability and asset growth, as standard scores. The planted premium is paid on them.
    profitability: f64,
    growth: f64,
    assets: f64,
    equity_share: f64,
    reports_gross_profit: bool,
    last_year: Option<Statements>,
    filings: u32,
    /// Each tag's facts, as JSON.
    facts: BTreeMap<&'static str, Vec<String>>,
}

impl Books {
    pub fn open(cik: i64, today: Date, market_value: f64, draws: &mut Draws) -> Self {
        Self {
            cik,
            today,
            profitability: draws.normal(0.0, 1.0),
            growth: draws.normal(0.0, 1.0),
            assets: market_value * draws.between(0.4, 1.6),
            equity_share: draws.between(-0.02, 0.7),
            reports_gross_profit: draws.chance(0.6),
            last_year: None,
            filings: 0,
            facts: BTreeMap::new(),
        }
    }

    /// How much of the premium the company earns: a standard score, high for the profitable and slow-growing.
    pub fn merit(&self) -> f64 {
        0.8 * self.profitability - 0.6 * self.growth
    }

    pub fn split(&mut self, factor: f64) {
        if let Some(last_year) = &mut self.last_year {
            last_year.weighted_shares *= factor;
        }
    }

    pub fn close_quarter(&mut self, end: Date, shares: f64, draws: &mut Draws) {
        self.file_cover(("10-Q", days_after(end, draws.between(30.0, 44.0)), end), shares, draws);
    }

    /// Ends a fiscal year and files its report, which may come late and may be restated.
    pub fn close_year(&mut self, end: Date, shares: f64, draws: &mut Draws) {
        self.profitability = draws.normal(0.9 * self.profitability, 0.44);
        self.growth = draws.normal(0.7 * self.growth, 0.71);
        self.assets *= (1.07 + 0.1 * self.growth).max(0.5);
        let gross_profit = self.assets * (0.35 + 0.1 * self.profitability);
        let cost = self.assets * draws.between(0.3, 0.7);
        let operating_income = gross_profit - self.assets * draws.normal(0.25, 0.04);
        let net_income = 0.75 * operating_income;
        let year = Statements {
            end,
            assets: self.assets,
            equity: self.assets * draws.normal(self.equity_share, 0.02),
            revenue: gross_profit + cost,
            cost,
            operating_income,
            net_income,
            cash_flow: net_income + self.assets * draws.normal(0.04, 0.03),
            weighted_shares: shares * draws.between(0.99, 1.01),
        };
        let (soonest, latest) = if draws.chance(0.04) { (190.0, 280.0) } else { (45.0, 80.0) };
        let filed = days_after(end, draws.between(soonest, latest));
        self.file_cover(("10-K", filed, end), shares, draws);
        for statements in self.last_year.into_iter().chain([year]) {
            self.file_statements(("10-K", filed, end), &statements);
        }
        self.last_year = Some(year);
        if draws.chance(0.05) {
            let write_off = year.assets * draws.between(0.01, 0.05);
            let restated =
                Statements { assets: year.assets - write_off, net_income: net_income - write_off, ..year };
            self.filings += 1;
            self.file_statements(("10-K/A", days_after(filed, draws.between(40.0, 75.0)), end), &restated);
            self.last_year = Some(restated);
        }
    }

    /// Starts a filing with its counts of shares. Now and then the cover's is in thousands by mistake.
    fn file_cover(&mut self, report: Report, shares: f64, draws: &mut Draws) {
        self.filings += 1;
        let on_cover = if draws.chance(0.003) { shares * 1000.0 } else { shares };
        self.file(report, "EntityCommonStockSharesOutstanding", None, report.2, on_cover);
        self.file(report, "CommonStockSharesOutstanding", None, report.2, shares);
    }

    fn file_statements(&mut self, report: Report, year: &Statements) {
        self.file(report, "Assets", None, year.end, year.assets);
        self.file(report, "StockholdersEquity", None, year.end, year.equity);
        let revenue = if report.1.year() < 2018 {
            "SalesRevenueNet"
        } else {
            "RevenueFromContractWithCustomerExcludingAssessedTax"
        };
        let margin = if self.reports_gross_profit {
            ("GrossProfit", year.revenue - year.cost)
        } else {
            ("CostOfRevenue", year.cost)
        };
        let start = year.end.first_of_month().saturating_sub(11.months());
        for (tag, value) in [
            (revenue, year.revenue),
            margin,
            ("OperatingIncomeLoss", year.operating_income),
            ("NetIncomeLoss", year.net_income),
            ("NetCashProvidedByUsedInOperatingActivities", year.cash_flow),
            ("WeightedAverageNumberOfSharesOutstandingBasic", year.weighted_shares),
        ] {
            self.file(report, tag, Some(start), year.end, value);
        }
    }

    fn file(
        &mut self,
        (form, filed, period): Report,
        tag: &'static str,
        start: Option<Date>,
        end: Date,
        value: f64,
    ) {
        if filed > self.today || period.year() < FIRST_FILED_YEAR {
            return;
        }
        let mut fact = start.map_or("{".to_owned(), |start| format!(r#"{{"start":"{start}","#));
        let (cik, year, number, value) = (self.cik, filed.year() % 100, self.filings, value.round() as i64);
        _ = write!(fact, r#""end":"{end}","val":{value},"accn":"{cik:010}-{year:02}-{number:06}","#);
        let part = if form == "10-Q" { "null" } else { r#""FY""# };
        _ = write!(fact, r#""fy":{},"fp":{part},"form":"{form}","filed":"{filed}"}}"#, period.year());
        self.facts.entry(tag).or_default().push(fact);
    }

    /// All that the company has filed.
    pub fn companyfacts(&self, name: &str) -> String {
        let taxonomy = |cover: bool| {
            let tags = self.facts.iter().filter(|(tag, _)| tag.starts_with("Entity") == cover);
            tags.map(|(tag, facts)| {
                let unit = if tag.contains("Shares") { "shares" } else { "USD" };
                format!(r#""{tag}":{{"label":null,"units":{{"{unit}":[{}]}}}}"#, facts.join(","))
            })
            .join(",")
        };
        let (cik, dei, gaap) = (self.cik, taxonomy(true), taxonomy(false));
        format!(
            r#"{{"cik":{cik},"entityName":"{name}","simulated":true,"facts":{{"dei":{{{dei}}},"us-gaap":{{{gaap}}}}}}}"#
        )
    }
}

fn days_after(day: Date, days: f64) -> Date {
    day.saturating_add((days as i64).days())
}
