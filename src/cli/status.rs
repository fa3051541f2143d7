//! `status`: what a build would run, and why. It runs no stage and records nothing.
//!
//! A node will run if it has a key and the cache lacks it; the reason is how it differs from its namesake
//! in the latest run that had one. A stage that waits for such a node only may run: equal bytes stop there.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::distributed::Connection;
use super::{Project, fetch, output};
use crate::engine::{self, Options};
use crate::error::{Error, Result, counted};
use crate::record::{Graph, Node, Outcome, Stage};
use crate::trace::changes::{self, Index};

const EXAMPLES: &str = "Examples:
  rtml-make status
  rtml-make status report --set ranks.missing=native
  rtml-make status --json";

/// How many runs are searched for the last time that a stage was built.
const RUNS_SEARCHED: usize = 20;
/// How many stages, and how many reasons for each, are printed.
const STAGES_SHOWN: usize = 60;
const REASONS_SHOWN: usize = 6;

/// Say what a build would run, what it may run, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The stages to ask about, with all that they read [default: every stage]
    #[arg(value_name = "STAGE")]
    stages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    WillRun,
    MayRun,
    UpToDate,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    state: State,
    /// The nodes that will run.
    nodes: Vec<&'a str>,
    reasons: Vec<String>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let pipeline = project.load(&args.stages)?;
    let connection = Connection::open(project, &pipeline)?;
    let options = Options { dry: true, keep_going: true, pins: fetch::pins(project)?, ..Options::default() };
    let build = engine::build(&project.root, &connection.store, &pipeline, &options, &mut |_| {})?;
    let graph = &build.graph;
    let earlier = earlier_graphs(project, &pipeline.recipe.pipeline, graph);
    let (now, earlier) = (Index::new(graph), earlier.iter().map(Index::new).collect::<Vec<_>>());
    let pending = graph.nodes.iter().filter(|node| node.outcome == Outcome::Pending);
    let pending = pending.into_group_map_by(|node| node.stage.as_str());
    let entries: Vec<Entry> = (graph.stages.iter())
        .map(|stage| {
            entry(stage, pending.get(stage.name.as_str()).map_or(&[], Vec::as_slice), &now, &earlier)
        })
        .collect();
    if project.flags.json {
        output::json(&serde_json::json!({"stages": entries}))?;
    } else {
        output::print(text(&entries))?;
    }
    let failures = build.failures.iter().map(|(name, error)| format!("{name}: {error}")).join("\n");
    if failures.is_empty() { Ok(()) } else { Err(Error::failed(failures, "a build would fail there too")) }
}

/// This pipeline's runs, newest first, as far back as it takes to find each unfinished stage finished.
fn earlier_graphs(project: &Project, pipeline: &str, now: &Graph) -> Vec<Graph> {
    let mut sought: BTreeSet<&String> =
        now.stages.iter().filter(|stage| !stage.finished).map(|stage| &stage.name).collect();
    let (runs, mut graphs) = (project.runs(), Vec::new());
    for name in runs.names().iter().rev().take(RUNS_SEARCHED) {
        if sought.is_empty() {
            break;
        }
        let Some(run) = runs.read(Some(name)).ok().filter(|run| run.recipe.pipeline == pipeline) else {
            continue;
        };
        let found =
            run.graph.stages.iter().filter(|stage| stage.finished && sought.remove(&stage.name)).count();
        if found > 0 || graphs.is_empty() {
            graphs.push(run.graph);
        }
    }
    graphs
}

fn entry<'a>(stage: &'a Stage, pending: &[&'a Node], now: &Index, earlier: &[Index]) -> Entry<'a> {
    let name = stage.name.as_str();
    let nodes = pending.iter().map(|node| node.name.as_str()).collect();
    if stage.finished {
        return Entry { name, state: State::UpToDate, nodes, reasons: Vec::new() };
    }
    let has_failed = |node: &&Node| {
        let last = earlier.first().and_then(|last| last.nodes.get(node.name.as_str()));
        last.is_some_and(|last| last.key == node.key && last.outcome == Outcome::Failed)
    };
    let mut reasons =
        Vec::from_iter(pending.iter().any(has_failed).then(|| "it failed last time".to_owned()));
    match earlier.iter().find_map(|then| Some((then, *then.stages.get(name).filter(|was| was.finished)?))) {
        None => reasons.push("it has not been built".to_owned()),
        Some((then, was)) => {
            let settings = changes::of_settings(Stage::declared_name(name), &was.settings, &stage.settings);
            let is_explained = !settings.is_empty();
            reasons.extend(settings);
            reasons.extend(pending.iter().flat_map(|node| node_changes(node, now, then, is_explained)));
        }
    }
    let waited_for =
        stage.needs.iter().filter(|need| now.stages.get(need.as_str()).is_some_and(|need| !need.finished));
    let waited_for: Vec<&str> = waited_for.map(|need| Stage::declared_name(need)).unique().collect();
    if !waited_for.is_empty() {
        reasons.push(format!("it reads {}", waited_for.join(", ")));
    }
    let state = if pending.is_empty() { State::MayRun } else { State::WillRun };
    Entry { name, state, nodes, reasons: reasons.into_iter().unique().collect() }
}

/// How a node's action differs from its namesake's. `is_explained` if the stage's own settings changed.
fn node_changes(node: &Node, now: &Index, then: &Index, is_explained: bool) -> Vec<String> {
    let Some(was) = then.nodes.get(node.name.as_str()) else { return vec![format!("{} is new", node.name)] };
    if was.key == node.key {
        return vec!["its result is no longer in the cache".to_owned()];
    }
    changes::of_node(was, then.graph, node, now.graph, is_explained).iter().map(ToString::to_string).collect()
}

fn text(entries: &[Entry]) -> String {
    let of = |state: State| entries.iter().filter(|entry| entry.state == state).collect::<Vec<_>>();
    let (will, may, current) = (of(State::WillRun), of(State::MayRun), of(State::UpToDate));
    if current.len() == entries.len() {
        return format!("Nothing to do: {} up to date.", counted(current.len(), "stage"));
    }
    let mut lines = Vec::new();
    for (heading, entries) in
        [("Will run:", &will), ("May run, if what they read comes out different:", &may)]
    {
        lines.extend((!entries.is_empty()).then(|| heading.to_owned()));
        let title = |entry: &Entry| match entry.nodes[..] {
            [] => entry.name.to_owned(),
            [only] => only.to_owned(),
            _ => format!("{} ({} nodes)", entry.name, entry.nodes.len()),
        };
        let shown = &entries[..entries.len().min(STAGES_SHOWN)];
        let width = shown.iter().map(|entry| title(entry).chars().count()).max().unwrap_or(0);
        for entry in shown {
            let more = entry
                .reasons
                .get(REASONS_SHOWN)
                .map(|_| format!("and {} more", entry.reasons.len() - REASONS_SHOWN));
            let reasons = entry.reasons.iter().take(REASONS_SHOWN).chain(&more).join(&format!(
                "\n{:1$}",
                "",
                width + 4
            ));
            lines.push(format!("  {:width$}  {reasons}", title(entry)));
        }
        lines.extend(
            entries
                .get(STAGES_SHOWN)
                .map(|_| format!("  and {} more; `--json` lists all", entries.len() - STAGES_SHOWN)),
        );
    }
    lines.push(format!(
        "{} will run, {} may, {} up to date.",
        counted(will.len(), "stage"),
        may.len(),
        current.len()
    ));
    lines.join("\n")
}
