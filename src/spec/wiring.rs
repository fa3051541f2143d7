//! Checks stages against each other: that what they read exists, has the right type, and forms no cycle.

use std::collections::HashMap;

use itertools::Itertools;
use petgraph::algo::{astar, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::PathKind;
use super::draft::Draft;
use super::each::{self, MAX_STAGES};
use super::link::{Link, Reference};
use super::reader::Reader;
use super::scope::Scope;
use super::stage::{self, Typed};
use super::yaml::{self, Node};
use crate::error::{nearest, suggest};
use crate::record::{Port, PortType};

/// What a name stands for.
pub enum Named {
    One(usize),
    /// Each branch's label and index.
    Branches(Vec<(String, usize)>),
    /// A stage with a mistake that has been reported.
    Broken,
}

/// The pipeline's stages under one set of overrides.
pub struct World {
    pub scope: Scope,
    pub stages: Vec<Typed>,
    pub names: HashMap<String, Named>,
    /// Indices of stages, each after those that it reads. Empty if there is a cycle.
    pub order: Vec<usize>,
}

impl World {
    pub fn resolve(draft: &Draft, reader: &mut Reader) -> Self {
        let scope = Scope::of_params(draft, reader);
        let mut world =
            Self { scope: scope.clone(), stages: Vec::new(), names: HashMap::new(), order: Vec::new() };
        // All fan-outs are counted before any is typed, so that too many are refused at once.
        let mut room = MAX_STAGES.saturating_sub(draft.stages.len());
        let mut fan_out = |for_each: &Node| {
            let branches = each::branches(for_each, &scope, room, reader);
            room -= branches.len();
            branches
        };
        let branches: Vec<_> =
            draft.stages.values().map(|stage| yaml::get(&stage.keys, "for_each").map(&mut fan_out)).collect();
        if let Some((_, stage)) = draft.stages.get_index(MAX_STAGES) {
            reader.mistake(
                &stage.name,
                format!("there are more than {MAX_STAGES} stages"),
                "put more work in each",
            );
            return world;
        }
        for ((name, declaration), branches) in draft.stages.iter().zip(branches) {
            let Some(branches) =
                branches.filter(|branches| branches.iter().all(|branch| !branch.label.is_empty()))
            else {
                world.add(name, stage::resolve(name.clone(), declaration, &scope, reader));
                continue;
            };
            let (mut members, mut is_sound) = (Vec::new(), true);
            for branch in branches {
                let label = branch.label.join(",");
                let name = format!("{name}[{label}]");
                let index =
                    world.add(&name, stage::resolve(name.clone(), declaration, &branch.scope, reader));
                members.extend(index.map(|index| (label, index)));
                is_sound &= index.is_some();
            }
            world.names.insert(name.clone(), if is_sound { Named::Branches(members) } else { Named::Broken });
        }
        for (typed, declaration) in world.stages.iter().map(|typed| (typed, &draft.stages[typed.name.name()]))
        {
            world.check_inputs(typed, &declaration.inputs, reader);
        }
        world.order = world.sort(reader);
        world
    }

    fn add(&mut self, name: &str, typed: Option<Typed>) -> Option<usize> {
        let index = typed.is_some().then_some(self.stages.len());
        self.stages.extend(typed);
        self.names.insert(name.to_owned(), index.map_or(Named::Broken, Named::One));
        index
    }

    /// The indices of the stages that a name stands for.
    pub fn indices(&self, name: &str) -> Vec<usize> {
        match self.names.get(name) {
            Some(Named::One(index)) => vec![*index],
            Some(Named::Branches(branches)) => branches.iter().map(|(_, index)| *index).collect(),
            _ => Vec::new(),
        }
    }

    /// The indices of the stages that one reads.
    pub fn needs(&self, index: usize) -> impl Iterator<Item = usize> {
        let references = self.stages[index].links.iter().flat_map(|(_, link)| link.references());
        references.flat_map(|reference| self.indices(&reference.stage))
    }

    fn check_inputs(&self, typed: &Typed, written: &[yaml::Entry], reader: &mut Reader) {
        let (signature, owner) = (&typed.stage.signature, typed.name.name());
        let mut meant = Vec::new();
        for (name, link) in &typed.links {
            if let Some(port) = signature.input_port(name.name()) {
                self.check_link(link, port, &format!("{owner}.{}", name.name()), reader);
            } else {
                let ports = || signature.inputs.iter().map(|port| &port.name);
                meant.extend(nearest(name.name(), ports()));
                reader.unknown(
                    name,
                    format!("`{owner}` has no input `{}`", name.name()),
                    name.name(),
                    ports(),
                );
            }
        }
        let is_wired = |port: &Port| typed.links.iter().any(|(name, _)| name.name() == port.name);
        for port in signature
            .inputs
            .iter()
            .filter(|port| !port.optional && !is_wired(port) && !meant.contains(&&port.name))
        {
            let needs = format!("`{owner}` needs the input `{}`", port.name);
            match yaml::get(written, &port.name) {
                None => reader.mistake(
                    &typed.name,
                    needs,
                    format!("add it under `in:` ({}: {})", port.kind, port.about),
                ),
                Some(node) if !reader.has_mistake_within(node) => {
                    reader.mistake(
                        node,
                        format!("{needs}, but this is null"),
                        "give a value to the parameter that it uses",
                    );
                }
                Some(_) => {}
            }
        }
    }

    fn check_link(&self, link: &Link, port: &Port, address: &str, reader: &mut Reader) {
        let path_type = |kind| if kind == PathKind::File { PortType::File } else { PortType::Dir };
        let (at, what, kind, many) = match link {
            Link::List(links) => {
                if let (Some(second), false) = (links.get(1), port.many || port.kind == PortType::Any) {
                    let at = second.references().first().map(|reference| &reference.at).cloned();
                    let at = at.or(if let Link::Source(_, at) = second { Some(at.clone()) } else { None });
                    at.inspect(|at| {
                        reader.mistake(at, format!("`{address}` takes one input"), "remove the others")
                    });
                }
                return links.iter().for_each(|link| self.check_link(link, port, address, reader));
            }
            Link::Source(source, at) => (at, source.path.clone(), path_type(source.kind), false),
            Link::Within(reference, source) => {
                self.check_link(
                    &Link::Output(reference.clone()),
                    &Port::dir("", ""),
                    "a path in a stage",
                    reader,
                );
                (&reference.at, source.path.clone(), path_type(source.kind), false)
            }
            Link::Output(reference) | Link::Variants(reference, _) => {
                let Some((output, fans_out)) = self.output(reference, reader) else { return };
                let what = format!("{}.{}", reference.stage, reference.port);
                let is_known = !output.more_columns && !output.columns.is_empty();
                if let Some(lacking) =
                    port.columns.iter().find(|column| is_known && !output.columns.contains(column))
                {
                    let cause =
                        format!("`{address}` needs the column `{lacking}`, which `{what}` does not have");
                    reader.mistake(
                        &reference.at,
                        cause,
                        format!("wire a table with {}", port.columns.join(", ")),
                    );
                }
                (
                    &reference.at,
                    what,
                    output.kind,
                    fans_out || output.many || matches!(link, Link::Variants(..)),
                )
            }
        };
        let is_table = port.kind == PortType::Table && kind == PortType::Metrics;
        if port.kind != PortType::Any && port.kind != kind && !is_table {
            let remedy = match (port.kind, kind) {
                (PortType::Table, PortType::File) => {
                    "read the file in a stage of its own that gives a `table`".to_owned()
                }
                _ => format!("wire what it needs: {}", port.about),
            };
            reader.mistake(
                at,
                format!("`{address}` takes type {}, but `{what}` has type {kind}", port.kind),
                remedy,
            );
        } else if many && !port.many && port.kind != PortType::Any {
            let remedy =
                "name one branch, as in `STAGE[VALUE].OUTPUT`, or gather them in a stage of their own";
            reader.mistake(at, format!("`{address}` takes one input, but `{what}` is a collection"), remedy);
        }
    }

    /// The port that a reference names, and whether its stage has branches.
    fn output(&self, reference: &Reference, reader: &mut Reader) -> Option<(&Port, bool)> {
        let Reference { stage, port, at } = reference;
        let (index, fans_out) = match self.names.get(stage) {
            Some(Named::One(index)) => (*index, false),
            Some(Named::Branches(branches)) => (branches.first()?.1, true),
            Some(Named::Broken) => return None,
            None if reader.root.join(format!("{stage}.{port}")).is_file() => {
                reader.mistake(
                    at,
                    format!("there is no stage `{stage}`"),
                    format!("for the file, write `{{file: {stage}.{port}}}`"),
                );
                return None;
            }
            None => {
                let known = self.stages.iter().map(|typed| typed.stage.name.as_str());
                reader.unknown(at, format!("there is no stage `{stage}`"), stage, known);
                return None;
            }
        };
        let Typed { stage: found, is_sound, .. } = &self.stages[index];
        let output = found.outputs.iter().find(|output| output.name == *port);
        if output.is_none() && (*is_sound || !found.outputs.is_empty()) {
            let remedy = suggest(port, found.outputs.iter().map(|output| &output.name));
            reader.mistake(at, format!("`{stage}` has no output `{port}`"), remedy);
        }
        Some((output?, fans_out))
    }

    /// An order in which to build that stays close to the file's. Each cycle is reported with its path.
    fn sort(&self, reader: &mut Reader) -> Vec<usize> {
        let mut graph = DiGraph::<(), ()>::new();
        self.stages.iter().for_each(|_| _ = graph.add_node(()));
        let mut reads_ahead = false;
        for index in 0..self.stages.len() {
            for upstream in self.needs(index) {
                graph.add_edge(NodeIndex::new(index), NodeIndex::new(upstream), ());
                reads_ahead |= upstream >= index;
            }
        }
        if !reads_ahead {
            return (0..self.stages.len()).collect();
        }
        if let Ok(order) = toposort(&graph, None) {
            return order.into_iter().rev().map(NodeIndex::index).collect();
        }
        for circle in kosaraju_scc(&graph) {
            let Some(&first) = circle.iter().min() else { continue };
            let Some(next) = graph.neighbors(first).find(|next| circle.contains(next)) else { continue };
            let path =
                astar(&graph, next, |node| node == first, |_| 1, |_| 0).map_or(Vec::new(), |(_, path)| path);
            let names = [first]
                .into_iter()
                .chain(path)
                .map(|node| &self.stages[node.index()].stage.name)
                .join(" -> ");
            let typed = &self.stages[first.index()];
            let mut references = typed.links.iter().flat_map(|(_, link)| link.references());
            let closing = references.find(|reference| self.indices(&reference.stage).contains(&next.index()));
            let at = closing.map_or(&typed.name, |reference| &reference.at);
            reader.mistake(
                at,
                format!("stages read each other in a cycle: {names}"),
                "remove one of these inputs",
            );
        }
        Vec::new()
    }
}
