//! `worker`: what a cluster job runs.

use std::sync::Arc;
use std::time::Duration;

use super::Project;
use crate::engine::job::Site;
use crate::engine::slurm::worker;
use crate::error::Result;
use crate::record::Digest;

/// Run one stored action, as a task of a job array
#[derive(clap::Args)]
pub struct Args {
    /// The action's key
    key: Digest,
    /// The array's name
    array: String,
    /// The task's index in the array
    index: usize,
    /// The seconds that the build's files may take to show here
    latency: u64,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let store = Arc::new(project.store().with_remote(None));
    let site = Site { root: project.root.clone(), store, stop: project.stop_flag() };
    worker::run(&site, &project.catalog, args.key, &args.array, args.index, Duration::from_secs(args.latency))
}
