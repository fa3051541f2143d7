//! The `slurm:` section of a pipeline.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::Resources;

/// How costly nodes are sent to a Slurm cluster. A stage's own resources come first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Use the cluster even without `--executor slurm`.
    pub enabled: bool,
    /// The cores of each job.
    #[schemars(range(min = 1))]
    pub threads: usize,
    /// The memory of each job, such as `4G`.
    pub memory: Option<String>,
    /// The time limit of each job, such as `0:30:00`.
    pub time: Option<String>,
    /// The partition to submit to.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
    /// Further arguments for `sbatch`, such as `--qos=short`.
    pub options: Vec<String>,
    /// The most jobs to have in the queue at once.
    #[schemars(range(min = 1))]
    pub max_jobs: usize,
    /// How often a lost or preempted job is submitted again.
    pub retries: usize,
    /// The seconds between two calls of `squeue`.
    #[schemars(range(min = 0.1, max = 3600))]
    pub poll: f64,
    /// The seconds that a file may take to show on another machine.
    #[schemars(range(min = 0, max = 3600))]
    pub latency: f64,
}

impl Default for Settings {
    fn default() -> Self {
        let (enabled, memory, time, partition, account, options) = Default::default();
        Self {
            enabled,
            threads: 1,
            memory,
            time,
            partition,
            account,
            options,
            max_jobs: 1000,
            retries: 3,
            poll: 15.0,
            latency: 90.0,
        }
    }
}

/// What a job asks of the cluster. Jobs that ask the same go in one array.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub threads: usize,
    pub arguments: Vec<String>,
}

impl Settings {
    pub(super) fn request(&self, stage: &Resources) -> Request {
        let threads = stage.threads.unwrap_or(self.threads);
        let flag = |name: &str, own: &Option<String>, usual: &Option<String>| {
            own.as_ref().or(usual.as_ref()).map(|value| format!("--{name}={value}"))
        };
        let flags = [
            Some(format!("--cpus-per-task={threads}")),
            flag("mem", &stage.memory, &self.memory),
            flag("time", &stage.time, &self.time),
            flag("partition", &stage.partition, &self.partition),
            flag("account", &stage.account, &self.account),
        ];
        Request {
            threads,
            arguments: self.options.iter().cloned().chain(flags.into_iter().flatten()).collect(),
        }
    }
}
