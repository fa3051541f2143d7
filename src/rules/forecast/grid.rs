//! The points among which a window chooses, and their scores as a table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::record::Json;
use crate::table::{Column, MISSING_INT, Table};

pub const MOST_POINTS: usize = 10_000;

/// The values to try for each setting. Without settings it has one, empty, point.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grid(pub BTreeMap<String, Vec<Json>>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Point(pub BTreeMap<String, Json>);

/// A point with its validation error.
pub type Score = (Point, f64);

impl Grid {
    pub fn size(&self) -> usize {
        self.0.values().map(Vec::len).fold(1, usize::saturating_mul)
    }

    /// Every combination; the setting that is last by name varies fastest.
    pub fn points(&self) -> Vec<Point> {
        self.0.iter().fold(vec![Point::default()], |points, (name, values)| {
            points
                .iter()
                .flat_map(|point| values.iter().map(|value| point.with(name, value.clone())))
                .collect()
        })
    }

    /// The values of a numeric setting.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.0.get(name).into_iter().flatten().filter_map(Json::as_f64).collect()
    }

    pub fn tree_counts(&self) -> Vec<usize> {
        self.numbers("trees").into_iter().map(|count| count as usize).collect()
    }
}

impl Point {
    #[must_use]
    pub fn with(&self, name: &str, value: impl Into<Json>) -> Self {
        let mut point = self.clone();
        point.0.insert(name.to_owned(), value.into());
        point
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.0
            .get(name)
            .and_then(Json::as_f64)
            .ok_or_else(|| Error::internal(format!("the choice has no `{name}`")))
    }
}

/// The lowest error. Ties go to the smaller trees x rate, then to fewer trees, then to the earlier point.
pub fn best(scores: &[Score]) -> Option<&Score> {
    let order = |(point, error): &Score| {
        let [trees, rate] =
            ["trees", "learning_rate"].map(|name| point.0.get(name).and_then(Json::as_f64).unwrap_or(0.0));
        (*error, trees * rate, trees)
    };
    scores
        .iter()
        .filter(|(_, error)| error.is_finite())
        .reduce(|best, other| if order(other) < order(best) { other } else { best })
}

/// A row for each score. `trees` and `learning_rate` are always there, and empty for models without them.
pub fn table(year: i32, scores: &[Score]) -> Table {
    let rows = scores.len();
    let mut table = Table::new()
        .with("year", vec![year; rows])
        .with("trees", vec![MISSING_INT; rows])
        .with("learning_rate", vec![f64::NAN; rows])
        .with("validation_mse", scores.iter().map(|score| score.1).collect::<Vec<_>>());
    for (name, first) in scores.first().into_iter().flat_map(|(point, _)| &point.0) {
        let values = scores.iter().map(|(point, _)| &point.0[name]);
        let column = match first {
            Json::String(_) => Column::from(values.filter_map(Json::as_str).collect::<Vec<_>>()),
            _ if first.is_i64() => Column::Int(values.filter_map(Json::as_i64).collect()),
            _ => Column::Float(values.filter_map(Json::as_f64).collect()),
        };
        table.set(name.clone(), column);
    }
    table
}
