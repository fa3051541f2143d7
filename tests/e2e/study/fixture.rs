//! Small tables, small enough to check by hand, wired into the study's rules.

use std::fmt::Write;

use rtml_make::finance::calendar::holding_months;

use crate::support::Project;

/// A project with these stages, and for each named CSV a stage that gives it as `NAME.table`.
/// A column's type follows from its name, unless the header says `id:text`.
pub fn project(tables: &[(&str, &str)], stages: &str) -> Project {
    let (project, mut pipeline) = (Project::empty(), String::from("stages:\n"));
    for (name, csv) in tables {
        let (header, rows) = csv.trim_start().split_once('\n').unwrap();
        let columns: Vec<(&str, &str)> = header.split(',').map(typed).collect();
        let names: Vec<&str> = columns.iter().map(|(name, _)| *name).collect();
        let rows: Vec<&str> = rows.split_whitespace().collect();
        project.write(&format!("{name}.csv"), format!("{}\n{}\n", names.join(","), rows.join("\n")));
        let declared: Vec<String> = columns.iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
        let declared = declared.join(", ");
        writeln!(pipeline, "  {name}:\n    run: cat {{{{ in.csv }}}} > {{{{ out.table }}}}").unwrap();
        writeln!(
            pipeline,
            "    in: {{csv: {{file: {name}.csv}}}}\n    out: {{table: {{columns: {{{declared}}}}}}}"
        )
        .unwrap();
    }
    project.write("pipelines/main.yaml", pipeline + stages);
    project
}

fn typed(column: &str) -> (&str, &str) {
    column.split_once(':').unwrap_or(match column {
        "id" | "year" | "month" | "companies" => (column, "int"),
        "signal" | "series" | "reason" => (column, "text"),
        "from" | "to" | "known" => (column, "date"),
        _ => (column, "float"),
    })
}

/// Returns for stocks 1 to `stocks`, from a stock, a year and a month counted from July. NaN is no row.
pub fn returns(stocks: i64, years: &[i32], ret: impl Fn(i64, i32, usize) -> f64) -> String {
    let mut csv = String::from("id,year,month,ret\n");
    for (&year, id) in itertools::iproduct!(years, 1..=stocks) {
        for (index, month) in holding_months(year).into_iter().enumerate() {
            if !ret(id, year, index).is_nan() {
                writeln!(csv, "{id},{year},{month},{}", ret(id, year, index)).unwrap();
            }
        }
    }
    csv
}

pub fn riskfree(years: &[i32], rate: f64) -> String {
    let rows =
        years.iter().flat_map(|&year| holding_months(year).map(|month| format!("{year},{month},{rate}\n")));
    format!("year,month,rf\n{}", rows.collect::<String>())
}

/// Asserts that two lists agree to twelve places, and are missing in the same places.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let agree = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-12 || a.is_nan() && b.is_nan();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(agree),
        "{found:?} is not {expected:?}"
    );
}

/// A stage's status in the latest run, with its reason.
pub fn status(project: &Project, stage: &str) -> String {
    let manifest = project.manifest();
    let stages = manifest["graph"]["stages"].as_array().unwrap();
    match stages.iter().find(|found| found["name"] == stage).unwrap()["status"].as_object() {
        Some(status) => {
            status.iter().map(|(word, reason)| format!("{word}: {}", reason.as_str().unwrap())).collect()
        }
        None => "completed".to_owned(),
    }
}
