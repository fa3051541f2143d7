//! `explain`: what a trace names, what it leaves out, and the steps down to a filing.

use serde_json::{Value, json};

use super::{each, explained, runs, small_study, sums};
use crate::support::Project;

fn stage<'v>(trace: &'v Value, name: &str) -> &'v Value {
    let stages = trace["stages"].as_array().unwrap();
    stages.iter().find(|stage| stage["name"] == name).unwrap_or(&Value::Null)
}

fn window_years(trace: &Value) -> Vec<i64> {
    let windows = stage(trace, "forecast")["windows"].as_array().unwrap();
    windows.iter().map(|window| window["year"].as_i64().unwrap()).collect()
}

fn sum(rows: &Value, column: &str) -> f64 {
    rows.as_array().unwrap().iter().map(|row| row[column].as_f64().unwrap()).sum()
}

#[test]
fn a_trace_names_only_what_the_number_depends_on() {
    let project = small_study("");
    project.build(&["ablations", "evaluate"]);
    let reads = |address: &str, file: &str| {
        each(&explained(&project, address)["sources"], "path").iter().any(|path| path.contains(file))
    };
    for file in ["prices/daily/", "sec/companyfacts/", "universe.csv", "Research_Data_Factors"] {
        assert!(reads("evaluate.ew.sharpe", file), "{file}");
    }
    for file in ["q5_factors", "5_Factors", "Momentum", "membership"] {
        assert!(!reads("evaluate.ew.sharpe", file), "{file}");
    }
    assert!(reads("evaluate.ew.alpha_q", "q5_factors"));

    let sharpe = explained(&project, "evaluate.ew.sharpe");
    assert_eq!(sharpe["value"], project.metric("evaluate.ew.sharpe"));
    assert_eq!(window_years(&sharpe), [2019, 2020, 2021]);
    assert_eq!(stage(&sharpe, "evaluate")["settings"], json!({}));
    assert_eq!(window_years(&explained(&project, "portfolios.spread[month=202103].ew")), [2020]);
    // What a year trades depends on what the year before held.
    assert_eq!(window_years(&explained(&project, "portfolios.spread[month=202007].ew_traded")), [2019, 2020]);

    let linear = explained(&project, "ablations.table[variant=model_linear].ew.sharpe");
    let names = each(&linear["stages"], "name");
    assert!(names.contains(&"forecast@model_linear") && !names.contains(&"forecast"), "{names:?}");
    assert!(stage(&linear, "forecast@model_linear")["settings"]["trees"].is_null());
    let change = explained(&project, "ablations.table[variant=model_linear].ew.delta");
    assert!(each(&change["stages"], "name").contains(&"forecast"));

    let tree = project.run(&["explain", "evaluate.ew.sharpe"]).ok().says(&[
        "[simulated data]",
        "x sqrt(12)",
        "trees = [5, 10]  (pipelines/track_b.yaml:6)",
        "window 2021: trained 2009-2016, validated 2017-2020, MSE 0.",
        "source market.files/prices/daily/, ",
        "deeper: rtml-make explain portfolios.spread",
    ]);
    assert!(tree.stdout.lines().count() < 60, "{}", tree.stdout);
    let shallow = project.run(&["explain", "evaluate.ew.sharpe", "--depth", "2"]).ok().says(&["groups = 10"]);
    assert!(!shallow.stdout.contains("window"), "{}", shallow.stdout);
}

#[test]
fn each_answer_leads_one_step_deeper_until_a_source_file() {
    let project = small_study("");
    project.build(&["evaluate"]);
    let mut steps = vec![explained(&project, "evaluate.ew.sharpe")];
    while let Some(deeper) = steps.last().unwrap()["deeper"].as_str() {
        steps.push(explained(&project, deeper));
    }
    let [_, _, month, holding, signal] = &steps[..] else { panic!("{steps:#?}") };
    assert!((sum(&month["rows"], "ew") - month["value"].as_f64().unwrap()).abs() < 1e-12);
    assert!(holding["address"].as_str().unwrap().starts_with("portfolios.holdings[id="));
    assert_eq!(holding["rows"].as_array().unwrap().len(), 17);
    assert!(!signal["rows"][0]["tag"].as_str().unwrap().is_empty());
    let files = each(&signal["sources"], "path");
    assert!(!files.is_empty() && files.len() <= 2, "{files:?}");
}

#[test]
fn the_shares_of_the_signals_account_for_the_gap_between_two_predictions() {
    let project = small_study("");
    for model in ["boosted_trees", "linear"] {
        project.build(&["forecast", "--set", &format!("forecast.model={model}")]);
        let predictions = project.table("forecast.predictions[year=2020]");
        let baselines: Vec<f64> = (predictions.texts("id").iter().take(6))
            .map(|id| explained(&project, &format!("forecast.predictions[id={id},year=2020].prediction")))
            .inspect(|trace| assert_ne!(sum(&trace["rows"], "share"), 0.0))
            .map(|trace| trace["value"].as_f64().unwrap() - sum(&trace["rows"], "share"))
            .collect();
        assert!(baselines.iter().all(|baseline| (baseline - baselines[0]).abs() < 1e-12), "{baselines:?}");
    }
}

