//! What a user can say about a file that the file does not say for itself.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to read a table. A rule takes these as settings of its own with `#[serde(flatten)]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Dialect {
    /// The file's name for a column, where it is not a usual one: `{id: firm, month: period}`.
    pub columns: BTreeMap<String, String>,
    /// How to read dates such as 01/02/2024, where no other date in the file settles it.
    pub dates: Option<DateOrder>,
    /// The decimal mark, where no number in the file settles what 1,234 means.
    pub decimal: Option<DecimalMark>,
    /// Further markers of a missing number or date, such as `-999`.
    pub missing: Vec<String>,
    /// The sheet of a workbook or the file in a zip, where more than one could be meant.
    pub sheet: Option<String>,
    /// The type of the identifiers. By default they are integers if all of them can be.
    pub ids: Option<IdKind>,
}

impl Dialect {
    /// A key of `columns` that is none of the columns that a reader looks for.
    pub fn unknown_column(&self, known: &[&str]) -> Option<&str> {
        self.columns.keys().map(String::as_str).find(|name| !known.contains(name))
    }
}

/// How a date in figures is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
    Spreadsheet,
}

/// What stands between the units and the tenths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The type of a column of identifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IdKind {
    Integer,
    Text,
}
