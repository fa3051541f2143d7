//! What is asked of a rule, and what it answers.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Data, Digest, Json};

/// Everything that a node's result may depend on. Its digest is the node's key.
///
/// Stage and variant names, absolute paths, times, thread counts and the program's version are not here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub format: u32,
    pub rule: String,
    /// The digest of the rule's code.
    pub code: Digest,
    /// Which of the rule's kinds of work this is.
    pub step: String,
    /// With every map in order of key.
    pub settings: Json,
    pub inputs: BTreeMap<String, Data>,
}

impl Action {
    pub const FORMAT: u32 = 1;

    /// The action's only encoding.
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("an action is plain data")
    }

    pub fn key(&self) -> Digest {
        Digest::of(&self.encode())
    }
}

/// How a node or a stage ended, short of failing. Failures are never stored. Later variants are worse.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Completed,
    /// It ran, but what it gives, if anything, does not mean what it usually does.
    Degenerate(String),
    /// The data cannot support it.
    Skipped(String),
    /// Something that it needs is not to be had.
    Blocked(String),
}

impl Status {
    pub fn is_completed(&self) -> bool {
        *self == Self::Completed
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Degenerate(_) => "degenerate",
            Self::Skipped(_) => "skipped",
            Self::Blocked(_) => "blocked",
        }
    }

    /// Empty when completed.
    pub fn reason(&self) -> &str {
        match self {
            Self::Completed => "",
            Self::Degenerate(reason) | Self::Skipped(reason) | Self::Blocked(reason) => reason,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_completed() {
            f.write_str(self.word())
        } else {
            write!(f, "{}: {}", self.word(), self.reason())
        }
    }
}

/// Which of an input's years are used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Years {
    #[default]
    All,
    /// Each year of the output uses that year of the input, and this many before it.
    SameAndBack(u32),
    Only(Vec<i32>),
}

/// A part of an input that an output or a metric was computed from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Use {
    pub port: String,
    #[serde(skip_serializing_if = "Use::all_years")]
    pub years: Years,
    /// The input's columns, or the labels of its members; empty for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// The output's columns for which this holds; empty for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_for: Vec<String>,
}

impl Use {
    /// The whole of an input.
    pub fn all(port: &str) -> Self {
        Self { port: port.to_owned(), ..Self::default() }
    }

    /// For each year of the output, the same year of an input.
    pub fn same_year(port: &str) -> Self {
        Self::all(port).years(Years::SameAndBack(0))
    }

    #[must_use]
    pub fn years(self, years: Years) -> Self {
        Self { years, ..self }
    }

    #[must_use]
    pub fn columns(self, columns: &[&str]) -> Self {
        Self { columns: columns.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    #[must_use]
    pub fn only_for(self, columns: &[&str]) -> Self {
        Self { only_for: columns.iter().map(|&name| name.to_owned()).collect(), ..self }
    }

    fn all_years(years: &Years) -> bool {
        *years == Years::All
    }
}

/// What each output was computed from. An output that is not listed used every input.
pub type Lineage = BTreeMap<String, Vec<Use>>;

/// What running an action gave.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ActionResult {
    #[serde(skip_serializing_if = "Status::is_completed")]
    pub status: Status,
    pub outputs: BTreeMap<String, Data>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lineage: Lineage,
    /// Shown again on every cache hit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The publisher's edition of an input file, by its digest, where the file says.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub vintages: BTreeMap<Digest, String>,
    /// Whether the rule made its data up, or found that its input was made up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// Facts about this execution that are no part of its value, such as how it was isolated.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, String>,
    /// What a command printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<super::Blob>,
    /// The release that made the result.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub made_by: String,
    pub seconds: f64,
}

impl ActionResult {
    /// The digest of what two executions of one action must agree on.
    pub fn value_digest(&self) -> Digest {
        Digest::of_json(&(&self.status, &self.outputs))
    }

    /// Every blob that the result names.
    pub fn blobs(&self) -> Vec<super::Blob> {
        self.outputs.values().flat_map(Data::blobs).chain(self.log).collect()
    }
}
