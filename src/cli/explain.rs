//! `explain`: where a number, an output or a stage came from.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use super::project::with_rebuild_advice;
use super::{Project, output};
use crate::error::{Error, Result};
use crate::record::{Blobs, Json, Resolver};
use crate::trace::bundle::Bundle;
use crate::trace::printed::{self, Printed};
use crate::trace::tracer::USUAL_DEPTH;
use crate::trace::{explanation, words};

const EXAMPLES: &str = "Examples:
  rtml-make explain 1.16                                   a number, as the report prints it
  rtml-make explain report.md:41                           the numbers on a line
  rtml-make explain evaluate.ew.sharpe --depth 2           a metric
  rtml-make explain 'portfolios.spread[month=202107].ew'   a month, by holding
  rtml-make explain 'panel.signals[id=AAPL,year=2020].size'   a signal, down to the filing
  rtml-make explain forecast --run 20250630-0912           a stage of an earlier run";

/// The most matches that are listed, short of `--json`.
const MOST_LISTED: usize = 20;

/// Trace a number back to its formula, settings, windows and source files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A number as printed, a place such as report.md:41, an address, a stage, or a file in artifacts/
    #[arg(allow_hyphen_values = true)]
    what: String,
    /// How many levels of stages to draw
    #[arg(long, value_name = "N", default_value_t = USUAL_DEPTH as u8)]
    depth: u8,
    /// A run's name, or a part of it [default: the latest]
    #[arg(long)]
    run: Option<String>,
    /// Answer from an archive that `bundle` wrote
    #[arg(long, value_name = "FILE", conflicts_with = "run")]
    bundle: Option<PathBuf>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let (manifest, blobs): (_, Box<dyn Blobs>) = match args.bundle.as_deref().map(Bundle::open).transpose()? {
        Some(bundle) => (bundle.manifest()?, Box::new(bundle)),
        None => (project.run(args.run.as_deref())?, Box::new(project.store())),
    };
    let resolver = Resolver::new(&manifest.graph, blobs.as_ref());
    let outcome = answer(args, &resolver, &manifest.run, project.flags.json)
        .map_err(|error| with_rebuild_advice(error, &manifest));
    // Freeing a large graph piece by piece takes longer than the answer did.
    drop(resolver);
    std::mem::forget(manifest);
    outcome
}

fn answer(args: &Args, resolver: &Resolver, run: &str, json: bool) -> Result<()> {
    let is_stage = resolver.graph.stage(&args.what).is_some();
    let matches = if is_stage { None } else { printed::find(resolver, &args.what)? }.unwrap_or_default();
    let command = |address: &str| {
        let bundle = args.bundle.as_ref().map(|path| format!(" --bundle {}", words::quoted(path.display())));
        let from = bundle.or(args.run.as_ref().map(|_| format!(" --run {run}"))).unwrap_or_default();
        format!("rtml-make explain {}{from}", words::quoted(address))
    };
    // Fractions that agree in every digit are one number, printed under several addresses.
    let is_one_number =
        matches.iter().map(|number| number.value).all_equal_value().is_ok_and(|value| value.fract() != 0.0);
    let address = match matches.as_slice() {
        [] => &printed::named(resolver, &args.what)?,
        [first, others @ ..] if others.is_empty() || is_one_number => &first.address,
        _ if json => {
            let nothing = Json::Null;
            return output::json(
                &json!({"address": nothing, "value": nothing, "sources": [], "run": run, "matches": matches}),
            );
        }
        [first, ..] => {
            let (count, list) = (matches.len(), listed(&matches));
            let label = words::simulated_label(resolver.graph.is_simulated());
            return output::print(format!(
                "{count} numbers match {}{label}:\n{list}\n\ndeeper: {}",
                args.what,
                command(&first.address)
            ));
        }
    };
    let explanation = explanation::of(resolver, address.parse()?, args.depth.into())?;
    if json {
        let mut object = serde_json::to_value(&explanation).map_err(Error::internal)?;
        (object["run"], object["matches"]) = (run.into(), json!(matches));
        return output::json(&object);
    }
    output::print(&explanation.tree)?;
    if matches.len() > 1 {
        output::print(format!("\nThe same number is also printed as:\n{}", listed(&matches[1..])))?;
    }
    explanation.deeper.iter().try_for_each(|address| output::print(format!("\ndeeper: {}", command(address))))
}

fn listed(matches: &[Printed]) -> String {
    let width = matches.iter().take(MOST_LISTED).map(|number| number.address.len()).max().unwrap_or(0);
    let line = |Printed { address, text, place, .. }: &Printed| {
        format!("{address:width$}  {text}  {}", place.as_deref().unwrap_or("")).trim_end().to_owned()
    };
    words::abridged(matches.iter().map(line).collect(), MOST_LISTED)
        .iter()
        .map(|line| format!("  {line}"))
        .join("\n")
}
