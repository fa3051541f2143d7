//! Who is in the panel, how signals join it, and the targets and ranks that follow.

use itertools::Itertools;

use super::fixture::{assert_close, project, returns, riskfree, status};
use crate::support::Project;

const NAN: f64 = f64::NAN;
const JUNE: &str =
    "id,year,price\n 1,2020,10 2,2020,0.99 3,2020,1 4,2020, 1,2021,10 3,2021,5 5,2021,7 1,2022,9";
const WIDE: &str =
    "id,year,me,b\n 1,2020,30,2 2,2020,5,1 3,2020,10,2 4,2020,20, 9,2020,1,1 1,2021,31,4 1,2022,32,5";
const SPELLS: &str =
    "id,from,to\n 1,2020-06-30, 3,2001-01-01,2020-06-30 4,2020-07-01, 5,2001-01-01,2021-06-29";

const STAGES: &str = "
  panel:
    rule: panel
    in:
      signals: [wide.table, own.table]
      june: june.table
      returns: returns.table
      riskfree: riskfree.table
  targets:
    rule: targets
    in: {panel: panel.signals, returns: returns.table, riskfree: riskfree.table}
  ranks:
    rule: ranks
    in: {signals: panel.signals}
";

/// Returns of 1% a month that end in May 2023. Stock 3 misses a month of 2020, and ends in March 2022.
fn with_signal(own: &str) -> Project {
    let ret = |id, year, month| match (id, year, month) {
        (_, 2022, 11) | (3, 2020, 4) | (3, 2021, 9..) | (3, 2022, _) => NAN,
        _ => 0.01,
    };
    let years = [2020, 2021, 2022];
    let (returns, riskfree) = (returns(5, &years, ret), riskfree(&years, 0.002));
    let tables = [("june", JUNE), ("wide", WIDE), ("spells", SPELLS), ("own", own)];
    project(&[&tables[..], &[("returns", &returns), ("riskfree", &riskfree)]].concat(), STAGES)
}

fn study() -> Project {
    with_signal("id,year,signal,value\n 3,2021,a,7 1,2021,a,8")
}

#[test]
fn the_panel_holds_priced_stocks_of_complete_years_and_counts_the_rest() {
    let project = study();
    project.run(&["build"]).ok().says(&["`min_price` was not applied to 1 firm-year"]);
    let expected = "id,year,a,b,me\n1,2020,,2.0,30.0\n3,2020,,2.0,10.0\n4,2020,,,20.0\n\
                    1,2021,8.0,4.0,31.0\n3,2021,7.0,,\n5,2021,,,\n";
    assert_eq!(project.show("panel.signals"), expected);
    let exclusions = project.table("panel.exclusions");
    assert_eq!(exclusions.texts("reason"), ["has signals but no June price", "June price under the minimum"]);
    assert_eq!(exclusions.texts("count"), ["1", "1"]);
    let coverage = project.table("panel.coverage");
    assert_close(&coverage.numbers("share"), &[5.0 / 9.0, 4.0 / 9.0]);
    assert_eq!(coverage.texts("complete"), ["0", "1"]);
    assert_eq!(project.table("panel.signal_coverage").texts("firms"), ["0", "2", "3", "2", "1", "1"]);
    let metrics =
        ["firm_years", "companies", "latest_year", "filled_share", "entries", "exits", "membership_exits"];
    assert_close(
        &metrics.map(|name| project.metric(&format!("panel.{name}"))),
        &[6.0, 4.0, 2021.0, 0.5, 1.0, 1.0, NAN],
    );
}

#[test]
fn a_holding_year_that_is_not_over_has_rows_when_asked_for_but_no_target() {
    let project = study();
    project.build(&[]);
    let targets = project.show("targets.table");
    let ran = project.build(&["--set", "panel.last_year=2022"]).ran();
    assert_eq!(project.table("ranks.features").texts("year").last(), Some(&"2022"));
    assert_eq!(project.show("targets.table"), targets);
    assert!(!targets.contains(",2022,"));
    let yearly: Vec<&String> = ran.iter().filter(|name| name.contains('[')).collect();
    assert_eq!(yearly, ["panel[2022]", "ranks[2022]"]);
}

