//! A bundle's description of itself, in RO-Crate 1.1.

use std::collections::BTreeMap;

use serde_json::json;

use super::bundle::LeftOut;
use super::words;
use crate::record::{Blob, Digest, Json, Manifest};

pub const FILE: &str = "ro-crate-metadata.json";
const VERSION: &str = "https://w3id.org/ro/crate/1.1";
const OBJECTS: &str = "cache/";

/// Why a file is in a bundle.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Manifest,
    Pipeline,
    Source,
    Result,
    /// Content by its digest, which the manifest lists.
    Object,
}

pub struct Listed {
    pub role: Role,
    pub blob: Blob,
}

pub fn metadata(manifest: &Manifest, files: &BTreeMap<String, Listed>, left_out: &LeftOut) -> Json {
    let Manifest { run, started, made_by, recipe, graph, .. } = manifest;
    let link = |id: &str| json!({"@id": id});
    let links = |roles: &[Role]| -> Vec<Json> {
        files
            .iter()
            .filter(|(_, file)| roles.contains(&file.role))
            .map(|(path, _)| link(&escaped(path)))
            .collect()
    };
    let mut entities = Vec::new();
    for (path, Listed { role, blob }) in files.iter().filter(|(_, file)| file.role != Role::Object) {
        let kind =
            if *role == Role::Pipeline { json!(["File", "SoftwareSourceCode"]) } else { json!("File") };
        let mut entity = json!({
            "@id": escaped(path), "@type": kind, "name": path,
            "contentSize": blob.size.to_string(), "identifier": identifier(blob.digest),
        });
        if let Some(vintage) = graph.source(path).and_then(|source| source.vintage.as_ref()) {
            entity["version"] = json!(vintage);
        }
        entities.push(entity);
    }
    let sources = left_out.sources.iter().map(|source| (&source.path, source.digest));
    let mut withheld = Vec::new();
    for (name, digest) in sources.chain(left_out.outputs.iter().map(|(address, &digest)| (address, digest))) {
        let id = format!("#licensed-{}", withheld.len() + 1);
        withheld.push(link(&id));
        entities.push(json!({
            "@id": id, "@type": "CreativeWork", "name": name, "identifier": identifier(digest),
            "conditionsOfAccess": "Licensed data, which is not in this crate",
        }));
    }

    let mut parts = links(&[Role::Manifest, Role::Pipeline, Role::Source, Role::Result]);
    if files.values().any(|file| file.role == Role::Object) {
        parts.push(link(OBJECTS));
        let about = "Every node's outputs, by their BLAKE3 digests";
        entities.push(json!({"@id": OBJECTS, "@type": "Dataset", "name": OBJECTS, "description": about}));
    }
    let title = graph.params.get("title").map_or(recipe.pipeline.clone(), |title| words::value(&title.value));
    let simulated = if graph.is_simulated() { ", on simulated data" } else { "" };
    let head = [
        json!({"@id": FILE, "@type": "CreativeWork", "conformsTo": link(VERSION), "about": link("./")}),
        json!({
            "@id": "./", "@type": "Dataset", "name": title, "datePublished": format!("{started:.0}"),
            "description": format!("Run {run}{simulated}. `rtml-make explain` and `rtml-make verify` work in this folder."),
            "license": "Each source keeps its publisher's terms. For the rest, ask the study's authors.",
            "hasPart": parts, "mentions": link("#run"),
        }),
        json!({
            "@id": "#run", "@type": "CreateAction", "name": run, "startTime": format!("{started:.0}"),
            "description": format!("rtml-make build {}", words::flags(recipe)),
            "instrument": ([link("#program")].into_iter().chain(links(&[Role::Pipeline])).collect::<Json>()),
            "object": ([links(&[Role::Source]), withheld].concat()), "result": links(&[Role::Result]),
        }),
        json!({"@id": "#program", "@type": "SoftwareApplication", "name": made_by}),
    ];
    json!({"@context": format!("{VERSION}/context"), "@graph": head.into_iter().chain(entities).collect::<Json>()})
}

fn identifier(digest: Digest) -> String {
    format!("blake3:{digest}")
}

/// A path as a relative URI.
fn escaped(path: &str) -> String {
    let step = |step: &str| {
        url::form_urlencoded::byte_serialize(step.as_bytes()).collect::<String>().replace('+', "%20")
    };
    path.split('/').map(step).collect::<Vec<_>>().join("/")
}
