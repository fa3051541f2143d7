//! From permnos to tickers.

use jiff::civil::date;
use rtml_make::sources::academic::stocknames::{Bridge, Link};
use rtml_make::sources::tabular::Dialect;

use super::file;

fn links(text: &str) -> Vec<Link> {
    Bridge::read(file(text), &Dialect::default()).unwrap().links().into_values().collect()
}

fn matched(ticker: &str) -> Link {
    Link::Matched(ticker.to_owned())
}

#[test]
fn only_a_live_name_links_and_only_if_it_is_unique() {
    let names = "PERMNO,NAMEDT,NAMEENDDT,TICKER,SHRCLS\n\
                 1,2022-06-09,2024-12-31,META,A\n1,2012-05-18,2022-06-08,FB,A\n\
                 2,1962-07-02,2009-06-01,GM,\n3,2010-11-18,2024-12-31,GM,\n\
                 4,1976-10-14,2024-12-31,BRK,A\n5,1996-05-09,2024-12-31,BRK,B\n\
                 6,2000-01-03,2024-12-31,TWIN,\n7,2000-01-03,2024-12-31,TWIN,\n\
                 8,2000-01-03,2024-12-31,,\n";
    let twins = Link::Ambiguous("2 live permnos have the ticker TWIN".to_owned());
    let expected = [
        matched("META"),
        Link::Dead(date(2009, 6, 1)),
        matched("GM"),
        matched("BRK-A"),
        matched("BRK-B"),
        twins.clone(),
        twins,
        Link::NoTicker,
    ];
    assert_eq!(links(names), expected);
}

#[test]
fn where_live_names_have_no_end_every_end_is_a_death() {
    assert_eq!(
        links("permno,ticker,to\n1,A,\n2,B,2009-06-01\n"),
        [matched("A"), Link::Dead(date(2009, 6, 1))]
    );
}

#[test]
fn a_plain_list_of_pairs_is_a_bridge_and_its_tickers_stay_tickers() {
    let several = Link::Ambiguous("it has the tickers X, Y".to_owned());
    let expected = [matched("NA"), matched("NAN"), matched("TRUE"), matched("BRK-B"), several];
    assert_eq!(links("permno;ticker\n1;NA\n2;NAN\n3;TRUE\n4;brk.b\n5;Y\n5;X\n"), expected);
}
