//! A file that is cut off at a day reads as the whole file did up to that day.

use rtml_make::sources::public::packed::{gzip, unpack, zip};
use rtml_make::sources::public::prices::file;
use rtml_make::sources::public::prices::table::Layout;
use rtml_make::sources::public::{companyfacts, french, global_q};

use super::fixture::{self, *};

#[test]
fn prices_keep_their_traded_level_and_lose_later_days_and_splits() {
    let (layout, june) = (Layout::default(), day("2020-06-30"));
    for text in super::prices::layouts() {
        let bytes = gzip(text.as_bytes()).unwrap();
        let cut = file::cut("f", &bytes, &layout, june).unwrap().unwrap();
        assert_eq!(cut[..2], bytes[..2]);
        let (whole, cut) =
            (file::read("f", &bytes, &layout).unwrap(), file::read("f", &cut, &layout).unwrap());
        let kept = cut.days.len();
        assert_eq!((cut.days[kept - 1], cut.traded[kept - 1], cut.splits.len()), (june, 1.98, 0));
        assert_eq!((&whole.traded[..kept], &whole.adjusted[..kept]), (&cut.traded[..], &cut.adjusted[..]));
        assert_eq!(file::cut("f", &bytes, &layout, day("2018-12-31")).unwrap(), None);
    }
}

#[test]
fn facts_are_cut_by_the_day_of_filing_under_every_tag() {
    let facts = |filed| ["Assets", "UsedByNoSignal"].map(|tag| balance(tag, "2019-12-31", 1.0, filed));
    let whole =
        fixture::companyfacts(&[facts("2020-07-01"), facts("2020-06-30"), facts("2021-01-01")].concat());
    let cut = companyfacts::cut("f", &gzip(whole.as_bytes()).unwrap(), day("2020-06-30")).unwrap();
    assert_eq!(unpack("f", &cut).unwrap(), fixture::companyfacts(&facts("2020-06-30")).into_bytes());
}

#[test]
fn factors_keep_only_the_months_that_were_over() {
    let zipped = zip("F.csv", FRENCH.as_bytes()).unwrap();
    for (last, months) in [("2020-06-29", &[202_005][..]), ("2020-06-30", &[202_005, 202_006])] {
        let cut = french::cut("f", &zipped, day(last)).unwrap();
        assert!(
            cut.starts_with(b"PK")
                && !String::from_utf8(unpack("f", &cut).unwrap()).unwrap().contains("23.50")
        );
        assert_eq!(
            french::read("f", &cut).unwrap().table("f", &["rf"]).unwrap().ints("month").unwrap(),
            months
        );
    }
    let cut = global_q::cut("f", Q.as_bytes(), day("2020-06-30")).unwrap();
    assert_eq!(String::from_utf8(cut).unwrap(), Q[..Q.find("2020,7").unwrap()]);
}
