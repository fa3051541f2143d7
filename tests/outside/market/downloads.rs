//! The live profile, against a server on this machine that replays the real files in the publishers' formats.

use rtml_make::sources::public::packed::{unpack, zip};

use super::publishers::{Publishers, Reply};
use crate::support::{Csv, Project, shared};

#[test]
fn the_live_profile_gives_the_local_profiles_metrics() {
    let (publishers, live, local) = (Publishers::serve(shared("data")), Project::init(), Project::init());
    local.build(&["evaluate", "--profile", "local", "--set", &format!("params.data={}", shared("data"))]);
    let list = format!("downloads.companies={}", shared("data/universe.csv"));
    publishers.run(&live, &["build", "evaluate", "--profile", "live", "--set", &list]).ok();
    for table in ["panel.signals", "panel.exclusions", "evaluate.metrics"] {
        assert!(live.show(table) == local.show(table), "{table}");
    }
    assert_eq!(publishers.urls().len(), 4 + 500 + 318);
}

#[test]
fn without_a_list_the_universe_is_the_top_of_the_secs() {
    let (publishers, project) = (Publishers::serve(shared("data")), Project::init());
    let sets = ["--set", "downloads.top=20", "--set", "downloads.sources=[filings]"];
    publishers.run(&project, &[&["fetch", "--profile", "live"][..], &sets].concat()).ok();
    let picked = Csv::parse(project.read("data/live/universe.csv").as_bytes());
    let tickers = picked.texts("ticker");
    assert_eq!(tickers.len(), 20);
    assert!(["AAPL", "GOOGL", "BRK-B"].iter().all(|ticker| tickers.contains(ticker)), "{tickers:?}");
    assert!(!["GOOG", "SPY", "TSM"].iter().any(|ticker| tickers.contains(ticker)), "{tickers:?}");
}

#[test]
fn track_as_published_series_pass_their_checks() {
    let (publishers, project) = (Publishers::serve(shared("data")), Project::init());
    let signal_doc = format!("downloads.signal_doc_url={}/osap/SignalDoc_2022-03.csv", publishers.origin);
    let sources = "downloads.sources=[signal_doc, recession, vix, sentiment, liquidity]";
    publishers
        .run(&project, &["fetch", "--set", sources, "--set", &signal_doc])
        .ok()
        .says(&["5 files downloaded"]);
    let lock = project.read("downloads.lock");
    for vintage in ["207 predictors", "through 202512", "through 202510", "through 202312"] {
        assert!(lock.contains(vintage), "{vintage} is not in {lock}");
    }
}

#[test]
fn track_a_on_real_downloads_alone_is_blocked_and_nothing_in_it_is_simulated() {
    let (publishers, project) = (Publishers::serve(shared("data")), Project::init());
    let sample = unpack("sample", &std::fs::read(shared("data/osap/signal2019_sample.csv.gz")).unwrap());
    let wide = zip("wide.csv", &sample.unwrap()).unwrap();
    publishers.script(move |asked| (asked.url == "/wide").then(|| Reply::new(200, wide.clone())));
    let signals = format!("downloads.osap_url={}/wide", publishers.origin);
    let signal_doc = format!("downloads.signal_doc_url={}/osap/SignalDoc_2022-03.csv", publishers.origin);
    let build = ["-f", "pipelines/track_a.yaml", "build", "report", "--profile", "live"];
    publishers.run(&project, &[&build[..], &["--set", &signals, "--set", &signal_doc]].concat()).ok();
    let report = project.show("report.markdown");
    assert!(report.contains("blocked") && !report.contains("Simulated data"), "{report}");
    assert_eq!([project.metric("osap.count"), project.metric("priced.share")], [167.0, 0.0]);
}
