//! `schema`.

use super::Project;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _project: &Project) -> Result<()> {
    Err(Error::internal("`schema` is not written yet"))
}

/// What `init` adds for editors, by path from the project's root.
pub fn project_files(_project: &Project) -> Result<Vec<(&'static str, Vec<u8>)>> {
    Ok(Vec::new())
}
