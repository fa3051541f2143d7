//! What a trace knows of the study's rules beyond their records: windows, and which settings bear on what.

use itertools::Itertools;

use super::words;
use crate::record::{Address, Blobs, Node, Stage, Use};
use crate::table::{Cell, Table, YEAR};

/// The label of the unchanged study among its variants.
const HEADLINE: &str = "headline";

/// Whether a setting can change the stage's results or, if `asked` names one, that metric or column.
pub fn bears_on(stage: &Stage, setting: &str, asked: &str) -> bool {
    let value = |name: &str| stage.settings.get(name).map(|setting| &setting.value);
    let model = value("model").and_then(|model| model.as_str()).unwrap_or_default();
    let is_on = |name| value(name).and_then(|share| share.as_f64()).is_some_and(|share| share > 0.0);
    let is_whole = asked.is_empty();
    match (stage.rule.as_str(), setting) {
        ("command", "out") => false,
        ("forecast", "trees" | "learning_rates" | "booster" | "engine") => model == "boosted_trees",
        ("forecast", "penalties" | "mixes") => model == "elastic_net",
        ("forecast", "layers" | "net_learning_rate" | "batch_size" | "max_epochs" | "patience") => {
            model == "nn2"
        }
        ("forecast", "command" | "grid" | "shell") => model == "command",
        ("forecast", "leave_out" | "draw") => is_on("leave_out"),
        ("forecast", "seed") => {
            let is_lightgbm = value("engine").is_some_and(|engine| engine == "lightgbm");
            is_on("leave_out") || model == "nn2" || (model == "boosted_trees" && is_lightgbm)
        }
        ("ranks", "drop_smallest" | "size_signal") => is_on("drop_smallest"),
        ("portfolios", "delisting_grid") => asked == "delisting_return",
        ("evaluate", "costs_bp") => is_whole || asked.contains(".net_") || asked == "cost_bp",
        ("noise" | "ablations", "seed" | "draws" | "block_months" | "confidence") => {
            is_whole || asked.contains("sharpe_") || asked.contains("delta_")
        }
        ("ablations", "reference_sharpe") => is_whole || ["residual", "sharpe", "delta"].contains(&asked),
        ("ablations", "structural") => is_whole || asked == "about",
        ("evaluate" | "ablations", "lags") => is_whole || asked.ends_with(".t") || asked.ends_with("_t"),
        _ => true,
    }
}

/// An output to look at next. A spread is equal-weighted unless told, so a value-weighted figure names its column.
pub fn weighted_as(output: Address, asked: &str) -> Address {
    let is_by_value = output.name == "spread" && asked.starts_with("vw.");
    if is_by_value { Address::new(&output.stage, "spread.vw") } else { output }
}

/// The inputs behind one variant's row of a comparison: its own results and, for a change, the headline's.
pub fn uses_of_row(stage: &Stage, rows: &Table, column: Option<&str>) -> Vec<Use> {
    let (key, ports): (_, &[&str]) = match (stage.rule.as_str(), column) {
        ("ablations", Some("firm_years")) => ("variant", &["features"]),
        ("ablations", None | Some("status" | "reason")) if rows.has("variant") => {
            ("variant", &["spreads", "features"])
        }
        ("ablations", _) => (if rows.has("lever") { "lever" } else { "variant" }, &["spreads"]),
        ("noise", _) => ("variant", &["refits"]),
        _ => return Vec::new(),
    };
    let Ok([variant]) = rows.texts(key) else { return Vec::new() };
    let is_own = column.is_some_and(|column| !column.contains("delta") && column != "status")
        && *variant != "value_weights".into();
    let labels = if is_own { vec![&**variant] } else { vec![variant, HEADLINE] };
    ports.iter().map(|port| Use::all(port).columns(&labels)).collect()
}

/// The one row in which a node records a window's years and its chosen grid point, if it is such a node.
pub fn selection(stage: &Stage, node: &Node, blobs: &dyn Blobs) -> Option<Table> {
    let output = node.result.outputs.get("selection").filter(|_| stage.rule == "forecast")?;
    blobs.table(output.as_table().ok()?).ok().filter(|table| table.rows() == 1)
}

/// A selection's grid point: `trees 100, learning_rate 0.01`. Empty for a model without a grid.
pub fn chosen(selections: &Table, row: usize) -> String {
    let is_choice =
        |name: &str| name != YEAR && !name.starts_with("training_") && !name.starts_with("validation_");
    let cells =
        selections.columns().filter(|(name, _)| is_choice(name)).map(|(name, all)| (name, all.cell(row)));
    let given = cells.filter(|(_, cell)| *cell != Cell::Missing);
    given.map(|(name, cell)| format!("{name} {}", words::cell(cell))).join(", ")
}

/// A window in one line.
pub fn window(selection: &Table) -> String {
    let cell = |name: &str| selection.column(name).map(|all| words::cell(all.cell(0))).unwrap_or_default();
    let span =
        |part: &str| [cell(&format!("{part}_from")), cell(&format!("{part}_to"))].iter().dedup().join("-");
    let point = Some(chosen(selection, 0)).filter(|point| !point.is_empty());
    format!(
        "window {}: trained {}, validated {}, MSE {}{}",
        cell(YEAR),
        span("training"),
        span("validation"),
        cell("validation_mse"),
        point.map(|point| format!(" at {point}")).unwrap_or_default(),
    )
}
