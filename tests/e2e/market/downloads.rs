//! `fetch`, and the downloads that a build makes, against a server on this machine.

use std::time::Duration;

use jiff::Timestamp;
use rtml_make::fetch::pace::Pace;
use rtml_make::sources::public::packed::gzip;
use serde_json::json;

use super::fixture::*;
use super::publishers::{KEY, Publishers, Reply};
use crate::support::{Project, Run};

const TICKERS: [&str; 4] = ["AA", "BB", "CC", "DD"];
const LIVE_FF3: &str = "data/live/factors/F-F_Research_Data_Factors_CSV.zip";

fn live(list: &str) -> Project {
    let pipeline = PIPELINE.replace("data: data", "data: data/live").replace("_2023_plus_2024", "");
    let project = Project::new(
        &(pipeline + "downloads:\n  sources: [filings, prices, ff3, q]\n  companies: list.csv\n"),
    );
    project.write("list.csv", list);
    project
}

/// The publishers of four companies, their files, and a project that wants them.
fn four_companies() -> (Publishers, Project, Project) {
    let (files, mut list) = (Project::empty(), "cik,ticker,sic\n".to_owned());
    for (cik, ticker) in (1..).zip(TICKERS) {
        list += &format!("{cik},{ticker},3571\n");
        let prices =
            table("date,close,adj_close,volume,split_factor", |day| format!("{day},{cik},{cik},1,1"));
        files.write(&format!("prices/daily/{ticker}.csv.gz"), gzip(prices.as_bytes()).unwrap());
        files.write(
            &format!("sec/companyfacts/CIK{cik:010}.json"),
            json!({"cik": cik, "facts": {}}).to_string(),
        );
    }
    files.write("factors/F-F_Research_Data_Factors_CSV.zip", FRENCH);
    files.write("factors/q5_factors_monthly_2023_plus_2024.csv", Q);
    (Publishers::serve(files.root()), files, live(&list))
}

fn tickers_asked(publishers: &Publishers) -> Vec<String> {
    publishers
        .urls()
        .iter()
        .map(|url| url.trim_start_matches("/tiingo/").replace("?startDate=2004-01-01", ""))
        .collect()
}

fn stored(project: &Project, folder: &str) -> usize {
    project.files(&format!("data/live/{folder}")).len()
}

#[track_caller]
fn assert_no_key(project: &Project, run: &Run) {
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:?}");
    for file in project.files("") {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY), "{}", file.display());
    }
}

#[test]
fn a_build_downloads_what_is_missing_once_and_gives_what_local_files_give() {
    let (local, folder) = simulated(&[]);
    local.build(&[]);
    let publishers = Publishers::serve(folder);
    let yahoo =
        format!("downloads.prices_url={}/yahoo/{{ticker}}?period2={{now_seconds}}", publishers.origin);
    for vendor in [&[][..], &["--set", "downloads.vendor=yahoo", "--set", &yahoo]] {
        let (project, build) =
            (live(&local.read("data/universe.csv")), [&["build", "--json"], vendor].concat());
        let run = publishers.run(&project, &build).ok();
        assert_no_key(&project, &run);
        for table in [
            "universe.exclusions",
            "prices.signals",
            "prices.returns",
            "accounts.signals",
            "factors.ff3",
            "factors.q",
        ] {
            assert_eq!(project.show(table), local.show(table), "{table}");
        }
        assert_eq!(stored(&project, "prices"), local.table("universe.companies").rows.len());
        for asked in publishers.asked() {
            assert_eq!(asked.header("Authorization").contains(KEY), asked.url.starts_with("/tiingo/"));
            assert_eq!(asked.header("User-Agent").contains('@'), asked.url.starts_with("/sec/"));
        }
        for source in project.manifest()["graph"]["sources"].as_array().unwrap() {
            assert_eq!(source["licensed"] == true, source["path"].as_str().unwrap().contains("/prices/"));
            assert!(source["vintage"].as_str().unwrap().contains("fetched 2"), "{source}");
            assert!(project.read("downloads.lock").contains(source["digest"].as_str().unwrap()));
        }
        let lock = project.read("downloads.lock");
        Run::of(publishers.command(&project, &build).env_remove("TIINGO_API_KEY").env_remove("SEC_CONTACT"))
            .ok()
            .ran_nothing();
        publishers.run(&project, &[&["fetch"], vendor].concat()).ok().says(&["0 files downloaded"]);
        assert_eq!((publishers.urls().len(), project.read("downloads.lock")), (0, lock));
    }
}

