//! What a template knows as `run`: the part of the manifest that is the same on every machine.

use itertools::Itertools;
use serde_json::json;

use super::Subject;
use crate::record::{Graph, Json, Stage};
use crate::trace::sources;

/// A folder with more source files than this is listed as one.
const LISTED_APART: usize = 8;

pub fn of(subject: &Subject) -> Json {
    let graph = subject.resolver.graph;
    let stage = |stage: &Stage| {
        json!({
            "name": stage.name,
            "rule": stage.rule,
            "status": stage.status.word(),
            "reason": stage.status.reason(),
            "settings": stage.settings.keys().collect_vec(),
        })
    };
    json!({
        "simulated": subject.is_simulated(),
        "params": graph.params.keys().collect_vec(),
        "stages": graph.stages.iter().filter(|stage| stage.variant().is_none()).map(stage).collect_vec(),
        "warnings": warnings(graph),
        "sources": sources::by_folder(&graph.sources, LISTED_APART).into_iter().flatten().collect_vec(),
        "decisions": graph.decisions,
        "variants": graph.variants,
        "headline": graph.headline,
        "bands": graph.bands,
    })
}

/// Each warning once, under the first stage that gave it. The study itself comes before its variants.
fn warnings(graph: &Graph) -> Vec<Json> {
    let of_stages = graph.stages.iter().map(|stage| (stage.name.as_str(), &stage.warnings));
    let of_nodes = graph.nodes.iter().map(|node| (node.stage.as_str(), &node.result.warnings));
    let all =
        of_stages.chain(of_nodes).flat_map(|(stage, texts)| texts.iter().map(move |text| (stage, text)));
    let all = all.sorted_by_key(|(stage, _)| stage.contains('@')).unique_by(|(_, text)| *text);
    all.map(|(stage, text)| json!({"stage": stage, "text": text})).collect()
}
