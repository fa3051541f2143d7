//! The walk from a part of an output back to all that it was computed from, and to nothing else.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;

use crate::record::{Edge, Graph, Node, Stage, Use, Years};

/// A part of a table. `None` is all of its years, or all of its columns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    pub years: Option<BTreeSet<i32>>,
    pub columns: Option<BTreeSet<String>>,
}

impl Slice {
    /// The part of an input that this part of an output rests on, if `used` applies to it.
    fn through(&self, used: &Use) -> Option<Self> {
        let is_wanted = |column| self.columns.as_ref().is_none_or(|wanted| wanted.contains(column));
        let years = match &used.years {
            Years::All => None,
            Years::Only(years) => Some(years.iter().copied().collect()),
            Years::SameAndBack(back) => self.years.as_ref().map(|years| {
                years.iter().flat_map(|&year| year.saturating_sub_unsigned(*back)..=year).collect()
            }),
        };
        let columns = (!used.columns.is_empty()).then(|| used.columns.iter().cloned().collect());
        (used.only_for.is_empty() || used.only_for.iter().any(is_wanted)).then_some(Self { years, columns })
    }
}

/// A part of one node's output that something rests on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need<'g> {
    /// An index into [`Graph::nodes`].
    pub node: usize,
    /// Empty for the node as a whole.
    pub output: &'g str,
    pub slice: Slice,
    /// The path that was handed over, if only part of a folder was.
    pub within: Option<&'g str>,
    /// An index into [`Walk::overrides`], for a metric that knows its own inputs.
    uses: Option<usize>,
}

/// A need's place in its walk.
pub type NeedId = usize;

/// What a need rests on directly.
#[derive(Default)]
struct Behind<'g> {
    needs: Vec<NeedId>,
    sources: Vec<&'g [String]>,
}

/// All that a trace asks of one stage.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Visit {
    pub needs: Vec<NeedId>,
    /// Those of `needs` that another stage, or the trace itself, asks for.
    pub asked: Vec<NeedId>,
    /// The stages that `needs` rest on.
    pub reads: BTreeSet<usize>,
}

/// The visits of one trace, by their index in [`Graph::stages`].
pub type Reach = BTreeMap<usize, Visit>;

/// Walks one graph. Each step is worked out once, however many traces take it.
pub struct Walk<'g> {
    pub graph: &'g Graph,
    stage_index: HashMap<&'g str, usize>,
    node_index: HashMap<&'g str, usize>,
    /// Each node's stage.
    stages: Vec<usize>,
    needs: IndexSet<Need<'g>>,
    behind: Vec<Behind<'g>>,
    overrides: Vec<Vec<Use>>,
}

