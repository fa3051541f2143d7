//! Reads the metrics that a command wrote: a JSON object, or a table of `name` and `value`.

use std::path::Path;

use itertools::Itertools;

use super::written::read_written;
use crate::error::{At, Error, Result, suggest};
use crate::record::{Json, Metric, Use};
use crate::sources::tabular::Source;
use crate::table::Kind;

const SHAPE: &str = r#"write JSON such as {"rmse": 0.3}, or a table with the columns `name` and `value`"#;

/// The metrics in a file. `ports` are the inputs that one may say it `uses`.
pub fn read(path: &Path, shown: &str, ports: &[&str]) -> Result<Vec<Metric>> {
    let bytes = std::fs::read(path).at(shown)?;
    let mut metrics = Vec::new();
    match bytes.trim_ascii_start().first() {
        None => return Err(Error::input(shown, "the file is empty", SHAPE)),
        Some(b'{' | b'[') => {
            // Python writes an undefined number as `NaN`, which JSON lacks.
            let text = String::from_utf8_lossy(&bytes).replace("\": NaN", "\": null");
            let json = serde_json::from_str(&text).map_err(|error| Error::input(shown, error, SHAPE))?;
            gather("", &json, &mut metrics).map_err(|cause| Error::input(shown, cause, SHAPE))?;
        }
        Some(_) => {
            let columns = [("name".to_owned(), Kind::Text).into(), ("value".to_owned(), Kind::Float).into()];
            let table = read_written(Source::bytes(shown, bytes), &columns)?;
            let formula = |row: usize| table.texts("formula").map_or("", |formulas| &formulas[row]);
            let rows = table.texts("name")?.iter().zip(table.floats("value")?).enumerate();
            metrics.extend(
                rows.map(|(row, (name, &value))| Metric::new(&**name, value, formula(row), Vec::new())),
            );
        }
    }
    if let Some(name) = metrics.iter().map(|metric| &metric.name).duplicates().next() {
        return Err(Error::input(shown, format!("the metric `{name}` is given twice"), "keep one"));
    }
    for metric in &mut metrics {
        let is_part =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        if !metric.name.split('.').all(is_part) {
            let cause = format!("`{}` cannot be a metric's name", metric.name);
            return Err(Error::input(
                shown,
                cause,
                "use letters, digits, `_` and `-`, with `.` between parts",
            ));
        }
        if let Some(used) = metric.uses.iter().find(|used| !ports.contains(&used.port.as_str())) {
            let cause = format!("`{}` says that it uses `{}`, which is no input", metric.name, used.port);
            return Err(Error::input(shown, cause, suggest(&used.port, ports)));
        }
        if metric.formula.is_empty() {
            metric.formula = "as written by the stage's command".to_owned();
        }
    }
    Ok(metrics)
}

/// Adds the metrics at and below `name`. Nested objects give names with dots.
fn gather(name: &str, json: &Json, metrics: &mut Vec<Metric>) -> Result<(), String> {
    let Some(object) = json.as_object() else {
        metrics.push(Metric::new(name, number(name, json)?, "", Vec::new()));
        return Ok(());
    };
    let is_described = |key: &String| matches!(key.as_str(), "value" | "formula" | "uses");
    if !name.is_empty() && object.contains_key("value") && object.keys().all(is_described) {
        let ports = json["uses"].as_array().map_or(std::slice::from_ref(&json["uses"]), Vec::as_slice);
        let uses = ports.iter().filter_map(Json::as_str).map(Use::all).collect();
        let formula = single(&json["formula"]).as_str().unwrap_or_default();
        metrics.push(Metric::new(name, number(name, &json["value"])?, formula, uses));
        return Ok(());
    }
    let separator = if name.is_empty() { "" } else { "." };
    object.iter().try_for_each(|(key, value)| gather(&format!("{name}{separator}{key}"), value, metrics))
}

/// R writes each value as a list of one.
fn single(json: &Json) -> &Json {
    if let Some([only]) = json.as_array().map(Vec::as_slice) { only } else { json }
}

fn number(name: &str, json: &Json) -> Result<f64, String> {
    match single(json) {
        _ if name.is_empty() => Err("the metrics have no names".to_owned()),
        Json::Null => Ok(f64::NAN),
        Json::String(text) if text == "NA" => Ok(f64::NAN),
        Json::Bool(truth) => Ok(f64::from(*truth)),
        other => other.as_f64().ok_or_else(|| format!("the metric `{name}` is not a number")),
    }
}
