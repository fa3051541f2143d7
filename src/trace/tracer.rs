//! The trace of an address as a short tree: its formula, then each stage under the nearest one that reads it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use itertools::Itertools;
use serde::Deserialize;

use super::lines::{LineId, Lines};
use super::walk::{NeedId, Reach, Slice, Visit, Walk};
use super::{sources, study, words};
use crate::error::Result;
use crate::record::{
    Address, CommandLine, Digest, Edge, Json, Node, Resolver, Setting, Source, Stage, Target,
};
use crate::table::Table;

/// The levels of stages that a tree has unless told otherwise.
pub const USUAL_DEPTH: usize = 16;
/// The most stages that are listed under one stage.
const MOST_LISTED: usize = 8;

/// What an address names, and where that came from.
pub struct Trace<'g> {
    pub target: Target<'g>,
    /// The top lines of its tree, in [`Tracer::lines`].
    pub top: Vec<LineId>,
    starts: Vec<NeedId>,
}

impl Trace<'_> {
    /// The metric or column that is asked for, if one is.
    pub fn asked(&self) -> &str {
        match &self.target {
            Target::Metric { metric, .. } => &metric.name,
            Target::Rows { column: Some(column), .. } => column,
            _ => "",
        }
    }
}

/// Traces any number of addresses in one graph. What they have in common is worked out and stored once.
///
/// No line holds a timing, or a value from a table with a row for each stock.
pub struct Tracer<'r, 'g> {
    /// The lines of every trace so far.
    pub lines: Lines,
    pub walk: Walk<'g>,
    resolver: &'r Resolver<'g>,
    depth: usize,
    /// The branches under a trace's first stage, and that stage's visit.
    upstream: HashMap<Vec<NeedId>, (Vec<LineId>, Visit)>,
    details: HashMap<Visit, (String, Vec<LineId>)>,
    windows: HashMap<Digest, Option<Table>>,
    source_lines: HashMap<FilesRead<'g>, Vec<LineId>>,
}

/// What tells the files of one visit from those of another, without listing them: where each list of sources
/// lies in the graph, and each node and path of a folder that is asked for.
type FilesRead<'g> = (BTreeSet<*const String>, BTreeSet<(usize, &'g str)>);

impl<'r, 'g> Tracer<'r, 'g> {
    pub fn new(resolver: &'r Resolver<'g>) -> Self {
        Self::to_depth(resolver, USUAL_DEPTH)
    }

    /// A tracer whose trees end after `depth` levels of stages.
    pub fn to_depth(resolver: &'r Resolver<'g>, depth: usize) -> Self {
        let (lines, upstream, details, windows, source_lines) = Default::default();
        Self {
            lines,
            walk: Walk::new(resolver.graph),
            resolver,
            depth,
            upstream,
            details,
            windows,
            source_lines,
        }
    }

