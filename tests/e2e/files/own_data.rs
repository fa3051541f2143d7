//! The rules `signals`, `returns` and `membership`.

use crate::support::{Project, Run};

/// Builds one rule on one file.
fn build(rule: &str, text: &str, with: &str) -> (Project, Run) {
    let stage =
        format!("stages:\n  it:\n    rule: {rule}\n    in: {{table: {{file: t.csv}}}}\n    with: {with}\n");
    let project = Project::new(&stage);
    project.write("t.csv", text);
    let run = project.run(&["build"]);
    (project, run)
}

#[track_caller]
fn output(rule: &str, text: &str, with: &str) -> String {
    let (project, run) = build(rule, text, with);
    run.ok();
    project.show(&format!("it.{}", if rule == "membership" { "spells" } else { rule }))
}

#[track_caller]
fn fails(rule: &str, text: &str, with: &str, phrases: &[&str]) {
    build(rule, text, with).1.exits(1).says(phrases);
}

#[test]
fn signals_are_the_same_wide_or_long_and_yearly_or_monthly() {
    let expected = "id,year,bm,size\nNA,2020,0.5,\nTRUE,2020,1.5,3.0\nNA,2021,2.5,4.0\n";
    for (text, with) in [
        ("id,year,size,bm\nNA,2021,4,2.5\nTRUE,2020,3,1.5\nNA,2020,,0.5\n", "{}"),
        (
            ",Ticker,Year,bm,size,name,permco\n0,NA,2020,.5,NaN,Nano,7\n1,TRUE,2020,1.5,3,True,8\n2,NA,2021,2.5,4,Nano,7\n",
            "{}",
        ),
        (
            "Signal;ID;Year;Value\nsize;NA;2021;4\nbm;NA;2021;2,5\nbm;TRUE;2020;1,5\nsize;TRUE;2020;3\nbm;NA;2020;0,5\n",
            "{}",
        ),
        (
            "id,yyyymm,bm,size\nNA,202005,9,9\nNA,202006,.5,\nTRUE,2020m6,1.5,3\nTRUE,2020-07,9,9\nNA,Jun 2021,2.5,4\n",
            "{}",
        ),
        (
            "id,year,month,bm,size\nNA,2020,6,.5,\nNA,2020,7,9,9\nTRUE,2020,6,1.5,3\nNA,2021,June,2.5,4\n",
            "{}",
        ),
        (
            "firm,formed,bm,size,next\nNA,2020,.5,-999,1\nTRUE,2020,1.5,3,1\nNA,2021,2.5,4,1\n",
            "{columns: {id: firm, year: formed}, missing: [-999], ignore: [next]}",
        ),
    ] {
        assert_eq!(output("signals", text, with), expected, "{text}");
    }
}

#[test]
fn signals_that_would_be_misread_are_refused() {
    fails(
        "signals",
        "id,year,a\n7,2020,1\n8,2020,1\n007,2020,2\n",
        "{}",
        &["t.csv:4", "lines 2 and 4: id 7, year 2020"],
    );
    fails(
        "signals",
        "id,year,signal,value\n7,2020,a,1\n7,2020,b,1\n7,2020,a,\n",
        "{}",
        &["lines 2 and 4", "signal a"],
    );
    fails("signals", "id,year,a\n1,2020,oops\n2,2020,1\n", "{}", &["t.csv:2", "`oops` in column `a`"]);
    fails("signals", "id,year,name\n1,2020,x\n", "{}", &["holds no signal"]);
    fails("signals", "id,year,a\n", "{}", &["no rows"]);
    fails("signals", "id,year,a\n1,2020,1\n", "{columns: {month: period}}", &["`period`"]);
    let fiscal_year_ends = "id,date,a\n1,2019-12-31,1\n2,2020-06-30,1\n3,2019-09-30,1\n";
    fails("signals", fiscal_year_ends, "{}", &["1 of its 3 companies", "columns: {year: NAME}"]);
    build("signals", "id,year,a\n", "{columns: {yaer: a}}").1.exits(2).says(&["did you mean `year`?"]);
}

