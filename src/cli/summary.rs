//! What a build says at its end: warnings, the headline figures, and where the results are.

use std::collections::HashSet;
use std::time::Instant;

use indexmap::IndexMap;

use super::Project;
use crate::error::counted;
use crate::record::{Blobs, Data, Graph, Json, Manifest, Resolver, Stage};
use crate::store::artifacts;
use crate::trace::words::abridged;

/// More lines of one kind than this are counted, not listed.
const LISTED: usize = 12;

/// The part of the summary that a build with nothing to do repeats.
pub fn of(project: &Project, manifest: &Manifest, blobs: &dyn Blobs) -> String {
    let graph = &manifest.graph;
    let mut lines = abridged(warnings(graph), LISTED);
    if manifest.succeeded {
        lines.extend(figures(graph, blobs));
        lines.extend(abridged(results(project, graph), LISTED));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The whole summary.
pub fn closing(summary: &str, ran: usize, cached: usize, succeeded: bool, started: Instant) -> String {
    let seconds = started.elapsed().as_secs_f64();
    match (succeeded, ran) {
        (true, 0) => format!("{summary}Nothing to do: {} up to date.", counted(cached, "node")),
        (true, _) => {
            format!("{summary}Done in {seconds:.1} s: {} ran, {cached} cached.", counted(ran, "node"))
        }
        (false, _) => {
            format!("{summary}Stopped after {seconds:.1} s: {} ran, {cached} cached.", counted(ran, "node"))
        }
    }
}

/// The headline's statuses and warnings, each once. Variants report theirs through the stages that read them.
fn warnings(graph: &Graph) -> Vec<String> {
    let stages = || graph.stages.iter().filter(|stage| stage.variant().is_none());
    let in_headline: HashSet<&String> = stages().map(|stage| &stage.name).collect();
    let mut places = IndexMap::<(&str, &str), Vec<&String>>::new();
    for stage in stages() {
        if !stage.status.is_completed() {
            places.entry((stage.status.word(), stage.status.reason())).or_default().push(&stage.name);
        }
        stage
            .warnings
            .iter()
            .for_each(|warning| places.entry(("warning", warning)).or_default().push(&stage.name));
    }
    for node in graph.nodes.iter().filter(|node| in_headline.contains(&node.stage)) {
        node.result
            .warnings
            .iter()
            .for_each(|warning| places.entry(("warning", warning)).or_default().push(&node.name));
    }
    let line = |((word, text), names): ((&str, &str), Vec<&String>)| match names.len() {
        1 => format!("{word}: {}: {text}", names[0]),
        all => format!("{word}: {} and {} more: {text}", names[0], all - 1),
    };
    let is_built = |address: &str| {
        address.split('.').next().is_some_and(|owner| owner == "params" || graph.stage(owner).is_some())
    };
    let departures = graph.decisions.iter().flat_map(|decision| {
        decision.departures.iter().filter(|departure| is_built(&departure.address)).map(|departure| {
            let (address, used, pinned) = (&departure.address, &departure.used, &departure.pinned);
            format!("warning: {address} is {used}, which departs from decision {} ({pinned})", decision.id)
        })
    });
    places.into_iter().map(line).chain(departures).collect()
}

fn figures(graph: &Graph, blobs: &dyn Blobs) -> Vec<String> {
    let resolver = Resolver::new(graph, blobs);
    let width = graph.headline.iter().map(|address| address.chars().count()).max().unwrap_or(0);
    let figure = |address: &String| {
        let target = address.parse().and_then(|address| resolver.resolve(&address)).ok()?;
        let value = match target.value()? {
            Json::Null => "undefined".to_owned(),
            Json::Number(number) => rounded(number.as_f64()?),
            Json::String(text) => text,
            other => other.to_string(),
        };
        let label =
            if target.stage().is_some_and(|stage| stage.simulated) { "  (simulated data)" } else { "" };
        Some(format!("{address:width$}  {value:>7}{label}"))
    };
    graph.headline.iter().filter_map(figure).collect()
}

/// Two decimals, or as many more as show two digits.
fn rounded(value: f64) -> String {
    let decimals =
        if value.fract() == 0.0 { 0 } else { (1.0 - value.abs().log10().floor()).clamp(2.0, 8.0) as usize };
    format!("{value:.decimals$}")
}

/// Where the outputs of the last stages are: their files or, if they have none, their folders.
fn results(project: &Project, graph: &Graph) -> Vec<String> {
    let read: HashSet<&String> = graph.stages.iter().flat_map(|stage| &stage.needs).collect();
    let last: Vec<&Stage> = graph
        .stages
        .iter()
        .filter(|stage| !read.contains(&stage.name) && stage.variant().is_none())
        .collect();
    if last.len() > LISTED {
        return vec![format!("Results are in {}", project.shown(artifacts::FOLDER))];
    }
    let places = |stage: &&Stage| {
        let has_files = stage.outputs.values().any(|data| matches!(data, Data::File(_)));
        let ports = stage.outputs.iter().filter(|(_, data)| !has_files || matches!(data, Data::File(_)));
        ports
            .filter_map(|(port, _)| artifacts::place(stage, port))
            .map(|place| project.shown(&place))
            .collect::<Vec<_>>()
    };
    last.iter().flat_map(places).collect()
}