#[test]
fn a_month_without_a_return_earns_the_risk_free_rate_and_only_an_end_is_a_delisting() {
    let project = study();
    let excess =
        |months: i32, last: f64| 1.01f64.powi(months) * 1.002f64.powi(12 - months) * last - 1.002f64.powi(12);
    for (setting, left) in [("0", 1.0), ("-0.3", 0.7), ("-1", 0.0)] {
        project.build(&["--set", &format!("targets.delisting_return={setting}")]);
        let full = excess(12, 1.0);
        let expected = [full, excess(11, 1.0), full, full, excess(9, left), full];
        assert_close(&project.table("targets.table").numbers("target"), &expected);
    }
    assert_eq!(project.metric("targets.delistings"), 1.0);
}

#[test]
fn membership_applies_by_default_where_it_is_wired_and_is_skipped_where_it_is_not() {
    let project = study();
    project.build(&["--set", "panel.members_only=true"]);
    assert_eq!(status(&project, "ranks"), "skipped: there is no membership table");

    project.edit(
        "pipelines/main.yaml",
        "june: june.table",
        "june: june.table\n      membership: spells.table",
    );
    project.build(&[]);
    let panel = project.table("panel.signals");
    assert_eq!((panel.texts("id"), panel.texts("year")), (vec!["1", "3", "1"], vec!["2020", "2020", "2021"]));
    assert_eq!(project.table("panel.exclusions").rows[2], ["not a member on 30 June", "3", "firm-years"]);
    assert_eq!(project.metric("panel.membership_exits"), 2.0);
    project.build(&["--set", "panel.members_only=false"]);
    assert_eq!(project.metric("panel.firm_years"), 6.0);
}

#[test]
fn without_june_prices_the_rows_of_the_signals_are_the_universe() {
    let project = with_signal("id:text,year,a\n 0005,2021,7 01,2021,8");
    project.edit("pipelines/main.yaml", "      june: june.table\n", "");
    project.build(&[]);
    let panel = project.table("panel.signals");
    assert_eq!(panel.texts("id"), ["1", "2", "3", "4", "9", "1", "5"]);
    assert_close(&panel.numbers("a")[5..], &[8.0, 7.0]);
}

#[test]
fn a_signal_joins_the_same_whatever_its_shape() {
    let reference = study();
    reference.build(&[]);
    for own in [
        "id,year,a:int\n 1,2021,8 3,2021,7 5,2021,",
        "id:text,year,signal,value:int\n 0000000003,2021,a,7 0000000001,2021,a,8 other,2021,a,1",
        "id,year,a,known\n 3,2021,7,2021-06-30 1,2021,8,2020-01-05 5,2021,9,2021-07-01",
    ] {
        let project = with_signal(own);
        let run = project.run(&["build"]).ok();
        assert_eq!(project.show("panel.signals"), reference.show("panel.signals"), "{own}");
        assert_eq!(run.stderr.contains("left out 1 row of signals dated after"), own.contains("known"));
    }
}

#[test]
fn a_long_table_gives_the_same_panel_in_any_order_of_rows() {
    let rows =
        ["1,2021,x,1", "1,2021,y,2", "1,2021,z,3", "3,2021,x,4", "3,2021,z,6", "5,2021,y,8", "5,2021,z,9"];
    for order in [[0, 1, 2, 3, 4, 5, 6], [0, 3, 1, 5, 2, 4, 6], [6, 0, 5, 4, 1, 3, 2]] {
        let project = with_signal(&format!("id,year,signal,value\n{}", order.map(|row| rows[row]).join(" ")));
        project.build(&[]);
        let panel = project.table("panel.signals");
        let columns = ["x", "y", "z"].map(|signal| panel.numbers(signal)[3..].to_vec());
        assert_close(&columns.concat(), &[1.0, 4.0, NAN, 2.0, NAN, 8.0, 3.0, 6.0, 9.0]);
    }
}

