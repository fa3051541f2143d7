//! The projects under `examples/`.

use crate::support::{Project, checkout};

pub fn add_example(project: &Project, name: &str) {
    let example = checkout("examples").join(name);
    for entry in
        walkdir::WalkDir::new(&example).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(&example).unwrap().to_str().unwrap();
        if ["pipelines", "rules", "scripts", "signals"].iter().any(|folder| path.starts_with(folder)) {
            project.write(path, std::fs::read(entry.path()).unwrap());
        }
    }
}

#[test]
fn a_python_signal_joins_the_panel() {
    let project = Project::init();
    add_example(&project, "python_signal");
    project.build(&["ranks", "--set", "market.companies=40"]);
    let ran = project.build(&["ranks", "--set", "market.companies=40", "-f", "with_signal"]).ran();
    assert!(ran.contains(&"downside".to_owned()) && !ran.iter().any(|node| node.starts_with("prices")));

    let (panel, returns) =
        (project.table("panel.signals[year=2015]"), project.table("prices.returns[year=2014]"));
    let mut compared = 0;
    for (id, downside) in panel.texts("id").into_iter().zip(panel.numbers("downside")) {
        let own =
            returns.texts("id").into_iter().zip(returns.numbers("ret")).filter(|(other, _)| *other == id);
        let squares: Vec<f64> = own.map(|(_, ret)| ret.min(0.0).powi(2)).collect();
        if squares.len() == 12 {
            assert!((downside - (squares.iter().sum::<f64>() / 12.0).sqrt()).abs() < 1e-12);
            compared += 1;
        } else {
            assert!(downside.is_nan());
        }
    }
    assert!(compared > 10);
    assert!(project.table("ranks.features").header.contains(&"downside".to_owned()));
}

#[test]
fn the_dose_response_study_recovers_its_doses_and_reports_them() {
    let project = Project::empty();
    add_example(&project, "dose_response");
    project.build(&[]);
    let table = project.table("summary.table");
    assert_eq!(table.texts("species"), ["daphnid", "amphipod", "midge"]);
    for (estimate, truth) in table.numbers("ec50").into_iter().zip([2.0, 6.0, 15.0]) {
        assert!((estimate / truth - 1.0).abs() < 0.15, "{estimate} is far from {truth}");
    }
    let report = project.show("report.markdown");
    assert!(report.contains("Simulated data"));
    assert!(report.contains(&format!("{:.1} times", project.metric("summary.range"))));
    project.run(&["explain", "summary.range"]).ok().says(&["highest EC50", "scripts/simulate.py"]);
    let ran = project.build(&["--set", "fit.confidence=0.99"]).ran();
    assert_eq!(ran, ["fit[amphipod]", "fit[daphnid]", "fit[midge]", "report", "summary"]);
}
