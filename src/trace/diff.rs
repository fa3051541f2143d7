//! Two runs side by side, from cause to effect: what was changed, what ran again for it, and what moved.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::changes::{self, Change, Index};
use super::{study, words};
use crate::error::{Error, Result, counted};
use crate::record::{Address, Blobs, Data, Digest, Graph, Node, Outcome, PortType, Stage};
use crate::table::{Table, YEAR};

/// A folder with more changed sources than this is one cause.
const MOST_FILES: usize = 3;

#[derive(Default, Serialize)]
pub struct Diff<'g> {
    /// Each setting, source or rule that changed.
    pub causes: Vec<String>,
    /// Each stage that came out otherwise, or was computed otherwise, after those that it reads.
    pub effects: Vec<Effect<'g>>,
    /// The stages that only the later run has.
    pub added: Vec<&'g str>,
    pub removed: Vec<&'g str>,
}

#[derive(Serialize)]
pub struct Effect<'g> {
    pub stage: &'g str,
    /// Indices into [`Diff::causes`].
    pub causes: BTreeSet<usize>,
    /// The nodes whose key or result differs.
    pub nodes: Vec<&'g str>,
    /// How many of those were executed, and not found in the cache.
    pub ran: usize,
    pub all_nodes: usize,
    /// The outputs that differ.
    pub outputs: Vec<&'g str>,
    pub status: Option<Moved<String>>,
    pub selections: Vec<Moved<String>>,
    pub numbers: Vec<Moved<f64>>,
    /// Whether some results could not be compared, since they are no longer in the cache.
    pub is_partial: bool,
    #[serde(skip)]
    pub under_variant: bool,
}

/// A value in each run, where it has one.
#[derive(Serialize)]
pub struct Moved<T> {
    pub address: String,
    pub before: Option<T>,
    pub after: Option<T>,
}

pub fn between<'g>(before: &'g Graph, after: &'g Graph, blobs: &dyn Blobs) -> Result<Diff<'g>> {
    let (then, now) = (Index::new(before), Index::new(after));
    let only_in = |graph: &'g Graph, other: &Index| {
        let names = graph.stages.iter().map(|stage| stage.name.as_str());
        names.filter(|name| !other.stages.contains_key(name)).collect()
    };
    let mut diff = Diff { added: only_in(after, &then), removed: only_in(before, &now), ..Diff::default() };
    let params = changes::of_settings("params", &before.params, &after.params);
    let mut causes: IndexSet<String> = params.iter().cloned().collect();
    // The causes behind each output that differs, by its address. One that is the same passes none on.
    let mut behind = HashMap::<String, BTreeSet<usize>>::new();
    let nodes = after.nodes.iter().into_group_map_by(|node| node.stage.as_str());
    for stage in &after.stages {
        let Some(&was) = then.stages.get(stage.name.as_str()) else { continue };
        let nodes = nodes.get(stage.name.as_str()).map_or(&[][..], Vec::as_slice);
        let differs = |node: &&Node| {
            let was = then.nodes.get(node.name.as_str());
            was.is_none_or(|was| {
                was.key != node.key || was.result.value_digest() != node.result.value_digest()
            })
        };
        let changed = nodes.iter().copied().filter(differs).collect_vec();
        let digest = |stage: &Stage, port: &str| stage.outputs.get(port).map(Data::digest);
        let ports = was.outputs.keys().merge(stage.outputs.keys()).dedup().map(String::as_str);
        let outputs = ports.filter(|port| digest(was, port) != digest(stage, port)).collect_vec();
        let own = own_causes(was, stage, &changed, &then, after);
        // A command holds a parameter as text, so it words the same change otherwise.
        let index = |cause: String| {
            let same_param = params.iter().position(|param| subject(param) == subject(&cause));
            same_param.unwrap_or_else(|| causes.insert_full(cause).0)
        };
        let mut own: BTreeSet<usize> = own.into_iter().map(index).collect();
        if changed.is_empty() && outputs.is_empty() {
            continue;
        }
        let read = stage
            .inputs
            .values()
            .flatten()
            .filter_map(|input| behind.get(input).or_else(|| behind.get(input.split_once('/')?.0)));
        own.extend(read.flatten());
        behind.extend(outputs.iter().map(|port| (format!("{}.{port}", stage.name), own.clone())));
        let moved =
            selections(was, stage, blobs).and_then(|flipped| Ok((flipped, numbers(was, stage, blobs)?)));
        let is_partial = matches!(moved, Err(Error::Damaged(_)));
        let (selections, mut numbers) = if is_partial { Default::default() } else { moved? };
        numbers.sort_by_key(|number| !after.headline.contains(&number.address));
        diff.effects.push(Effect {
            stage: &stage.name,
            causes: own,
            nodes: changed.iter().map(|node| node.name.as_str()).collect(),
            ran: changed.iter().filter(|node| node.outcome == Outcome::Ran).count(),
            all_nodes: nodes.len(),
            outputs,
            status: moved_values([was, stage].map(|stage| [(stage.name.clone(), ending(stage))].into()))
                .pop(),
            selections,
            numbers,
            is_partial,
            under_variant: stage.variant().is_some(),
        });
    }
    Ok(Diff { causes: causes.into_iter().collect(), ..diff })
}

