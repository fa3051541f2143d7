//! What the tests of the remote cache and of Slurm share, in both tiers.

use std::collections::BTreeMap;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{Project, Run};

/// Three stages in a row.
pub const CHAIN: &str = "
params: {suffix: one}
stages:
  first:
    run: echo first-text > {{ out.text }}
    out: {text: file}
    cluster: true
  second:
    run: tr a-z A-Z < {{ in.text }} > {{ out.text }}
    in: {text: first.text}
    out: {text: file}
  third:
    run: (cat {{ in.text }}; echo {{ params.suffix }}) > {{ out.text }}
    in: {text: second.text}
    out: {text: file}
";
pub const CHAIN_STAGES: [&str; 3] = ["first", "second", "third"];
pub const CHAIN_TEXT: &str = "FIRST-TEXT\none\n";

/// Track B, small enough for a test.
pub const SMALL_STUDY: [&str; 9] = [
    "report",
    "--set=market.companies=60",
    "--set=params.refits=1",
    "--set=panel.first_year=2015",
    "--set=panel.last_year=2020",
    "--set=forecast.initial_years=2",
    "--set=forecast.validation_years=2",
    "--set=forecast.trees=[5, 10]",
    "--set=forecast.learning_rates=[0.1]",
];

/// `build --json`, cut off from the user's own AWS account and proxies. Were it to ask a metadata
/// service, it would ask the loopback address.
pub fn build(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command(&[&["build", "--json"], args].concat());
    for (name, _) in std::env::vars() {
        if name.starts_with("AWS_") || name.to_lowercase().ends_with("_proxy") {
            command.env_remove(name);
        }
    }
    command.env("AWS_CONFIG_FILE", project.path("aws/config"));
    command.env("AWS_SHARED_CREDENTIALS_FILE", project.path("aws/credentials"));
    command.env("AWS_METADATA_ENDPOINT", "http://127.0.0.1:0");
    command
}

/// A build in the background, which does not outlive its test.
pub struct Background(Option<Child>);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn signal(&self, signal: &str) {
        let id = self.0.as_ref().unwrap().id();
        Run::of(Command::new("sh").args(["-c", &format!("kill -s {signal} {id}")])).ok();
    }

    pub fn finish(mut self) -> Run {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Each node's key and outputs in the latest run, by name.
pub fn digests(project: &Project) -> BTreeMap<String, (Value, Value)> {
    let entry = |node: &Value| {
        (node["name"].as_str().unwrap().to_owned(), (node["key"].clone(), node["result"]["outputs"].clone()))
    };
    project.manifest()["graph"]["nodes"].as_array().unwrap().iter().map(entry).collect()
}

/// Asserts that nothing was said against the remote.
#[track_caller]
pub fn untroubled(run: Run) -> Run {
    assert!(!run.stderr.contains("the remote"), "{}", run.stderr);
    run.ok()
}