#[test]
fn a_signal_to_ignore_must_be_there_in_any_letter_case() {
    for text in ["id,year,a,Next\n1,2020,1,2\n", "id,year,signal,value\n1,2020,a,1\n1,2020,Next,2\n"] {
        assert_eq!(output("signals", text, "{ignore: [next]}"), "id,year,a\n1,2020,1.0\n");
        fails("signals", text, "{ignore: [Nextt]}", &["no `Nextt` to ignore", "did you mean `Next`?"]);
    }
}

#[test]
fn what_is_passed_over_in_the_signals_is_said() {
    let (project, run) = build("signals", "id,year,a,name\n1,2020,inf,x\n2,2020,1,y\n", "{}");
    run.ok().says(&["left out: `name`", "infinite values are read as missing"]);
    assert_eq!(project.show("it.signals"), "id,year,a\n1,2020,\n2,2020,1.0\n");
}

#[test]
fn returns_are_the_same_long_or_wide() {
    let expected = "id,year,month,ret\n7,2019,202006,0.05\n10,2019,202006,-0.25\n7,2020,202007,-1.0\n";
    for (text, with) in [
        ("permno,yyyymm,ret\n7,202007,-1\n10,202006,-0.25\n10,202007,\n7,202006,0.05\n", "{}"),
        ("Date,7,10\n2020-06-30,0.05,-0.25\n2020-07-31,-1,NA\n", "{}"),
        (",7,10\n2020-06,5%,-25%\n2020-07,-100%,\n", "{}"),
        ("Year;Month;7;10\n2020;6;5;-25%\n2020;7;-100,0;-999\n", "{unit: percent, missing: [-999]}"),
        ("firm,period,r\n7,07/2020,-1\n10,06/2020,-.25\n7,06/2020,.05\n", "{columns: {id: firm, ret: r}}"),
    ] {
        assert_eq!(output("returns", text, with), expected, "{text}");
    }
}

#[test]
fn percentages_and_duplicate_returns_are_refused_with_their_rows() {
    let percentages = "id,month,ret\n1,202001,5.2\n1,202002,0.3\n1,202003,1.8\n1,202004,7\n";
    fails(
        "returns",
        percentages,
        "{}",
        &["look like percentages", "line 2: 5.2", "line 5: 7", "unit: percent"],
    );
    assert!(output("returns", percentages, "{unit: decimal}").contains("202001,5.2\n"));
    fails("returns", "id,month,ret\n1,202001,0.1\n1,202002,-99\n", "{}", &["line 3: -99", "missing: [-99]"]);
    let daily = "id,date,ret\n1,2020-01-30,0.1\n1,2020-01-31,0.2\n";
    fails("returns", daily, "{}", &["duplicate keys", "lines 2 and 3: id 1, month 202001"]);
    fails("returns", "month,A,B\n202001,0.1,\n202001,,0.1\n", "{}", &["lines 2 and 3: month 202001"]);
}

#[test]
fn a_long_file_with_an_unusual_name_does_not_pass_for_a_wide_one() {
    fails("returns", "id,month,r\n1,202001,0.1\n", "{}", &["no column is named `ret`"]);
    fails("returns", "firm,month,ret\n1,202001,0.1\n", "{}", &["no column is named `id`"]);
    fails("returns", "firm,month,r\n1,202001,0.1\n2,202001,0.1\n", "{}", &["columns: {id: NAME, ret: NAME}"]);
}

#[test]
fn memberships_are_read_under_their_usual_names() {
    let expected = "id,from,to\n7,2001-02-03,2005-01-31\n7,2010-01-04,\n";
    for text in [
        "cik,from,to\n7,2010-01-04,\n7,2001-02-03,2005-01-31\n",
        "PERMNO;start;ending\n7;03/02/2001;31/01/2005\n7;04/01/2010;NA\n",
    ] {
        assert_eq!(output("membership", text, "{}"), expected);
    }
    assert_eq!(output("membership", "id,from\nNA,2001-02-03\n", "{}"), "id,from,to\nNA,2001-02-03,\n");
    fails("membership", "id,from,to\n7,2005-01-01,2001-01-01\n", "{}", &["t.csv:2", "before it starts"]);
    fails("membership", "id,from\n7,2005-01-01\n7,2005-01-01\n", "{}", &["lines 2 and 3"]);
}
