//! `audit` on sound studies, and on studies with a planted fault.

use serde_json::{Value, json};

use super::{each, small_study};
use crate::support::{Project, Run};

/// A study whose panel also has the signal that an awk program makes from one input.
fn with_signal(input: &str, program: &str) -> Project {
    let project = small_study(&format!(
        "  mine:
    run: awk -F, -f {{{{ in.program }}}} {{{{ in.rows }}}} > {{{{ out.signals }}}}
    in: {{rows: {input}, program: {{file: mine.awk}}}}
    out: {{signals: table}}
  panel: {{in: {{signals: [prices.signals, accounts.signals, mine.signals]}}}}"
    ));
    project.write("mine.awk", format!("NR == 1 {{print \"id,year,mine\"; next}}\n{program}\n"));
    project
}

/// Each year in which the audit finds look-ahead, with the stages that it blames.
#[track_caller]
fn blamed(project: &Project) -> Vec<String> {
    let audit = project.run(&["audit", "--json"]).exits(1).json();
    assert_eq!(audit["verdict"], "failed", "{audit:#}");
    let blame = |year: &Value| format!("{} {}", year["year"], each(&year["faults"], "stage").join(" "));
    audit["years"].as_array().unwrap().iter().map(blame).filter(|line| !line.ends_with(' ')).collect()
}

#[test]
fn track_b_passes_and_the_project_is_left_as_it_was() {
    let project = small_study("");
    project.build(&["evaluate", "--set", "ranks.missing=native"]);
    let contents = || {
        ["runs", "artifacts"].map(|folder| {
            project.files(folder).iter().map(|file| std::fs::read(file).unwrap()).collect::<Vec<_>>()
        })
    };
    let before = contents();
    project.run(&["audit"]).ok().says(&[
        "--set ranks.missing=native  [simulated data]",
        "prices/daily: by trading day",
        "companyfacts: by filing date",
        "Compared: panel.signals, ranks.features, forecast.predictions",
        "universe.csv is not audited",
        "were not members at the time",
        "Passed: no forecast of 2019-2021",
    ]);
    assert!(contents() == before);
    project.build(&["evaluate", "--set", "ranks.missing=native"]).ran_nothing();
    project.run(&["audit", "--year", "2020", "--set", "panel.members_only=true"]).ok().says(&["0 of its"]);
    project.run(&["audit", "--year", "1999"]).exits(2).says(&["choose from 2019-2021"]);
}

#[test]
fn the_other_built_in_pipelines_pass() {
    let project = Project::init();
    for pipeline in ["panel", "track_a"] {
        let audit = ["audit", "-f", pipeline, "--set", "forecast.model=linear", "--year", "2020"];
        project.run(&audit).ok().says(&["Passed"]);
    }
}

