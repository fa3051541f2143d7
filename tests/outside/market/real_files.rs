//! Every real file of prices, filings and factors is read, and gives values that are known from elsewhere.

use std::collections::BTreeMap;
use std::fs;

use jiff::civil::{Date, date};
use rayon::prelude::*;
use rtml_make::finance::signals::facts::{ASSETS, concepts};
use rtml_make::sources::public::packed::unpack;
use rtml_make::sources::public::prices::file;
use rtml_make::sources::public::prices::quotes::Quotes;
use rtml_make::sources::public::prices::table::Layout;
use rtml_make::sources::public::{companies, companyfacts, french, global_q, sec};
use rtml_make::sources::tabular::Dialect;

use crate::support::{Csv, shared};

fn bytes(path: &str) -> Vec<u8> {
    fs::read(shared(&format!("data/{path}"))).unwrap()
}

fn unpacked(path: &str) -> Vec<u8> {
    unpack(path, &bytes(path)).unwrap()
}

fn quotes(path: &str) -> Quotes {
    file::read(path, &bytes(path), &Layout::default()).unwrap()
}

fn names_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(shared(&format!("data/{folder}"))).unwrap();
    entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect()
}

/// A day's traded and adjusted closes.
fn closes(quotes: &Quotes, day: Date) -> (f64, f64) {
    let index = quotes.days.binary_search(&day).unwrap();
    (quotes.traded[index], quotes.adjusted[index])
}

#[test]
fn tiingos_json_and_csv_agree() {
    let [json, csv, latest] = ["GOOGL_2018-01.json", "GOOGL_2018-01.csv", "GOOGL_latest_sorted_keys.json"]
        .map(|name| quotes(&format!("samples/tiingo/{name}")));
    assert_eq!((json.days.len(), closes(&json, date(2018, 1, 5))), (10, (1110.29, 1110.29)));
    assert_eq!((json.days, json.traded, json.adjusted), (csv.days, csv.traded, csv.adjusted));
    assert_eq!(closes(&latest, date(2018, 4, 12)), (1037.29, 1037.29));
}

#[test]
fn yahoos_forms_give_the_traded_price_where_it_can_be_recovered() {
    let chart = quotes("samples/yahoo/chart-AAPL-2020-08-31-to-2020-11-07.json");
    assert_eq!((chart.days.len(), closes(&chart, date(2020, 8, 31))), (49, (129.04, 125.826_736_450_195_31)));
    assert_eq!(chart.splits, [(date(2020, 8, 31), 4.0)]);

    let oldest = quotes("samples/yahoo/AAPL_2012_raw_close_descending.csv.gz");
    assert_eq!(closes(&oldest, date(2000, 2, 1)), (100.25, 24.96));
    assert_eq!(oldest.splits, [(date(2000, 6, 21), 2.0), (date(2005, 2, 28), 2.0)]);

    let (with_actions, reference) =
        (quotes("samples/yahoo/AAPL_history_with_actions.csv.gz"), quotes("prices/daily/AAPL.csv.gz"));
    assert_eq!(
        [date(2014, 6, 6), date(2020, 8, 28)].map(|day| closes(&with_actions, day).0),
        [645.57, 499.23]
    );
    for &day in reference.days.iter().filter(|day| day.year() < 2024) {
        assert!((closes(&with_actions, day).0 - closes(&reference, day).0).abs() < 0.011, "{day}");
    }
}

#[test]
fn adjusted_closes_without_their_splits_give_returns_and_no_price() {
    for (path, day, adjusted) in [
        // Apple traded at 300.35 that day, and split after this reply's last.
        ("yahoo/chart-AAPL-2020-01-01-to-2020-01-03.json", date(2020, 1, 2), 72.716_072_082_519_53),
        ("yahoo/AAPL_classic.csv.gz", date(2000, 1, 3), 0.846_127),
        ("yahoo/AAPL_three_header_rows.csv.gz", date(2000, 1, 3), 0.841_047_704_219_818_1),
        ("stooq/aapl.us.txt.gz", date(1984, 9, 7), 0.099_604_7),
    ] {
        let quotes = quotes(&format!("samples/{path}"));
        assert_eq!((quotes.days[0], quotes.adjusted[0]), (day, adjusted), "{path}");
        assert!(quotes.untraded.is_some() && quotes.traded.iter().all(|price| price.is_nan()), "{path}");
    }
    assert_eq!(file::symbol_of_file("stooq/aapl.us.txt.gz").unwrap(), "AAPL");
}

