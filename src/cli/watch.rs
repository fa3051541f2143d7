//! `watch`.

use super::Project;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _project: &Project) -> Result<()> {
    Err(Error::internal("`watch` is not written yet"))
}
