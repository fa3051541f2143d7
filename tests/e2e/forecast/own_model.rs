//! A user's command as the model.

use super::study::{STOCKS, build, explained, ran, rows, study, try_build, write};
use crate::support::Project;

/// Predicts `slope` times the planted signal, last row first, and saves what it was shown as its model.
const SCRIPT: &str = r#"
echo id,year,prediction > "$3"
awk -F, -v slope="$5" 'NR > 1 { print $1 "," $2 "," slope * $5 }' "$2" | sort -r >> "$3"
for file in "$1" "$2"; do head -n 1 "$file"; tail -n +2 "$file" | cut -d, -f2 | uniq; done > "$4"
"#;

fn own_model() -> Project {
    let project = study(&rows(2001..=2005));
    project.write("model.sh", SCRIPT);
    let wired = "      targets: data.targets
      code: {file: model.sh}
    with:
      model: command
      command: sh {{ in.code }} {{ in.train }} {{ in.rows }} {{ out.predictions }} {{ out.model }} {{ grid.slope }}
      grid: {slope: [0, 0.20, 1]}
";
    project.edit("pipelines/main.yaml", "      targets: data.targets\n    with:\n", wired);
    project
}

#[test]
fn the_best_grid_point_predicts_the_test_year_without_seeing_its_targets() {
    let project = own_model();
    build(&project, &[]);
    assert_eq!(project.table("forecast.selections").texts("slope"), ["0.20", "0.20"]);
    assert_eq!(project.table("forecast.predictions").rows.len(), 2 * STOCKS);
    assert!(explained(&project, &rows(2001..=2005)) > 0.7);
    let folder = project.run(&["show", "--path", "forecast.models"]).ok().stdout;
    let shown = project.read(&format!("{}/2004.model", folder.trim()));
    assert_eq!(
        shown,
        "id,year,alpha,beta,planted,target\n2001\n2002\n2003\nid,year,alpha,beta,planted\n2004\n"
    );
}

#[test]
fn only_new_grid_points_and_new_years_run() {
    let project = own_model();
    build(&project, &[]);
    let wider = ["grid={slope: [0, 0.20, 1, 5]}"];
    assert_eq!(
        ran(&build(&project, &wider)),
        ["[2004].select", "[2004].trial4", "[2005].select", "[2005].trial4"]
    );
    write(&project, &rows(2001..=2006));
    let new = ran(&build(&project, &wider));
    assert!(new.len() == 7 && new.iter().all(|node| node.starts_with("[2006]")), "{new:?}");
}

#[test]
fn an_edit_of_the_script_is_noticed() {
    let project = own_model();
    build(&project, &[]);
    project.edit("model.sh", "slope * $5", "slope * $5 / 5");
    build(&project, &[]);
    assert_eq!(project.table("forecast.selections").texts("slope"), ["1", "1"]);
}

#[test]
fn the_command_cannot_open_the_projects_targets() {
    let project = own_model();
    project.write("model.sh", format!("set -e; cat targets.csv\n{SCRIPT}"));
    try_build(&project, &[]).exits(1).says(&["targets.csv"]);
}

#[test]
fn predictions_must_match_the_rows_one_to_one() {
    let faults = [
        ("NR > 1 {", "NR > 1 && $1 != 7 {", "no prediction for 7"),
        ("slope * $5", "($1 == 9 ? \"\" : 1)", "no prediction for 9"),
        ("NR > 1 {", "$1 == 3 { print $1 \",\" $2 \",0\" } NR > 1 {", "two predictions for 3"),
        ("NR > 1 {", "NR == 1 { print \"999,2003,0\" } NR > 1 {", "not asked for 999"),
        ("id,year,prediction", "id,year,guess", "prediction"),
    ];
    for (from, to, complaint) in faults {
        let project = own_model();
        project.edit("model.sh", from, to);
        try_build(&project, &[]).exits(1).says(&[complaint]);
    }
}

#[test]
fn the_command_and_its_grid_must_agree() {
    let project = own_model();
    try_build(&project, &["grid={slop: [1]}"])
        .exits(2)
        .says(&["`grid` has no `slope`", "`slop` never reaches the command"]);
    try_build(&project, &["command=null"]).exits(2).says(&["needs the setting `command`"]);
}
