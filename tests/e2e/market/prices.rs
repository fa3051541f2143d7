//! Daily prices in each layout, and the signals that come from them.

use jiff::civil::Date;
use serde_json::json;

use super::fixture::*;
use crate::support::{Project, Run};

const SPLIT_DAY: &str = "2020-09-15";
const PLAIN: &str = "date,close,adj_close,split_factor";
const YFINANCE: &str = "Date,Open,High,Low,Close,Adj Close,Volume,Dividends,Stock Splits";

/// A stock near $2 that does a 1-for-10 split in September 2020. It closed June 2020 at 1.98.
fn traded(on: Date) -> f64 {
    let cents = if on < day(SPLIT_DAY) { 168 } else { 1980 } + i32::from(on.day());
    f64::from(cents) / 100.0
}

fn adjusted(on: Date) -> f64 {
    (traded(on) * if on < day(SPLIT_DAY) { 1000.0 } else { 100.0 }).round() / 100.0
}

fn split(on: Date, none: f64) -> f64 {
    if on == day(SPLIT_DAY) { 0.1 } else { none }
}

fn plain_row(on: Date) -> String {
    format!("{on},{},{},{}", traded(on), adjusted(on), split(on, 1.0))
}

fn yfinance_row(on: Date) -> String {
    format!("{on} 00:00:00-04:00,1,1,1,{0},{0},100,0.0,{1}", adjusted(on), split(on, 0.0))
}

/// A reply for the days up to `last`, made on 30 June 2021.
pub fn yahoo_chart(last: &str, with_events: bool) -> String {
    let seconds = |on: Date| on.duration_since(day("1970-01-01")).as_secs() + 48_600;
    let (times, closes): (Vec<_>, Vec<_>) =
        days().filter(|&on| on <= day(last)).map(|on| (seconds(on), adjusted(on))).unzip();
    let mut series = json!({
        "meta": {"currency": "USD", "gmtoffset": -14_400, "regularMarketTime": seconds(day("2021-06-30")) + 23_400},
        "timestamp": times,
        "indicators": {"quote": [{"close": closes}], "adjclose": [{"adjclose": closes}]},
    });
    if with_events && last >= SPLIT_DAY {
        series["events"] =
            json!({"splits": {"0": {"date": seconds(day(SPLIT_DAY)), "numerator": 1, "denominator": 10}}});
    }
    json!({"chart": {"result": [series], "error": null}}).to_string()
}

/// The stock in each layout from which its traded price can be had.
pub fn layouts() -> [String; 6] {
    let tiingo = days().map(|on| {
        json!({"date": format!("{on}T00:00:00.000Z"), "close": traded(on), "adjClose": adjusted(on), "splitFactor": split(on, 1.0)})
    });
    [
        table(PLAIN, plain_row),
        json!(tiingo.collect::<Vec<_>>()).to_string(),
        yahoo_chart("2021-06-30", true),
        table(YFINANCE, yfinance_row),
        table("Date,Open,High,Low,Close,Volume,Dividends,Stock Splits", |on| {
            format!("{on},1,1,1,{},100,0,{}", adjusted(on), split(on, 0.0))
        }),
        // The header is that of traded prices, but the closes pass smoothly through the split.
        table(PLAIN, |on| format!("{on},{0},{0},{1}", adjusted(on), split(on, 1.0))),
    ]
}

fn read(contents: &str, sets: &[&str]) -> (Project, Run) {
    let project = acme();
    project.write(PRICES, contents);
    project.write(
        FILINGS,
        companyfacts(&[balance("CommonStockSharesOutstanding", "2019-12-31", 1e6, "2020-02-15")]),
    );
    let run = project.run(&[&["build", "accounts"], sets].concat());
    (project, run)
}

#[test]
fn a_later_split_never_reaches_the_price_in_any_layout() {
    let mut signals = Vec::new();
    for layout in layouts() {
        let (project, run) = read(&layout, &[]);
        assert!(!run.ok().stderr.contains("no traded price"));
        assert_eq!(in_year(&project.table("prices.signals"), 2020, "price"), 1.98, "{layout:.200}");
        assert_eq!(in_year(&project.table("accounts.signals"), 2020, "me"), 1.98e6);
        signals.push(project.show("prices.signals") + &project.show("prices.splits"));
    }
    assert!(signals.iter().all(|each| *each == signals[0]));
}

