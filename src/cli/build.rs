//! `build`: runs what is out of date, and records the run.

use std::time::Instant;

use serde::Serialize;

use super::distributed::Connection;
use super::progress::Progress;
use super::{Project, fetch, output, summary};
use crate::engine::{self, Build, Event, Options, observe};
use crate::error::{Error, Result, counted};
use crate::record::{Digest, Manifest, Outcome, Recipe, Stage, Stamp};
use crate::spec::Pipeline;
use crate::store::Store;
use crate::store::last_build::LastBuild;

const EXAMPLES: &str = "Examples:
  rtml-make build report
  rtml-make build report --profile local --set params.data=../my-data
  rtml-make build evaluate --set 'forecast.trees=[100, 200]'
  rtml-make -f pipelines/panel.yaml build --set params.signals=signals.csv --set params.returns=returns.csv";

/// Build stages, running only what is out of date
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The stages to build, with all that they read [default: every stage]
    #[arg(value_name = "STAGE")]
    pub stages: Vec<String>,
    /// After a failure, go on with whatever does not depend on it
    #[arg(short, long)]
    pub keep_going: bool,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let started = Instant::now();
    let recipe = project.recipe(&args.stages)?;
    let call = call_digest(project, &recipe);
    if repeat_last_build(project, call, started)? {
        return Ok(());
    }
    project.start_cores();
    let pipeline = Pipeline::load(&project.root, &recipe, &project.catalog)?;
    let began = jiff::Timestamp::now() - started.elapsed();
    let downloads = fetch::before_build(project, &pipeline)?;
    let connection = Connection::open(project, &pipeline)?;
    let options = Options {
        keep_going: args.keep_going,
        artifacts: true,
        executor: connection.executor.clone(),
        pins: downloads.pins,
        stop: project.stop_flag(),
        ..Options::default()
    };
    let also_watched: Vec<_> =
        downloads.watched.iter().map(|path| (path.clone(), Stamp::of(&project.root.join(path)))).collect();

    let mut progress = Progress::new();
    let mut on_event = |event: Event| {
        if let Event::Finished(Some(node)) = event {
            connection.publish(node);
        }
        progress.show(&event);
    };
    let mut build = engine::build(&project.root, &connection.store, &pipeline, &options, &mut on_event)?;
    drop(progress);
    connection.close().iter().for_each(|warning| output::note(format!("warning: {warning}")));
    for (name, error) in &build.failures {
        output::failure(format!("{name}: {error}"));
    }

    let manifest = engine::record_run(&project.root, &connection.store, &pipeline, &mut build, began)?;
    let summary = summary::of(project, &manifest, connection.store.as_ref());
    if let Some(watched) =
        build.watched.as_mut().filter(|_| manifest.succeeded && connection.may_be_skipped())
    {
        watched.extend(also_watched);
        remember(&connection.store, call, &manifest, &build, &summary);
    }
    if project.flags.json {
        output::print(nodes_json(&manifest, None))?;
    }
    let count = |outcome| manifest.graph.nodes.iter().filter(|node| node.outcome == outcome).count();
    output::note(summary::closing(
        &summary,
        count(Outcome::Ran),
        count(Outcome::Cached),
        manifest.succeeded,
        started,
    ));
    let outcome = verdict(&build, args.keep_going);
    // Freeing a large graph piece by piece takes longer than ending the process.
    std::mem::forget((pipeline, manifest, build));
    outcome
}

fn verdict(build: &Build, keep_going: bool) -> Result<()> {
    let remedy = if keep_going { "" } else { "; `--keep-going` builds the rest meanwhile" };
    match build.failures.len() {
        _ if build.interrupted => Err(Error::Interrupted),
        0 => Ok(()),
        failed => Err(Error::failed(
            format!("{} failed", counted(failed, "node")),
            format!("finished nodes are kept, so mend the cause and build again{remedy}"),
        )),
    }
}

/// The digest of this program, and of all in the call that bears on the build's outcome or its summary.
fn call_digest(project: &Project, recipe: &Recipe) -> Digest {
    let program = std::env::current_exe().ok().and_then(|path| Stamp::of(&path));
    Digest::of_json(&(
        program,
        project.root.to_string_lossy(),
        project.shown(""),
        recipe,
        &project.flags.remote,
        &project.flags.executor,
    ))
}

/// Answers from the memo of the last build, if nothing that it rests on has changed.
fn repeat_last_build(project: &Project, call: Digest, started: Instant) -> Result<bool> {
    let store = project.store();
    let is_same_probe = |(command, was): (&String, &Digest)| {
        observe::probe(&project.root, command).is_ok_and(|printed| Digest::of(printed.as_bytes()) == *was)
    };
    let is_current = |last: &LastBuild| {
        last.variables.iter().all(|(name, was)| observe::variable(name) == *was)
            && last.probes.iter().all(is_same_probe)
    };
    let Some(last) =
        store.last_build(&project.root, call, project.flags.jobs.map(usize::from)).filter(is_current)
    else {
        return Ok(false);
    };
    if project.flags.json {
        let Some(nodes) = store.last_build_nodes(&last.run) else { return Ok(false) };
        output::print(String::from_utf8_lossy(&nodes))?;
    }
    output::note(summary::closing(&last.summary, 0, last.nodes, true, started));
    Ok(true)
}

fn remember(store: &Store, call: Digest, manifest: &Manifest, build: &Build, summary: &str) {
    let probes = build
        .observed
        .probes
        .iter()
        .map(|(command, printed)| (command.clone(), Digest::of(printed.as_bytes())));
    let last = LastBuild {
        call,
        run: manifest.run.clone(),
        nodes: manifest.graph.nodes.len(),
        variables: build.observed.variables.clone(),
        probes: probes.collect(),
        summary: summary.to_owned(),
    };
    let nodes = nodes_json(manifest, Some(Outcome::Cached));
    // Without the memo the next build is slower, and just as right.
    let _ = store.put_last_build(&last, build.watched.as_deref().unwrap_or_default(), nodes.as_bytes());
}

/// What `--json` prints, with each node's own outcome unless one is given for all.
fn nodes_json(manifest: &Manifest, outcome: Option<Outcome>) -> String {
    #[derive(Serialize)]
    struct Entry<'a> {
        name: &'a str,
        stage: &'a str,
        outcome: Outcome,
        key: Digest,
    }
    let entry = |node: &'_ crate::record::Node| {
        let stage = Stage::declared_name(&node.stage);
        serde_json::to_string(&Entry {
            name: &node.name,
            stage,
            outcome: outcome.unwrap_or(node.outcome),
            key: node.key,
        })
    };
    let nodes: Vec<String> = manifest.graph.nodes.iter().flat_map(entry).collect();
    format!(r#"{{"run":"{}","nodes":[{}]}}"#, manifest.run, nodes.join(","))
}