#[test]
fn every_file_of_daily_prices_is_read_as_traded() {
    let days = |path: &String| {
        let quotes = quotes(path);
        assert!(quotes.untraded.is_none() && !quotes.recovered, "{path}");
        quotes.days.len()
    };
    assert_eq!(names_in("prices/daily").par_iter().map(days).sum::<usize>(), 2_549_498);
}

#[test]
fn every_companyfacts_file_is_read_and_the_whole_ones_give_what_the_cut_down_ones_give() {
    let list = Csv::open(&shared("data/universe.csv"));
    let last_filed: BTreeMap<_, _> = list.texts("cik").into_iter().zip(list.texts("last_filed")).collect();
    let facts = |path: &str| {
        let (cik, json) = (companyfacts::cik_of_file(path).unwrap(), unpacked(path));
        let every_form: Vec<_> =
            concepts().into_iter().map(|(taxonomy, tag, unit, _)| (taxonomy, tag, unit, "")).collect();
        let mut read = companyfacts::read(path, &json, cik, &every_form).unwrap().concepts;
        read.sort_by_key(|(concept, _)| *concept);
        let assets =
            read.iter().filter(|(concept, _)| concepts()[*concept] == ASSETS).flat_map(|(_, facts)| facts);
        let filed = assets.map(|fact| fact.filed).max().map_or(String::new(), |day| day.to_string());
        assert_eq!(filed, last_filed[cik.to_string().as_str()], "{path}");
        read.iter()
            .flat_map(|(concept, facts)| {
                facts.iter().map(move |fact| (*concept, fact.start, fact.end, fact.filed, fact.val))
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(names_in("sec/companyfacts").par_iter().map(|path| facts(path)).count(), 367);
    let whole = names_in("sec/companyfacts_whole");
    assert_eq!(whole.len(), 17);
    whole.par_iter().for_each(|path| assert!(facts(path) == facts(&path.replace("_whole", "")), "{path}"));
}

#[test]
fn the_secs_lists_agree_with_the_list_of_companies() {
    let tickers = sec::tickers("tickers", &bytes("sec/company_tickers.json")).unwrap();
    let main: BTreeMap<i64, &str> = tickers.iter().map(|(cik, ticker)| (*cik, ticker.as_str())).collect();
    assert_eq!((main.len(), main[&1_652_044], main[&1_067_983]), (tickers.len(), "GOOGL", "BRK-B"));
    let list = companies::read("universe", bytes("universe.csv"), &Dialect::default()).unwrap().companies;
    assert_eq!(list.len(), 500);
    let profile = |path: &str| sec::profile(path, &unpacked(path)).unwrap();
    for company in list {
        let profile = profile(&format!("sec/submissions/CIK{:010}.json.gz", company.cik));
        assert_eq!(profile.sic, company.sic);
        // Paramount Skydance had just been formed.
        assert!(profile.files_10k || company.ticker == "PSKY", "{company:?}");
    }
    for path in names_in("sec/submissions_whole") {
        assert_eq!(profile(&path), profile(&path.replace("_whole", "")));
    }
}

#[test]
fn both_french_layouts_and_the_q_files_give_their_known_values() {
    for (name, factor, vintage, (first, percent), last) in [
        ("F-F_Research_Data_Factors_CSV.zip", "rf", "202509 CRSP database", (192_607, 0.22), 202_509),
        ("F-F_Research_Data_5_Factors_2x3_CSV.zip", "cma", "202509 CRSP database", (196_307, -1.15), 202_509),
        ("F-F_Momentum_Factor_CSV.zip", "mom", "202509 CRSP database", (192_701, 0.57), 202_509),
        (
            "older_layout/F-F_Research_Data_Factors_CSV.zip",
            "mkt",
            "202412 CRSP database",
            (192_607, 2.96),
            202_412,
        ),
        ("older_layout/F-F_Momentum_Factor_CSV.zip", "mom", "202412 CRSP database", (192_701, 0.36), 202_412),
        ("q5_factors_monthly_2023.csv", "roe", "through 202312", (196_701, 1.8813), 202_312),
        ("q5_factors_monthly_2023_plus_2024.csv", "ia", "through 202412", (196_701, -2.9263), 202_412),
    ] {
        let read = if name.starts_with('q') { global_q::read } else { french::read };
        let published = read(name, &bytes(&format!("factors/{name}"))).unwrap();
        let table = published.table(name, &[factor]).unwrap();
        let (months, returns) = (table.ints("month").unwrap(), table.floats(factor).unwrap());
        assert_eq!(
            (published.vintage.as_str(), months[0], returns[0], months[months.len() - 1]),
            (vintage, first, percent / 100.0, last)
        );
        assert_eq!(
            months.len() as i64,
            (last / 100 - first / 100) * 12 + last % 100 - first % 100 + 1,
            "{name}"
        );
    }
}
