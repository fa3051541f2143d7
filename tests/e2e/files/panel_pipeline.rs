//! `pipelines/panel.yaml`.

use crate::support::{Project, Run};

fn build(project: &Project, stage: &str, sets: &[&str]) -> Run {
    let mut args =
        vec!["-f", "pipelines/panel.yaml", "build", "--json", stage, "--set", "forecast.model=linear"];
    args.extend(sets.iter().flat_map(|set| ["--set", set]));
    project.run(&args)
}

/// Copies a simulated file, without the column that says it is one.
fn pass_off_as_real(project: &Project, name: &str) {
    let folder = project.run(&["show", "market.files", "--path"]).ok().stdout;
    let text = project.read(&format!("{}/{name}", folder.trim()));
    project.write(name, text.replace(",simulated\n", "\n").replace(",1\n", "\n"));
}

#[test]
fn it_builds_with_no_arguments_and_finds_the_planted_premium() {
    let project = Project::init();
    build(&project, "evaluate", &[]).ok();
    assert_eq!(project.metric("panel.firm_years"), 150.0 * 16.0);
    assert!(project.metric("evaluate.ew.t") > 2.0);
    assert!(project.metric("evaluate.vw.sharpe").is_finite());
    build(&project, "evaluate", &[]).ok().ran_nothing();
}

#[test]
fn real_signals_never_meet_simulated_returns_or_factors() {
    let project = Project::init();
    build(&project, "panel", &[]).ok();
    pass_off_as_real(&project, "signals.csv");
    pass_off_as_real(&project, "returns.csv");
    let run = build(&project, "evaluate", &["params.signals=signals.csv"]).exits(1);
    let run = run.says(&["the signals are real", "`returns.returns`", "`factors.riskfree`", "params.data"]);
    assert!(!run.ran().iter().any(|node| node.starts_with("panel") || node.starts_with("forecast")));
    let run =
        build(&project, "evaluate", &["params.signals=signals.csv", "params.returns=returns.csv"]).exits(1);
    assert!(!run.says(&["`factors.riskfree`"]).stderr.contains("`returns.returns`"));
}

#[test]
fn files_whose_ids_do_not_match_are_refused() {
    let project = Project::init();
    let sets = ["params.signals=s.csv", "params.returns=r.csv"];
    project.write("r.csv", "id,month,ret\n03783310,202007,0.1\n");
    project.write("s.csv", "id,year,a,simulated\nAAPL,2020,1,1\n");
    build(&project, "panel", &sets).exits(1).says(&["`AAPL` and `3783310`", "columns: {id: NAME}"]);
    project.write("r.csv", "id,month,ret\n03783310,202007,0.1\n59491810,202007,0.1\n");
    project.write("s.csv", "id,year,a,simulated\n03783310,2020,1,1\n59491810,2020,1,1\n02079K30,2020,1,1\n");
    build(&project, "panel", &sets).exits(1).says(&["`03783310`", "ids: text"]);
    build(&project, "matched", &[sets[0], sets[1], "returns.ids=text"]).ok();
    assert_eq!(project.metric("matched.with_returns"), 2.0);
}

#[test]
fn a_membership_table_decides_who_is_in() {
    let project = Project::init();
    project.write("m.csv", "id,from,to\n10001,2000-01-01,2010-06-30\n10002,2010-07-01,2011-12-31\n");
    build(&project, "panel", &["params.membership=m.csv"]).ok();
    let panel = project.table("panel.signals");
    assert_eq!(
        (panel.texts("id"), panel.texts("year")),
        (vec!["10001", "10001", "10002"], vec!["2009", "2010", "2011"])
    );
}

#[test]
fn a_users_rows_stay_out_of_a_bundle() {
    let project = Project::init();
    project.write("s.csv", "id,year,a,simulated\n1,2020,0.5,1\n");
    project.write("r.csv", "id,month,ret\n1,202007,0.1\n");
    build(&project, "matched", &["params.signals=s.csv", "params.returns=r.csv"]).ok();
    project.run(&["bundle", "b.zip"]).ok().says(&["Left out as licensed", "2 sources"]);
    let bundle = zip::ZipArchive::new(std::fs::File::open(project.path("b.zip")).unwrap()).unwrap();
    assert_eq!(["s.csv", "r.csv"].map(|name| bundle.index_for_name(name)), [None; 2]);
}