#[test]
fn missing_keys_are_named_together_and_offline_names_the_files_before_any_request() {
    let (publishers, _files, project) = four_companies();
    for list in ["downloads.companies=list.csv", "downloads.companies=null"] {
        let mut keyless = publishers.command(&project, &["build", "--set", list]);
        Run::of(keyless.env("SEC_CONTACT", "no address").env_remove("TIINGO_API_KEY"))
            .exits(1)
            .says(&["SEC_CONTACT", "TIINGO_API_KEY"]);
    }
    for offline in [&["fetch", "--offline"][..], &["build", "--set", "downloads.offline=true"]] {
        publishers.run(&project, offline).exits(1).says(&[LIVE_FF3, "CIK0000000004.json.gz", "DD.json.gz"]);
    }
    assert_eq!(publishers.urls(), [""; 0]);
}

#[test]
fn a_quota_notice_stops_the_vendor_stores_nothing_and_is_resumed_from() {
    for (status, notice) in [
        (200, "You have run over your 500 symbol look up for this month."),
        (200, r#"{"detail": "You have run over your 500 symbol look up for this month."}"#),
        (429, r#"{"detail": "Error: You have run over your hourly request allocation."}"#),
    ] {
        let (publishers, _files, project) = four_companies();
        publishers.script(move |asked| asked.url.contains("/CC").then(|| Reply::new(status, notice)));
        publishers
            .run(&project, &["build"])
            .exits(1)
            .says(&["the quota at tiingo is used up", "2 of these 4 files to go"]);
        assert_eq!(tickers_asked(&publishers)[6..], ["AA", "BB", "CC"]);
        assert!(stored(&project, "prices") == 2 && !project.read("downloads.lock").contains("CC.json"));

        publishers.script(|_| None);
        publishers.run(&project, &["build"]).ok();
        assert_eq!(tickers_asked(&publishers), ["CC", "DD"]);
    }
}

#[test]
fn a_killed_fetch_repeats_no_finished_request() {
    let (publishers, _files, project) = four_companies();
    let ((reached, wait_to_reach), (release, wait_for_release)) =
        (std::sync::mpsc::channel(), std::sync::mpsc::channel::<()>());
    publishers.script(move |asked| {
        if asked.url.contains("/CC") && reached.send(()).is_ok() {
            _ = wait_for_release.recv();
        }
        None
    });
    let mut fetch =
        publishers.command(&project, &["fetch"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_to_reach.recv_timeout(Duration::from_secs(120)).unwrap();
    fetch.kill().and_then(|()| fetch.wait()).unwrap();
    drop(release);
    publishers.asked();
    // As if it had died while it wrote the last file's pin.
    let lock = project.read("downloads.lock");
    project.write("downloads.lock", &lock[..lock.len() - 40]);
    publishers.run(&project, &["fetch"]).ok();
    assert_eq!(tickers_asked(&publishers), ["CC", "DD"]);
    assert_eq!(project.read("downloads.lock").matches(".json.gz").count(), 8);
}

#[test]
fn two_fetches_at_once_ask_for_each_file_once() {
    let (publishers, _files, project) = four_companies();
    std::thread::scope(|scope| {
        (0..2).for_each(|_| drop(scope.spawn(|| publishers.run(&project, &["fetch"]).ok())))
    });
    assert_eq!(publishers.urls().len(), 10);
}

#[test]
fn passing_faults_are_retried_a_few_times() {
    let (publishers, _files, project) = four_companies();
    let mut faults = vec![
        Reply::new(503, "later"),
        Reply { breaks: true, ..Reply::new(200, "[{") },
        Reply::new(429, "").header("Retry-After: 0"),
    ];
    publishers.script(move |asked| match &asked.url {
        url if url.contains("/AA") => faults.pop(),
        url => url.contains("/BB").then(|| Reply::new(500, "broken for good")),
    });
    publishers.run(&project, &["fetch"]).exits(1).says(&["BB.json.gz", "status 500: broken for good"]);
    assert_eq!(tickers_asked(&publishers)[6..], ["AA", "AA", "AA", "AA", "BB", "BB", "BB", "BB", "CC", "DD"]);
    assert_eq!(stored(&project, "prices"), 3);
}

#[test]
fn a_refusal_is_not_pressed_and_an_echoed_key_is_not_printed() {
    for status in [403, 429] {
        let (publishers, _files, project) = four_companies();
        publishers.script(move |asked| {
            asked.url.starts_with("/sec/").then(|| Reply::new(status, "Request Rate Threshold Exceeded"))
        });
        publishers.run(&project, &["fetch"]).exits(1).says(&["the SEC refused", "wait ten minutes"]);
        assert_eq!(publishers.urls().len(), 3);
    }
    let (publishers, _files, project) = four_companies();
    let run =
        Run::of(publishers.command(&project, &["fetch"]).env("TIINGO_API_KEY", format!("{KEY}-expired")));
    assert_no_key(&project, &run.exits(1).says(&["tiingo refused", "Invalid Token [key]"]));
    assert_eq!(tickers_asked(&publishers)[6..], ["AA"]);

    let in_address = format!("downloads.prices_url={}/tiingo/{{ticker}}?token={KEY}", publishers.origin);
    for sources in ["downloads.sources=[prices]", "downloads.sources=[]"] {
        let run = publishers.run(&project, &["build", "--set", &in_address, "--set", sources]);
        assert_no_key(&project, &run.exits(2).says(&["has a key"]));
    }
    assert_eq!(publishers.urls(), [""; 0]);
}

#[test]
fn a_reply_of_the_wrong_shape_is_never_stored() {
    let (publishers, _files, project) = four_companies();
    publishers.script(|_| Some(Reply::new(200, "<html>Will be right back</html>")));
    let all = "downloads.sources=[filings, ff3, ff5, momentum, q, osap, signal_doc, recession, vix, sentiment, liquidity]";
    let run = publishers.run(&project, &["fetch", "--set", all]).exits(1).says(&["nothing was stored"]);
    assert_eq!(run.stderr.matches("(downloads.").count(), 10 + 3, "{}", run.stderr);
    assert_eq!(
        project.files("data/live"),
        ["data/live/.fetching", "data/live/universe.csv"].map(|path| project.path(path))
    );
}

#[test]
fn what_a_publisher_lacks_is_left_out_and_not_asked_for_again() {
    let (publishers, _files, project) = four_companies();
    publishers.script(|asked| match &asked.url {
        url if url.contains("CIK0000000001") || url.contains("/BB") => Some(Reply::new(404, "")),
        url => url.contains("/CC").then(|| Reply::new(200, "[]")),
    });
    publishers
        .run(&project, &["build"])
        .ok()
        .says(&["3 that the publisher does not have", "2 stocks (BB, CC)"]);
    assert_eq!(tickers_asked(&publishers)[6..], ["BB", "CC", "DD"]);
    publishers.run(&project, &["fetch"]).ok();
    assert_eq!(publishers.urls(), [""; 0]);
}

#[test]
fn only_an_update_moves_a_pin() {
    let (publishers, files, project) = four_companies();
    publishers.run(&project, &["build"]).ok();
    let lock = project.read("downloads.lock");

    project.edit(LIVE_FF3, "5.50", "6.50");
    publishers.run(&project, &["build"]).exits(1).says(&[LIVE_FF3, "no longer matches its pin"]);
    std::fs::remove_dir_all(project.path("data")).unwrap();
    publishers.run(&project, &["build", "--json"]).ok().ran_nothing();

    files.edit("factors/F-F_Research_Data_Factors_CSV.zip", "202509", "202510");
    std::fs::remove_file(project.path(LIVE_FF3)).unwrap();
    publishers.run(&project, &["build"]).exits(1).says(&["not what downloads.lock pinned", "--update"]);
    assert!(!project.path(LIVE_FF3).exists() && project.read("downloads.lock") == lock);

    project.write(LIVE_FF3, "my own notes");
    publishers.asked();
    publishers
        .run(&project, &["fetch", "--update", "ff3"])
        .ok()
        .says(&["1 of them changed", "it is kept as"]);
    assert!(publishers.urls().len() == 1 && project.read("downloads.lock").contains("202510 CRSP database"));
    assert!(
        project.files("data/live/factors").iter().any(|file| std::fs::read(file).unwrap() == b"my own notes")
    );
    assert_eq!(publishers.run(&project, &["build", "--json"]).ok().ran(), ["factors[ff3]"]);
}

#[test]
fn an_update_resumes_and_keeps_the_history_of_a_stock_that_is_gone() {
    let (publishers, _files, project) = four_companies();
    publishers.run(&project, &["fetch"]).ok();
    let lock = project.read("downloads.lock");
    publishers
        .script(|asked| asked.url.contains("/CC").then(|| Reply::new(200, "You have run over your quota")));
    publishers.run(&project, &["fetch", "--update"]).exits(1);
    publishers.asked();
    publishers.run(&project, &["build"]).ok().says(&["an update has yet to reach 2 files"]);
    publishers.script(|asked| asked.url.contains("/DD").then(|| Reply::new(404, "")));
    publishers.run(&project, &["fetch", "--update"]).ok();
    assert_eq!(tickers_asked(&publishers), ["CC", "DD"]);
    assert_eq!((stored(&project, "prices"), project.read("downloads.lock")), (4, lock));
}

#[test]
fn a_file_may_stand_in_for_an_address_but_is_pinned_like_a_download() {
    let (publishers, files, project) = four_companies();
    project.write("mine.csv", FRENCH);
    let prices = format!("downloads.prices_url={}/{{ticker}}.csv.gz", files.path("prices/daily").display());
    let build = ["build", "--set", "downloads.ff3_url=mine.csv", "--set", &prices];
    Run::of(publishers.command(&project, &build).env_remove("TIINGO_API_KEY")).ok();
    assert_eq!((publishers.urls().len(), stored(&project, "prices")), (5, 4));
    publishers.run(&project, &build).ok();
    project.edit("mine.csv", "5.50", "6.50");
    publishers.run(&project, &build).exits(1).says(&["mine.csv", "not what downloads.lock pinned"]);
}

#[test]
fn without_a_list_the_first_companies_that_file_10ks_are_picked() {
    let (publishers, files, project) = four_companies();
    let listed =
        [(8, "FUND"), (3, "CC"), (9, "ADR"), (3, "CC-B"), (7, "NONE"), (2, "BB"), (1, "AA"), (4, "DD")];
    // In the order of text, "10" would come before "2".
    let rows = listed
        .iter()
        .enumerate()
        .map(|(row, (cik, ticker))| ((2 * row).to_string(), json!({"cik_str": cik, "ticker": ticker})));
    files.write("sec/company_tickers.json", serde_json::Value::Object(rows.collect()).to_string());
    for (cik, kind, sic, form) in [
        (8, "investment", "", "N-CSR"),
        (9, "operating", "3674", "20-F"),
        (1, "operating", "3571", "10-K"),
        (2, "operating", "6022", "10-K"),
        (3, "operating", "2834", "10-K"),
        (4, "operating", "2834", "10-K"),
    ] {
        let profile = json!({"name": "A", "entityType": kind, "sic": sic, "filings": {"recent": {"form": ["8-K", form]}}});
        files.write(&format!("sec/submissions/CIK{cik:010}.json"), profile.to_string());
    }
    let top =
        |top| publishers.run(&project, &["build", "--set", "downloads.companies=null", "--set", top]).ok();
    top("downloads.top=3");
    assert_eq!(project.read("data/live/universe.csv"), "cik,ticker,sic\n3,CC,2834\n2,BB,6022\n1,AA,3571\n");
    assert!(!publishers.urls().iter().any(|url| url.contains("0004") || url.contains("/BB")));
    top("downloads.top=4");
    assert_eq!(project.table("universe.companies").texts("ticker"), ["AA", "CC", "DD"]);
    assert_eq!(publishers.urls().len(), 3);
}

#[test]
fn a_pace_allows_a_burst_and_counts_earlier_runs() {
    let at = |second| Timestamp::from_second(second).unwrap();
    let mut pace = Pace::new((3, 3600), vec![at(100), at(0)]);
    assert_eq!(pace.wait(at(200)), Duration::ZERO);
    pace.count(at(200));
    assert_eq!([200, 3599, 3600, -50].map(|now| pace.wait(at(now)).as_secs()), [3400, 1, 0, 3600]);
}

#[test]
fn a_new_run_waits_once_the_last_has_spent_the_hours_requests() {
    let (publishers, _files, project) = four_companies();
    let list = project.read("list.csv");
    project.edit("list.csv", "4,DD,3571\n", "");
    let fetch = ["fetch", "--set", "downloads.prices_per_hour=3"];
    publishers.run(&project, &fetch).ok();
    publishers.asked();
    project.write("list.csv", list);
    let log = std::fs::File::create(project.path("log")).unwrap();
    let mut waiting = publishers.command(&project, &fetch).stderr(log).spawn().unwrap();
    crate::support::wait_until("it waits", || {
        project.read("log").contains("min to stay within tiingo's allowance")
    });
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    assert_eq!(publishers.urls(), ["/sec/companyfacts/CIK0000000004.json"]);
}