#[test]
fn a_signal_of_ones_own_leads_to_the_stage_that_made_it() {
    let project = small_study(
        r#"
  mine:
    run: |
      awk -F, 'NR == 1 {print "id,year,signal,value"} NR > 1 {print $1 "," $2 ",luck," $1 % 7}' {{ in.june }} > {{ out.signals }}
    in: {june: prices.june}
    out: {signals: table}
  panel: {in: {signals: [prices.signals, accounts.signals, mine.signals]}}"#,
    );
    project.build(&["panel"]);
    let id = project.table("panel.signals[year=2020]").texts("id")[0].to_owned();
    let trace = explained(&project, &format!("panel.signals[id={id},year=2020].luck"));
    assert_eq!(trace["deeper"], format!("mine.signals[id={id},year=2020,signal=luck].value"));
    assert!(!each(&trace["stages"], "name").contains(&"accounts"));
}

#[test]
fn a_number_is_found_as_printed_by_its_place_or_rounded() {
    let project = Project::new(
        "stages:
  facts:
    run: printf 'name,value\\nloss,-0.1251\\nbig,1234.5\\nnear,1.162\\nnearer,1.158\\nunprinted,7.777\\n' > {{ out.metrics }}
    out: {metrics: metrics}
  report:
    rule: report
    in: {template: {file: report.md}, facts: facts.metrics}
",
    );
    project.write(
        "report.md",
        "Lost {{ \"facts.loss\" | pct }}.\n\nHad {{ \"facts.big\" | num }}.\n\n\
         {{ \"facts.near\" | num }} and {{ \"facts.nearer\" | num }}\n",
    );
    project.build(&[]);
    for (what, address) in [
        ("-12.5%", "facts.loss"),
        ("−12.5%", "facts.loss"),
        ("-0.13", "facts.loss"),
        ("1,234.50", "facts.big"),
        ("1234.50", "facts.big"),
        ("7.78", "facts.unprinted"),
        ("report.md:1", "facts.loss"),
        ("artifacts/report/report.md:3", "facts.big"),
    ] {
        assert_eq!(explained(&project, what)["address"], address, "{what}");
    }
    for what in ["1.16", "report.md:5"] {
        project.run(&["explain", what]).ok().says(&[
            "2 numbers match",
            "facts.near ",
            "facts.nearer",
            "report.md:5",
        ]);
        assert_eq!(each(&explained(&project, what)["matches"], "address"), ["facts.near", "facts.nearer"]);
    }
    project.run(&["explain", "9.99"]).exits(2).says(&["no report of this run prints 9.99"]);
    project.run(&["explain", "report.md:90"]).exits(2).says(&["the nearest is on line 5"]);
    project.run(&["explain", "facts.los"]).exits(2).says(&["did you mean `loss`?"]);
}

#[test]
fn an_old_run_is_explained_with_its_own_settings_and_sources() {
    let project = sums();
    let first = explained(&project, "scaled.sum");
    assert_eq!((&first["value"], each(&first["sources"], "path")), (&json!(2287.5), vec!["data/prices.csv"]));
    let digest = blake3::hash(project.read("data/prices.csv").as_bytes()).to_string();
    assert_eq!(each(&first["sources"], "digest"), [digest]);

    project.write("data/prices.csv", "id,price\n1,5\n");
    project.build(&["--set", "params.factor=3"]);
    project.run(&["explain", "scaled.sum"]).ok().says(&["scaled.sum = 15", "params.factor = 3  (--set)"]);
    project.run(&["explain", "params.factor"]).ok().says(&["params.factor = 3", "--set"]);
    let old = &runs(&project)[0];
    assert_eq!(project.run(&["explain", "scaled.sum", "--json", "--run", old]).ok().json(), first);
    project.run(&["explain", "scaled.sum", "--run", old]).ok().says(&[&format!("total.metrics --run {old}")]);

    std::fs::remove_dir_all(project.path("cache")).unwrap();
    project.run(&["explain", "scaled", "--run", old]).ok().says(&["source data/prices.csv", "licensed"]);
    project.run(&["explain", "scaled.sum"]).exits(1).says(&["left the cache", "--set params.factor=3"]);
}

#[test]
fn a_deep_chain_gives_a_short_tree_and_all_of_its_sources() {
    let link = |n: usize| {
        format!(
            "  s{n}: {{run: 'cp {{{{ in.a }}}} {{{{ out.b }}}}', in: {{a: s{}.b}}, out: {{b: file}}}}\n",
            n - 1
        )
    };
    let first = "stages:\n  s0: {run: 'cp {{ in.a }} {{ out.b }}', in: {a: {file: a.txt}}, out: {b: file}}\n";
    let project = Project::new(&format!("{first}{}", (1..=300).map(link).collect::<String>()));
    project.write("a.txt", "a");
    project.build(&[]);
    let tree = project.run(&["explain", "s300.b"]).ok().says(&["reads s284 (not traced here)"]);
    assert!(tree.stdout.lines().count() < 50);
    let trace = explained(&project, "s300.b");
    assert_eq!((each(&trace["stages"], "name").len(), each(&trace["sources"], "path")), (301, vec!["a.txt"]));
}

#[test]
fn a_failed_stage_is_explained_with_its_error() {
    let project = Project::new("stages:\n  broken: {run: 'echo no luck >&2; exit 3', out: {a: file}}\n");
    project.run(&["explain", "broken"]).exits(2).says(&["nothing has been built"]);
    project.run(&["build"]).exits(1);
    project.run(&["explain", "broken"]).ok().says(&["did not finish", "no luck"]);
}
