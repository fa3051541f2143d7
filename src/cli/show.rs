//! `show`: prints an output of a run.

use std::io::Write;

use super::Project;
use super::output::{self, STDOUT};
use super::project::with_rebuild_advice;
use crate::error::{At, Error, Result, suggest};
use crate::record::{Address, Blobs, Data, Graph, Json, Manifest, Resolver, Stage, Target};
use crate::store::artifacts;
use crate::table::Table;
use crate::table::export::{self, Format};
use crate::trace::rows::with_id_for_ticker;
use crate::trace::words;

const EXAMPLES: &str = "Examples:
  rtml-make show evaluate.metrics
  rtml-make show evaluate.ew.sharpe
  rtml-make show 'portfolios.holdings[year=2021]'
  rtml-make show evaluate@members_only.metrics
  rtml-make show report.html --path
  rtml-make show my_stage --log";

/// Print an output of the latest run: a table as CSV, a file as it is
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// STAGE.OUTPUT, some of its rows, a metric or a setting; a stage alone lists its outputs
    address: String,
    /// Print the output's place in artifacts/ instead
    #[arg(long, conflicts_with_all = ["run", "log"])]
    path: bool,
    /// Print what the stage's command printed instead
    #[arg(long)]
    log: bool,
    /// A run's name, or a part of it [default: the latest]
    #[arg(long)]
    run: Option<String>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let manifest = project.run(args.run.as_deref())?;
    show(args, project, &manifest).map_err(|error| with_rebuild_advice(error, &manifest))
}

fn show(args: &Args, project: &Project, manifest: &Manifest) -> Result<()> {
    let (address, store): (Address, _) = (args.address.parse()?, project.store());
    if manifest.graph.stage(&address.stage).is_none()
        && project.load(std::slice::from_ref(&address.stage)).is_ok_and(|pipeline| pipeline.needed().is_ok())
    {
        let cause = format!("run {} did not build `{}`", manifest.run, address.stage);
        return Err(Error::usage(
            cause,
            format!("run `rtml-make build {}`, or name a run with `--run`", address.stage),
        ));
    }
    let json = project.flags.json;
    let resolver = Resolver::new(&manifest.graph, &store);
    let target = resolver.resolve(&with_id_for_ticker(&resolver, address.clone())?)?;
    if target.stage().is_some_and(|stage| stage.simulated) {
        output::note("note: this rests on simulated data");
    }
    match target {
        target if args.log => target.stage().map_or(Ok(()), |stage| logs(&manifest.graph, stage, &store)),
        Target::Absent { status, .. } | Target::Output { data: Data::Absent(status), .. } => Err(
            Error::failed(format!("`{address}` is {status}"), "there is nothing to show for it in this run"),
        ),
        Target::Output { stage, output, .. } if args.path && stage.variant().is_none() => {
            output::print(project.root.join(artifacts::place(stage, output).unwrap_or_default()).display())
        }
        target if args.path => {
            let outputs = target.stage().into_iter().flat_map(|stage| stage.outputs.keys());
            let addresses =
                outputs.map(|output| format!("{}.{output}", Stage::declared_name(&address.stage)));
            Err(Error::usage(format!("`{address}` is not in artifacts/"), suggest("", addresses)))
        }
        Target::Stage(stage) => stage
            .types
            .iter()
            .try_for_each(|(name, kind)| output::print(format!("{}.{name} ({kind})", stage.name))),
        Target::Output { data, .. } => data_out(data, &store, json),
        target => match (target.value(), target) {
            (Some(value), _) if json => output::json(&value),
            (Some(Json::String(text)), _) => output::print(text),
            (Some(Json::Null), _) => output::print(""),
            (Some(value), _) => output::print(value),
            (None, Target::Rows { rows, column: Some(column), .. }) => {
                table_out(&rows.select(&[&column])?, json)
            }
            (None, Target::Rows { rows, .. }) => table_out(&rows, json),
            (None, _) => Ok(()),
        },
    }
}

fn data_out(data: &Data, blobs: &dyn Blobs, json: bool) -> Result<()> {
    match data {
        Data::File(file) => {
            let path = blobs.path(file)?;
            std::io::copy(&mut std::fs::File::open(&path).at(&path)?, &mut std::io::stdout().lock())
                .map(drop)
                .at(STDOUT)
        }
        Data::Table(table) if json => table_out(&blobs.table(table)?, json),
        Data::Table(table) => blobs.export(table, Format::Csv, &mut std::io::stdout(), STDOUT.as_ref()),
        Data::Dir(dir) => dir.files.iter().try_for_each(|file| output::print(&file.name)),
        Data::Many(members) => members.iter().try_for_each(|(label, member)| {
            output::print(format!("==> {label} <=="))?;
            data_out(member, blobs, json)
        }),
        Data::Absent(status) => output::print(status),
    }
}

fn table_out(table: &Table, json: bool) -> Result<()> {
    if !json {
        return export::write(table, Format::Csv, &mut std::io::stdout()).at(STDOUT);
    }
    output::json(&words::objects(table))
}

fn logs(graph: &Graph, stage: &Stage, blobs: &dyn Blobs) -> Result<()> {
    let nodes = || graph.nodes.iter().filter(|node| node.stage == stage.name);
    if nodes().all(|node| node.error.is_none() && node.result.log.is_none()) {
        output::note(format!("`{}` printed nothing", stage.name));
    }
    for node in nodes() {
        node.error.iter().try_for_each(output::print)?;
        if let Some(log) = &node.result.log {
            std::io::stdout().write_all(&blobs.read_blob(log)?).at(STDOUT)?;
        }
    }
    Ok(())
}
