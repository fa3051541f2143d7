//! Variants of a small linear study, and what is said of each.

use std::fmt::Write;

use super::fixture::{assert_close, project, returns, riskfree};

const STAGES: &str = "
  panel:
    rule: panel
    in: {signals: signals.table, membership: spells.table, returns: returns.table, riskfree: riskfree.table}
    with: {members_only: false}
  targets: {rule: targets, in: {panel: panel.signals, returns: returns.table, riskfree: riskfree.table}}
  ranks: {rule: ranks, in: {signals: panel.signals}}
  forecast:
    rule: forecast
    in: {features: ranks.features, targets: targets.table}
    with: {model: linear, initial_years: 1, validation_years: 1}
  portfolios:
    rule: portfolios
    in: {predictions: forecast.predictions, panel: panel.signals, returns: returns.table, riskfree: riskfree.table}
    with: {groups: 4}
  noise:
    rule: noise
    in: {spread: portfolios.spread, refits: {variants: portfolios.spread, of: [refit]}}
  ablations:
    rule: ablations
    in: {spreads: {variants: portfolios.spread}, features: {variants: ranks.features}}
    with: {reference_sharpe: 9, structural: {breadth: More signals}}
variants:
  members: {about: A third of the stocks, panel.members_only: true}
  longer: {forecast.initial_years: 2}
  too_long: {forecast.initial_years: 9}
  complete_rows: {ranks.missing: drop_row}
  giants: {ranks.drop_smallest: 0.6}
  too_fine: {portfolios.groups: 31}
  unknown: {ranks.exclude: [strev]}
  refit:
    for_each: {draw: {count: 3}}
    forecast.leave_out: 0.5
    forecast.draw: \"{{ each.draw }}\"
";

#[test]
fn each_variant_is_completed_degenerate_or_skipped_with_its_reason() {
    let years: Vec<i32> = (2010..2016).collect();
    let scatter = |seed: i64| (seed as f64 * 12.9898).sin().mul_add(43758.5453, 1e5).fract() - 0.5;
    let mut signals = String::from("id,year,me,late\n");
    for (&year, id) in itertools::iproduct!(&years, 1..=30) {
        let late = if year == 2010 { String::new() } else { scatter(id * i64::from(year)).to_string() };
        writeln!(signals, "{id},{year},{id},{late}").unwrap();
    }
    let ret = |id: i64, year: i32, month: usize| {
        id as f64 / 3e3 + scatter(id * 977 + i64::from(year) * 13 + month as i64) / 5.0
    };
    let spells: String = (1..=10).map(|id| format!("{},2000-01-01, ", id * 3)).collect();
    let (returns, riskfree, spells) =
        (returns(30, &years, ret), riskfree(&years, 0.001), format!("id,from,to\n{spells}"));
    let project = project(
        &[("signals", &signals), ("spells", &spells), ("returns", &returns), ("riskfree", &riskfree)],
        STAGES,
    );
    project.build(&[]);

    let table = project.table("ablations.table");
    let expected = [
        ("headline", "completed", "48", ""),
        ("members", "completed", "48", ""),
        ("longer", "completed", "36", ""),
        ("too_long", "skipped", "", "too short for 9 training years"),
        ("complete_rows", "degenerate", "36", "it keeps 150 of 180 firm-years, and 3 of 4 forecast years"),
        ("giants", "degenerate", "48", "it keeps 72 of 180 firm-years"),
        ("too_fine", "degenerate", "", "fewer stocks (30) than groups (31)"),
        ("unknown", "skipped", "", "the panel has no signal `strev`"),
    ];
    assert_eq!(table.rows.len(), expected.len());
    for (row, (variant, status, months, reason)) in expected.into_iter().enumerate() {
        assert_eq!(
            ["variant", "status", "months"].map(|column| table.texts(column)[row]),
            [variant, status, months]
        );
        let found = table.texts("reason")[row];
        assert!(found.contains(reason) && found.is_empty() == reason.is_empty(), "{variant}: {found}");
    }
    assert_eq!((table.texts("about")[1], table.texts("firm_years")[1]), ("A third of the stocks", "60"));
    let (sharpes, deltas) = (table.numbers("ew.sharpe"), table.numbers("ew.delta"));
    assert_close(&deltas, &sharpes.iter().map(|sharpe| sharpe - sharpes[0]).collect::<Vec<_>>());
    for row in [1, 2, 4, 5] {
        assert!(
            table.numbers("ew.delta_low")[row] < deltas[row]
                && deltas[row] < table.numbers("ew.delta_high")[row]
        );
    }

    let gap = project.table("ablations.gap");
    let levers = "headline members longer complete_rows giants value_weights breadth residual paper";
    assert_eq!(gap.texts("lever").join(" "), levers);
    assert_eq!(gap.texts("kind")[5..], ["runnable", "structural", "residual", "reference"]);
    assert_close(
        &gap.numbers("delta")[5..8],
        &[table.numbers("vw.sharpe")[0] - sharpes[0], f64::NAN, 9.0 - sharpes[0]],
    );

    let mut refits = project.table("noise.refits").numbers("ew.sharpe");
    refits.sort_by(f64::total_cmp);
    assert!(refits.len() == 3 && refits[0] < refits[2]);
    assert_close(
        &["low", "high"].map(|end| project.metric(&format!("noise.ew.refit_{end}"))),
        &[refits[0], refits[2]],
    );
    assert!(
        project.metric("noise.ew.sharpe_low") < sharpes[0]
            && sharpes[0] < project.metric("noise.ew.sharpe_high")
    );
}
