//! The state of a run as the graph that a manifest records.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::run::{Run, StageState};
use crate::record::{ActionResult, Digest, Edge, Graph, Node, Outcome, Source, Stage};
use crate::spec::Pipeline;

impl Run<'_> {
    /// Every stage that was asked for, and every node that got a key.
    pub fn into_graph(mut self) -> Graph {
        let stages: Vec<usize> = (0..self.stages.len()).filter(|&index| self.needed[index]).collect();
        let of_stages = stages.iter().flat_map(|&index| self.stages[index].nodes.clone());
        let nodes = of_stages.filter_map(|index| self.nodes[index].record.take()).collect();
        // Each stage's state is freed as it is recorded, so that a large graph is not held twice.
        let mut record = |index| {
            let state = std::mem::take(&mut self.stages[index]);
            stage_record(self.pipeline, index, &state)
        };
        let stages = stages.iter().map(|&index| record(index)).collect();
        self.graph(stages, nodes, self.sources.records.values().cloned().collect())
    }

    /// What a stage rests on, the same however and whenever it was built.
    pub fn upstream_graph(&self, stage: usize) -> Graph {
        let (mut upstream, mut pending) = (BTreeSet::new(), self.pipeline.stages[stage].needs());
        while let Some(index) = pending.pop() {
            if upstream.insert(index) {
                pending.extend(self.pipeline.stages[index].needs());
            }
        }
        let timeless = |node: &Node| {
            let (seconds, made_by, notes, log) = Default::default();
            let result =
                Arc::new(ActionResult { seconds, made_by, notes, log, ..ActionResult::clone(&node.result) });
            Node { outcome: Outcome::Cached, result, ..node.clone() }
        };
        let of_stages = upstream.iter().flat_map(|&index| &self.nodes[self.stages[index].nodes.clone()]);
        let nodes: Vec<Node> = of_stages.filter_map(|node| node.record.as_ref()).map(timeless).collect();
        let mut paths = BTreeSet::new();
        nodes
            .iter()
            .flat_map(|node| node.inputs.values())
            .for_each(|input| source_paths(&input.from, &mut paths));
        let sources = paths.into_iter().filter_map(|path| self.sources.records.get(path)).cloned().collect();
        let stages = upstream.iter().map(|&index| stage_record(self.pipeline, index, &self.stages[index]));
        self.graph(stages.collect(), nodes, sources)
    }

    fn graph(&self, stages: Vec<Stage>, nodes: Vec<Node>, mut sources: Vec<Source>) -> Graph {
        let vintages: BTreeMap<&Digest, &String> =
            nodes.iter().flat_map(|node| &node.result.vintages).collect();
        for source in &mut sources {
            source.vintage = source
                .vintage
                .take()
                .or_else(|| vintages.get(&source.digest).map(|&vintage| vintage.clone()));
        }
        Graph {
            params: self.pipeline.params.clone(),
            variants: self.pipeline.variants.clone(),
            decisions: self.pipeline.decisions.clone(),
            headline: self.pipeline.headline.clone(),
            bands: self.pipeline.bands.clone(),
            stages,
            nodes,
            sources,
        }
    }
}

fn stage_record(pipeline: &Pipeline, index: usize, state: &StageState) -> Stage {
    let stage = &pipeline.stages[index];
    let outputs = || state.outputs.iter().flatten();
    Stage {
        name: stage.name.clone(),
        rule: stage.rule.name().to_owned(),
        declared_at: stage.declared_at.clone(),
        settings: stage.shown_settings.clone(),
        inputs: stage
            .inputs
            .iter()
            .map(|(port, binding)| (port.clone(), pipeline.addresses(binding)))
            .collect(),
        needs: stage.needs().into_iter().map(|need| pipeline.stages[need].name.clone()).collect(),
        types: stage.outputs.iter().map(|port| (port.name.clone(), port.kind)).collect(),
        outputs: outputs().map(|(port, value)| (port.clone(), value.data.clone())).collect(),
        from: outputs().map(|(port, value)| (port.clone(), value.from.clone())).collect(),
        finished: state.outputs.is_some(),
        status: state.status.clone(),
        warnings: state.warnings.clone(),
        simulated: state.simulated,
        licensed: outputs().filter(|(_, value)| value.marks.licensed).map(|(port, _)| port.clone()).collect(),
    }
}

fn source_paths<'a>(edges: &'a [Edge], paths: &mut BTreeSet<&'a String>) {
    for edge in edges {
        match edge {
            Edge::Sources(more) => paths.extend(more.iter()),
            Edge::Member(_, inner) => source_paths(inner, paths),
            Edge::Node { .. } => {}
        }
    }
}
