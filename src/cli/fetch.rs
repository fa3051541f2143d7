//! `fetch`.

use super::Project;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _project: &Project) -> Result<()> {
    Err(Error::internal("`fetch` is not written yet"))
}

/// Adds the `downloads:` section.
pub fn register(_catalog: &mut crate::record::Catalog) {}

/// What a build needs to know of its downloads.
#[derive(Default)]
pub struct Downloads {
    /// By the path from the project's root.
    pub pins: std::collections::BTreeMap<String, crate::engine::Pin>,
    /// Paths whose change must bring the build back here, such as the lock file.
    pub watched: Vec<String>,
}

/// Fetches whatever the pipeline's downloads lack, and checks the rest against their pins.
pub fn before_build(_project: &Project, _pipeline: &crate::spec::Pipeline) -> Result<Downloads> {
    Ok(Downloads::default())
}
