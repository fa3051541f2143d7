//! A command with all else that decides what it does, in the form that enters a key.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shell::Shell;
use crate::error::{Result, suggest};
use crate::record::{CommandLine, Digest, Objection, PlanHost};

/// Brings the project's environment up to date, as `uv run` would, and prints what defines it. A command
/// cannot write bytecode there, so that is compiled now.
const UV_PROBE: &str = "if [ -f pyproject.toml ] && ! uv sync --inexact --check --locked >/dev/null 2>&1; then \
     said=$(uv sync --inexact --compile-bytecode 2>&1) || { echo \"$said\"; exit 1; }; fi; \
     cat pyproject.toml uv.lock uv.toml .python-version 2>/dev/null || true";

/// The variables that a command receives beyond the default ones.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Environment {
    Passed(Vec<String>),
    Set(BTreeMap<String, Option<String>>),
}

impl Default for Environment {
    fn default() -> Self {
        Self::Passed(Vec::new())
    }
}

impl Environment {
    /// Each name, with its value unless that comes from the caller's environment.
    fn entries(&self) -> Vec<(&String, Option<&String>)> {
        match self {
            Self::Passed(names) => names.iter().map(|name| (name, None)).collect(),
            Self::Set(values) => values.iter().map(|(name, value)| (name, value.as_ref())).collect(),
        }
    }
}

/// The settings of any rule that runs a user's command.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Setup {
    /// The shell. It stops at the first command that fails.
    pub shell: Shell,
    /// Variables to pass on, as a list of names, or to set, as a map. A change of value reruns the stage.
    pub env: Environment,
    /// Variables to pass on that enter no key, and whose values are struck from the log.
    pub secrets: Vec<String>,
    /// Files and folders of programs that the command may read where they are. They are not hashed.
    pub tools: Vec<String>,
    /// Commands, such as `python --version`, run in the project on every build. New output reruns the stage.
    pub probe: Vec<String>,
}

impl Setup {
    pub fn check(&self) -> Vec<Objection> {
        let is_name = |name: &str| {
            !name.starts_with(|c: char| c.is_ascii_digit())
                && !name.is_empty()
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let passed = self.env.entries().into_iter().map(|(name, _)| ("env", name));
        let names = passed.chain(self.secrets.iter().map(|name| ("secrets", name)));
        let object = |(setting, name): (&str, &String)| {
            // What follows `=` may be a secret.
            let name = name.split('=').next().unwrap_or(name);
            let remedy = "give a name alone, such as `DATA_HOME`; to set a value, write `env: {NAME: value}`";
            Objection::new(setting, format!("the entry for `{name}` is not a variable's name"), remedy)
        };
        names.filter(|(_, name)| !is_name(name)).map(object).collect()
    }
}

/// Objects to each `{{ in.x }}` and `{{ out.x }}` in the command under `setting` that names no port.
pub fn check_placeholders(setting: &str, text: &str, inputs: &[&str], outputs: &[&str]) -> Vec<Objection> {
    let object = |(_, placeholder): (_, &str)| {
        let (noun, name, known) = match placeholder.split_once('.')? {
            ("in", name) => ("input", name, inputs),
            ("out", name) => ("output", name, outputs),
            _ => return None,
        };
        let cause = || format!("the command uses {{{{ {placeholder} }}}}, but there is no {noun} `{name}`");
        (!known.contains(&name)).then(|| Objection::new(setting, cause(), suggest(name, known)))
    };
    CommandLine::placeholders(text).into_iter().filter_map(object).collect()
}

/// What a sandbox runs. It holds no secret, and no value from the caller's environment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub run: CommandLine,
    pub(super) shell: Shell,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) env: BTreeMap<String, String>,
    /// The digest of each variable that is passed on, if it is set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    variables: BTreeMap<String, Option<Digest>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) tools: Vec<String>,
    /// What each probe printed, or its digest if that is more than a short line.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    probe: BTreeMap<String, String>,
}

impl Job {
    /// Looks up the variables and runs the probes.
    pub fn plan(run: CommandLine, setup: &Setup, host: &dyn PlanHost) -> Result<Self> {
        let (secrets, tools) = (setup.secrets.clone(), setup.tools.clone());
        let mut job = Self { run, shell: setup.shell, secrets, tools, ..Self::default() };
        for (name, value) in setup.env.entries() {
            match value {
                Some(value) => drop(job.env.insert(name.clone(), value.clone())),
                None => drop(job.variables.insert(name.clone(), host.variable(name))),
            }
        }
        if job.mentions("uv") {
            job.probe.insert("uv".to_owned(), Digest::of(host.probe(UV_PROBE)?.as_bytes()).to_string());
        }
        for probe in &setup.probe {
            let printed = host.probe(&format!("PATH=\"$PWD/.venv/bin:$PATH\"; {probe}"))?;
            let line = printed.trim();
            let is_plain = line.len() <= 60 && !line.contains('\n') && !job.hides_any_of(line);
            let kept = if is_plain { line.to_owned() } else { Digest::of(printed.as_bytes()).to_string() };
            job.probe.insert(probe.clone(), kept);
        }
        Ok(job)
    }

    /// Whether the command's own text has this word, perhaps at the end of a path.
    pub fn mentions(&self, program: &str) -> bool {
        let words = self.run.text.split(|c: char| c.is_whitespace() || ";&|()`".contains(c));
        words.filter_map(|word| word.rsplit('/').next()).any(|word| word == program)
    }

    /// Whether a failure anywhere in a pipeline counts. `head` ends what feeds it by design.
    pub(super) fn wants_pipefail(&self) -> bool {
        self.run.text.replace("||", "").contains('|') && !self.mentions("head")
    }

    /// The variables that come from the caller's environment.
    pub(super) fn passed(&self) -> impl Iterator<Item = &String> {
        self.variables.keys().chain(&self.secrets)
    }

    /// The names and values to strike from a log. A short value that is not marked secret is taken for none.
    pub(super) fn hidden_values(&self) -> Vec<(&str, String)> {
        let values = self.passed().filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let hidden =
            values.filter(|(name, value)| value.len() >= if self.secrets.contains(name) { 1 } else { 8 });
        hidden.map(|(name, value)| (name.as_str(), value)).collect()
    }

    fn hides_any_of(&self, text: &str) -> bool {
        self.hidden_values().iter().any(|(_, value)| text.contains(value))
    }
}
