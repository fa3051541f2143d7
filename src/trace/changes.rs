//! How a stage or a node differs from its namesake in another run.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use itertools::Itertools;

use crate::record::{Digest, Edge, Graph, Json, Node, Setting, Stage};

/// A graph, by name.
pub struct Index<'g> {
    pub graph: &'g Graph,
    pub stages: HashMap<&'g str, &'g Stage>,
    pub nodes: HashMap<&'g str, &'g Node>,
}

impl<'g> Index<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let stages = graph.stages.iter().map(|stage| (stage.name.as_str(), stage)).collect();
        Self { graph, stages, nodes: graph.nodes.iter().map(|node| (node.name.as_str(), node)).collect() }
    }
}

/// One way in which two actions differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// In its rule's code.
    Code,
    /// In a setting or the wiring, in words.
    Own(String),
    /// In a source file: its path, and `changed`, `is new` or `is no longer read`.
    Source(String, &'static str),
    /// In what another node handed to this port.
    Input(String),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code => f.write_str("this release changed its rule"),
            Self::Own(words) => f.write_str(words),
            Self::Source(path, what) => write!(f, "{path} {what}"),
            Self::Input(port) => write!(f, "input `{port}` changed"),
        }
    }
}

/// How a node's action differs from the one that it had, whose key is another.
/// `is_explained` if the stage's own settings changed, which then stand for the node's.
pub fn of_node(was: &Node, then: &Graph, node: &Node, now: &Graph, is_explained: bool) -> Vec<Change> {
    let own = |words: &str| Change::Own(words.to_owned());
    let mut changes = Vec::from_iter((was.code != node.code).then_some(Change::Code));
    if !is_explained {
        let settings = of_value(Stage::declared_name(&node.stage), &was.settings, &node.settings);
        changes.extend(settings.into_iter().map(Change::Own));
    }
    for port in was.inputs.keys().merge(node.inputs.keys()).dedup() {
        match (was.inputs.get(port), node.inputs.get(port)) {
            (Some(old), Some(new)) if old.digest == new.digest => {}
            (Some(old), Some(new)) => {
                let (before, after) = (sources(&old.from, then), sources(&new.from, now));
                let count = changes.len();
                for &path in before.keys().merge(after.keys()).dedup() {
                    let what = match (before.get(path), after.get(path)) {
                        (old, new) if old == new => continue,
                        (None, _) => "is new",
                        (_, None) => "is no longer read",
                        _ => "changed",
                    };
                    changes.push(Change::Source(path.clone(), what));
                }
                changes.extend((changes.len() == count).then(|| Change::Input(port.clone())));
            }
            (None, _) => changes.push(own(&format!("input `{port}` is new"))),
            (_, None) => changes.push(own(&format!("input `{port}` is gone"))),
        }
    }
    if changes.is_empty() && !is_explained {
        // Of all that a key holds, only these are not in a node's record.
        changes.push(own("an input file's name or its right to run changed"));
    }
    changes
}

fn sources<'e>(edges: &'e [Edge], graph: &Graph) -> BTreeMap<&'e String, Option<Digest>> {
    let of = |edge: &'e Edge| match edge {
        Edge::Sources(paths) => {
            paths.iter().map(|path| (path, graph.source(path).map(|source| source.digest))).collect()
        }
        Edge::Member(_, inner) => sources(inner, graph),
        Edge::Node { .. } => BTreeMap::new(),
    };
    edges.iter().flat_map(of).collect()
}

/// A line for each of a stage's settings, or of the parameters, that differs.
pub fn of_settings(
    owner: &str,
    old: &BTreeMap<String, Setting>,
    new: &BTreeMap<String, Setting>,
) -> Vec<String> {
    let names = old.keys().merge(new.keys()).dedup();
    let change = |name: &String| {
        let [old, new] = [old, new].map(|all| all.get(name).map_or(&Json::Null, |setting| &setting.value));
        if old == new { Vec::new() } else { of_value(&format!("{owner}.{name}"), old, new) }
    };
    names.flat_map(change).collect()
}

/// A line for each value that differs, at any depth, with the old and the new.
fn of_value(address: &str, old: &Json, new: &Json) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    if [old, new].iter().all(|value| value.is_object() || value.is_null()) {
        let names =
            [old, new].into_iter().filter_map(Json::as_object).flat_map(|object| object.keys()).unique();
        return names
            .flat_map(|name| of_value(&format!("{address}.{name}"), &old[name], &new[name]))
            .collect();
    }
    let shown = |value: &Json| if value.is_null() { "unset".to_owned() } else { value.to_string() };
    let change = |name: &str| format!("{name}: {} -> {}", shown(old), shown(new));
    Vec::from_iter(match address.splitn(3, '.').collect::<Vec<_>>()[1..] {
        ["variables", name] => Some(format!("the environment variable {name} changed")),
        ["probe", command] => Some(change(&format!("the probe `{command}`"))),
        [_, "text"] => Some(change(address.trim_end_matches(".text"))),
        // A rule's own settings are among the stage's already.
        [_, value] if value.starts_with("values.with.") => None,
        [_, value] => Some(change(value.strip_prefix("values.").unwrap_or(address))),
        _ => Some(change(address)),
    })
}
