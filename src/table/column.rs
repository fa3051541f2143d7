//! One typed column, and single values taken from it.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A text value, cheap to repeat. Empty text is missing.
pub type Text = Arc<str>;

/// How a whole-number column spells "missing". A missing float is NaN.
pub const MISSING_INT: i64 = i64::MIN;

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Int,
    Float,
    Text,
    Date,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "int",
            Self::Float => "float",
            Self::Text => "text",
            Self::Date => "date",
        })
    }
}

/// What identifies an entity: a whole number or text, ordered as such.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Int(i64),
    Text(Text),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(id) => id.fmt(f),
            Self::Text(id) => id.fmt(f),
        }
    }
}

/// One value. It displays at full precision, and as nothing when missing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Missing,
    Int(i64),
    Float(f64),
    Text(&'a str),
    Date(Date),
}

impl Cell<'_> {
    /// The value, if it is a number.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Hands the value's text to `take`.
    pub fn spell<T>(self, take: impl FnOnce(&str) -> T) -> T {
        match self {
            Self::Missing => take(""),
            Self::Int(value) => take(itoa::Buffer::new().format(value)),
            Self::Float(value) => take(zmij::Buffer::new().format(value)),
            Self::Text(value) => take(value),
            Self::Date(value) => take(&value.to_string()),
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.spell(|text| f.pad(text))
    }
}

/// The values of one column.
#[derive(Clone, Debug)]
pub enum Column {
    Int(Vec<i64>),
    Float(Vec<f64>),
    Text(Vec<Text>),
    Date(Vec<Option<Date>>),
}

impl Column {
    pub fn empty(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int(Vec::new()),
            Kind::Float => Self::Float(Vec::new()),
            Kind::Text => Self::Text(Vec::new()),
            Kind::Date => Self::Date(Vec::new()),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
            Self::Text(_) => Kind::Text,
            Self::Date(_) => Kind::Date,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Int(values) => values.len(),
            Self::Float(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Date(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Int(values) if values[row] != MISSING_INT => Cell::Int(values[row]),
            Self::Float(values) if !values[row].is_nan() => Cell::Float(values[row]),
            Self::Text(values) if !values[row].is_empty() => Cell::Text(&values[row]),
            Self::Date(values) => values[row].map_or(Cell::Missing, Cell::Date),
            _ => Cell::Missing,
        }
    }

    /// These rows, in this order.
    #[must_use]
    pub fn take(&self, rows: &[usize]) -> Self {
        fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row].clone()).collect()
        }
        match self {
            Self::Int(values) => Self::Int(pick(values, rows)),
            Self::Float(values) => Self::Float(pick(values, rows)),
            Self::Text(values) => Self::Text(pick(values, rows)),
            Self::Date(values) => Self::Date(pick(values, rows)),
        }
    }

    /// The order of two of this column's rows.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        match self {
            Self::Int(values) => values[a].cmp(&values[b]),
            Self::Float(values) => values[a].total_cmp(&values[b]),
            Self::Text(values) => values[a].cmp(&values[b]),
            Self::Date(values) => values[a].cmp(&values[b]),
        }
    }

    /// Adds `more` at the end, or gives its kind back if that differs.
    pub fn append(&mut self, more: Self) -> Result<(), Kind> {
        match (self, more) {
            (Self::Int(values), Self::Int(more)) => values.extend(more),
            (Self::Float(values), Self::Float(more)) => values.extend(more),
            (Self::Text(values), Self::Text(more)) => values.extend(more),
            (Self::Date(values), Self::Date(more)) => values.extend(more),
            (_, more) => return Err(more.kind()),
        }
        Ok(())
    }
}

macro_rules! column_from {
    ($($value:ty => $variant:ident, $convert:expr;)*) => {$(
        impl From<Vec<$value>> for Column {
            fn from(values: Vec<$value>) -> Self {
                Self::$variant(values.into_iter().map($convert).collect())
            }
        }
    )*};
}

column_from! {
    i64 => Int, std::convert::identity;
    i32 => Int, i64::from;
    usize => Int, |count| count as i64;
    f64 => Float, std::convert::identity;
    Text => Text, std::convert::identity;
    String => Text, Text::from;
    &str => Text, Text::from;
    Date => Date, Some;
    Option<Date> => Date, std::convert::identity;
}

impl From<Vec<Id>> for Column {
    fn from(ids: Vec<Id>) -> Self {
        let whole = ids.iter().map(|id| if let Id::Int(id) = id { Some(*id) } else { None });
        if let Some(whole) = whole.collect() {
            return Self::Int(whole);
        }
        let as_text = |id| if let Id::Text(text) = id { text } else { id.to_string().into() };
        Self::Text(ids.into_iter().map(as_text).collect())
    }
}
