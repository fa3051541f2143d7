//! Files that are cut short, malformed or too large fail by name, and no bytes can make a reader panic.

use rtml_make::fetch::lock::{FILE_NAME, Lock};
use rtml_make::finance::signals::facts::concepts;
use rtml_make::finance::signals::prices::Months;
use rtml_make::sources::public::packed::{LARGEST, gzip, zip};
use rtml_make::sources::public::prices::file;
use rtml_make::sources::public::prices::table::{Closes, Layout, read_all};
use rtml_make::sources::public::{companies, companyfacts, drive_page, french, global_q, sec};
use rtml_make::sources::tabular::{Dialect, Source};

use super::fixture::{self, *};
use crate::files::damage::damaged_copies;
use crate::support::Project;

const Q_FILE: &str = "data/factors/q5_factors_monthly_2023_plus_2024.csv";

#[test]
fn an_empty_truncated_or_malformed_file_fails_with_its_name_and_the_cause() {
    let project = acme();
    project.write(Q_FILE, Q);
    for (path, stage, half_a_row) in [
        ("data/universe.csv", "universe", 6),
        (PRICES, "prices", 6),
        (FILINGS, "accounts", 6),
        (FF3, "factors", FRENCH.len() - FRENCH.find("-2.25").unwrap()),
        (Q_FILE, "factors", 6),
    ] {
        let whole = project.read(path).into_bytes();
        let (gzipped, zipped) = (gzip(&whole).unwrap(), zip("file", &whole).unwrap());
        for (bytes, cause) in [
            (&[][..], "empty"),
            (&whole[..whole.len() - half_a_row], "cut short"),
            (&gzipped[..gzipped.len() - 5], "cut short"),
            (&zipped[..zipped.len() / 2], "cut short"),
            (b"<html><body>Will be right back</body></html>", "help:"),
        ] {
            project.write(path, bytes);
            project.run(&["build", stage]).exits(1).says(&[path, cause]);
        }
        project.write(path, whole);
    }
    project.build(&[]);
}

