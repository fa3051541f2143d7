//! Half spreads, sub-periods and decay, on a spread of six months.

use super::fixture::{assert_close, project, status};

const SPREAD: (&str, &str) = (
    "spread",
    "month,ew,vw\n 201904,0.01,0.02 201905,0.02,0.02 201906,0.06,0.05 201907,0.01, 201908,-0.01,0.01 201909,0,0.03",
);

#[test]
fn a_trade_pays_its_half_spread_where_there_is_one_and_the_grid_elsewhere() {
    let trades = "id,month,ew_traded,vw_traded\n 1,201904,1,1 2,201904,0.5,0 3,201904,0.5,1 1,201908,1,1";
    let quotes = "id,month,half_spread\n 1,201903,0.002 1,201904,0.9 2,201904,0.004 1,201907,0.03";
    let stage = "
  costs:
    rule: costs
    in: {spread: spread.table, trades: trades.table, half_spreads: quotes.table}
    with: {costs_bp: [0, 100], last_month: 201906}
";
    let project = project(&[SPREAD, ("trades", trades), ("quotes", quotes)], stage);
    project.build(&[]);
    let paid = 0.002 + 0.5 * 0.004;
    assert_close(
        &project.table("costs.table").numbers("ew.mean"),
        &[(0.09 - paid) / 6.0, (0.09 - paid - 0.015) / 6.0],
    );
    assert_close(
        &[project.metric("costs.ew.covered"), project.metric("costs.ew.half_spread")],
        &[0.5, paid / 1.5],
    );

    project.edit("quotes.csv", "0.004", "40");
    project.run(&["build"]).exits(1).says(&["`half_spreads` has 40 for id `2` in 201904", "as decimals"]);
    project.write("quotes.csv", "id,month,half_spread\n77,201903,0.002\n");
    project.run(&["build"]).exits(1).says(&["no id of `half_spreads` (such as `77`) is traded"]);
    project.edit("pipelines/main.yaml", ", half_spreads: quotes.table", "");
    project.build(&[]);
    assert_eq!(status(&project, "costs"), "skipped: there is no table of half spreads");
}

#[test]
fn an_indicator_splits_its_own_month_and_a_level_splits_the_next() {
    let recession =
        "month,series,value\n 201904,recession,0 201905,recession,1 201906,recession,1 201907,recession,0";
    let vix = "month,series,value\n 201801,vix,99 201903,vix,30 201904,vix,10 201905,vix,40 201906,vix,20";
    let stage =
        "  periods: {rule: subperiods, in: {spread: spread.table, states: [vix.table, recession.table]}}";
    let project = project(&[SPREAD, ("recession", recession), ("vix", vix)], stage);
    project.build(&[]);
    let table = project.table("periods.table");
    assert_eq!(table.texts("state"), ["yes", "no", "high", "low"]);
    assert_close(&table.numbers("threshold"), &[f64::NAN, f64::NAN, 25.0, 25.0]);
    assert_close(&table.numbers("ew.mean"), &[0.04, 0.01, 0.035, 0.015]);
    assert_close(&table.numbers("vw.mean"), &[0.035, 0.02, 0.035, 0.02]);
}

#[test]
fn decay_is_the_change_in_the_mean_after_the_sample_ends() {
    let project = project(&[SPREAD], "  decay: {rule: decay, in: {spread: spread.table}, with: {lags: 0}}");
    project.build(&[]);
    // Without lags, the variance is the sum over both periods of the squared residuals over the squared count.
    let t = -0.03 / ((0.0014 + 0.0002) / 9.0f64).sqrt();
    let metrics = ["ew.before_mean", "ew.after_mean", "ew.change", "ew.change_t", "vw.after_months"];
    assert_close(&metrics.map(|name| project.metric(&format!("decay.{name}"))), &[0.03, 0.0, -0.03, t, 2.0]);
    project.build(&["--set", "decay.sample_end=201812"]);
    assert_eq!(status(&project, "decay"), "skipped: the spread has no month up to 201812");
}
