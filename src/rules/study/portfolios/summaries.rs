//! The portfolios in small tables: by group, by year, as a dollar grows, and under other delisting returns.

use super::Settings;
use super::formation::{Formation, Group};
use crate::error::Result;
use crate::finance::study::statistics::{growth, mean, present, sharpe};
use crate::record::{Context, Metric};
use crate::rules::study::spread::WEIGHTINGS;
use crate::table::{MISSING_INT, Table, YEAR};

/// Gives `growth`, `deciles`, `by_year`, `delisting` and `metrics`. There is at least one formation.
pub fn put(
    node: &mut Context,
    formations: &[Formation],
    degenerate: &[(i32, String)],
    spread: &Table,
    settings: &Settings,
) -> Result<()> {
    node.put_table("growth", &dollar(spread)?)?;
    node.put_table("deciles", &deciles(formations, settings))?;
    node.put_table("by_year", &by_year(formations, degenerate, spread)?)?;
    node.put_table("delisting", &delisting(formations, &settings.delisting_grid))?;
    node.put_metrics("metrics", &metrics(formations, degenerate.len()))
}

fn dollar(spread: &Table) -> Result<Table> {
    let mut table = spread.select(&["month"])?;
    for column in ["ew", "vw", "ew_long", "ew_short", "vw_long", "vw_short"] {
        let returns = spread.floats(column)?;
        let mut wealth = growth(&present(returns)).into_iter();
        let after = |ret: &f64| if ret.is_nan() { f64::NAN } else { wealth.next().unwrap_or(f64::NAN) };
        table = table.with(column, returns.iter().map(after).collect::<Vec<_>>());
    }
    Ok(table)
}

/// The monthly returns, under each weighting, of one group from each year that is over.
fn returns_of(
    formations: &[Formation],
    group: impl Fn(&Formation) -> &Group,
    delisting: f64,
) -> [Vec<f64>; 2] {
    let years: Vec<_> = formations.iter().filter_map(|year| year.hold(group(year), delisting)).collect();
    [0, 1].map(|side| years.iter().flat_map(|(_, held)| held[side].returns).collect())
}

fn deciles(formations: &[Formation], settings: &Settings) -> Table {
    let groups = || 0..settings.groups;
    let over = || formations.iter().filter(|year| year.outcome.is_some());
    let stocks =
        |group: usize| mean(&over().map(|year| year.groups[group].rows.len() as f64).collect::<Vec<_>>());
    let means = |group: usize| {
        let [equal, value] = returns_of(formations, |year| &year.groups[group], settings.delisting_return);
        (mean(&equal), mean(&present(&value)))
    };
    let (equal, value): (Vec<f64>, Vec<f64>) = groups().map(means).unzip();
    Table::new()
        .with("decile", groups().map(|group| group + 1).collect::<Vec<_>>())
        .with("stocks", groups().map(stocks).collect::<Vec<_>>())
        .with("ew", equal)
        .with("vw", value)
}

fn by_year(formations: &[Formation], degenerate: &[(i32, String)], spread: &Table) -> Result<Table> {
    let status = |year: &Formation| if year.outcome.is_some() { "completed" } else { "live" };
    let formed = formations.iter().map(|year| (year.year, status(year), ""));
    let unformed = degenerate.iter().map(|(year, reason)| (*year, "degenerate", reason.as_str()));
    let (years, statuses, reasons): (Vec<i32>, Vec<&str>, Vec<&str>) = formed.chain(unformed).collect();
    let counts = |count: fn(&Formation) -> usize| -> Vec<i64> {
        formations
            .iter()
            .map(|year| count(year) as i64)
            .chain(degenerate.iter().map(|_| MISSING_INT))
            .collect()
    };
    let mut table = Table::new().with(YEAR, years.clone()).with("stocks", counts(|year| year.ids.len()));
    let months = spread.rows_by_year().unwrap_or_default();
    let sum: fn(&[f64]) -> f64 = |returns| returns.iter().sum();
    let compound: fn(&[f64]) -> f64 = |returns| returns.iter().map(|ret| 1.0 + ret).product::<f64>() - 1.0;
    for (suffix, total) in [("", sum), ("_compound", compound)] {
        for weighting in WEIGHTINGS {
            let returns = spread.floats(weighting)?;
            let of_rows =
                |rows: &Vec<usize>| total(&rows.iter().map(|&row| returns[row]).collect::<Vec<_>>());
            let totals: Vec<f64> =
                years.iter().map(|year| months.get(year).map_or(f64::NAN, of_rows)).collect();
            table = table.with(format!("{weighting}{suffix}"), totals);
        }
    }
    let table =
        table.with("ties", counts(|year| year.ties)).with("unweighted", counts(Formation::unweighted));
    table.with("status", statuses).with("reason", reasons).sorted_by(&[YEAR])
}

fn delisting(formations: &[Formation], grid: &[f64]) -> Table {
    let spread_at = |&delisting: &f64| {
        let [long, short] = [0, 1].map(|leg| returns_of(formations, |year| year.legs()[leg].0, delisting));
        [0, 1]
            .map(|side| present(&long[side].iter().zip(&short[side]).map(|(l, s)| l - s).collect::<Vec<_>>()))
    };
    let spreads: Vec<[Vec<f64>; 2]> = grid.iter().map(spread_at).collect();
    let delistings: usize = formations.iter().map(Formation::delistings).sum();
    let table =
        Table::new().with("delisting_return", grid.to_vec()).with("delistings", vec![delistings; grid.len()]);
    WEIGHTINGS.into_iter().enumerate().fold(table, |table, (side, name)| {
        let each =
            |statistic: fn(&[f64]) -> f64| spreads.iter().map(|s| statistic(&s[side])).collect::<Vec<_>>();
        table.with(format!("{name}.mean"), each(mean)).with(format!("{name}.sharpe"), each(sharpe))
    })
}

fn metrics(formations: &[Formation], degenerate: usize) -> Vec<Metric> {
    let over: Vec<f64> = formations.iter().filter(|y| y.outcome.is_some()).map(|y| y.year.into()).collect();
    let total = |count: fn(&Formation) -> usize| formations.iter().map(count).sum::<usize>() as f64;
    let newest = &formations[formations.len() - 1];
    let metrics = [
        ("years", over.len() as f64, "formation years whose portfolios were held for twelve months"),
        ("first_year", over.first().copied().unwrap_or(f64::NAN), "the first formation year with returns"),
        ("last_year", over.last().copied().unwrap_or(f64::NAN), "the last formation year with returns"),
        ("degenerate_years", degenerate as f64, "years with too few stocks, or all predictions equal"),
        (
            "ties",
            total(|year| year.ties),
            "firm-years whose prediction is shared across a boundary of groups",
        ),
        (
            "unweighted",
            total(Formation::unweighted),
            "holdings without a size, which value weights leave out",
        ),
        ("delistings", total(Formation::delistings), "holdings whose returns end inside their holding year"),
        ("latest_year", newest.year.into(), "the newest formation year"),
        ("live", newest.outcome.is_none().into(), "1 if the newest holding year is not over, else 0"),
    ];
    metrics.into_iter().map(|(name, value, what)| Metric::new(name, value, what, Vec::new())).collect()
}