#[test]
fn a_signal_that_cannot_join_is_refused_with_the_cause() {
    for (own, cause) in [
        ("id,year,me\n 1,2020,1", "the signal `me` is in table 1 of `signals` and in table 2 of `signals`"),
        ("id,year,signal,value\n 1,2020,b,1", "the signal `b` is in table 1"),
        ("id,year,a\n 3,2021,1 3,2021,2", "table 2 of `signals` has two rows for id `3` in 2021"),
        ("id,year,signal,value\n 3,2021,a, 3,2021,a,2", "has two rows of `a` for id `3` in 2021"),
        (
            "id:text,year,a\n AAPL,2021,1",
            "no id of table 2 of `signals` (such as `AAPL`) is among those of `june`",
        ),
        ("id,year,a:text\n 1,2021,high", "column `a` of `own.table` is of type text"),
        ("id,year,signal,value\n 1,2021,year,1", "has a signal named `year`"),
        ("id,year,a\n 1,,1", "`own.table` has rows without a year"),
        ("id,year,a,known\n 1,2021,1,2021-12-31", "has a date in `known` after 30 June of its year"),
    ] {
        with_signal(own).run(&["build"]).exits(1).says(&[cause]);
    }
}

#[test]
fn years_that_the_returns_do_not_cover_are_an_error() {
    let project = study();
    project
        .run(&["build", "--set", "panel.first_year=2022"])
        .exits(1)
        .says(&["the panel has no year", "2020 to 2022"]);
    let backwards = ["build", "--set", "panel.first_year=2021", "--set", "panel.last_year=2020"];
    project.run(&backwards).exits(2).says(&["the last year, 2020, is before the first, 2021"]);
}

#[test]
fn a_month_without_any_return_is_a_hole_and_not_a_flat_market() {
    let project = study();
    let returns = project.read("returns.csv");
    let without = |month: &str| {
        project.write("returns.csv", returns.lines().filter(|line| !line.contains(month)).join("\n"));
    };
    without(",202103,");
    let late_start = "`first_year` is 2020, but the first year with twelve months of returns is 2021";
    project.run(&["build", "--set", "panel.first_year=2020"]).ok().says(&[late_start]);

    without(",202203,");
    project.edit("returns.csv", "1,2022,202305,0.01", "1,2022,202305,0.01\n1,2022,202306,0.01");
    project.run(&["build"]).ok().says(&["2021 has no targets"]);
    assert_eq!(project.table("targets.table").texts("year"), ["2020", "2020", "2020", "2022"]);
}

#[test]
fn ranks_follow_their_settings() {
    let project = study();
    let ranked = |settings: &[&str], column: &str| {
        project.build(&settings.iter().flat_map(|setting| ["--set", setting]).collect::<Vec<_>>());
        project.table("ranks.features").numbers(column)
    };
    assert_close(&ranked(&[], "me"), &[1.0, -1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_close(&ranked(&["ranks.missing=native"], "b"), &[0.0, 0.0, NAN, 0.0, NAN, NAN]);
    assert_close(&ranked(&["ranks.missing=drop_row"], "year"), &[2021.0]);
    assert_close(&ranked(&["ranks.missing=drop_row", "ranks.exclude=[a]"], "me"), &[1.0, -1.0, 0.0]);
    assert_close(&ranked(&["ranks.drop_smallest=0.1", "ranks.exclude=[me]"], "id"), &[1.0, 4.0, 3.0, 5.0]);
    assert_eq!(project.table("ranks.features").header, ["id", "year", "a", "b"]);

    project.build(&["--set", "ranks.exclude=[mee]"]);
    assert_eq!(status(&project, "ranks"), "skipped: the panel has no signal `mee`; did you mean `me`?");
}
