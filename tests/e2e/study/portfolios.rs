//! Four stocks in two groups, whose returns and trades can be worked out by hand.

use super::fixture::{assert_close, project, returns, riskfree, status};
use crate::support::Project;

const NAN: f64 = f64::NAN;

/// Long 3 and 4 in 2020, and long 1 and 4 in 2021.
const PREDICTIONS: &str = "4,2020,4 1,2020,1 3,2020,3 2,2020,2 1,2021,9 2,2021,1 3,2021,2 4,2021,8";
const SIZES: &str = "id,year,me\n 1,2020,5 2,2020, 3,2020,10 4,2020,30 1,2021,1 2,2021,1 3,2021,1 4,2021,1";

const STAGES: &str = "
  portfolios:
    rule: portfolios
    in: {predictions: predictions.table, panel: sizes.table, returns: returns.table, riskfree: riskfree.table}
    with: {groups: 2}
  evaluate:
    rule: evaluate
    in: {spread: portfolios.spread}
    with: {costs_bp: [100]}
";

/// Stock 4 doubles in July 2020 and gains a tenth in August; stock 1 ends in July 2021. Nothing else moves.
fn with_predictions(predictions: &str) -> Project {
    let ret = |id, year, month| match (id, year, month) {
        (4, 2020, 0) => 1.0,
        (4, 2020, 1) => 0.1,
        (1, 2021, 1..) => NAN,
        _ => 0.0,
    };
    let (returns, riskfree) = (returns(4, &[2020, 2021], ret), riskfree(&[2020, 2021], 0.0));
    let predictions = format!("id,year,prediction\n{predictions}");
    let tables =
        [("predictions", &*predictions), ("sizes", SIZES), ("returns", &returns), ("riskfree", &riskfree)];
    project(&tables, STAGES)
}

#[test]
fn weights_drift_and_a_formation_trades_from_where_they_drifted() {
    let project = with_predictions(PREDICTIONS);
    project.build(&[]);
    let spread = project.table("portfolios.spread");
    assert_close(&spread.numbers("ew")[..3], &[0.5, 0.1 * 2.0 / 3.0, 0.0]);
    assert_close(&spread.numbers("vw")[..3], &[0.75, 0.1 * 6.0 / 7.0, 0.0]);
    // Stock 1 goes from -1/2 to 1/2, stock 3 from 1/3.2 to -1/2, and stock 4 from 2.2/3.2 to 1/2.
    let second = 1.0 + (1.0 / 3.2 + 0.5) + (2.2 / 3.2 - 0.5);
    let mut traded = [0.0; 24];
    (traded[0], traded[12]) = (2.0, second);
    assert_close(&spread.numbers("ew_traded"), &traded);
    assert_close(&[project.table("portfolios.trades").numbers("ew_traded").iter().sum()], &[2.0 + second]);
    assert_close(&[project.metric("evaluate.ew.turnover")], &[second / 4.0]);
    let gross = 0.5 + 0.2 / 3.0;
    let net = (gross - 0.01 * (2.0 + second)) / 24.0;
    assert_close(&project.table("evaluate.costs").numbers("ew.mean"), &[gross / 24.0, net]);
    assert_close(
        &[project.metric("evaluate.ew.net_mean_100bp"), project.metric("evaluate.ew.alpha_q")],
        &[net, NAN],
    );

    assert_close(&project.table("portfolios.holdings").numbers("vw_weight")[..4], &[-1.0, 0.0, 0.25, 0.75]);
    assert_eq!(project.metric("portfolios.unweighted"), 1.0);
    assert_close(&project.table("portfolios.deciles").numbers("ew"), &[0.0, gross / 24.0]);
    assert_close(&project.table("portfolios.by_year").numbers("ew"), &[gross, 0.0]);
    assert_close(&project.table("portfolios.by_year").numbers("ew_compound"), &[0.6, 0.0]);
    assert_close(&project.table("portfolios.growth").numbers("vw")[..3], &[1.75, 1.9, 1.9]);
}

#[test]
fn monthly_rebalancing_restores_the_weights_and_pays_for_it() {
    let project = with_predictions(PREDICTIONS);
    project.build(&["--set", "portfolios.rebalance=monthly"]);
    let spread = project.table("portfolios.spread");
    assert_close(&spread.numbers("ew")[..3], &[0.5, 0.05, 0.0]);
    assert_close(&spread.numbers("ew_traded")[..4], &[2.0, 1.0 / 3.0, 0.1 / 2.1, 0.0]);
}

