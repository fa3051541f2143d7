//! `runs`: lists the project's runs.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::{Project, output};
use crate::error::{At, Result};
use crate::record::{Blobs, Json, Manifest, Outcome, Resolver};
use crate::store::runs::parse;
use crate::trace::words::{figure, flags, quoted};

const EXAMPLES: &str = "Examples:
  rtml-make runs
  rtml-make runs -n 100 --json";

/// List the runs, newest last, each with its call and its first headline figure
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many of the newest to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    last: usize,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let (runs, store) = (project.runs(), project.store());
    let names = runs.names();
    let (older, listed) = names.split_at(names.len().saturating_sub(args.last));
    let read = |name: &str| {
        let path = runs.path(name);
        parse(&std::fs::read(&path).at(&path)?, &path.display().to_string())
    };
    let entry = |name: &String| match read(name) {
        Ok(manifest) => summary(&manifest, &store),
        Err(error) => {
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            (json!({"run": name, "error": cause}), [name, "unreadable", "", "", "", &cause].map(String::from))
        }
    };
    let (objects, rows): (Vec<Json>, Vec<[String; 6]>) = listed.par_iter().map(entry).unzip();
    if project.flags.json {
        return output::json(&json!({"runs": objects, "older": older.len()}));
    }
    if names.is_empty() {
        return output::print("Nothing has been built here yet.");
    }
    let header = ["RUN", "OUTCOME", "RAN", "SECONDS", "HEADLINE", "CALL"].map(String::from);
    let rows = [header].into_iter().chain(rows).collect_vec();
    let widths: [usize; 6] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).join("  ");
        output::print(cells.trim_end())?;
    }
    if !older.is_empty() {
        output::note(format!("{} more are older; `-n {}` lists all", older.len(), names.len()));
    }
    Ok(())
}

/// A run as JSON, and as a row.
fn summary(manifest: &Manifest, blobs: &dyn Blobs) -> (Json, [String; 6]) {
    let Manifest { run, started, seconds, succeeded, git, configuration, recipe, graph, .. } = manifest;
    let resolver = Resolver::new(graph, blobs);
    let value = |address: &String| resolver.resolve(&address.parse().ok()?).ok()?.number();
    let headline: Vec<(&String, f64)> =
        graph.headline.iter().filter_map(|address| Some((address, value(address)?))).collect();
    let ran = graph.nodes.iter().filter(|node| node.outcome == Outcome::Ran).count();
    let simulated = graph.is_simulated();
    let label = if simulated { " (simulated)" } else { "" };
    let row = [
        run.clone(),
        if *succeeded { "ok" } else { "failed" }.to_owned(),
        format!("{ran}/{}", graph.nodes.len()),
        format!("{seconds:.1}"),
        headline
            .first()
            .map(|&(address, value)| format!("{address} {}{label}", figure(value)))
            .unwrap_or_default(),
        recipe.targets.iter().map(quoted).chain([flags(recipe)]).join(" "),
    ];
    let object = json!({
        "run": run, "started": started, "seconds": seconds, "succeeded": succeeded, "simulated": simulated,
        "pipeline": recipe.pipeline, "profile": recipe.profile, "sets": recipe.sets, "targets": recipe.targets,
        "git": git, "configuration": configuration, "nodes": graph.nodes.len(), "ran": ran,
        "headline": headline.into_iter().collect::<Json>(),
    });
    (object, row)
}