#[test]
fn a_signal_that_uses_julys_return_is_caught_and_one_that_uses_junes_is_not() {
    let project = with_signal("prices.returns", r#"$3 % 100 == 7 {print $1 "," int($3 / 100) "," $4}"#);
    assert_eq!(blamed(&project), ["2019 mine", "2020 mine", "2021 mine"]);
    project.run(&["audit", "--year", "2020"]).exits(1).says(&["look-ahead in stage `mine`", "30 June 2020"]);
    project.edit("mine.awk", "== 7", "== 6");
    project.run(&["audit"]).ok().says(&["numbers written into mine.awk", "rescaled, and nothing changed"]);
}

#[test]
fn facts_chosen_by_period_end_are_caught_in_the_year_of_the_late_filing() {
    let latest_by = r#"{for (year = 2009; year <= 2021; year++) if ($2 <= year "-06-30") value[$1 "," year] = $4}
        END {for (key in value) print key "," value[key] | "sort"}"#;
    let project = with_signal("{file: facts.csv, known_at: filed}", latest_by);
    project.build(&["prices"]);
    let id = project.table("prices.june[year=2020]").texts("id")[0].to_owned();
    project.write(
        "facts.csv",
        format!("id,end,filed,assets\n{id},2008-12-31,2009-02-20,5\n{id},2020-05-31,2020-07-20,8\n"),
    );
    assert_eq!(blamed(&project), ["2020 mine"]);
    project.run(&["audit", "--year", "2020"]).exits(1).says(&["`mine` changed in 1 of 1 row: 8 became 5"]);
    project.edit("mine.awk", "$2 <=", "$3 <=");
    project.run(&["audit"]).ok().says(&["facts.csv: by its column `filed`"]);

    project.edit("pipelines/track_b.yaml", ", known_at: filed", "");
    let undated = project
        .run(&["audit", "--year", "2020"])
        .exits(1)
        .says(&["Not audited", "facts.csv: no date; read by mine"]);
    assert!(!undated.stdout.contains("Passed"), "{}", undated.stdout);
    project.edit("pipelines/track_b.yaml", "facts.csv", "facts.csv, known_at: fild");
    project.run(&["audit", "--year", "2020"]).exits(1).says(&["could not be built", "fild"]);
}

#[test]
fn scaling_over_the_whole_sample_is_caught_although_it_moves_no_rank() {
    let scaled = r#"{key[NR] = $1 "," $2; price[NR] = $3; sum += $3}
        END {for (row = 2; row <= NR; row++) print key[row] "," price[row] / sum * NR}"#;
    assert_eq!(blamed(&with_signal("prices.june", scaled)), ["2019 mine", "2020 mine", "2021 mine"]);
}

#[test]
fn a_universe_that_requires_next_years_return_is_caught() {
    let project = small_study(
        r#"
  alive:
    run: |
      awk -F, 'NR == FNR {months[$1 "," $2]++; next} FNR == 1 || months[$1 "," $2] == 12' {{ in.returns }} {{ in.june }} > {{ out.june }}
    in: {returns: prices.returns, june: prices.june}
    out: {june: table}
  panel: {in: {june: alive.june}}"#,
    );
    assert_eq!(blamed(&project), ["2019 alive", "2020 alive", "2021 alive"]);
}

#[test]
fn a_feature_equal_to_the_target_is_refused_by_name() {
    let project = with_signal("future.table", "{print}");
    let future = "  future: {rule: targets, in: {panel: prices.june, returns: prices.returns, riskfree: factors.riskfree}}\n";
    project.edit("pipelines/track_b.yaml", "  mine:", &format!("{future}  mine:"));
    project.run(&["audit"]).exits(1).says(&["the signal `mine` equals the target"]);
}

#[test]
fn the_level_of_an_adjusted_close_is_caught_although_no_date_betrays_it() {
    let project = with_signal("prices.returns", r#"$3 % 100 == 6 {print $1 "," int($3 / 100) "," $6}"#);
    let audit = project
        .run(&["audit", "--json", "--year", "2021"])
        .exits(1)
        .says(&["level of an adjusted close"])
        .json();
    assert_eq!(
        (each(&audit["adjusted_levels"], "stage"), &audit["years"][0]["faults"]),
        (vec!["mine"], &json!([]))
    );
}

#[test]
fn a_command_that_reads_the_raw_files_is_handed_them_cut_off() {
    let project = small_study(
        r#"
  mine:
    run: |
      days=$(cat {{ in.daily }}/* | gzip -d | wc -l)
      awk -F, -v days=$days 'NR == 1 {print "id,year,mine"} NR > 1 {print $1 "," $2 "," days % $1}' {{ in.june }} > {{ out.signals }}
    in: {daily: {dir: "{{ params.data }}/prices/daily"}, june: prices.june}
    out: {signals: table}
  panel: {in: {signals: [prices.signals, mine.signals]}}"#,
    );
    assert_eq!(blamed(&project), ["2019 mine", "2020 mine", "2021 mine"]);
}

#[test]
fn a_stage_that_makes_its_own_rows_is_dated_by_its_output() {
    let project = Project::new(
        r#"stages:
  news:
    run: printf 'day,score\n2020-03-01,1\n2020-09-01,2\n2021-03-01,4\n' > {{ out.rows }}
    out: {rows: {columns: {day: date, score: int}, known_at: day}}
  model:
    run: |
      awk -F, 'NR > 1 {year = substr($1, 1, 4); sum[year] += $2} END {print "year,guess"; for (year in sum) print year "," sum[year] | "sort -n"}' {{ in.news }} > {{ out.guesses }}
    in: {news: news.rows}
    out: {guesses: table}
"#,
    );
    project.run(&["audit"]).exits(2).says(&["has no forecast", "audit STAGE.OUTPUT"]);
    project.run(&["audit", "model"]).exits(1).says(&[
        "2020: look-ahead in model",
        "3 became 1",
        "2021: 2 rows the same",
    ]);
    project.run(&["audit", "model.guesses", "--year", "2021"]).ok();
    project.edit("pipelines/main.yaml", ", known_at: day", "");
    project.run(&["audit", "model"]).exits(1).says(&["not audited: nothing dates the rows of news.rows"]);
}

/// A model of the user's that sums each calendar year's news, July's and later included.
fn leaking_model(more_column: &str) -> Project {
    let project = Project::new(&format!(
        r#"stages:
  model:
    run: |
      awk -F, 'NR > 1 {{sum += $2}} END {{print "year,guess,{more_column}"; print "2020," sum ",0"}}' {{{{ in.news }}}} > {{{{ out.guesses }}}}
    in: {{news: {{file: news.csv, known_at: day}}}}
    out: {{guesses: table}}
"#
    ));
    project.write("news.csv", "day,score\n2020-03-01,1\n2020-09-01,2\n");
    project
}

#[test]
fn a_forecast_is_compared_in_its_own_year_whatever_its_other_columns() {
    for column in ["target", "month"] {
        leaking_model(column)
            .run(&["audit", "model"])
            .exits(1)
            .says(&["2020: look-ahead in model", "3 became 1"]);
    }
}

#[test]
fn a_closed_pipe_does_not_turn_a_failure_into_a_pass() {
    let project = leaking_model("other");
    project.build(&[]);
    project.edit("news.csv", ",2\n", ",5\n");
    for check in [&["audit", "model"][..], &["verify"], &["validate"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::of(project.command(check).stdout(writer)).exits(1);
    }
}

#[test]
fn what_a_stage_reads_as_tools_is_named_as_uncut() {
    let project = leaking_model("other");
    project.write("news.csv", "day,score\n2020-03-01,1\n");
    project.write("vendor/future.csv", "");
    project.edit("pipelines/main.yaml", "    out:", "    tools: [vendor]\n    out:");
    project.run(&["audit", "model"]).ok().says(&["Data in vendor, which `model` reads uncut"]);
    project.run(&["audit", "2020"]).exits(2).says(&["write `--year 2020`"]);
}

#[test]
fn a_signal_made_from_the_undated_list_of_companies_is_not_audited() {
    let list = r#"{file: "{{ params.data }}/universe.csv"}"#;
    let project = with_signal(list, r#"{for (year = 2009; year <= 2021; year++) print $1 "," year "," NR}"#);
    let says = ["universe.csv: no date; read by mine", "not audited: nothing dates the rows of"];
    project.run(&["audit", "--year", "2020"]).exits(1).says(&says);
}

#[test]
fn a_stage_that_fails_on_rescaled_closes_is_not_audited() {
    let project = with_signal("prices.returns", r#"$3 % 100 == 6 {print $1 "," int($3 / 100) "," $4}"#);
    project.build(&["prices"]);
    let highest = project.table("prices.returns").numbers("adj_close").into_iter().fold(0.0, f64::max);
    project.edit("mine.awk", "$3 % 100", &format!("$6 > {highest} + 1 {{exit 1}}\n$3 % 100"));
    project.run(&["audit", "--year", "2020"]).exits(1).says(&["not audited", "adjusted closes are rescaled"]);
}

#[test]
fn rows_that_the_panel_drops_as_late_are_reported_and_hide_no_look_ahead() {
    // Each June's return, dated in time or a month late.
    let dated = |is_late: &str| {
        let project = with_signal(
            "prices.returns",
            &format!(
                r#"$3 % 100 == 6 {{june[$1 "," int($3 / 100)] = $4}}
                $3 % 100 == 7 {{july[$1 "," int($3 / 100)] = $4}}
                END {{for (key in june) {{split(key, part); print key "," june[key] "," part[2] ({is_late} ? "-07-31" : "-06-30") | "sort"}}}}"#
            ),
        );
        project.edit("mine.awk", "id,year,mine", "id,year,mine,known");
        project
    };
    let says = ["Warnings of the whole build", "of signals dated after the 30 June", "Passed"];
    dated("part[1] % 2").run(&["audit", "--year", "2020"]).ok().says(&says);
    // Which rows are late, and so missing, would tell the model of July.
    assert_eq!(blamed(&dated("july[key] < 0")), ["2019 mine", "2020 mine", "2021 mine"]);
}