    pub fn trace(&mut self, address: &Address) -> Result<Trace<'g>> {
        let target = self.resolver.resolve(address)?;
        let (starts, note) = match &target {
            Target::Setting { setting, .. } => {
                let note = match setting.set_at.as_str() {
                    "default" => "a setting, left at its default".to_owned(),
                    place => format!("a setting, given at {place}"),
                };
                return Ok(Trace { top: vec![self.lines.leaf(note)], target, starts: Vec::new() });
            }
            Target::Stage(stage) | Target::Absent { stage, .. } => (self.walk.start_at_stage(stage), None),
            Target::Output { stage, output, .. } => {
                (self.walk.start_at(stage, output, &Slice::default(), &[]), None)
            }
            Target::Metric { stage, output, metric } => {
                let starts = self.walk.start_at(stage, output, &Slice::default(), &metric.uses);
                let formula = (!metric.formula.is_empty()).then(|| format!("= {}", metric.formula));
                (starts, formula)
            }
            Target::Rows { stage, output, rows, column } => {
                let years = rows.rows_by_year().map(|by_year| by_year.into_keys().collect());
                let slice = Slice { years, columns: column.clone().map(|column| [column].into()) };
                let uses = study::uses_of_row(stage, rows, column.as_deref());
                (self.walk.start_at(stage, output, &slice, &uses), None)
            }
        };
        let top = note.map(|note| self.lines.leaf(note)).into_iter().collect();
        let mut trace = Trace { target, top, starts };
        if let Some(stage) = trace.target.stage().filter(|_| self.depth > 0) {
            trace.top.push(self.tree(stage, &trace.starts, trace.asked()));
        }
        Ok(trace)
    }

    /// Every stage that a trace rests on, however deep.
    pub fn reach(&mut self, trace: &Trace) -> Reach {
        self.walk.reach(&trace.starts)
    }

    /// The source files that a visit reads, and those that its stage made up in place of real ones.
    pub fn sources(&self, stage: &Stage, visit: &Visit) -> Vec<Source> {
        let graph = self.walk.graph;
        let mut sources: Vec<Source> = self
            .walk
            .sources(visit)
            .into_iter()
            .flatten()
            .filter_map(|path| graph.source(path))
            .cloned()
            .collect();
        for need in visit.asked.iter().map(|&id| self.walk.need(id)) {
            let result = &graph.nodes[need.node].result;
            let (Some(within), Some(folder)) = (need.within, result.outputs.get(need.output)) else {
                continue;
            };
            let is_within = |name: &str| {
                name.strip_prefix(within).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            for file in folder.files().into_iter().filter(|file| result.simulated && is_within(&file.name)) {
                sources.push(Source {
                    path: format!("{}.{}/{}", stage.name, need.output, file.name),
                    digest: file.blob.digest,
                    size: file.blob.size,
                    vintage: Some("simulated".to_owned()),
                    licensed: false,
                });
            }
        }
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        sources.dedup_by(|a, b| a.path == b.path);
        sources
    }

    /// The outputs that are asked of a stage.
    pub fn outputs(&self, stage: &'g Stage, visit: &Visit) -> Vec<&'g str> {
        fn gives(edges: &[Edge], asked: &HashSet<(&str, &str)>) -> bool {
            edges.iter().any(|edge| match edge {
                Edge::Node { node, output, .. } => asked.contains(&(node.as_str(), output.as_str())),
                Edge::Member(_, inner) => gives(inner, asked),
                Edge::Sources(_) => false,
            })
        }
        let needs = visit.asked.iter().map(|&id| self.walk.need(id));
        let asked = needs.map(|need| (self.walk.graph.nodes[need.node].name.as_str(), need.output)).collect();
        stage.from.iter().filter(|(_, edges)| gives(edges, &asked)).map(|(port, _)| port.as_str()).collect()
    }

    /// The years that are asked of a stage's outputs.
    pub fn years(&self, visit: &Visit) -> BTreeSet<i32> {
        visit
            .asked
            .iter()
            .filter_map(|&id| self.walk.need(id).slice.years.as_ref())
            .flatten()
            .copied()
            .collect()
    }

    /// The selection of each window in a visit.
    pub fn windows(&mut self, stage: &Stage, visit: &Visit) -> Vec<Table> {
        let (nodes, blobs) = (self.walk.nodes(visit), self.resolver.blobs);
        let read = |node: &Node| {
            self.windows.entry(node.key).or_insert_with(|| study::selection(stage, node, blobs)).clone()
        };
        nodes.into_iter().filter_map(read).collect()
    }

    /// What went wrong in a visit's stage and nodes, or was worth a word.
    pub fn warnings(&self, stage: &'g Stage, visit: &Visit) -> Vec<&'g str> {
        let nodes = self.walk.nodes(visit);
        let of_nodes = nodes.into_iter().flat_map(|node| node.result.warnings.iter().chain(&node.error));
        stage.warnings.iter().chain(of_nodes).map(String::as_str).unique().collect()
    }

    fn tree(&mut self, stage: &'g Stage, starts: &[NeedId], asked: &str) -> LineId {
        let root = self.walk.stage_index(stage);
        if !self.upstream.contains_key(starts) {
            let mut reach = self.walk.reach(starts);
            let branches = if reach.contains_key(&root) { self.branches(root, &reach) } else { Vec::new() };
            self.upstream.insert(starts.to_vec(), (branches, reach.remove(&root).unwrap_or_default()));
        }
        let (branches, visit) = self.upstream[starts].clone();
        self.stage_line(stage, &visit, asked, branches)
    }

    /// The branches under `root`. Stages are placed nearest first, and then drawn farthest first.
    fn branches(&mut self, root: usize, reach: &Reach) -> Vec<LineId> {
        let stages = &self.walk.graph.stages;
        let (mut placed, mut order) = (HashSet::from([root]), Vec::new());
        let mut pending = VecDeque::from([(root, 1)]);
        while let Some((stage, level)) = pending.pop_front() {
            let new = reach[&stage].reads.iter().copied().filter(|read| !placed.contains(read));
            let own: Vec<usize> = new.take(if level < self.depth { MOST_LISTED } else { 0 }).collect();
            placed.extend(&own);
            pending.extend(own.iter().rev().map(|&read| (read, level + 1)));
            order.push((stage, own));
        }
        let mut drawn = HashMap::new();
        for (stage, own) in order.into_iter().rev() {
            let others = reach[&stage].reads.iter().filter(|read| !own.contains(read));
            let (elsewhere, unlisted): (Vec<usize>, Vec<usize>) =
                others.partition(|read| placed.contains(read));
            let mut below = Vec::new();
            for (reads, remark) in
                [(elsewhere, "traced elsewhere in this tree"), (unlisted, "not traced here")]
            {
                if !reads.is_empty() {
                    let names = words::some_of(reads.iter().map(|&read| &stages[read].name), MOST_LISTED);
                    below.push(self.lines.leaf(format!("reads {names} ({remark})")));
                }
            }
            below.extend(own.iter().map(|read| drawn[read]));
            if stage == root {
                return below;
            }
            drawn.insert(stage, self.stage_line(&stages[stage], &reach[&stage], "", below));
        }
        Vec::new()
    }

    fn stage_line(&mut self, stage: &'g Stage, visit: &Visit, asked: &str, reads: Vec<LineId>) -> LineId {
        // A stage without nodes has a visit like any other's.
        if visit.needs.is_empty() || !self.details.contains_key(visit) {
            let details = (self.heading(stage, visit), self.findings(stage, visit));
            self.details.insert(visit.clone(), details);
        }
        let (heading, findings) = self.details[visit].clone();
        let texts = setting_lines(settings(stage, asked), &self.walk.graph.params);
        let settings: Vec<LineId> = texts.into_iter().map(|text| self.lines.leaf(text)).collect();
        self.lines.branch(heading, [settings, findings, reads].concat())
    }

    fn heading(&self, stage: &'g Stage, visit: &Visit) -> String {
        let parts = [self.outputs(stage, visit).join(", "), words::years(self.years(visit))];
        let asked = parts.iter().filter(|part| !part.is_empty()).join("; ");
        let colon = if asked.is_empty() { "" } else { ": " };
        format!("{}{colon}{asked}  ({})", stage.name, stage.declared_at)
    }

    /// A stage's status, windows, warnings and sources.
    fn findings(&mut self, stage: &'g Stage, visit: &Visit) -> Vec<LineId> {
        let mut texts: Vec<String> = Vec::new();
        texts.extend((!stage.finished).then(|| "did not finish".to_owned()));
        texts.extend((!stage.status.is_completed()).then(|| stage.status.to_string()));
        texts.extend(self.windows(stage, visit).iter().map(study::window));
        texts.extend(self.warnings(stage, visit).into_iter().map(|warning| format!("warning: {warning}")));
        let lines: Vec<LineId> = texts.into_iter().map(|text| self.lines.leaf(text)).collect();

        let asked = visit.asked.iter().map(|&id| self.walk.need(id));
        let read: FilesRead = (
            self.walk.sources(visit).into_iter().map(<[String]>::as_ptr).collect(),
            asked.filter_map(|need| Some((need.node, need.within?))).collect(),
        );
        if !self.source_lines.contains_key(&read) {
            let texts = sources::lines(&self.sources(stage, visit));
            self.source_lines
                .insert(read.clone(), texts.into_iter().map(|text| self.lines.leaf(text)).collect());
        }
        [lines.as_slice(), &self.source_lines[&read]].concat()
    }
}

/// The settings that bear on a stage's results or, if `asked` names one, on that metric or column.
/// Defaults that say nothing are left out.
pub fn settings<'g>(stage: &'g Stage, asked: &str) -> impl Iterator<Item = (&'g str, &'g Setting)> {
    let is_blank = |value: &Json| match value {
        Json::Array(items) => items.is_empty(),
        Json::Object(map) => map.is_empty(),
        other => other.is_null() || *other == false,
    };
    let matters = move |(name, setting): &(&String, &Setting)| {
        study::bears_on(stage, name, asked) && !(setting.set_at == "default" && is_blank(&setting.value))
    };
    stage.settings.iter().filter(matters).map(|(name, setting)| (name.as_str(), setting))
}

/// A line for each setting that was given and each value in a command, and one for all the defaults.
fn setting_lines<'g>(
    settings: impl Iterator<Item = (&'g str, &'g Setting)>,
    params: &BTreeMap<String, Setting>,
) -> Vec<String> {
    let (mut lines, mut defaults) = (Vec::new(), Vec::new());
    for (name, Setting { value, set_at }) in settings {
        if set_at == "default" {
            defaults.push(format!("{name} = {}", words::value(value)));
        } else if let Ok(CommandLine { text, values }) = CommandLine::deserialize(value) {
            lines.push(format!("{name} = {}  ({set_at})", text.trim_end()));
            for (name, value) in &values {
                let param = name.strip_prefix("params.").and_then(|param| params.get(param));
                lines.push(format!(
                    "{name} = {}  ({})",
                    words::value(value),
                    param.map_or(set_at, |param| &param.set_at)
                ));
            }
        } else {
            lines.push(format!("{name} = {}  ({set_at})", words::value(value)));
        }
    }
    lines.extend((!defaults.is_empty()).then(|| format!("{}  (default)", defaults.join(", "))));
    lines
}
