//! What a template can print, on a study from another field.

use super::{TEMPLATE, assert_numbers_are_cited, trial};

#[test]
fn every_number_is_recorded_with_its_line_address_and_exact_value() {
    let project = trial(
        r#"# Trial

RMSE {{ "model.rmse" | num(digits=3) }}, slope {{ "model.slope" | num }}, {{ "fit.undefined" | num }}.
{% set unused = "model.rmse" | pct %}
{% for row in "crops" | rows(sort="plots") %}
- {{ row.crop | cite }}: {{ row.plots | count }}, {{ row.share | pct(signed=true) }}
{% endfor %}

Rates {{ "params.rates" | cite }}; {{ quote(name="norm", value=0.5, source="Fisher (1926)") | pct }}.
"#,
    );
    project.build(&[]);
    let expected = "# Trial\n\nRMSE 0.123, slope -1,234.50, n/a.\n- oats, wild: 7, 0.0%\n- spelt: 30, n/a\n\
                    - rye: 1,200, +25.0%\n\nRates 0.1, 0.25; 50.0%.\n";
    assert_eq!(project.show("report.markdown"), expected);
    assert_eq!(assert_numbers_are_cited(&project), 10);
    let numbers = project.table("report.numbers");
    assert_eq!(numbers.rows[0], ["3", "0.123", "fit.rmse", "0.123456"]);
    assert_eq!(numbers.rows[3], ["4", "0.0%", r#"harvest.table[crop="oats, wild"].share"#, "-0.0004"]);
    assert_eq!(numbers.texts("address")[7..], ["params.rates.0", "params.rates.1", "report.norm"]);
    assert!(project.show("report.html").contains("quoted from Fisher (1926)"));
}

#[test]
fn tables_and_charts_cite_their_numbers() {
    let project = trial(
        r#"{{ caption(name="scores") }} The fit.

{{ "model" | tabulate(digits=1) }}

{{ chart(name="plots", kind="bars", title="Plots", rows="crops" | rows, x="crop", y=["plots"]) }} By crop.
"#,
    );
    project.build(&[]);
    assert_eq!(assert_numbers_are_cited(&project), 5);
    let markdown = project.show("report.markdown");
    assert!(
        markdown.contains("**Table 1.** The fit.") && markdown.contains("| slope | -1,234.5 |"),
        "{markdown}"
    );
    assert!(markdown.contains("](figures/plots.svg)\n\n**Figure 1.** By crop."), "{markdown}");
    assert!(project.read("artifacts/report/figures/plots.svg").contains(">1200</text>"));
    let latex = project.show("report.latex");
    assert!(latex.contains(r"\newcommand{\rtmlFitSlope}{\ensuremath{-}1{,}234.5} % fit.slope"), "{latex}");
    assert!(latex.contains("\\toprule\nname & value \\\\\n\\midrule\nrmse & 0.1 \\\\\n"), "{latex}");
}

#[test]
fn a_picture_that_a_stage_drew_is_copied_and_embedded() {
    let project = trial(r#"{{ "drawing" | image(name="field", title="The field") }} From above."#);
    let stage =
        "  draw:\n    run: printf '<svg/>' > {{ out.map }}\n    out: {map: {path: map.svg}}\n  report:\n";
    project.edit("pipelines/main.yaml", "  report:\n", stage);
    project.edit("pipelines/main.yaml", "      model:", "      drawing: draw.map\n      model:");
    project.build(&[]);
    assert!(project.show("report.markdown").starts_with("![The field](figures/field.svg)"));
    assert_eq!(project.read("artifacts/report/figures/field.svg"), "<svg/>");
    assert!(project.show("report.html").contains("data:image/svg+xml;base64,PHN2Zy8+"));
}

#[test]
fn an_edit_of_a_template_a_comment_or_a_stage_name_reruns_only_the_report() {
    let project = trial(r#"RMSE {{ "model.rmse" | num }}"#);
    project.build(&[]);
    project.build(&[]).ran_nothing();
    project.edit(TEMPLATE, "RMSE", "Error");
    assert_eq!(project.build(&[]).ran(), ["report"]);
    project.edit("pipelines/main.yaml", "stages:", "# A remark.\nstages:");
    assert!(project.build(&[]).ran().iter().all(|node| node == "report"));
    project.edit("pipelines/main.yaml", "fit", "regression");
    assert_eq!(project.build(&[]).ran(), ["report"]);
    assert_eq!(project.show("report.markdown"), "Error 0.12\n");
    assert_eq!(project.table("report.numbers").texts("address"), ["regression.rmse"]);
}

#[test]
fn a_mistake_names_its_file_and_line_and_the_nearest_spelling() {
    let project = trial("# Trial\n{% include \"part.md.tera\" %}\n");
    let mistakes = [
        (r#"{{ "model.rsme" | num }}"#, "did you mean `rmse`?"),
        (r#"{{ "fot.rmse" | num }}"#, "did you mean `fit`?"),
        (r#"{{ "params.scop" | cite }}"#, "did you mean `scope`?"),
        (r#"{{ "crops.table[crop=ry].plots" | num }}"#, "did you mean `rye`?"),
        (r#"{{ "crops.table[crop=rye].plot" | num }}"#, "did you mean `plots`?"),
        (r#"{{ "model.rmse" | nun }}"#, "did you mean `num`?"),
        (r#"{{ "model.rmse" | num(decimals=1) }}"#, "unknown field `decimals`"),
        (r#"{{ "crops.table" | num }}"#, "is not a single value"),
        (r#"{{ "params.scope" | num }}"#, "not a number"),
        (r#"{{ 1.16 | num }}"#, "an address is needed"),
        (r#"{{ quote(name="a", value=1, source="") }}"#, "needs a name and a source"),
        (r#"{{ caption(name="../a") }}"#, "cannot be a name"),
        ("{{ unknown }}", "`unknown`"),
        ("{% if %}", "expected"),
    ];
    for (line, message) in mistakes {
        project.write("rules/report/part.md.tera", format!("{{% set a = 1 %}}\n\n{line}\n"));
        project.run(&["build"]).exits(1).says(&["rules/report/part.md.tera:3:", message]);
    }
}

#[test]
fn numerals_without_an_address_are_flagged_but_labels_are_not() {
    let project = trial(
        r#"## 2. FF3 and the 10-K of 30 June, as in Table 7 of Fisher (1926), with `x = 9` and {{ "4.5" }}

The error is 0.12, or {{ "model.rmse" | num }}.
Twice that is {{ ("model.rmse" | value) * 2 }}.
"#,
    );
    let run = project
        .build(&[])
        .says(&["report.md.tera:3: 0.12 is typed by hand", "report.md:4: 0.246912 has no address"]);
    assert_eq!(run.stderr.matches("cite it").count(), 2, "{}", run.stderr);
    assert_eq!(project.show("report.html").matches(r#"<mark class="typed""#).count(), 2);
}

#[test]
fn text_from_data_stays_text_in_every_format() {
    let project = trial(
        r#"{{ caption(name="crops") }} {{ "params.scope" | cite }}

{{ "crops" | tabulate }}

{{ chart(name="plots", kind="columns", title="params.scope" | value, rows="crops" | rows, x="crop", y=["plots"]) }}
"#,
    );
    project.write("data/harvest.csv", "crop,plots\n<b>&_%,1\n</script>,2\n*a* | [b](c) \\end{x} $1,3\n");
    project.build(&["--set", "params.scope=<i>{{ x }}"]);
    assert_eq!(assert_numbers_are_cited(&project), 6);
    let [markdown, html, latex] =
        ["report.markdown", "report.html", "report.latex"].map(|output| project.show(output));
    assert!(markdown.contains(r"| &lt;b&gt;&amp;\_% | 1 |"), "{markdown}");
    assert!(html.contains("<td>&lt;b&gt;&amp;_%</td>") && html.contains(r"<td>*a* | [b](c) \end{x} $1</td>"));
    assert!(
        latex.contains(r"\textless{}b\textgreater{}\&\_\% & 1 \\") && !latex.contains(r" \end{x}"),
        "{latex}"
    );
    for text in [&markdown, &html, &project.read("artifacts/report/figures/plots.svg")] {
        assert!(!text.contains("<b>") && !text.contains("<i>") && text.contains("&lt;i&gt;{{ x }}"));
    }
    assert_eq!(html.matches("</script>").count(), 2);
}

#[test]
fn no_template_can_hide_that_its_data_are_simulated() {
    let project = trial(
        r#"{{ chart(name="plots", kind="lines", title="Plots", rows="crops" | rows, x="crop", y=["plots"]) }}"#,
    );
    let says_so = || {
        let files = ["report.md", "report.html", "report.tex", "figures/plots.svg"];
        files.map(|file| project.read(&format!("artifacts/report/{file}")).contains("Simulated data"))
    };
    project.build(&[]);
    assert_eq!(says_so(), [false; 4]);
    project.edit("pipelines/main.yaml", "  harvest:\n", "  harvest:\n    simulated: true\n");
    project.build(&[]);
    assert_eq!(says_so(), [true; 4]);
    assert!(project.show("report.markdown").starts_with("> [!WARNING]\n> **Simulated data.**"));
}

#[test]
fn an_address_without_quotes_and_a_lost_template_are_told_their_remedies() {
    for (template, remedy) in [
        ("{{ model.rmse }}", "an address goes in quotes"),
        (r#"{% include "data.md.tera" %}"#, "init` restores"),
    ] {
        trial(template).run(&["build"]).exits(1).says(&["report.md.tera:1", remedy]);
    }
}
