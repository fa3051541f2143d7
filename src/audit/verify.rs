//! Checks every digest of a run, executes it again on an empty store, and compares node with node.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use serde::Serialize;

use super::digests;
pub use super::digests::Tally;
use super::replay;
use crate::engine::{self, Event, Options, Pin};
use crate::error::{Error, Result};
use crate::record::{Catalog, Data, Graph, Manifest, Node, Outcome, Source, Stage};
use crate::spec::Pipeline;
use crate::store::Store;
use crate::trace::changes::{self, Change, Index};
use crate::trace::words::some_of;

#[derive(Serialize)]
pub struct Verification {
    pub run: String,
    pub simulated: bool,
    /// Whether nothing was found to be other than the manifest says.
    pub verified: bool,
    pub sources: Tally,
    /// The missing sources that are licensed, as a bundle's are. They are no fault.
    pub licensed: Vec<String>,
    pub objects: Tally,
    /// None for a run that `artifacts/` no longer shows.
    pub artifacts: Option<Tally>,
    /// How many nodes were executed again with the same result.
    pub identical: usize,
    /// In the order of the graph, so the first owes nothing to another.
    pub different: Vec<Difference>,
    /// The stages that could not run, for want of a source.
    pub not_rerun: Vec<String>,
    /// The outputs of reports that came out otherwise, as they must: they name sources that a bundle has moved.
    pub not_compared: Vec<String>,
}

#[derive(Serialize)]
pub struct Difference {
    pub node: String,
    pub outputs: Vec<String>,
    pub cause: String,
    pub kind: Kind,
}

/// Why a node differs.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NotDeterministic,
    Failed,
    /// Another release of its rule made the run.
    OtherCode,
    /// Its action is another, or the manifest is not as it was written.
    Changed,
    /// Only because what it reads differs.
    Follows,
}

/// A run, and the project that it is to be checked in.
pub struct Verifier<'a> {
    pub root: &'a Path,
    pub manifest: &'a Manifest,
    pub catalog: &'a Catalog,
    /// Whether `artifacts/` is meant to show this run.
    pub is_shown: bool,
    pub stop: Arc<AtomicBool>,
}

impl Verifier<'_> {
    pub fn verify(&self, events: &mut dyn FnMut(Event)) -> Result<Verification> {
        let (root, Manifest { graph, recipe, run, .. }) = (self.root, self.manifest);
        let store = Store::open(root);
        let (mut sources, objects) = (digests::sources(root, graph), digests::objects(&store, graph));

        // An empty store holds neither results nor the work that rules keep beside them.
        let fresh = Arc::new(Store::open(&store.lease()?.scratch_path()));
        let (mut pipeline, then) = (Pipeline::load(root, recipe, self.catalog)?, Index::new(graph));
        replay::spell_as_recorded(&mut pipeline, graph);
        let not_rerun = replay::around_missing(&mut pipeline, &then, &sources.missing, &store, &fresh)?;
        let has_moved = replay::relocate(&mut pipeline, root, graph);
        let pin = |source: &Source| {
            (source.path.clone(), Pin { vintage: source.vintage.clone(), licensed: source.licensed })
        };
        let pins = graph.sources.iter().map(pin).collect();
        let options = Options { keep_going: true, pins, stop: self.stop.clone(), ..Options::default() };
        let build = engine::build(root, &fresh, &pipeline, &options, events)?;
        if build.interrupted {
            return Err(Error::Interrupted);
        }

        let comparison =
            Comparison { then, now: Index::new(&build.graph), has_moved, failures: &build.failures };
        let (identical, different) = comparison.of_all(&not_rerun);
        let not_compared = comparison.not_compared();
        let artifacts =
            self.is_shown.then(|| digests::artifacts(root, graph, [&store, &fresh])).transpose()?;
        let is_licensed = |path: &mut String| graph.source(path).is_some_and(|source| source.licensed);
        let licensed = sources.missing.extract_if(.., is_licensed).collect();
        let is_intact =
            [&sources, &objects].into_iter().chain(&artifacts).all(|tally| tally.altered.is_empty());
        let verified = is_intact && sources.missing.is_empty() && different.is_empty();
        Ok(Verification {
            run: run.clone(),
            simulated: graph.is_simulated(),
            verified,
            sources,
            licensed,
            objects,
            artifacts,
            identical,
            different,
            not_rerun,
            not_compared,
        })
    }
}