impl<'g> Walk<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let stage_index: HashMap<&str, usize> =
            graph.stages.iter().map(|stage| stage.name.as_str()).zip(0..).collect();
        let stage_of = |node: &Node| stage_index.get(node.stage.as_str()).copied().unwrap_or_default();
        Self {
            graph,
            node_index: graph.nodes.iter().map(|node| node.name.as_str()).zip(0..).collect(),
            stages: graph.nodes.iter().map(stage_of).collect(),
            stage_index,
            needs: IndexSet::new(),
            behind: Vec::new(),
            overrides: Vec::new(),
        }
    }

    pub fn stage_index(&self, stage: &Stage) -> usize {
        self.stage_index[stage.name.as_str()]
    }

    pub fn need(&self, id: NeedId) -> &Need<'g> {
        &self.needs[id]
    }

    /// The distinct nodes of a visit, in their order.
    pub fn nodes(&self, visit: &Visit) -> Vec<&'g Node> {
        let indices: BTreeSet<usize> = visit.needs.iter().map(|&id| self.needs[id].node).collect();
        indices.into_iter().map(|index| &self.graph.nodes[index]).collect()
    }

    /// The lists of source paths that a visit reads, each once.
    pub fn sources(&self, visit: &Visit) -> Vec<&'g [String]> {
        let lists = visit.needs.iter().flat_map(|&id| &self.behind[id].sources);
        lists.copied().unique_by(|paths| paths.as_ptr()).collect()
    }

    /// Starts from every node of a stage.
    pub fn start_at_stage(&mut self, stage: &Stage) -> Vec<NeedId> {
        let stage = self.stage_index(stage);
        let whole = |node| Need { node, output: "", slice: Slice::default(), within: None, uses: None };
        let nodes = (0..self.stages.len()).filter(|&node| self.stages[node] == stage);
        nodes.map(|node| self.needs.insert_full(whole(node)).0).collect()
    }

    /// Starts from a part of a stage's output. `uses`, unless empty, stands in for that output's lineage.
    pub fn start_at(&mut self, stage: &'g Stage, output: &str, slice: &Slice, uses: &[Use]) -> Vec<NeedId> {
        let uses = (!uses.is_empty()).then(|| {
            self.overrides.iter().position(|known| known == uses).unwrap_or_else(|| {
                self.overrides.push(uses.to_vec());
                self.overrides.len() - 1
            })
        });
        let mut found = Behind::default();
        self.follow(stage.from.get(output).map_or(&[], Vec::as_slice), slice, uses, &mut found);
        found.needs
    }

    /// All that these needs rest on.
    pub fn reach(&mut self, starts: &[NeedId]) -> Reach {
        // A step may find new needs, whose own steps are then taken in turn.
        while self.behind.len() < self.needs.len() {
            let behind = self.step(self.behind.len());
            self.behind.push(behind);
        }
        let stage_of = |id: NeedId| self.stages[self.needs[id].node];
        let (mut reach, mut pending) = (Reach::new(), starts.to_vec());
        let mut seen: HashSet<NeedId> = starts.iter().copied().collect();
        let mut asked: BTreeSet<NeedId> = starts.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let visit = reach.entry(stage_of(id)).or_default();
            visit.needs.push(id);
            for &next in &self.behind[id].needs {
                if stage_of(next) != stage_of(id) {
                    visit.reads.insert(stage_of(next));
                    asked.insert(next);
                }
                pending.extend(seen.insert(next).then_some(next));
            }
        }
        for visit in reach.values_mut() {
            visit.needs.sort_unstable();
            visit.asked = visit.needs.iter().copied().filter(|id| asked.contains(id)).collect();
        }
        reach
    }

    fn step(&mut self, id: NeedId) -> Behind<'g> {
        let Need { node, output, slice, uses, .. } = self.needs[id].clone();
        let (node, mut found) = (&self.graph.nodes[node], Behind::default());
        let uses = uses.map(|index| self.overrides[index].clone());
        let Some(uses) = uses.as_ref().or(node.result.lineage.get(output)) else {
            for input in node.inputs.values() {
                self.follow(&input.from, &Slice::default(), None, &mut found);
            }
            return found;
        };
        for used in uses {
            if let (Some(input), Some(part)) = (node.inputs.get(&used.port), slice.through(used)) {
                self.follow(&input.from, &part, None, &mut found);
            }
        }
        found
    }

    fn follow(&mut self, edges: &'g [Edge], slice: &Slice, uses: Option<usize>, found: &mut Behind<'g>) {
        for edge in edges {
            match edge {
                Edge::Sources(paths) => found.sources.push(paths),
                // In a collection, a slice's columns are the labels of members.
                Edge::Member(label, inner) => {
                    if slice.columns.as_ref().is_none_or(|labels| labels.contains(label)) {
                        self.follow(inner, &Slice { years: slice.years.clone(), columns: None }, uses, found);
                    }
                }
                Edge::Node { node, output, years, within } => {
                    let is_wanted = |year: &i32| slice.years.as_ref().is_none_or(|all| all.contains(year));
                    let years: Option<BTreeSet<i32>> =
                        years.as_ref().map(|handed| handed.iter().copied().filter(is_wanted).collect());
                    if let Some(&node) = self.node_index.get(node.as_str())
                        && !years.as_ref().is_some_and(BTreeSet::is_empty)
                    {
                        let slice = Slice { years, columns: slice.columns.clone() };
                        let need = Need { node, output, slice, within: within.as_deref(), uses };
                        found.needs.push(self.needs.insert_full(need).0);
                    }
                }
            }
        }
    }
}
