//! What a rule is: typed ports, typed settings, a way to fan out, and a way to run.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};

use super::{Context, Digest, Json, Planner};
use crate::error::{Error, Result};

/// A kind of stage. It sees only the settings and inputs handed to it, and gives the same outputs for them.
pub trait Rule: Send + Sync {
    /// The name after `rule:` in a pipeline.
    fn name(&self) -> &'static str;

    fn signature(&self) -> Signature;

    /// Outputs beyond the signature's, for a rule whose settings declare them.
    fn declared_outputs(&self, _settings: &Json) -> Vec<Port> {
        Vec::new()
    }

    /// What is wrong with settings of the right types, given the names of the inputs that are wired.
    /// Reported at their lines before anything runs.
    fn check(&self, _settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        Vec::new()
    }

    /// Lays out the stage's nodes once its inputs are known. Quick, since it runs on every build.
    fn plan(&self, plan: &mut Planner) -> Result<()> {
        plan.single_node();
        Ok(())
    }

    /// Runs one node. It may use rayon: all nodes share one pool.
    fn run(&self, node: &mut Context) -> Result<()>;
}

/// A setting that a rule cannot accept.
#[derive(Clone, Debug)]
pub struct Objection {
    pub setting: String,
    pub cause: String,
    pub remedy: String,
}

impl Objection {
    pub fn new(setting: &str, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { setting: setting.to_owned(), cause: cause.into(), remedy: remedy.into() }
    }
}

/// What a port carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PortType {
    File,
    Dir,
    Table,
    Metrics,
    /// For inputs alone: whatever is wired.
    #[schemars(skip)]
    Any,
}

impl fmt::Display for PortType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::File => "file",
            Self::Dir => "dir",
            Self::Table => "table",
            Self::Metrics => "metrics",
            Self::Any => "any",
        })
    }
}

/// An input or an output of a rule.
#[derive(Clone, Debug)]
pub struct Port {
    pub name: String,
    pub kind: PortType,
    pub about: String,
    /// Columns that an input table must have, or that an output table is sure to have.
    pub columns: Vec<String>,
    /// Whether an output table may have more columns than those.
    pub more_columns: bool,
    /// An input that need not be wired.
    pub optional: bool,
    /// A collection: a list, a stage's branches, or an output under each variant.
    pub many: bool,
    /// An input whose absence the rule handles. Otherwise a skipped or blocked input passes its status on.
    pub tolerant: bool,
    /// An output that holds no licensed rows even when the inputs do, such as a model or a metric.
    pub shareable: bool,
}

impl Port {
    pub fn new(name: &str, kind: PortType, about: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            about: about.to_owned(),
            columns: Vec::new(),
            more_columns: false,
            optional: false,
            many: false,
            tolerant: false,
            shareable: kind == PortType::Metrics,
        }
    }

    pub fn file(name: &str, about: &str) -> Self {
        Self::new(name, PortType::File, about)
    }

    pub fn dir(name: &str, about: &str) -> Self {
        Self::new(name, PortType::Dir, about)
    }

    pub fn table(name: &str, columns: &[&str], about: &str) -> Self {
        let columns = columns.iter().map(|&column| column.to_owned()).collect();
        Self { columns, ..Self::new(name, PortType::Table, about) }
    }

    pub fn metrics(name: &str, about: &str) -> Self {
        Self::new(name, PortType::Metrics, about)
    }

    #[must_use]
    pub fn more_columns(self) -> Self {
        Self { more_columns: true, ..self }
    }

    #[must_use]
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    #[must_use]
    pub fn many(self) -> Self {
        Self { many: true, ..self }
    }

    #[must_use]
    pub fn tolerant(self) -> Self {
        Self { tolerant: true, ..self }
    }

    #[must_use]
    pub fn shareable(self) -> Self {
        Self { shareable: true, ..self }
    }
}

/// A rule's ports and settings.
#[derive(Clone, Debug)]
pub struct Signature {
    pub about: String,
    /// The JSON Schema of its settings.
    pub settings: Json,
    pub inputs: Vec<Port>,
    /// If set, the rule takes inputs of any other name too, each like this one.
    pub other_inputs: Option<Port>,
    pub outputs: Vec<Port>,
    /// The source file that implements the rule. Its imports are the rule's identity.
    pub source: &'static str,
}

