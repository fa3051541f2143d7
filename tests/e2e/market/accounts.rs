//! Signals from filings: only what was public, and the right copy of it.

use rtml_make::finance::signals::accounts::{SIGNALS, signals};
use rtml_make::finance::signals::evidence::Filing;
use rtml_make::finance::signals::facts::{ASSETS, Fact, Facts, NET_INCOME, OPERATING_CASH_FLOW};
use serde_json::Value;

use super::fixture::*;
use crate::support::Csv;

const COVER: &str = "EntityCommonStockSharesOutstanding";
const WEIGHTED: &str = "WeightedAverageNumberOfSharesOutstandingBasic";
const FILED: &str = "2020-02-15";

fn assets(value: f64) -> Value {
    balance("Assets", "2019-12-31", value, FILED)
}

fn of_2019(tag: &str, value: f64) -> Value {
    flow(tag, "2019-01-01", "2019-12-31", value, FILED)
}

fn signals_from(facts: &[Value]) -> Csv {
    let project = acme();
    project.write(FILINGS, companyfacts(facts));
    project.build(&["accounts"]);
    project.table("accounts.signals")
}

/// The net income behind 2020's accruals, when assets are 100 and no cash flows.
fn income_from(facts: &[Value]) -> f64 {
    let last_year = balance("Assets", "2018-12-31", 100.0, FILED);
    let rest = [assets(100.0), last_year, of_2019("NetCashProvidedByUsedInOperatingActivities", 0.0)];
    100.0 * in_year(&signals_from(&[&rest, facts].concat()), 2020, "accruals")
}

#[test]
fn each_signal_follows_its_formula() {
    let table = signals_from(&[
        assets(120e6),
        balance("Assets", "2018-12-31", 80e6, FILED),
        balance("StockholdersEquity", "2019-12-31", 15e6, FILED),
        of_2019("GrossProfit", 30e6),
        of_2019("OperatingIncomeLoss", 6e6),
        of_2019("ProfitLoss", 5e6),
        of_2019("NetCashProvidedByUsedInOperatingActivitiesContinuingOperations", 8e6),
        of_2019(WEIGHTED, 2.2e6),
        flow(WEIGHTED, "2018-01-01", "2018-12-31", 2e6, FILED),
        // Last year's own report is from before a split, and must not be compared with this year's.
        flow(WEIGHTED, "2018-01-01", "2018-12-31", 1e6, "2019-02-15"),
        balance(COVER, "2020-02-01", 2e6, FILED),
    ]);
    let wanted = [-0.03, 0.5, 0.25, 0.25, 60e6, 0.1, 0.4, 120e6];
    for (signal, wanted) in SIGNALS.iter().zip(wanted) {
        assert_near(in_year(&table, 2020, signal.name), wanted);
    }
    assert!(in_year(&table, 2019, "size").is_nan());
}

#[test]
fn a_comparative_with_the_same_fiscal_year_label_is_not_this_year() {
    let mut facts = [balance("Assets", "2018-12-31", 90.0, FILED), assets(100.0)];
    assert_eq!(in_year(&signals_from(&facts), 2020, "size"), 100.0);
    facts.reverse();
    assert_eq!(in_year(&signals_from(&facts), 2020, "size"), 100.0);
}

#[test]
fn a_quarter_inside_an_annual_report_is_not_the_year() {
    let quarter = flow("NetIncomeLoss", "2019-10-01", "2019-12-31", 9.0, FILED);
    assert_near(income_from(&[of_2019("NetIncomeLoss", 27.0), quarter]), 27.0);
}

#[test]
fn an_amendment_counts_from_the_day_it_is_filed() {
    let fact = |start: Option<&str>, end, value, form, filed| Fact {
        start: start.map(day),
        end: day(end),
        value,
        filing: Filing { filed: day(filed), accn: filed, form },
    };
    let income = |value, form, filed| fact(Some("2018-09-30"), "2019-09-28", value, form, filed);
    let mut facts = Facts::default();
    facts.add(
        ASSETS,
        ["2018-09-29", "2019-09-28"].map(|end| fact(None, end, 100.0, "10-K", "2019-10-27")).into_iter(),
    );
    facts.add(OPERATING_CASH_FLOW[0], [income(0.0, "10-K", "2019-10-27")].into_iter());
    facts.add(
        NET_INCOME[0],
        [income(82.0, "10-K/A", "2020-01-25"), income(57.0, "10-K", "2019-10-27")].into_iter(),
    );
    let accruals = |on| signals(&facts, &[], None, day(on))[0].as_ref().map(|figure| figure.value);
    assert_eq!(["2019-10-26", "2019-12-31", "2020-06-30"].map(accruals), [None, Some(0.57), Some(0.82)]);
}

#[test]
fn a_filing_of_30_june_is_known_and_one_of_1_july_is_not() {
    let table = signals_from(&[
        assets(100.0),
        with(balance("Assets", "2019-12-31", 110.0, "2020-06-30"), "form", "10-K/A"),
        with(balance("Assets", "2019-12-31", 120.0, "2020-07-01"), "form", "10-K/A"),
    ]);
    assert_eq!([2020, 2021].map(|year| in_year(&table, year, "size")), [110.0, 120.0]);
}

#[test]
fn a_late_correction_of_an_old_year_does_not_displace_the_latest() {
    let correction = with(balance("Assets", "2017-12-31", 70.0, "2020-05-01"), "form", "10-K/A");
    assert_eq!(in_year(&signals_from(&[assets(100.0), correction]), 2020, "size"), 100.0);
}