#[test]
fn contributions_sum_to_the_spread_and_name_a_delisting() {
    let project = with_predictions(PREDICTIONS);
    project.build(&["--set", "portfolios.delisting_return=-0.3"]);
    let (spread, parts) = (project.table("portfolios.spread"), project.table("portfolios.contributions"));
    assert_close(&spread.numbers("ew")[12..15], &[0.0, -0.15, 0.0]);
    for weighting in ["ew", "vw"] {
        let rows: Vec<(&str, f64)> = parts.texts("month").into_iter().zip(parts.numbers(weighting)).collect();
        let sum = |month: &str| rows.iter().filter(|row| row.0 == month).map(|row| row.1).sum();
        assert_close(
            &spread.texts("month").into_iter().map(sum).collect::<Vec<f64>>(),
            &spread.numbers(weighting),
        );
    }
    assert_eq!(parts.texts("source")[48..51], ["return", "delisting", "riskfree"]);
    let gross = 0.5 + 0.2 / 3.0;
    let means = [gross, gross - 0.15, gross - 0.5].map(|sum| sum / 24.0);
    assert_close(&project.table("portfolios.delisting").numbers("ew.mean"), &means);
}

#[test]
fn the_live_year_has_holdings_and_enters_no_statistic() {
    let project = with_predictions(&format!("{PREDICTIONS} 2,2022,5 3,2022,1 4,2022,3"));
    project.build(&[]);
    assert_eq!(project.table("portfolios.latest").texts("id"), ["2", "4", "3"]);
    assert_close(&project.table("portfolios.latest").numbers("ew_weight"), &[1.0, -0.5, -0.5]);
    assert_eq!(project.table("portfolios.by_year").texts("status"), ["completed", "completed", "live"]);
    assert_eq!(project.metric("evaluate.ew.months"), 24.0);

    let only_live = with_predictions("2,2022,5 3,2022,1");
    only_live.build(&[]);
    assert_eq!(only_live.metric("portfolios.live"), 1.0);
    assert_eq!(status(&only_live, "evaluate"), "skipped: no holding year is over yet");
}

#[test]
fn equal_predictions_or_too_few_stocks_are_degenerate_and_said_so() {
    let equal: String = (1..=20).map(|id| format!("{id},2020,0.5 ")).collect();
    let project = with_predictions(&format!("{equal} 1,2021,1"));
    let reasons = "2020: all 20 predictions are equal; 2021: fewer stocks (1) than groups (10)";
    project.run(&["build", "--set", "portfolios.groups=10"]).ok().says(&[reasons]);
    assert_eq!(status(&project, "evaluate"), format!("degenerate: no portfolios were formed in {reasons}"));

    let one_year = with_predictions(&format!("{equal} 1,2021,1 2,2021,2"));
    one_year.build(&[]);
    assert_eq!(one_year.table("portfolios.by_year").texts("status"), ["degenerate", "completed"]);
    assert_eq!(one_year.metric("evaluate.ew.months"), 12.0);
}

#[test]
fn ties_are_counted_and_broken_by_id_whatever_the_order_of_rows() {
    for rows in ["1,2020,1 2,2020,2 3,2020,2 4,2020,3", "4,2020,3 3,2020,2 2,2020,2 1,2020,1"] {
        let project = with_predictions(rows);
        project.build(&[]);
        assert_eq!(project.table("portfolios.holdings").texts("decile"), ["1", "1", "2", "2"]);
        assert_eq!(project.metric("portfolios.ties"), 2.0);
    }
}

#[test]
fn without_sizes_only_the_value_weighted_figures_are_missing() {
    let project = with_predictions(PREDICTIONS);
    project
        .run(&["build", "--set", "portfolios.size_signal=cap"])
        .ok()
        .says(&["no value weights in 2 years"]);
    let metrics = ["ew.months", "vw.months", "vw.sharpe", "vw.max_drawdown", "vw.turnover"];
    assert_close(
        &metrics.map(|name| project.metric(&format!("evaluate.{name}"))),
        &[24.0, 0.0, NAN, NAN, NAN],
    );
}

#[test]
fn returns_that_cannot_be_right_are_refused() {
    for (row, cause) in [
        ("4,2020,202007,1\n4,2020,202007,1", "two rows for id `4` in 202007"),
        ("4,2020,202007,-5", "a return of -5 for id `4` in 202007"),
        ("4,2020,202006,1", "has month 202006 and year 2020"),
    ] {
        let project = with_predictions(PREDICTIONS);
        project.edit("returns.csv", "4,2020,202007,1", row);
        project.run(&["build"]).exits(1).says(&[cause]);
    }
}