type Outputs = BTreeMap<String, Data>;

struct Comparison<'a> {
    then: Index<'a>,
    now: Index<'a>,
    /// Whether sources were read from other paths than the run's.
    has_moved: bool,
    failures: &'a [(String, Error)],
}

impl Comparison<'_> {
    fn of_all(&self, not_rerun: &[String]) -> (usize, Vec<Difference>) {
        let skipped: HashSet<&String> = not_rerun.iter().collect();
        let Graph { nodes, stages, .. } = self.then.graph;
        let has_result = |node: &&Node| matches!(node.outcome, Outcome::Ran | Outcome::Cached);
        let nodes =
            nodes.iter().filter(has_result).filter(|node| !skipped.contains(&node.stage)).collect_vec();
        let mut different = nodes.iter().filter_map(|node| self.of_node(node)).collect_vec();
        let identical = nodes.len() - different.len();
        // A stage's outputs are put together from its nodes', and are recorded apart from them.
        for was in stages.iter().filter(|stage| stage.finished && identical == nodes.len()) {
            let now = self.now.stages.get(was.name.as_str());
            let outputs = self.outputs(&was.name, &was.outputs, now.map(|stage| &stage.outputs));
            let cause =
                self.failure(&was.name).unwrap_or("its nodes do not give what the manifest says".to_owned());
            different.extend((!outputs.is_empty()).then(|| Difference {
                node: was.name.clone(),
                outputs,
                cause,
                kind: Kind::Changed,
            }));
        }
        (identical, different)
    }

    fn of_node(&self, was: &Node) -> Option<Difference> {
        let node = self.now.nodes.get(was.name.as_str());
        let outputs = self.outputs(&was.stage, &was.result.outputs, node.map(|node| &node.result.outputs));
        if outputs.is_empty() && node.is_some_and(|node| node.result.status == was.result.status) {
            return None;
        }
        let failure = self.failure(&was.name).or_else(|| self.failure(&was.stage));
        let (cause, kind) = match (node, failure) {
            (_, Some(failure)) => (failure, Kind::Failed),
            (None, None) => ("it was not reached".to_owned(), Kind::Follows),
            (Some(node), None) if node.key == was.key => {
                let cause = "it is not deterministic: the same code, settings and inputs gave another result";
                (cause.to_owned(), Kind::NotDeterministic)
            }
            (Some(node), None) => {
                let changes = changes::of_node(was, self.then.graph, node, self.now.graph, false);
                let kind = if changes.iter().all(|change| matches!(change, Change::Input(_))) {
                    Kind::Follows
                } else if changes.contains(&Change::Code) {
                    Kind::OtherCode
                } else {
                    Kind::Changed
                };
                (some_of(&changes, 3), kind)
            }
        };
        Some(Difference { node: was.name.clone(), outputs, cause, kind })
    }

    fn failure(&self, name: &str) -> Option<String> {
        self.failures
            .iter()
            .find(|(failed, _)| failed == name)
            .map(|(_, error)| format!("it failed: {error}"))
    }

    /// The names of the outputs that differ.
    fn outputs(&self, stage: &str, before: &Outputs, after: Option<&Outputs>) -> Vec<String> {
        differing(before, after).filter(|port| !self.names_moved_paths(stage, port)).cloned().collect()
    }

    fn not_compared(&self) -> Vec<String> {
        let of_stage = |was: &Stage| {
            let now = self.now.stages.get(was.name.as_str()).map(|stage| &stage.outputs);
            let ports = differing(&was.outputs, now).filter(|port| self.names_moved_paths(&was.name, port));
            ports.map(|port| format!("{}.{port}", was.name)).collect_vec()
        };
        self.then.graph.stages.iter().flat_map(of_stage).collect()
    }

    /// A report's list of sources and its traces give paths.
    fn names_moved_paths(&self, stage: &str, port: &str) -> bool {
        self.has_moved
            && ["html", "markdown"].contains(&port)
            && self.then.stages.get(stage).is_some_and(|stage| stage.rule == "report")
    }
}

fn differing<'o>(before: &'o Outputs, after: Option<&Outputs>) -> impl Iterator<Item = &'o String> {
    before.keys().filter(move |&port| {
        after.and_then(|after| after.get(port)).map(Data::digest) != Some(before[port].digest())
    })
}