#[test]
fn revenue_is_this_years_total_whatever_its_tag() {
    let table = signals_from(&[
        assets(100.0),
        flow("SalesRevenueNet", "2015-01-01", "2015-12-31", 500.0, "2016-02-15"),
        of_2019("Revenues", 2.0),
        of_2019("RevenueFromContractWithCustomerExcludingAssessedTax", 80.0),
        of_2019("CostOfGoodsSold", 30.0),
    ]);
    assert_eq!(in_year(&table, 2020, "gp"), 0.5);
}

#[test]
fn proxy_statements_and_other_currencies_are_ignored() {
    let proxy =
        with(flow("NetIncomeLoss", "2019-01-01", "2019-12-31", 0.027, "2020-04-01"), "form", "DEF 14A");
    let proxy = with(with(proxy, "fy", Value::Null), "fp", Value::Null);
    let euros = with(flow("NetIncomeLoss", "2019-01-01", "2019-12-31", 24.0, "2020-04-01"), "unit", "EUR");
    assert_near(income_from(&[of_2019("NetIncomeLoss", 27.0), proxy, euros]), 27.0);
}

#[test]
fn stale_accounts_and_negative_equity_give_no_signal() {
    let table = signals_from(&[
        balance("Assets", "2018-12-31", 100.0, "2019-02-15"),
        balance("StockholdersEquity", "2018-12-31", -5.0, "2019-02-15"),
        flow("OperatingIncomeLoss", "2018-01-01", "2018-12-31", 6.0, "2019-02-15"),
    ]);
    assert_eq!(in_year(&table, 2020, "size"), 100.0);
    assert!(in_year(&table, 2020, "op").is_nan() && in_year(&table, 2021, "size").is_nan());
}

#[test]
fn a_split_after_the_count_reaches_the_market_value_and_its_facts() {
    let project = acme();
    let row = |on| match on {
        _ if on < day("2020-06-10") => format!("{on},1,30,1"),
        _ if on == day("2020-06-10") => format!("{on},30,30,{}", 1.0 / 30.0),
        _ => format!("{on},30,30,1"),
    };
    project.write(PRICES, table("date,close,adj_close,split_factor", row));
    project.write(
        FILINGS,
        companyfacts(&[with(balance(COVER, "2020-05-01", 3e6, "2020-05-05"), "form", "10-Q")]),
    );
    project.build(&["accounts"]);
    assert_near(in_year(&project.table("accounts.signals"), 2020, "me"), 3e6);

    let facts = rows_where(&project.table("accounts.facts"), "year", |year| year == "2020");
    assert_eq!(facts.texts("role"), ["price", "shares", "split"]);
    assert_eq!(facts.texts("end"), ["2020-06-30", "2020-05-01", "2020-06-10"]);
    assert_eq!(facts.texts("filed"), ["", "2020-05-05", ""]);
    assert_eq!(facts.texts("source"), ["ACME.csv", "CIK0000000001.json", "ACME.csv"]);
}

#[test]
fn a_count_of_the_wrong_scale_or_without_support_is_passed_over() {
    for cover in [2e9, 6e6] {
        let table = signals_from(&[
            balance(COVER, "2020-02-01", cover, FILED),
            balance("CommonStockSharesOutstanding", "2019-12-31", 2e6, FILED),
            of_2019(WEIGHTED, 2.1e6),
        ]);
        assert_eq!(in_year(&table, 2020, "me"), 60e6);
    }
}

#[test]
fn exclusions_are_counted_and_files_outside_the_universe_are_never_read() {
    let project = acme();
    project.write(
        "data/universe.csv",
        "cik,ticker,sic\n5,GONE,2834\n4,NOSIC,\n3,BANK,6022\n2,NOFILE,2834\n1,ACME,3571\n",
    );
    for cik in 3..=5 {
        project.write(&format!("data/sec/companyfacts/CIK000000000{cik}.json"), r#"{"facts": {}}"#);
    }
    project.build(&["accounts"]).says(&["1 stock (GONE): left out for want of prices"]);
    assert_eq!(project.table("universe.companies").texts("ticker"), ["ACME", "GONE"]);
    assert_eq!(project.table("universe.exclusions").numbers("companies"), [1.0; 3]);
    assert_eq!(project.table("prices.exclusions").numbers("companies"), [1.0]);

    project.write("data/sec/companyfacts/CIK0000000003.json", "not JSON");
    project.write("data/prices/daily/BANK.csv", "no prices");
    assert_eq!(project.build(&["accounts"]).ran(), ["universe"]);
}

#[test]
fn the_spelling_of_the_json_changes_nothing() {
    let odd = |text| with(balance("Other", "2019-12-31", 1.0, FILED), "frame", text);
    let amended = with(balance("Assets", "2019-12-31", 110.0, "2020-03-01"), "form", "10-K/A");
    for text in ["plain", "}]", "\"]", "[{\"form\":\"10-K\"}"] {
        let compact =
            companyfacts(&[assets(100.0), amended.clone(), odd(text), with(odd(""), "unit", "USD/shares")]);
        let pretty = format!("\u{feff}{:#}\r\n", compact.parse::<Value>().unwrap());
        for json in [compact.replace('/', "\\/"), pretty, compact] {
            let project = acme();
            project.write(FILINGS, &json);
            project.build(&["accounts"]);
            assert_eq!(in_year(&project.table("accounts.signals"), 2020, "size"), 110.0, "{json}");
        }
    }
}

#[test]
fn two_companies_with_one_ticker_and_a_misspelled_column_are_refused() {
    let project = acme();
    project
        .run(&["build", "--set", "universe.columns={tiker: tic}"])
        .exits(2)
        .says(&["did you mean `ticker`?"]);
    project.write("data/universe.csv", "cik,ticker,sic\n1,BF-B,3571\n2,bf.b,3571\n");
    project.run(&["build", "universe"]).exits(1).says(&["universe.csv:3", "lines 2 and 3: ticker bf.b"]);
}
