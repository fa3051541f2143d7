//! The live profiles of the pipelines that extend Track B, against a server on this machine.

use super::publishers::Publishers;
use crate::support::Project;

const LINEAR: [&str; 2] = ["--set", "forecast.model=linear"];

/// A project that has built a pipeline on its simulated files, their folder, and their publishers.
fn simulated(pipeline: &str, stages: &[&str]) -> (Project, String, Publishers) {
    let project = Project::init();
    project.build(&[&["-f", pipeline, "market"], stages, &LINEAR].concat());
    let folder = project.path(project.run(&["show", "market.files", "--path"]).ok().stdout.trim());
    (project, folder.display().to_string(), Publishers::serve(folder))
}

/// Builds from downloads, and never from the simulated market.
#[track_caller]
fn live(publishers: &Publishers, args: &[&str], sets: &[String]) -> Project {
    let project = Project::init();
    let sets: Vec<&str> = sets.iter().flat_map(|set| ["--set", set]).collect();
    let run = publishers.run(&project, &[&["build", "--json"], args, &LINEAR, &sets].concat()).ok();
    assert!(!run.ran().contains(&"market".to_owned()));
    project
}

#[test]
fn a_panel_is_judged_against_the_downloaded_factors() {
    let (local, folder, publishers) = simulated("pipelines/panel.yaml", &["evaluate"]);
    let own = ["signals", "returns"].map(|name| format!("params.{name}={folder}/{name}.csv"));
    let project = live(&publishers, &["-f", "pipelines/panel.yaml", "evaluate", "--profile", "live"], &own);
    assert_eq!(project.show("evaluate.metrics"), local.show("evaluate.metrics"));
    assert_eq!(publishers.urls().len(), 4);
}

#[test]
fn track_a_reads_its_downloads_and_is_priced_by_crsp_or_a_bridge_or_else_blocked() {
    const TRACK_A: &str = "pipelines/track_a.yaml";
    let (local, folder, publishers) = simulated(TRACK_A, &["evaluate", "subperiods"]);
    let build = |profile, sets: &[String]| {
        let origin = &publishers.origin;
        let drive = [
            format!("downloads.osap_url={origin}/osap/signed_predictors_dl_wide.zip"),
            format!("downloads.signal_doc_url={origin}/osap/SignalDoc.csv"),
        ];
        live(
            &publishers,
            &["-f", TRACK_A, "evaluate", "subperiods", "--profile", profile],
            &[&drive, sets].concat(),
        )
    };
    assert_eq!(build("live", &[]).metric("priced.share"), 0.0);

    let by_crsp = build("live", &[format!("params.crsp={folder}/crsp/monthly.csv.gz")]);
    assert_eq!(by_crsp.metric("priced.from_crsp"), 1.0);
    assert_eq!(by_crsp.show("macro.states"), local.show("macro.states"));

    let prices =
        format!("downloads.prices_url={}/prices/daily/{{ticker}}.csv.gz?from={{from}}", publishers.origin);
    let own = [
        format!("params.bridge={folder}/crsp/stocknames.csv"),
        format!("params.shares={folder}/prices/shares.csv"),
        prices,
    ];
    let bridged = build("live_bridge", &own);
    for table in ["evaluate.metrics", "subperiods.table"] {
        assert_eq!(bridged.show(table), local.show(table), "{table}");
    }
    assert!(publishers.urls().last().unwrap().ends_with("?from=1990-01-01"));
}
