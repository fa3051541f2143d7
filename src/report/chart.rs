//! A figure's data, gathered from the cells that a template names.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::desk::{Desk, text_of};
use super::draft::Citation;
use super::format::{Format, Style};
use crate::error::{Error, Result, suggest};
use crate::record::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// A line for each series, of which only the last value is printed.
    Lines,
    /// Upright bars, side by side for each row.
    Columns,
    /// A level bar for each row; or a dot on its interval, given `low` and `high`.
    Bars,
}

/// The arguments of `chart`. `x`, `y`, `low` and `high` are columns of `rows`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    name: String,
    kind: Shape,
    title: String,
    rows: Vec<BTreeMap<String, Json>>,
    x: String,
    y: Vec<String>,
    #[serde(default)]
    labels: Vec<String>,
    low: Option<String>,
    high: Option<String>,
    #[serde(default)]
    print: Style,
    digits: Option<u8>,
    #[serde(default)]
    signed: bool,
    #[serde(default)]
    log: bool,
}

#[derive(Debug)]
pub struct Point {
    pub citation: Citation,
    pub interval: Option<(f64, f64)>,
}

#[derive(Debug)]
pub struct Series {
    pub label: String,
    /// One for each category.
    pub points: Vec<Option<Point>>,
}

impl Series {
    /// Its points, each with the index of its category.
    pub fn present(&self) -> impl DoubleEndedIterator<Item = (usize, &Point)> {
        self.points.iter().enumerate().filter_map(|(index, point)| Some((index, point.as_ref()?)))
    }
}

#[derive(Debug)]
pub struct Chart {
    pub name: String,
    pub shape: Shape,
    pub title: String,
    pub categories: Vec<String>,
    /// Whether the categories are months, as `YYYYMM`.
    pub monthly: bool,
    pub series: Vec<Series>,
    pub format: Format,
    /// Whether a line chart's scale is logarithmic.
    pub log: bool,
}

impl Chart {
    pub fn new(request: Request, desk: &mut Desk) -> Result<Self> {
        if request.y.is_empty() {
            return Err(Error::usage("the chart has nothing to draw", "name a column in `y`"));
        }
        let format = Format { style: request.print, digits: request.digits, signed: request.signed };
        let mut cell = |row: &BTreeMap<String, Json>, column: &str| {
            let missing =
                || Error::usage(format!("the rows have no column `{column}`"), suggest(column, row.keys()));
            let address = desk.address(row.get(column).ok_or_else(missing)?)?;
            Ok::<_, Error>((desk.value(&address)?, address))
        };
        let categories = request.rows.iter().map(|row| Ok(text_of(&cell(row, &request.x)?.0)));
        let categories = categories.collect::<Result<_>>()?;
        let mut series = Vec::new();
        for (index, column) in request.y.iter().enumerate() {
            let mut points = Vec::new();
            for row in &request.rows {
                let (value, address) = cell(row, column)?;
                if value.is_string() {
                    return Err(Error::usage(format!("`{address}` is not a number"), "draw another column"));
                }
                let interval = match (&request.low, &request.high) {
                    (Some(low), Some(high)) => cell(row, low)?.0.as_f64().zip(cell(row, high)?.0.as_f64()),
                    _ => None,
                };
                let citation =
                    |value| Citation { text: format.print(value), address: address.to_string(), value };
                points.push(value.as_f64().map(|value| Point { citation: citation(value), interval }));
            }
            series.push(Series { label: request.labels.get(index).unwrap_or(column).clone(), points });
        }
        let positive = series.iter().flat_map(Series::present).all(|(_, point)| point.citation.value > 0.0);
        let log = request.log && positive && request.kind == Shape::Lines;
        let monthly = request.x == "month";
        Ok(Self {
            name: request.name,
            shape: request.kind,
            title: request.title,
            categories,
            monthly,
            series,
            format,
            log,
        })
    }

    pub fn file_name(&self) -> String {
        format!("{}.svg", self.name)
    }

    /// The points of a series whose values are printed.
    pub fn labelled<'a>(&self, series: &'a Series) -> Vec<(usize, &'a Point)> {
        let most = if self.shape == Shape::Lines { 1 } else { usize::MAX };
        series.present().tail(most.min(series.points.len())).collect()
    }

    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.series.iter().flat_map(|series| self.labelled(series)).map(|(_, point)| &point.citation)
    }

    /// The figure in words, for a reader who cannot see it: its title, and every number that it prints.
    pub fn description(&self) -> String {
        let series = |series: &Series| {
            let point = |(index, point): (usize, &Point)| match self.shape {
                Shape::Lines => format!("ends at {}", point.citation.text),
                _ => format!("{}: {}", self.categories[index], point.citation.text),
            };
            let points = self.labelled(series).into_iter().map(point).join(", ");
            if self.series.len() == 1 { points } else { format!("{} ({points})", series.label) }
        };
        format!("{}. {}", self.title, self.series.iter().map(series).join(". "))
    }
}