#[test]
fn a_bad_value_or_another_companys_file_is_placed() {
    let project = acme();
    project.edit(FILINGS, r#""cik":1"#, r#""cik":"0000000002""#);
    project.run(&["build", "accounts"]).exits(1).says(&[FILINGS, "the facts of CIK 2"]);
    project.write(FILINGS, companyfacts(&[balance("Assets", "2019-13-31", 1.0, "2020-02-15")]));
    project.run(&["build", "accounts"]).exits(1).says(&[FILINGS, "line 1 column"]);
    project.edit(PRICES, "2019-01-03,30,30", "2019-01-03,30,3O");
    project.run(&["build", "accounts"]).exits(1).says(&["ACME.csv:4", "`3O`", "not a number"]);
    project.edit(PRICES, "3O", "-30");
    project.run(&["build", "prices"]).ok().says(&["(ACME): days passed over"]);
    project.write(PRICES, "[]");
    project.run(&["build", "prices"]).exits(1).says(&[PRICES, "no day has an adjusted close"]);
}

#[test]
fn a_file_that_unpacks_past_the_limit_is_refused() {
    let project = acme();
    project.write(FILINGS, gzip(&vec![b' '; 1 << 20]).unwrap().repeat((LARGEST >> 20) * 40));
    project.run(&["build", "accounts"]).exits(1).says(&[FILINGS, "more than 256 MiB"]);
    project.write(FF3, zip("F.csv", &vec![0; LARGEST + 1]).unwrap());
    project.run(&["build", "factors"]).exits(1).says(&[FF3, "more than 256 MiB"]);
}

#[test]
fn json_of_any_depth_is_passed_over_or_refused() {
    let (project, deep) = (acme(), "[".repeat(500_000) + &"]".repeat(500_000));
    project.edit(FILINGS, r#""Acme""#, &deep);
    project.build(&["accounts"]);
    assert_eq!(in_year(&project.table("accounts.signals"), 2020, "size"), 100.0);
    project.write(PRICES, deep);
    project.run(&["build", "prices"]).exits(1).says(&[PRICES, "this is not Tiingo's"]);
}

/// Hands `read` the sample, which it must accept, and then many damaged copies, of which it must refuse some.
fn fuzz(sample: &[u8], read: &dyn Fn(&[u8]) -> bool) {
    assert!(read(sample), "{:.200}", String::from_utf8_lossy(sample));
    assert!(damaged_copies(sample, 150).filter(|bytes| !read(bytes)).count() > 0);
}

#[test]
fn no_damage_makes_a_reader_of_prices_panic() {
    let read = |bytes: &[u8]| {
        let Ok(quotes) = file::read("f", bytes, &Layout::default()) else { return false };
        assert!(quotes.days.is_sorted_by(|a, b| a < b));
        let history = Months::new(&quotes.days, &quotes.traded, &quotes.adjusted);
        history.months.iter().for_each(|month| drop(history.signals(month)));
        file::cut("f", bytes, &Layout::default(), day("2019-01-31")).is_ok()
    };
    for layout in super::prices::layouts() {
        fuzz(layout.as_bytes(), &read);
    }
    fuzz(b"<TICKER>,<PER>,<DATE>,<CLOSE>,<OPENINT>\nA.US,D,20190102,5,0\nA.US,D,20190103,6,0\n", &read);
    let layout = Layout { closes: Some(Closes::Adjusted), ..Layout::default() };
    for all in
        ["date,ticker,close\n2020-01-02,A,5\n2020-01-02,B,6\n", "date,A,B\n2020-01-02,5,6\n2020-01-03,,7\n"]
    {
        fuzz(all.as_bytes(), &|bytes| {
            read_all(Source::bytes("f", bytes.to_vec()), &layout, &|_| true).is_ok()
        });
    }
}

#[test]
fn no_damage_makes_a_reader_of_filings_or_factors_panic() {
    let june = day("2020-06-30");
    let facts = [
        balance("Assets", "2019-12-31", 1.0, "2020-02-15"),
        flow("Other", "2020-01-01", "2020-12-31", 2.0, "2021-02-15"),
    ];
    fuzz(fixture::companyfacts(&facts).as_bytes(), &|bytes| {
        companyfacts::read("f", bytes, 1, &concepts()).is_ok() & companyfacts::cut("f", bytes, june).is_ok()
    });
    for sample in [FRENCH.into(), gzip(FRENCH.as_bytes()).unwrap(), zip("F.csv", FRENCH.as_bytes()).unwrap()]
    {
        fuzz(&sample, &|bytes| french::read("f", bytes).is_ok() & french::cut("f", bytes, june).is_ok());
    }
    fuzz(Q.as_bytes(), &|bytes| global_q::read("f", bytes).is_ok() & global_q::cut("f", bytes, june).is_ok());
    fuzz(b"cik,ticker,sic\n1,A,3571\n2,B,\n", &|bytes| {
        companies::read("f", bytes.to_vec(), &Dialect::default()).is_ok()
    });
    fuzz(br#"{"0":{"cik_str":1,"ticker":"A"},"1":{"cik_str":2,"ticker":"B"}}"#, &|bytes| {
        sec::tickers("f", bytes).is_ok()
    });
    let profile =
        br#"{"name":"A","entityType":"operating","sic":"3571","filings":{"recent":{"form":["10-K"]}}}"#;
    fuzz(profile, &|bytes| sec::profile("f", bytes).is_ok());
}

#[test]
fn no_damage_makes_a_reader_of_drives_pages_or_of_the_lock_file_panic() {
    let page = r#"<title>T</title><div id="entry-x"><div class="flip-entry-title">a.zip</div></div>
        <form id="download-form" action="/download"><input name="id" value="x"></form>"#;
    let address = "http://127.0.0.1/uc".parse().unwrap();
    fuzz(page.as_bytes(), &|bytes| {
        let page = String::from_utf8_lossy(bytes);
        drive_page::listed(&page, "a.zip").is_some()
            & drive_page::confirmation(&address, &page).is_some()
            & !drive_page::complaint(&page).is_empty()
    });

    let project = Project::new(&format!("{PIPELINE}downloads: {{sources: [q], q_url: q.csv}}\n"));
    project.write("q.csv", Q);
    project.run(&["fetch", "--offline"]).ok();
    fuzz(project.read(FILE_NAME).as_bytes(), &|bytes| {
        project.write(FILE_NAME, bytes);
        Lock::read(project.root()).is_ok()
    });
}
