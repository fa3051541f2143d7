//! How values, years and commands are written for a reader.

use std::fmt::Display;

use itertools::Itertools;

use crate::record::{Json, Recipe, cell_value};
use crate::table::{Cell, Table};

/// A number to six significant digits, or whole with commas between its thousands.
pub fn figure(value: f64) -> String {
    let size = value.abs();
    if value.is_nan() {
        "undefined".to_owned()
    } else if (1e5..1e18).contains(&size) {
        format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(&format!("{size:.0}")))
    } else {
        let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
        if size == 0.0 || (1e-5..1e18).contains(&size) { rounded.to_string() } else { format!("{rounded:e}") }
    }
}

/// An unsigned numeral with commas between its thousands.
pub fn grouped(numeral: &str) -> String {
    let (whole, fraction) = numeral.split_at(numeral.find('.').unwrap_or(numeral.len()));
    whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",") + fraction
}

/// A cell. Whole-number columns hold ids, years and months, so they get no commas.
pub fn cell(cell: Cell) -> String {
    match cell {
        Cell::Missing => "missing".to_owned(),
        Cell::Float(value) => figure(value),
        other => other.to_string(),
    }
}

/// A setting's value, much as YAML has it.
pub fn value(json: &Json) -> String {
    match json {
        Json::String(text) => text.trim_end().to_owned(),
        Json::Array(items) => format!("[{}]", items.iter().map(value).join(", ")),
        Json::Object(map) => {
            format!("{{{}}}", map.iter().map(|(name, item)| format!("{name}: {}", value(item))).join(", "))
        }
        other => other.to_string(),
    }
}

/// Rising years, with runs joined: `2009-2014, 2016`.
pub fn years(years: impl IntoIterator<Item = i32>) -> String {
    let years: Vec<i32> = years.into_iter().collect();
    let run = |run: &[i32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    years.chunk_by(|a, b| a + 1 == *b).map(run).join(", ")
}

/// The first few of some names, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(most).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// The first few of some lines, and a line that says how many more there are.
pub fn abridged(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

/// A table as JSON: an object for each row.
pub fn objects(table: &Table) -> Vec<Json> {
    let object = |row| table.columns().map(|(name, column)| (name, cell_value(column.cell(row)))).collect();
    (0..table.rows()).map(object).collect()
}

/// What follows a heading or a figure that rests on simulated data.
pub fn simulated_label(is_simulated: bool) -> &'static str {
    if is_simulated { "  [simulated data]" } else { "" }
}

/// Text as one word of a shell command.
pub fn quoted(text: impl Display) -> String {
    let text = text.to_string();
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-@:/=".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// The flags that name a recipe's pipeline and settings.
pub fn flags(recipe: &Recipe) -> String {
    let profile = recipe.profile.iter().map(|profile| format!("--profile {}", quoted(profile)));
    let sets = recipe.sets.iter().map(|set| format!("--set {}", quoted(set)));
    [format!("-f {}", quoted(&recipe.pipeline))].into_iter().chain(profile).chain(sets).join(" ")
}