/// The address in a setting's change.
fn subject(change: &str) -> &str {
    change.split_once(": ").map_or(change, |(address, _)| address)
}

fn ending(stage: &Stage) -> String {
    if stage.finished { stage.status.to_string() } else { "did not finish".to_owned() }
}

/// What changed in a stage itself, or in the files that it reads.
fn own_causes(was: &Stage, stage: &Stage, changed: &[&Node], then: &Index, now: &Graph) -> Vec<String> {
    let name = Stage::declared_name(&stage.name);
    let mut causes = changes::of_settings(name, &was.settings, &stage.settings);
    let is_explained = !causes.is_empty();
    for (these, others, verb) in [(stage, was, "now reads"), (was, stage, "no longer reads")] {
        let others: BTreeSet<&String> = others.inputs.values().flatten().collect();
        let only = these.inputs.values().flatten().filter(|input| !others.contains(input)).collect_vec();
        if !only.is_empty() && stage.variant().is_none() {
            causes.push(format!("{name} {verb} {}", words::some_of(only, MOST_FILES)));
        }
    }
    let is_rewired = was.inputs != stage.inputs;
    let mut folders = BTreeMap::<(String, &str), BTreeSet<String>>::new();
    for &node in changed {
        let Some(&old) = then.nodes.get(node.name.as_str()) else { continue };
        if old.key == node.key && ![old, node].iter().any(|node| node.result.outputs.is_empty()) {
            causes.push(format!("{name} is not deterministic: the same inputs gave another result"));
        }
        let found = (old.key != node.key).then(|| changes::of_node(old, then.graph, node, now, is_explained));
        for change in found.into_iter().flatten() {
            match change {
                Change::Source(path, what) if what == "changed" || !is_rewired => {
                    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned();
                    folders.entry((folder, what)).or_default().insert(path);
                }
                Change::Code => causes.push(format!("the code of the rule `{}` changed", stage.rule)),
                // A built-in rule's node settings follow from its stage's settings and its inputs.
                Change::Own(cause) if stage.rule == "command" && !is_rewired => causes.push(cause),
                _ => {}
            }
        }
    }
    for ((folder, what), paths) in folders {
        if paths.len() > MOST_FILES {
            causes.push(format!("{folder}/ ({}) {what}", counted(paths.len(), "file")));
        } else {
            causes
                .extend(paths.iter().map(|path| format!("{path} {what}{}", editions(path, then.graph, now))));
        }
    }
    causes
}

/// A source's digest and vintage in each run that has it.
fn editions(path: &str, before: &Graph, after: &Graph) -> String {
    let edition =
        |digest: Digest, vintage: &Option<String>| [&digest.short()].into_iter().chain(vintage).join(", ");
    let sources = [before, after].into_iter().filter_map(|graph| graph.source(path));
    format!(" ({})", sources.map(|source| edition(source.digest, &source.vintage)).join(" -> "))
}

/// The values that differ between two maps.
fn moved_values<T: PartialEq>([mut before, mut after]: [BTreeMap<String, T>; 2]) -> Vec<Moved<T>> {
    let addresses = before.keys().merge(after.keys()).dedup().cloned().collect_vec();
    let both =
        |address: String| Moved { before: before.remove(&address), after: after.remove(&address), address };
    addresses.into_iter().map(both).filter(|moved| moved.before != moved.after).collect()
}

fn table(stage: &Stage, port: &str, blobs: &dyn Blobs) -> Result<Option<Table>> {
    stage.outputs.get(port).and_then(|data| data.as_table().ok()).map(|table| blobs.table(table)).transpose()
}

fn selections(was: &Stage, stage: &Stage, blobs: &dyn Blobs) -> Result<Vec<Moved<String>>> {
    let chosen = |stage: &Stage| {
        let selections = if stage.rule == "forecast" { table(stage, "selections", blobs)? } else { None };
        let Some(rows) = selections else { return Ok(BTreeMap::new()) };
        let address = |year: &i64| Address::new(&stage.name, "selections").key(YEAR, year).to_string();
        let points = (0..rows.rows()).map(|row| study::chosen(&rows, row));
        Ok::<_, Error>(rows.ints(YEAR)?.iter().map(address).zip(points).collect())
    };
    Ok(moved_values([chosen(was)?, chosen(stage)?]))
}

/// The metrics that moved or, for a report, the numbers that it prints.
fn numbers(was: &Stage, stage: &Stage, blobs: &dyn Blobs) -> Result<Vec<Moved<f64>>> {
    let values = |stage: &Stage| {
        let mut values = BTreeMap::new();
        for (port, kind) in &stage.types {
            let is_printed = stage.rule == "report" && port == "numbers";
            if let Some(rows) = (is_printed || *kind == PortType::Metrics)
                .then(|| table(stage, port, blobs))
                .transpose()?
                .flatten()
            {
                let address = |name: &str| {
                    if is_printed { name.to_owned() } else { Address::new(&stage.name, name).to_string() }
                };
                let names =
                    rows.texts(if is_printed { "address" } else { "name" })?.iter().map(|name| address(name));
                values.extend(
                    names.zip(rows.floats("value")?.iter().copied()).filter(|(_, value)| !value.is_nan()),
                );
            }
        }
        Ok::<_, Error>(values)
    };
    Ok(moved_values([values(was)?, values(stage)?]))
}