#[test]
fn where_the_traded_price_is_lost_what_needs_it_is_skipped_and_said() {
    let until_august: String = table(YFINANCE, yfinance_row)
        .split_inclusive('\n')
        .take_while(|row| !row.starts_with("2020-09"))
        .collect();
    for layout in [
        table("Date,Open,High,Low,Close,Adj Close,Volume", |on| {
            format!("{on},1,1,1,{0},{0},100", adjusted(on))
        }),
        table("<TICKER>,<PER>,<DATE>,<CLOSE>,<OPENINT>", |on| {
            format!("ACME.US,D,{},{},0", on.strftime("%Y%m%d"), adjusted(on))
        }),
        table("date,close,adj_close", |on| format!("{on},{0},{0}", adjusted(on))),
        until_august,
        yahoo_chart("2020-08-31", true),
        yahoo_chart("2021-06-30", false),
    ] {
        let (project, run) = read(&layout, &[]);
        run.ok().says(&["1 stock (ACME): no traded price"]);
        let signals = project.table("prices.signals");
        assert!(in_year(&signals, 2020, "price").is_nan(), "{layout:.200}");
        assert!(in_year(&project.table("accounts.signals"), 2020, "me").is_nan());
        assert_near(in_year(&signals, 2020, "strev"), 1.98 / 1.97 - 1.0);
    }
}

#[test]
fn closes_of_an_unknown_kind_need_the_users_word() {
    let bare = table("date,close", |on| format!("{on},{}", adjusted(on)));
    read(&bare, &[]).1.exits(1).says(&["ACME.csv:1", "no adjusted close", "closes: adjusted"]);
    read(&bare, &["--set", "prices.closes=adjusted"]).1.ok().says(&["no traded price"]);

    let both = table("date,close,adj_close", |on| format!("{on},{},{}", traded(on), adjusted(on)));
    let (project, _) = read(&both, &["--set", "prices.closes=traded"]);
    assert_eq!(in_year(&project.table("prices.june"), 2020, "price"), 1.98);
    assert_eq!(project.table("prices.splits").rows, [["1", "2021", SPLIT_DAY, "0.1"]]);
}

#[test]
fn each_signal_follows_its_formula_and_needs_every_month() {
    // Up 10% on the first day of each even month and down 5% on that of each odd one, from January 2015.
    let months = |on: Date| (i32::from(on.year()) - 2015) * 12 + i32::from(on.month());
    let close = |on| 1.1_f64.powi(months(on) / 2) * 0.95_f64.powi((months(on) + 1) / 2);
    let all = day("2015-01-01").series(jiff::Span::new().days(1)).take_while(|on| on.year() < 2022);
    let rows = all
        .filter(|on| (on.year(), on.month()) != (2020, 12))
        .map(|on| format!("\n{on},{0},{0},1", close(on)));
    let (project, _) = read(&(PLAIN.to_owned() + &rows.collect::<String>()), &[]);
    let signals = project.table("prices.signals");
    let pairs = |count| (1.1 * 0.95_f64).powi(count);
    for (signal, wanted) in [
        ("strev", 0.1),
        ("maxret12", 0.1),
        ("mom6", pairs(2) * 0.95 - 1.0),
        ("mom12", pairs(5) * 0.95 - 1.0),
        ("ret12", pairs(6) - 1.0),
        ("lrrev", pairs(24) - 1.0),
        ("vol12", 0.075 * (12.0_f64 / 11.0).sqrt()),
        ("vol36", 0.075 * (36.0_f64 / 35.0).sqrt()),
    ] {
        assert_near(in_year(&signals, 2020, signal), wanted);
        assert_eq!(
            in_year(&signals, 2021, signal).is_nan(),
            !["strev", "lrrev"].contains(&signal),
            "{signal}"
        );
    }
    assert!(
        !project
            .table("prices.returns")
            .texts("month")
            .iter()
            .any(|month| ["202012", "202101"].contains(month))
    );
    let facts = rows_where(
        &rows_where(&project.table("prices.facts"), "signal", |name| name == "mom12"),
        "year",
        |year| year == "2020",
    );
    assert_eq!(
        (facts.texts("end"), facts.texts("source")),
        (vec!["2019-06-30", "2020-05-31"], vec!["ACME.csv"; 2])
    );
    assert_near(
        facts.numbers("value")[1] / facts.numbers("value")[0] - 1.0,
        in_year(&signals, 2020, "mom12"),
    );
}

#[test]
fn monthly_closes_give_no_best_day() {
    let rows = days().filter(|on| (15..=17).contains(&on.day())).map(|on| format!("\n{}", plain_row(on)));
    let signals = read(&(PLAIN.to_owned() + &rows.collect::<String>()), &[]).0.table("prices.signals");
    assert!(in_year(&signals, 2020, "maxret12").is_nan() && in_year(&signals, 2020, "ret12").is_finite());
}

#[test]
fn a_file_as_people_save_it_gives_the_same_signals() {
    let clean = read(&table(PLAIN, plain_row), &[]).0.show("prices.signals");
    let german = |on: Date| {
        format!("{};{}", on.strftime("%d.%m.%Y"), plain_row(on)[11..].replace(',', ";").replace('.', ","))
    };
    let mut rows: Vec<String> = days().map(german).collect();
    rows.reverse();
    rows.push(rows[0].clone());
    let saved = format!(
        "\u{feff}Prices of Acme\r\n\r\nDate;Close;Adj. Close;Split Factor\r\n{}\r\n;;;\r\n",
        rows.join("\r\n")
    );
    assert_eq!(read(&saved, &[]).0.show("prices.signals"), clean);
}

