//! `completions`: a script that completes commands and flags in a shell.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use super::output::STDOUT;
use super::{Cli, Project};
use crate::error::{At, Result};

const EXAMPLES: &str = "Examples:
  rtml-make completions bash > ~/.local/share/bash-completion/completions/rtml-make
  rtml-make completions zsh > ~/.zfunc/_rtml-make
  rtml-make completions fish > ~/.config/fish/completions/rtml-make.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, _project: &Project) -> Result<()> {
    // The generator panics if it cannot write, so it is not given the stream itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "rtml-make", &mut script);
    std::io::stdout().write_all(&script).at(STDOUT)
}
