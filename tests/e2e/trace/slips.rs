//! A newcomer's slips, and what each is answered with.

use super::{explained, small_study, sums};

#[test]
fn flags_that_the_latest_run_was_not_built_with_are_refused() {
    let project = sums();
    project.write("pipelines/other.yaml", "extends: main.yaml\nprofiles: {real: {params.factor: 3}}\n");
    for command in [&["show", "scaled.sum"][..], &["explain", "scaled.sum"], &["verify"], &["bundle"]] {
        for flags in [["--set", "params.factor=3"], ["--profile", "real"], ["-f", "other"]] {
            project
                .run(&[command, &flags].concat())
                .exits(2)
                .says(&["was built with `-f pipelines/main.yaml`"]);
        }
    }
    let flags = ["-f", "other", "--profile", "real"];
    project.build(&flags);
    assert_eq!(project.run(&[&["show", "scaled.sum"][..], &flags].concat()).ok().stdout, "3431.25\n");
    project
        .run(&["build", "-f", "mine"])
        .exits(2)
        .says(&["choose from `pipelines/main.yaml`, `pipelines/other.yaml`"]);
}

#[test]
fn a_word_or_a_file_leads_to_its_address() {
    let project = sums();
    project.run(&["explain", "sum"]).exits(2).says(&["`total.sum`", "`scaled.sum`"]);
    assert_eq!(explained(&project, "artifacts/scaled/metrics.csv")["address"], "scaled.metrics");
    project.run(&["show", "notes", "--log"]).ok().says(&["`notes` printed nothing"]);
}

#[test]
fn tickers_work_in_show_and_simulated_figures_are_labelled_in_every_view() {
    let project = small_study("");
    project.build(&["evaluate"]);
    project.build(&["evaluate", "--set", "portfolios.groups=5"]);
    let id = project.table("panel.signals[year=2020]").texts("id")[0].to_owned();
    let ticker = project.show(&format!("universe.companies[id={id}].ticker"));
    let row = |name: &str| format!("panel.signals[id={},year=2020]", name.trim());
    assert_eq!(project.show(&row(&ticker)), project.show(&row(&id)));
    project.run(&["explain", &row("NOSUCH")]).exits(2).says(&["no such row with ticker = NOSUCH"]);
    for view in [&["diff"][..], &["verify"], &["show", "evaluate.ew.sharpe"], &["explain", "36"]] {
        project.run(view).ok().says(&["simulated data"]);
    }
}

#[test]
fn a_trace_leaves_out_the_settings_that_cannot_move_its_number() {
    let project = small_study("");
    project.build(&["ablations"]);
    let tree = |column: &str| {
        project.run(&["explain", &format!("ablations.table[variant=members_only].{column}")]).ok().stdout
    };
    let (sharpe, interval) = (tree("ew.sharpe"), tree("ew.delta_low"));
    for setting in ["draws =", "structural =", "reference_sharpe =", "lags =", "shell ="] {
        assert!(!sharpe.contains(setting), "{sharpe}");
    }
    assert_eq!(sharpe.matches("seed =").count(), 1, "only the simulated market draws: {sharpe}");
    assert!(interval.contains("draws ="), "{interval}");
}

#[test]
fn a_variants_sharpe_ratio_has_its_formula_and_leads_to_its_own_weighting() {
    let project = small_study("");
    project.build(&["ablations", "evaluate"]);
    let cell = explained(&project, "ablations.table[variant=members_only].vw.sharpe");
    let words = cell["formula"].as_str().unwrap().split(' ');
    let [mean, sd] = words.filter_map(|word| word.parse().ok()).collect::<Vec<f64>>()[..] else {
        panic!("{cell}")
    };
    assert!((mean / sd * 12_f64.sqrt() - cell["value"].as_f64().unwrap()).abs() < 1e-3, "{cell}");
    assert_eq!(cell["deeper"], "portfolios@members_only.spread.vw");
    let deeper = explained(&project, "evaluate.vw.sharpe")["deeper"].take();
    project.run(&["explain", deeper.as_str().unwrap()]).ok().says(&["36 months of vw spreads"]);
}

#[test]
fn a_script_that_writes_the_wrong_table_is_told_what_to_write() {
    let project = small_study(
        "  mine:
    run: cp {{ in.rows }} {{ out.signals }}
    in: {rows: {file: mine.csv}}
    out: {signals: {columns: {id: int, year: int, mine: float}}}
  panel: {in: {signals: [prices.signals, mine.signals]}}",
    );
    for rows in ["", "cik,year,mine\n1,2020,1\n"] {
        project.write("mine.csv", rows);
        project.run(&["build", "mine"]).exits(1).says(&["make the command write CSV", "`id: int`"]);
    }
    project.write("mine.csv", "id,year,mine\n1,1920,1\n");
    project.run(&["build", "panel"]).ok().says(&["no row of the panel has a value of `mine`"]);
}

#[test]
fn a_lost_cache_is_answered_with_the_call_that_made_the_run() {
    let project = sums();
    project.build(&["--set", "params.factor=3"]);
    std::fs::remove_dir_all(project.path("cache")).unwrap();
    for command in [&["show", "scaled.sum"][..], &["explain", "scaled.sum"], &["bundle"]] {
        project
            .run(command)
            .exits(1)
            .says(&["`rtml-make build -f pipelines/main.yaml --set params.factor=3`"]);
    }
}
