//! A file as it would have been on an earlier day.

use jiff::civil::{Date, date};
use rtml_make::sources::tabular::{Source, cut_off};

use super::formats::each_format;
use super::{cleaned, dialect, gzipped};

fn cut(bytes: impl Into<Vec<u8>>, day: Date) -> (Vec<u8>, usize) {
    let to = tempfile::NamedTempFile::new().unwrap();
    let left_out = cut_off(Source::bytes("t", bytes.into()), &dialect("{}"), None, day, to.path()).unwrap();
    (std::fs::read(to.path()).unwrap(), left_out)
}

#[test]
fn later_rows_go_and_the_format_stays() {
    let [text, parquet, book] = each_format();
    for (file, start) in
        [(gzipped(&text), &b"\x1f\x8b"[..]), (text, b"id,"), (parquet, b"PAR1"), (book, b"id,")]
    {
        let (bytes, left_out) = cut(file, date(2020, 2, 3));
        assert!(bytes.starts_with(start));
        assert_eq!(cleaned(bytes, &dialect("{}")), "id,date,value\nNA,2020-01-31,0.25\nNAN,2020-02-03,\n");
        assert_eq!(left_out, 1);
    }
}

#[test]
fn a_month_counts_once_it_is_over_and_a_year_from_its_june() {
    for (text, by_june_29, by_june_30) in [
        ("yyyymm\n202005\n202006\n202007\n", 2, 1),
        ("year\n2019\n2020\n2021\n", 2, 1),
        ("year,month\n2020,5\n2020,6\n2020,7\n", 2, 1),
    ] {
        assert_eq!([29, 30].map(|day| cut(text, date(2020, 6, day)).1), [by_june_29, by_june_30]);
    }
}

#[test]
fn dates_stay_readable_when_the_row_that_settled_them_goes() {
    let (bytes, _) = cut("id;date;value\nA;01/02/2020;0,5\nA;13/07/2020;1\n", date(2020, 6, 30));
    assert_eq!(cleaned(bytes, &dialect("{}")), "id,date,value\nA,2020-02-01,0.5\n");
}
