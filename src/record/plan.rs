//! How a rule lays its stage out as nodes, and hands each one only what it may see.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Blobs, Data, Digest, Graph, Json, Port, Status};
use crate::error::{Error, Result};

/// A node of the stage being planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(pub usize);

impl StepId {
    pub fn output(self, name: &str) -> Wire {
        Wire::Output(self, name.to_owned())
    }
}

/// Where a node's input, or a stage's output, comes from.
#[derive(Clone, Debug)]
pub enum Wire {
    /// One of the stage's inputs.
    Input(String),
    /// An output of an earlier node of the stage.
    Output(StepId, String),
    /// Only these years of a table, or of each table in a collection.
    Years(Box<Wire>, Vec<i32>),
    /// Something that the planner cut out of one of the stage's inputs: some of its files, rows or members.
    PartOf(String, Data),
    /// Something that the planner made from no input.
    Literal(Data),
    /// Tables with the same columns, as one; their parts are listed together and nothing is copied.
    /// Absent ones are left out, unless all are.
    Stack(Vec<Wire>),
    /// A labelled collection.
    Many(Vec<(String, Wire)>),
    /// Files, as a folder in which they have these names. Absent ones are left out.
    Folder(Vec<(String, Wire)>),
}

impl Wire {
    pub fn input(port: &str) -> Self {
        Self::Input(port.to_owned())
    }

    #[must_use]
    pub fn years(self, years: impl IntoIterator<Item = i32>) -> Self {
        Self::Years(Box::new(self), years.into_iter().collect())
    }
}

/// One node to be.
#[derive(Clone, Debug)]
pub struct Step {
    /// What follows the stage's name in the node's: `[2021].select`. Not in the key.
    pub label: String,
    /// Which kind of work it is, for [`Context::step`](super::Context::step).
    pub kind: String,
    pub settings: Json,
    pub inputs: BTreeMap<String, Wire>,
    /// Its rough time in seconds. Costlier nodes start first.
    pub cost: f64,
    /// Whether it is worth sending to a cluster.
    pub for_cluster: bool,
    /// Whether it runs even when another node of the stage left one of its inputs absent.
    pub tolerant: bool,
    /// Outputs that hold no licensed rows, besides those wired to a shareable port.
    pub shareable: Vec<String>,
}

impl Step {
    /// A node keyed by exactly these settings. Leave out whatever cannot change its result.
    pub fn new(label: impl Into<String>, kind: &str, settings: &impl Serialize) -> Self {
        Self {
            label: label.into(),
            kind: kind.to_owned(),
            settings: serde_json::to_value(settings).expect("settings are plain data"),
            inputs: BTreeMap::new(),
            cost: 0.0,
            for_cluster: false,
            tolerant: false,
            shareable: Vec::new(),
        }
    }

    #[must_use]
    pub fn input(mut self, name: &str, wire: Wire) -> Self {
        self.inputs.insert(name.to_owned(), wire);
        self
    }

    /// Marks a node that takes about `seconds` and is worth sending to a cluster.
    #[must_use]
    pub fn costly(self, seconds: f64) -> Self {
        Self { cost: seconds, for_cluster: true, ..self }
    }

    #[must_use]
    pub fn tolerant(self) -> Self {
        Self { tolerant: true, ..self }
    }

    #[must_use]
    pub fn shareable(mut self, outputs: &[&str]) -> Self {
        self.shareable.extend(outputs.iter().map(|&output| output.to_owned()));
        self
    }
}

/// What the engine offers a rule that is planning. Whatever a plan learns here must reach a node's key.
pub trait PlanHost {
    fn blobs(&self) -> &dyn Blobs;

    /// The name of the stage being planned.
    fn stage(&self) -> &str;

    /// The address of what is wired to a port, or to each of its members: `evaluate@grid_narrow.metrics`.
    fn addresses(&self, port: &str) -> Vec<String>;

    /// The stages upstream of this one, with their nodes and sources, free of timings and outcomes.
    fn upstream(&self) -> Graph;

    /// The worst status among a port's stage and those upstream of it, for the port or each of its members.
    fn statuses(&self, port: &str) -> Vec<Status>;

    /// The digest of an environment variable's value, if it is set.
    fn variable(&self, name: &str) -> Option<Digest>;

    /// What a shell command prints in the project's root. Each is run once in a build.
    fn probe(&self, command: &str) -> Result<String>;
}

/// A stage's settings and inputs, and the nodes that its rule has laid out so far.
pub struct Planner<'a> {
    pub host: &'a dyn PlanHost,
    pub inputs: &'a BTreeMap<String, Data>,
    settings: &'a Json,
    ports: &'a [Port],
    pub steps: Vec<Step>,
    /// Outputs left unset are absent, with the stage's status.
    pub outputs: BTreeMap<String, Wire>,
    pub status: Status,
    pub warnings: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(
        host: &'a dyn PlanHost,
        settings: &'a Json,
        inputs: &'a BTreeMap<String, Data>,
        ports: &'a [Port],
    ) -> Self {
        let (steps, outputs, status, warnings) = Default::default();
        Self { host, inputs, settings, ports, steps, outputs, status, warnings }
    }

    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        S::deserialize(self.settings).map_err(Error::internal)
    }

    pub fn input(&self, port: &str) -> Result<&'a Data> {
        self.inputs.get(port).ok_or_else(|| Error::internal(format!("input `{port}` is not wired")))
    }

    /// The stage's output ports.
    pub fn ports(&self) -> &'a [Port] {
        self.ports
    }

    pub fn add(&mut self, step: Step) -> StepId {
        self.steps.push(step);
        StepId(self.steps.len() - 1)
    }

    pub fn output(&mut self, port: &str, wire: Wire) {
        self.outputs.insert(port.to_owned(), wire);
    }

    /// A node with these settings and all of the stage's inputs.
    pub fn step_with_all_inputs(&self, settings: &impl Serialize) -> Step {
        self.inputs
            .keys()
            .fold(Step::new("", "run", settings), |step, port| step.input(port, Wire::input(port)))
    }

    /// Adds a node that gives all of the stage's outputs.
    pub fn finish_with(&mut self, step: Step) {
        let id = self.add(step);
        for port in self.ports {
            self.output(&port.name, id.output(&port.name));
        }
    }

    /// The whole stage as one node.
    pub fn single_node(&mut self) {
        self.finish_with(self.step_with_all_inputs(self.settings));
    }
}
