//! The reviewer's commands on the real study.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Csv, Project, Run, checkout, python, shared};

fn real(project: &Project, command: &[&str]) -> Run {
    let data = format!("params.data={}", shared("data"));
    project.run(&[command, &["--profile", "local", "--set", &data]].concat())
}

fn explained(project: &Project, what: &str) -> Value {
    project.run(&["explain", "--json", what]).ok().json()
}

#[test]
fn the_real_report_is_explained_number_by_number_and_bundled_without_its_prices() {
    let project = Project::init();
    real(&project, &["build", "report"]).ok();
    every_number_is_explained(&project);
    apples_size_leads_to_its_filing(&project);
    the_bundle_is_a_crate_without_prices(&project);
}

fn every_number_is_explained(project: &Project) {
    let (numbers, markdown) = (project.table("report.numbers"), project.show("report.markdown"));
    let (lines, mut values) = (Vec::from_iter(markdown.lines()), BTreeMap::new());
    assert!(numbers.rows.len() > 300);
    let printed = numbers.numbers("line").into_iter().zip(numbers.texts("text"));
    for ((line, text), address) in printed.zip(numbers.texts("address")) {
        assert!(lines[line as usize - 1].contains(text), "{text} is not on line {line}");
        let value =
            *values.entry(address).or_insert_with(|| explained(project, address)["value"].as_f64().unwrap());
        let digits = text.trim_end_matches('%').replace(',', "");
        let Ok(shown) = digits.parse::<f64>() else {
            let month = jiff::civil::date((value / 100.0) as i16, (value % 100.0) as i8, 1);
            assert_eq!(month.strftime("%B %Y").to_string(), text);
            continue;
        };
        let scaled = if text.ends_with('%') { value * 100.0 } else { value };
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        assert!(
            (scaled - shown).abs() <= 0.500_001 / 10_f64.powi(decimals as i32),
            "{address} is {value}, not {text}"
        );
    }
    project.run(&["explain", "1.16"]).ok().says(&["evaluate.ew.sharpe"]);
}

fn apples_size_leads_to_its_filing(project: &Project) {
    let size = explained(project, "panel.signals[id=AAPL,year=2020].size");
    let fact = ["tag", "value", "filed", "accn"].map(|name| size["rows"][0][name].clone());
    assert_eq!(json!(fact), json!(["Assets", 338_516_000_000.0, "2019-10-31", "0000320193-19-000119"]));
    let filings = shared("data/sec/companyfacts/CIK0000320193.json.gz");
    let digest = blake3::hash(&std::fs::read(&filings).unwrap()).to_string();
    let [source] = &size["sources"].as_array().unwrap()[..] else { panic!("{size:#}") };
    assert_eq!([&source["path"], &source["digest"]], [&filings, &digest]);
}

fn the_bundle_is_a_crate_without_prices(project: &Project) {
    let other = Project::empty();
    let archive = other.path("study.zip");
    project.run(&["bundle", archive.to_str().unwrap()]).ok();
    let loaded =
        Run::of(Command::new(python()).arg(checkout("tests/outside/trace/load_crate.py")).arg(&archive))
            .ok()
            .json();
    for file in ["artifacts/report/report.html", "artifacts/evaluate/metrics.csv", "pipelines/track_b.yaml"] {
        assert!(loaded["files"].as_array().unwrap().contains(&json!(file)), "{file}");
    }
    let prices = shared("data/prices/daily/AAPL.csv.gz");
    let digest = blake3::hash(&std::fs::read(&prices).unwrap());
    assert_eq!(loaded["licensed"][&prices], format!("blake3:{digest}"));

    // Apple's adjusted close on 30 June 2020, as its file spells it and as a table stores it.
    let days = Csv::open(&prices);
    let close =
        days.texts("adj_close")[days.texts("date").iter().position(|day| *day == "2020-06-30").unwrap()];
    let needles = [close.as_bytes(), &close.parse::<f64>().unwrap().to_le_bytes()];
    let holds = |folder: &Project, needle: &[u8]| {
        folder
            .files("")
            .iter()
            .any(|file| memchr::memmem::find(&std::fs::read(file).unwrap(), needle).is_some())
    };
    zip::ZipArchive::new(std::fs::File::open(&archive).unwrap()).unwrap().extract(other.root()).unwrap();
    assert!(holds(project, needles[1]) && !needles.iter().any(|needle| holds(&other, needle)));
    assert!(!other.files("").iter().any(|file| file.to_string_lossy().contains("prices/daily")));
    assert_eq!(explained(&other, "evaluate.ew.sharpe"), explained(project, "evaluate.ew.sharpe"));
}

#[test]
fn the_real_study_passes_the_audit_and_filings_chosen_by_period_end_do_not() {
    let project = Project::init();
    let says = [
        "Passed: no forecast of 2019-2024",
        "a sample of survivors",
        "1153 of its 4655 firm-years were not members",
    ];
    real(&project, &["audit"]).ok().says(&says);

    project.write("assets.py", std::fs::read(checkout("tests/outside/trace/latest_assets.py")).unwrap());
    let pipeline = r#"extends: track_b.yaml
params: {by: end}
stages:
  mine:
    run: python3 {{ in.script }} {{ in.filings }} {{ params.by }} > {{ out.signals }}
    in: {script: {file: assets.py}, filings: {glob: "{{ params.data }}/sec/companyfacts/CIK00003201*"}}
    out: {signals: table}
  panel: {in: {signals: [prices.signals, accounts.signals, mine.signals]}}
  forecast: {with: {model: linear}}
"#;
    project.write("pipelines/mine.yaml", pipeline);
    let audit = ["audit", "-f", "mine", "--year", "2020"];
    real(&project, &audit).exits(1).says(&["2020: look-ahead in mine"]);
    real(&project, &[&audit[..], &["--set", "params.by=filed"]].concat()).ok();
}