impl Signature {
    /// A rule implemented in `source` (pass `file!()`), whose settings are the fields of `S`.
    /// Their doc comments, serde defaults and schemars ranges are what users see and are held to.
    pub fn new<S: JsonSchema>(source: &'static str, about: &str) -> Self {
        let (inputs, outputs) = (Vec::new(), Vec::new());
        Self {
            about: about.to_owned(),
            settings: schema_of::<S>(),
            inputs,
            other_inputs: None,
            outputs,
            source,
        }
    }

    #[must_use]
    pub fn input(mut self, port: Port) -> Self {
        self.inputs.push(port);
        self
    }

    #[must_use]
    pub fn other_inputs(self, like: Port) -> Self {
        Self { other_inputs: Some(like), ..self }
    }

    #[must_use]
    pub fn output(mut self, port: Port) -> Self {
        self.outputs.push(port);
        self
    }

    /// The port that an input of this name is wired to.
    pub fn input_port(&self, name: &str) -> Option<&Port> {
        self.inputs.iter().find(|port| port.name == name).or(self.other_inputs.as_ref())
    }

    /// The digest of the rule's code and of the versions of the libraries it calls.
    pub fn code(&self) -> Result<Digest> {
        const BY_SOURCE: &[(&str, [u8; 32])] = include!(concat!(env!("OUT_DIR"), "/code_digests.rs"));
        let found = BY_SOURCE.iter().find(|(source, _)| self.source.ends_with(source));
        found
            .map(|(_, digest)| Digest(*digest))
            .ok_or_else(|| Error::internal(format!("{} has no digest", self.source)))
    }
}

/// The JSON Schema of a settings type, without references.
pub fn schema_of<S: JsonSchema>() -> Json {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<S>().to_value()
}

/// A setting that is a shell command. Its `{{ placeholders }}` are left in the text, with their values
/// beside it, so that no value is ever read as shell syntax.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandLine {
    pub text: String,
    /// The value of each `params.*`, `with.*` and `each.*` placeholder: text as typed, or a list of such.
    pub values: BTreeMap<String, Json>,
}

impl CommandLine {
    /// The `format` by which a schema marks a command.
    pub const FORMAT: &str = "command";

    /// Each `{{ name }}` in `text`: its range, and the name.
    pub fn placeholders(text: &str) -> Vec<(std::ops::Range<usize>, &str)> {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.contains('.')
                && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        };
        let found = text.match_indices("}}").filter_map(|(close, _)| {
            let before = text[..close].trim_end_matches(|c: char| c.is_alphanumeric() || "._- ".contains(c));
            let name = text[before.len()..close].trim();
            (before.ends_with("{{") && is_name(name)).then(|| (before.len() - 2..close + 2, name))
        });
        found.collect()
    }
}

impl JsonSchema for CommandLine {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "CommandLine".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "format": Self::FORMAT})
    }
}

/// How a stage is run. Any stage may set these, and none of them enters a key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resources {
    /// The cores that each of the stage's nodes takes from the build's budget, or asks of the cluster.
    #[schemars(range(min = 1))]
    pub threads: Option<usize>,
    /// The seconds after which a command is stopped.
    #[schemars(range(min = 0))]
    pub timeout: Option<f64>,
    /// Whether the stage runs on the cluster, when there is one. By default only model fits do.
    pub cluster: Option<bool>,
    /// The memory to ask of the cluster, such as `4G`.
    pub memory: Option<String>,
    /// The time limit to ask of the cluster, such as `0:30:00`.
    pub time: Option<String>,
    /// The cluster partition.
    pub partition: Option<String>,
    /// The cluster account.
    pub account: Option<String>,
}

/// The rules that a pipeline may use, and the schemas of its other top-level sections.
#[derive(Default)]
pub struct Catalog {
    rules: Vec<Listed>,
    pub sections: Vec<Section>,
}

/// A rule, and its signature once that has been asked for.
type Listed = (Arc<dyn Rule>, OnceLock<Arc<Signature>>);
/// A section's name, and what gives its schema.
type Section = (&'static str, fn() -> Json);

impl Catalog {
    pub fn add(&mut self, rule: impl Rule + 'static) {
        self.rules.push((Arc::new(rule), OnceLock::new()));
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.rules.iter().map(|(rule, _)| rule.name())
    }

    pub fn get(&self, name: &str) -> Option<(&Arc<dyn Rule>, &Arc<Signature>)> {
        let (rule, signature) = self.rules.iter().find(|(rule, _)| rule.name() == name)?;
        Some((rule, signature.get_or_init(|| Arc::new(rule.signature()))))
    }
}
