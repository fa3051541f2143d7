//! Users' own files: the reference panel, and files as pandas saves them.

use std::process::Command;

use crate::support::{Csv, Project, Run, python, shared};

fn build(project: &Project, stages: &[&str], sets: &[String]) {
    let data = format!("params.data={}", shared("data"));
    let mut args = [&["-f", "pipelines/panel.yaml"], stages].concat();
    args.extend(sets.iter().chain([&data]).flat_map(|set| ["--set", set]));
    project.build(&args);
}

fn reference_panel() -> Vec<String> {
    ["signals", "returns"]
        .map(|name| format!("params.{name}={}", shared(&format!("expected/{name}.csv.gz"))))
        .to_vec()
}

#[track_caller]
fn assert_close(ours: &Csv, expected: &Csv, columns: &[&str]) {
    assert_eq!(ours.rows.len(), expected.rows.len());
    for column in columns {
        for (ours, theirs) in ours.numbers(column).into_iter().zip(expected.numbers(column)) {
            assert!((ours - theirs).abs() < 1e-6, "{column}: {ours} is not {theirs}");
        }
    }
}

#[test]
fn the_reference_panel_gives_the_reference_results() {
    let project = Project::init();
    build(&project, &["evaluate"], &reference_panel());
    let expected = |name: &str| Csv::open(&shared(&format!("expected/{name}")));
    let selections = ["year", "trees", "learning_rate", "validation_mse"];
    assert_close(&project.table("forecast.selections"), &expected("selections.csv"), &selections);
    assert_close(
        &project.table("forecast.predictions"),
        &expected("predictions.csv.gz"),
        &["id", "year", "prediction"],
    );
    assert_close(&project.table("portfolios.spread"), &expected("spread.csv"), &["month", "ew", "vw"]);
    let metrics = expected("metrics.csv");
    assert_eq!(metrics.rows.len(), 44);
    for (name, value) in metrics.texts("name").into_iter().zip(metrics.numbers("value")) {
        assert!((project.metric(&format!("evaluate.{name}")) - value).abs() < 1e-6, "{name}");
    }
}

#[test]
fn the_real_membership_table_leaves_3502_firm_years() {
    let project = Project::init();
    let membership = format!("params.membership={}", shared("data/membership.csv"));
    build(&project, &["panel"], &[reference_panel(), vec![membership]].concat());
    assert_eq!(project.table("membership.spells").rows[0], ["1800", "1957-03-04", ""]);
    assert_eq!(project.metric("panel.firm_years"), 3502.0);
}

const SAVE_AS_PEOPLE_DO: &str = r#"
import sys
import pandas as pd

signals, returns = (pd.read_csv(f"{sys.argv[1]}/{name}.csv.gz") for name in ("signals", "returns"))
signals, returns = signals[signals.id < 40000].round(6), returns[returns.id < 40000].round(6)
signals["me"] = signals.me.round()  # A workbook keeps 16 digits.
signals.to_csv("signals.csv", index=False)
returns.to_csv("returns.csv", index=False)

returns["month"] = pd.to_datetime(returns.month.astype(str), format="%Y%m") + pd.offsets.MonthEnd()
long = signals.melt(["id", "year"], var_name="signal")
wide = returns.pivot(index="month", columns="id", values="ret").rename(columns=str).rename_axis(None)

signals.to_parquet("signals.zstd.parquet", compression="zstd", row_group_size=100)
long.astype({"signal": "category", "id": float}).to_parquet("signals.long.parquet")
signals.to_excel("signals.xlsx", startrow=2, startcol=1, index=False)
long.to_csv("signals.long.csv.zip", sep=";", decimal=",", na_rep="NA")

returns.astype({"month": "datetime64[ns]"}).to_parquet("returns.parquet", compression="gzip")
returns.to_parquet("returns.int96.parquet", use_deprecated_int96_timestamps=True)
wide.to_parquet("returns.wide.parquet", compression="lz4")
wide.to_excel("returns.wide.xlsx")
returns.to_csv("returns.tsv", sep="\t", encoding="utf-16", date_format="%d/%m/%Y", index=False)
"#;

#[test]
fn files_as_pandas_saves_them_give_the_same_tables() {
    let project = Project::init();
    Run::of(
        Command::new(python())
            .args(["-c", SAVE_AS_PEOPLE_DO, &shared("expected")])
            .current_dir(project.root()),
    )
    .ok();
    for (stage, others) in [
        ("signals", &["zstd.parquet", "long.parquet", "xlsx", "long.csv.zip"][..]),
        ("returns", &["parquet", "int96.parquet", "wide.parquet", "wide.xlsx", "tsv"]),
    ] {
        let read = |extension: &str| {
            build(&project, &[stage], &[format!("params.{stage}={stage}.{extension}")]);
            project.table(&format!("{stage}.{stage}"))
        };
        let clean = read("csv");
        assert!(clean.rows.len() > 100);
        for extension in others {
            assert!(read(extension) == clean, "{stage}.{extension}");
        }
    }
}