#[test]
fn two_prices_for_a_day_or_two_files_for_a_stock_are_refused() {
    read(&(table(PLAIN, plain_row) + "2020-06-30,5,5,1\n"), &[])
        .1
        .exits(1)
        .says(&["ACME.csv", "2020-06-30 is given twice"]);
    let project = acme();
    project.write("data/prices/daily/nyse/acme.us.txt", "");
    project.run(&["build", "prices"]).exits(1).says(&["ACME.csv", "acme.us.txt is for the same company"]);
}

#[test]
fn one_long_or_wide_file_gives_what_a_folder_gives_and_tickers_stay_text() {
    const TICKERS: [&str; 4] = ["NA", "NAN", "TRUE", "BRK.B"];
    let project = acme();
    let scaled = |on, stock: usize| adjusted(on) + stock as f64;
    let row = |on, stock| format!("{on},{0},{0},1", scaled(on, stock));
    let mut universe = "cik,ticker,sic\n".to_owned();
    for (stock, ticker) in TICKERS.iter().enumerate() {
        universe += &format!("{},{},3571\n", stock + 1, ticker.replace('.', "-"));
        project.write(&format!("data/sec/companyfacts/CIK{:010}.json", stock + 1), r#"{"facts": {}}"#);
        project.write(&format!("data/prices/daily/{ticker}.csv"), table(PLAIN, |on| row(on, stock)));
    }
    project.write("data/universe.csv", universe);
    project.build(&["prices"]);
    assert_eq!(project.table("universe.companies").texts("ticker"), ["NA", "NAN", "TRUE", "BRK-B"]);
    let (signals, returns) = (project.show("prices.signals"), project.show("prices.returns"));
    assert_eq!(signals.lines().count(), 1 + 3 * TICKERS.len());

    project.edit("pipelines/main.yaml", r#"{dir: "{{ params.data }}/prices/daily"}"#, "{file: all.csv}");
    let rows_of = |on| {
        TICKERS
            .iter()
            .enumerate()
            .map(|(stock, ticker)| format!("{ticker},{}\n", row(on, stock)))
            .collect::<String>()
    };
    project.write("all.csv", table("name,when,raw,total,split_factor", |on| rows_of(on) + "OTHER,x,x,x,x"));
    project.build(&[
        "prices",
        "--set",
        "prices.columns={ticker: name, date: when, close: raw, adj_close: total}",
        "--set",
        "prices.closes=traded",
    ]);
    assert_eq!(project.show("prices.signals"), signals);

    let wide = |on| (0..4).fold(format!("{on}"), |row, stock| format!("{row},{}", scaled(on, stock)));
    project.write("all.csv", table(&format!("Date,{}", TICKERS.join(",")), wide));
    project.run(&["build", "prices"]).exits(1).says(&["all.csv", "closes: adjusted"]);
    project.build(&["prices", "--set", "prices.closes=adjusted"]).says(&["4 stocks", "no traded price"]);
    assert_eq!(project.show("prices.returns"), returns);
}

#[test]
fn a_column_of_splits_that_is_left_empty_does_not_hide_them() {
    let (project, _) = read(&table(PLAIN, |on| format!("{on},{},{},", traded(on), adjusted(on))), &[]);
    assert_eq!(project.table("prices.splits").numbers("factor"), [0.1]);
}

#[test]
fn a_split_written_as_old_shares_for_new_is_turned_round() {
    let inverted =
        table(PLAIN, |on| format!("{on},{},{},{}", traded(on), adjusted(on), 1.0 / split(on, 1.0)));
    let (project, _) = read(&inverted, &[]);
    assert_eq!(project.table("prices.splits").numbers("factor"), [0.1]);
}

#[test]
fn a_split_after_a_day_without_a_close_is_still_inferred() {
    let row = |on: Date| match on == day("2020-09-14") {
        true => format!("{on},null,null"),
        false => format!("{on},{},{}", traded(on), adjusted(on)),
    };
    let (project, _) = read(&table("date,close,adj_close", row), &["--set", "prices.closes=traded"]);
    assert_eq!(project.table("prices.splits").rows, [["1", "2021", SPLIT_DAY, "0.1"]]);
}

#[test]
fn a_cumulative_factor_is_not_taken_for_a_split_every_day() {
    let factor = |on| if on < day(SPLIT_DAY) { 0.1 } else { 1.0 };
    let running = table(PLAIN, |on| format!("{on},{},{},{}", traded(on), adjusted(on), factor(on)));
    read(&running, &[]).1.exits(1).says(&["ACME.csv", "days in a row from 2019-01-01", "cumulative"]);
}
