//! The command line: one file for each command.

mod audit;
mod build;
mod bundle;
mod completions;
mod diff;
mod distributed;
mod explain;
mod fetch;
mod gc;
mod graph;
mod init;
mod output;
mod progress;
mod project;
mod rules;
mod runs;
mod schema;
mod show;
mod status;
mod summary;
mod validate;
mod verify;
mod watch;
mod worker;

use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use project::Project;

use crate::error::{Error, Result};

/// A declarative build system for research: never silently stale, and every number traceable to its inputs.
#[derive(Parser)]
#[command(name = "rtml-make", version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    flags: Flags,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  rtml-make init study && cd study
  rtml-make build report
  rtml-make explain evaluate.ew.sharpe

Exit status: 0 done, 1 a stage or a check failed, 2 a mistake in the call or the pipeline.";

/// Flags that every command takes, before or after its name.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Options of every command")]
struct Flags {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// The pipeline [default: pipelines/track_b.yaml, or the only one there]
    #[arg(short = 'f', long = "file", value_name = "PIPELINE.yaml", global = true)]
    pipeline: Option<PathBuf>,
    /// Apply one of the pipeline's profiles
    #[arg(long, value_name = "NAME", global = true)]
    profile: Option<String>,
    /// Override `params.NAME` or `STAGE.SETTING`; may be repeated
    #[arg(long = "set", value_name = "ADDRESS=YAML", global = true)]
    sets: Vec<String>,
    /// The number of cores to use [default: all]
    #[arg(short, long, value_name = "N", global = true)]
    jobs: Option<NonZeroUsize>,
    /// A shared cache, such as s3://bucket/prefix or file:///path
    #[arg(long, value_name = "URL", global = true)]
    remote: Option<String>,
    /// Where costly nodes run: `local` or `slurm`
    #[arg(long, value_name = "NAME", global = true)]
    executor: Option<String>,
    /// Download nothing, and name what is missing
    #[arg(long, global = true)]
    offline: bool,
    /// Print JSON on standard output
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Build(build::Args),
    Status(status::Args),
    Watch(watch::Args),
    Graph(graph::Args),
    Show(show::Args),
    Fetch(fetch::Args),
    Gc(gc::Args),
    Explain(explain::Args),
    Runs(runs::Args),
    Diff(diff::Args),
    Verify(verify::Args),
    Audit(audit::Args),
    Validate(validate::Args),
    Bundle(bundle::Args),
    Rules(rules::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Worker(worker::Args),
}

/// Runs the program on its arguments.
pub fn main(starter: &init::Starter) -> ExitCode {
    let Cli { mut flags, command } = Cli::parse();
    // For downloads and the remote alike. It fails only if a provider is installed already.
    #[allow(deprecated, reason = "the other provider is a far larger build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    flags.sets = all_sets(flags.sets);
    match Project::new(flags).and_then(|project| dispatch(&command, &project, starter)) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, such as `head`, has seen enough.
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            output::error(&error);
            ExitCode::from(error.exit_status())
        }
    }
}

/// Every `--set`, in order. clap keeps only those after the command when there are some on each side of it.
fn all_sets(parsed: Vec<String>) -> Vec<String> {
    let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let value = |pair: &[String]| {
        if pair[0] == "--set" {
            Some(pair[1].clone())
        } else {
            pair[1].strip_prefix("--set=").map(String::from)
        }
    };
    if parsed.is_empty() { parsed } else { words.windows(2).filter_map(value).collect() }
}

fn dispatch(command: &Command, project: &Project, starter: &init::Starter) -> Result<()> {
    // A build starts the pool itself, once it has something to do.
    if !matches!(command, Command::Build(_)) {
        project.start_cores();
    }
    match command {
        Command::Init(args) => init::run(args, project, starter),
        Command::Build(args) => build::run(args, project),
        Command::Status(args) => status::run(args, project),
        Command::Watch(args) => watch::run(args, project),
        Command::Graph(args) => graph::run(args, project),
        Command::Show(args) => show::run(args, project),
        Command::Fetch(args) => fetch::run(args, project),
        Command::Gc(args) => gc::run(args, project),
        Command::Explain(args) => explain::run(args, project),
        Command::Runs(args) => runs::run(args, project),
        Command::Diff(args) => diff::run(args, project),
        Command::Verify(args) => verify::run(args, project),
        Command::Audit(args) => audit::run(args, project),
        Command::Validate(args) => validate::run(args, project),
        Command::Bundle(args) => bundle::run(args, project),
        Command::Rules(args) => rules::run(args, project),
        Command::Schema(args) => schema::run(args, project),
        Command::Completions(args) => completions::run(args, project),
        Command::Worker(args) => worker::run(args, project),
    }
}
