//! Track A's downloads: the signals from a Google Drive folder, and the prices of a bridge's tickers.

use rtml_make::sources::public::packed::zip;

use super::fixture::PIPELINE;
use super::publishers::{Asked, Publishers, Reply};
use crate::support::Project;

const ZIP: &str = "data/live/osap/signed_predictors_dl_wide.zip";
const SIGNAL_DOC: &str = "Acronym,Cat.Signal,Sign\nBM,Predictor,1\n";

fn signals() -> Vec<u8> {
    let rows = (10_000..14_000).map(|permno| format!("{permno},202006,0.{}\n", permno * 7919 % 10_007));
    zip(
        "signed_predictors_dl_wide.csv",
        ("permno,yyyymm,BM\n".to_owned() + &rows.collect::<String>()).as_bytes(),
    )
    .unwrap()
}

fn page(body: &str) -> Reply {
    Reply::new(200, format!("<html>{body}</html>")).header("Content-Type: text/html; charset=utf-8")
}

/// Drive's folders and its warning page, and then `file`.
fn drive(asked: &Asked, file: impl FnOnce() -> Reply) -> Option<Reply> {
    let folder = |entries: &[(&str, &str)]| {
        let entry = |(id, name): &(&str, &str)| {
            format!(
                r#"<div class="flip-entry" id="entry-{id}"><div class="flip-entry-title">{name}</div></div>"#
            )
        };
        page(&entries.iter().map(entry).collect::<String>())
    };
    Some(match asked.url.as_str() {
        "/embeddedfolderview?id=release" => {
            folder(&[("x", "Portfolios"), ("firm", "Firm Level Characteristics"), ("doc", "SignalDoc.csv")])
        }
        "/embeddedfolderview?id=firm" => folder(&[("full", "Full Sets")]),
        "/embeddedfolderview?id=full" => {
            folder(&[("x", "PredictorsIndiv.zip"), ("wide", "signed_predictors_dl_wide.zip")])
        }
        "/uc?id=doc" => Reply::new(200, SIGNAL_DOC),
        "/uc?id=wide" => page(
            r#"<form id="download-form" action="/download" method="get"><input type="submit" value="Download anyway"/>
               <input type="hidden" name="id" value="wide"><input type="hidden" name="confirm" value="t"></form>"#,
        ),
        "/download?id=wide&confirm=t" => file(),
        _ => return None,
    })
}

fn start(sources: &str) -> (Publishers, Project) {
    let project = Project::new(&format!("{PIPELINE}downloads:\n  sources: {sources}\n  retries: 0\n"));
    (Publishers::serve(project.path("nothing")), project)
}

#[test]
fn a_broken_download_carries_on_from_its_last_byte() {
    let half = signals().len() / 2;
    for honours_ranges in [true, false] {
        let (publishers, project) = start("[osap, signal_doc]");
        publishers.script(move |asked| {
            drive(asked, || Reply { breaks: true, ..Reply::new(200, &signals()[..half]) })
        });
        publishers.run(&project, &["fetch"]).exits(1).says(&[ZIP, "fetch again to carry on"]);
        assert!(!project.path(ZIP).exists() && project.read("data/live/osap/SignalDoc.csv") == SIGNAL_DOC);

        publishers.script(move |asked| {
            drive(asked, || {
                match asked
                    .header("Range")
                    .trim_start_matches("bytes=")
                    .trim_end_matches('-')
                    .parse::<usize>()
                {
                    Ok(from) if honours_ranges => Reply::new(206, &signals()[from..])
                        .header(format!("Content-Range: bytes {from}-{}/*", signals().len() - 1)),
                    _ => Reply::new(200, signals()),
                }
            })
        });
        publishers.run(&project, &["fetch"]).ok().says(&["1 file downloaded"]);
        assert_eq!(publishers.asked().last().unwrap().header("Range"), format!("bytes={half}-"));
        assert_eq!(
            (std::fs::read(project.path(ZIP)).unwrap(), project.files("data/live/osap").len()),
            (signals(), 2)
        );
    }
}

#[test]
fn a_quota_page_or_a_damaged_zip_is_not_kept() {
    let (publishers, project) = start("[osap]");
    publishers.script(|asked| {
        drive(asked, || page(r#"<p class="uc-error-subcaption">Too many users have viewed this file.</p>"#))
    });
    publishers
        .run(&project, &["fetch"])
        .exits(1)
        .says(&["Too many users have viewed this file", "in a browser"]);
    let mut damaged = signals();
    damaged[signals().len() - 300] ^= 1;
    publishers.script(move |asked| drive(asked, || Reply::new(200, damaged.clone())));
    publishers.run(&project, &["fetch"]).exits(1).says(&["damaged"]);
    assert_eq!(project.files("data/live/osap").len(), 0);

    publishers.asked();
    project.write(ZIP, signals());
    publishers.run(&project, &["fetch", "--offline"]).ok();
    assert!(publishers.urls().is_empty() && project.read("downloads.lock").contains(ZIP));
}

#[test]
fn a_bridge_asks_for_its_live_tickers_alone() {
    let (publishers, project) = start("[prices]");
    let fetch = ["fetch", "--set", "downloads.bridge=bridge.csv"];
    publishers.run(&project, &fetch).exits(1).says(&["bridge.csv", "downloads.bridge needs it"]);
    project.write("bridge.csv", "permno,ticker,namedt,nameenddt\n10001,OLD,1990-01-01,2001-01-01\n10002,BRK.B,1990-01-01,2024-12-31\n");
    publishers.run(&project, &fetch).ok();
    assert_eq!(publishers.urls(), ["/tiingo/BRK-B?startDate=2004-01-01"]);
}
