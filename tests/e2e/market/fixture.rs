//! Track B's data stages alone, and small source files for them.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use serde_json::{Value, json};

use crate::support::{Csv, Project};

pub const PIPELINE: &str = r#"
params:
  data: data
  q_factors: q5_factors_monthly_2023_plus_2024.csv
stages:
  market:
    rule: simulated_market
    on_demand: true
    with: {companies: 12, last_year: 2011}
  universe:
    rule: universe
    in:
      companies: {file: "{{ params.data }}/universe.csv"}
      filings: {dir: "{{ params.data }}/sec/companyfacts"}
  prices:
    rule: daily_prices
    in:
      companies: universe.companies
      daily: {dir: "{{ params.data }}/prices/daily"}
  accounts:
    rule: sec_accounts
    in:
      companies: universe.companies
      filings: {dir: "{{ params.data }}/sec/companyfacts"}
      splits: prices.splits
      june: prices.june
  factors:
    rule: factors
    in:
      ff3: {file: "{{ params.data }}/factors/F-F_Research_Data_Factors_CSV.zip"}
      q: {file: "{{ params.data }}/factors/{{ params.q_factors }}", optional: true}
"#;

pub const FRENCH: &str = "This file was created using the 202509 CRSP database.\r\n\
    Rates are from one vendor, and then, from 202406, another.\r\n\r\n\
    ,Mkt-RF,SMB,HML,RF\r\n202005,   5.50,   2.50,  -4.75,   0.25\r\n202006,   2.00, -99.99,  -2.00,   0.50\r\n\
    202007,  -1.00,  -2.25,   1.50,   0.75\r\n\r\n Annual Factors: January-December \r\n,Mkt-RF,SMB,HML,RF\r\n\
    \x20 2020,  23.50,  13.00, -46.00,   0.45\r\n\r\nCopyright 2025 A. Publisher\r\n";
pub const Q: &str =
    "year,month,R_F,R_MKT,R_ME,R_IA,R_ROE,R_EG\n2020,6,0.5,2,1,-1,3,1\n2020,7,0.5,-1,2,1.5,-2,1\n";

pub const FILINGS: &str = "data/sec/companyfacts/CIK0000000001.json";
pub const PRICES: &str = "data/prices/daily/ACME.csv";
pub const FF3: &str = "data/factors/F-F_Research_Data_Factors_CSV.zip";

/// One company, ACME, with assets of 100 and a close of 30 from 2019 to June 2021.
pub fn acme() -> Project {
    let project = Project::new(PIPELINE);
    project.write("data/universe.csv", "cik,ticker,sic\n1,ACME,3571\n");
    project.write(FILINGS, companyfacts(&[balance("Assets", "2019-12-31", 100.0, "2020-02-15")]));
    project.write(PRICES, table("date,close,adj_close,split_factor", |day| format!("{day},30,30,1")));
    project.write(FF3, FRENCH);
    project
}

/// A small simulated market, as a folder of the project's own.
pub fn simulated(sets: &[&str]) -> (Project, std::path::PathBuf) {
    let project = Project::new(PIPELINE);
    project.build(&[&["market"], sets].concat());
    let shown = project.run(&["show", "market.files", "--path"]).ok().stdout;
    std::fs::rename(project.path(shown.trim()), project.path("data")).unwrap();
    let folder = project.path("data");
    (project, folder)
}

/// The weekdays from 2019 to June 2021.
pub fn days() -> impl Iterator<Item = Date> {
    let days = day("2019-01-01").series(1.day()).take_while(|&next| next <= day("2021-06-30"));
    days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
}

pub fn day(text: &str) -> Date {
    text.parse().unwrap()
}

/// A table with a row for each of [`days`].
pub fn table(header: &str, row: impl Fn(Date) -> String) -> String {
    days().fold(format!("{header}\n"), |text, day| text + &row(day) + "\n")
}

/// A fact of a 10-K, with its tag.
pub fn balance(tag: &str, end: &str, value: f64, filed: &str) -> Value {
    json!({"tag": tag, "end": end, "val": value, "accn": format!("0-{filed}"), "fy": 2019, "fp": "FY", "form": "10-K", "filed": filed})
}

pub fn flow(tag: &str, start: &str, end: &str, value: f64, filed: &str) -> Value {
    with(balance(tag, end, value, filed), "start", start)
}

pub fn with(mut fact: Value, field: &str, value: impl Into<Value>) -> Value {
    fact[field] = value.into();
    fact
}

/// The file of CIK 1.
pub fn companyfacts(facts: &[Value]) -> String {
    let mut units = BTreeMap::<(&str, &str), Vec<&Value>>::new();
    for fact in facts {
        let tag = fact["tag"].as_str().unwrap();
        let unit = fact["unit"].as_str().unwrap_or(if tag.contains("Shares") { "shares" } else { "USD" });
        units.entry((tag, unit)).or_default().push(fact);
    }
    let mut file = json!({"cik": 1, "entityName": "Acme", "facts": {}});
    for ((tag, unit), facts) in units {
        file["facts"][if tag.starts_with("Entity") { "dei" } else { "us-gaap" }][tag]["units"][unit] =
            json!(facts);
    }
    file.to_string()
}

/// The value in the only row of a year.
#[track_caller]
pub fn in_year(table: &Csv, year: i32, column: &str) -> f64 {
    let rows: Vec<_> = table
        .numbers("year")
        .into_iter()
        .zip(table.numbers(column))
        .filter(|row| row.0 == f64::from(year))
        .collect();
    assert_eq!(rows.len(), 1, "{table:?}");
    rows[0].1
}

/// The rows that pass `keep`, given their value in `column`.
pub fn rows_where(table: &Csv, column: &str, keep: impl Fn(&str) -> bool) -> Csv {
    let rows = table.rows.iter().zip(table.texts(column)).filter(|(_, value)| keep(value));
    Csv { header: table.header.clone(), rows: rows.map(|(row, _)| row.clone()).collect() }
}

#[track_caller]
pub fn assert_near(found: f64, wanted: f64) {
    assert!((found - wanted).abs() <= 1e-9 * wanted.abs().max(1.0), "{found} is not {wanted}");
}
