//! What a template knows as `run`: the part of the manifest that is the same on every machine.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::Subject;
use crate::record::{Digest, Graph, Json, Source, Stage};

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
        "sources": sources(graph),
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

/// The files that the results rest on.
fn sources(graph: &Graph) -> Vec<Json> {
    let mut folders = BTreeMap::<&str, Vec<&Source>>::new();
    for source in &graph.sources {
        folders
            .entry(source.path.rsplit_once('/').map_or("", |(folder, _)| folder))
            .or_default()
            .push(source);
    }
    let entry = |path: &str, files: &[&Source], digest: Digest| {
        let vintage = files.iter().filter_map(|file| file.vintage.as_deref()).max().unwrap_or_default();
        let licensed = files.iter().any(|file| file.licensed);
        let files = files.len();
        json!({"path": path, "files": files, "digest": digest.short(), "vintage": vintage, "licensed": licensed})
    };
    let listed = folders.into_iter().flat_map(|(folder, files)| {
        if files.len() <= LISTED_APART {
            return files.iter().map(|file| entry(&file.path, &[file], file.digest)).collect();
        }
        let digests = files.iter().map(|file| file.digest).collect_vec();
        vec![entry(&format!("{folder}/"), &files, Digest::of_json(&digests))]
    });
    listed.collect()
}
