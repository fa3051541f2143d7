//! The record of one run: the resolved graph, and how each node came out.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ActionResult, Data, Digest, Json, PortType, Status};

/// One run, as kept in `runs/`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The run's name. Names sort by starting time.
    pub run: String,
    pub started: jiff::Timestamp,
    pub seconds: f64,
    pub made_by: String,
    /// Whether every stage that was asked for ended without failing.
    pub succeeded: bool,
    pub git: Option<Git>,
    /// The digest of every effective parameter and setting.
    pub configuration: Digest,
    pub recipe: Recipe,
    pub graph: Graph,
}

impl Manifest {
    pub const FORMAT: u32 = 1;
}

/// The state of the project's repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Git {
    pub commit: String,
    pub dirty: bool,
}

/// All that is needed to resolve the same pipeline again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub pipeline: String,
    pub profile: Option<String>,
    /// Each `--set`, as typed.
    pub sets: Vec<String>,
    /// The stages that were asked for; empty for all.
    pub targets: Vec<String>,
    /// The text of each YAML file that was read, by its path from the project's root.
    pub files: BTreeMap<String, String>,
}

/// A resolved graph, or the part of one that is upstream of a stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Graph {
    pub params: BTreeMap<String, Setting>,
    pub variants: Vec<Variant>,
    pub decisions: Vec<Decision>,
    /// The addresses of the figures that sum the pipeline up.
    pub headline: Vec<String>,
    pub bands: Vec<Band>,
    /// Each after the stages that it reads.
    pub stages: Vec<Stage>,
    /// In order of stage; each after the nodes that it reads.
    pub nodes: Vec<Node>,
    /// In order of path.
    pub sources: Vec<Source>,
}

impl Graph {
    pub fn stage(&self, name: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.name == name)
    }

    /// Whether any of its data is made up.
    pub fn is_simulated(&self) -> bool {
        self.stages.iter().any(|stage| stage.simulated)
    }

    pub fn source(&self, path: &str) -> Option<&Source> {
        self.sources
            .binary_search_by(|source| source.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.sources[index])
    }
}

/// A parameter's or a setting's value, and where it was set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub value: Json,
    /// `FILE:LINE`, `--set`, or `default`.
    pub set_at: String,
}

/// A named set of overrides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub about: String,
    /// By address.
    pub overrides: BTreeMap<String, Setting>,
}

/// An entry of the decision log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub id: String,
    pub decision: String,
    pub reason: String,
    /// The value that it requires, by address.
    pub pins: BTreeMap<String, Json>,
    /// The later entries that pin some of the same settings otherwise.
    pub amended_by: Vec<String>,
    pub departures: Vec<Departure>,
}

/// A setting whose value is not the one that the decision log pins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Departure {
    pub address: String,
    pub pinned: Json,
    pub used: Json,
}

/// The range in which a pipeline expects a number to lie.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Band {
    pub address: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// What data carries with it to everything computed from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// Licensed data stays out of remotes and bundles.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub licensed: bool,
}

impl std::ops::BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { simulated: self.simulated || other.simulated, licensed: self.licensed || other.licensed }
    }
}

/// A file from outside the graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// As the pipeline gives it: from the project's root, or absolute.
    pub path: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vintage: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub licensed: bool,
}

/// One origin of an input's or a stage output's content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    /// These files of [`Graph::sources`].
    Sources(Arc<[String]>),
    Node {
        node: String,
        output: String,
        /// The years that were handed over, if the output is a table with years.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        years: Option<Vec<i32>>,
        /// The file or folder that was handed over, if only part of a folder was.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        within: Option<String>,
    },
    /// What lies behind one member of a collection.
    Member(String, Vec<Edge>),
}

/// What a node was handed at one port.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub digest: Digest,
    pub from: Vec<Edge>,
}

/// A stage, or its instance under a variant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stage {
    /// `forecast`, `fit[a]` for a branch, or `forecast@grid_narrow` under a variant.
    pub name: String,
    pub rule: String,
    /// The `FILE:LINE` that declares it.
    pub declared_at: String,
    pub settings: BTreeMap<String, Setting>,
    /// What is wired to each input: addresses and paths.
    pub inputs: BTreeMap<String, Vec<String>>,
    /// The names of the stages that it reads.
    pub needs: Vec<String>,
    pub types: BTreeMap<String, PortType>,
    /// Empty unless the stage finished.
    pub outputs: BTreeMap<String, Data>,
    /// The nodes behind each output.
    pub from: BTreeMap<String, Vec<Edge>>,
    pub finished: bool,
    /// The worst status of its plan and its nodes.
    #[serde(skip_serializing_if = "Status::is_completed")]
    pub status: Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Whether anything upstream of it, or it itself, is simulated.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// The outputs that hold licensed rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub licensed: Vec<String>,
}

impl Stage {
    /// The name that the stage in `name` has in the pipeline file, without branch or variant.
    pub fn declared_name(name: &str) -> &str {
        name.split(['[', '@']).next().unwrap_or(name)
    }

    /// The variant, if this is an instance under one.
    pub fn variant(&self) -> Option<&str> {
        self.name.rsplit_once('@').map(|(_, variant)| variant).filter(|variant| !variant.contains(']'))
    }
}

/// How a node came out in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ran,
    Cached,
    Failed,
    /// Not in the cache, and not run: the run was a dry one, or it stopped first.
    Pending,
}

/// One action in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// Its stage's name, then its label: `forecast[2021].select`.
    pub name: String,
    /// The [`Stage::name`].
    pub stage: String,
    pub step: String,
    pub key: Digest,
    /// The digest of its rule's code.
    pub code: Digest,
    /// The settings in its key.
    pub settings: Json,
    pub inputs: BTreeMap<String, Input>,
    pub outcome: Outcome,
    /// Empty if it failed or is pending.
    pub result: Arc<ActionResult>,
    /// The outputs that hold licensed rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub licensed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
