//! The report of the real study: through the gate, in a browser, and through LaTeX.

use std::process::Command;

use serde_json::json;

use crate::support::{Project, Run, checkout, python, shared};

/// The text of a paper that inputs the report's LaTeX and has this body. The report must also compile alone.
fn typeset(project: &Project, body: &str) -> String {
    let preamble =
        "\\documentclass{article}\n\\usepackage[T1]{fontenc}\n\\input{artifacts/report/report.tex}";
    project.write("paper.tex", format!("{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"));
    let tool =
        |name: &str, args: &[&str]| Run::of(Command::new(name).args(args).current_dir(project.root())).ok();
    for file in ["artifacts/report/report.tex", "paper.tex"] {
        let log = tool("pdflatex", &["-interaction=nonstopmode", "-halt-on-error", file]).stdout;
        assert!(!log.contains("Overfull \\hbox"), "{log}");
    }
    tool("pdftotext", &["-layout", "paper.pdf", "-"]).stdout
}

#[test]
fn the_real_report_passes_the_gate_opens_its_traces_and_compiles() {
    let project = Project::init();
    let data = format!("params.data={}", shared("data"));
    let real = |command: &[&str]| project.run(&[command, &["--profile", "local", "--set", &data]].concat());
    real(&["build", "report"]).ok();
    real(&["validate"]).ok();
    let markdown = project.show("report.markdown");
    for phrase in
        ["| Firm-years | 4,655 | 3,502 |", "| **1.16** | **0.39** |", "lacks the companies that left"]
    {
        assert!(markdown.contains(phrase), "{phrase:?} is not in:\n{markdown}");
    }
    assert!(!markdown.contains("Simulated") && !markdown.contains("departs"), "{markdown}");

    let script = checkout("tests/outside/report/browse.py");
    let visits =
        Run::of(Command::new(python()).arg(script).arg(project.path("artifacts/report/report.html")));
    let visits = visits.ok().json();
    for width in [1400, 380] {
        let mut seen = visits[width.to_string()].clone();
        let trace = seen["trace"].take().to_string();
        for phrase in ["1.16296", "sqrt(12)", "learning_rate", "prices/daily", "explain evaluate.ew.sharpe"] {
            assert!(trace.contains(phrase), "{phrase:?} is not in:\n{trace}");
        }
        assert!(!trace.contains("q5_factors"), "{trace}");
        let expected = json!({
            "page_width": width, "figures": 6, "open_at_first": false, "clicked": "1.16", "trace": null,
            "open_at_last": false, "untraced": [], "requests": [], "errors": [],
        });
        assert_eq!(seen, expected);
    }

    let paper =
        typeset(&project, r"The ratio is \rtmlEvaluateEwSharpe. \rtmlTableHeadline \rtmlTableAblations");
    assert!(paper.contains("The ratio is 1.16.") && paper.contains("3,502"), "{paper}");
}

#[test]
fn any_text_is_typeset_as_itself() {
    let project = Project::new(
        "stages:
  names:
    run: cp {{ in.raw }} {{ out.table }}
    in: {raw: {file: names.csv}}
    out: {table: table}
  report:
    rule: report
    in: {template: {file: report.md}, names: names.table}
",
    );
    let names = ["<b>&_%", r"\input{x}", "[a] *b* #1 $2 ~^|", "a--b"];
    project.write("names.csv", format!("name,size\n{},-1\nΔ東,2\n", names.join(",1\n")));
    project.write("report.md", "{{ caption(name=\"names\") }} Names.\n\n{{ \"names\" | tabulate }}\n");
    project.build(&[]);
    let paper = typeset(&project, r"\rtmlTableNames");
    for name in names.into_iter().chain(["[U+0394][U+6771]"]) {
        assert!(paper.contains(name), "{name:?} is not in:\n{paper}");
    }
}
