//! Checks that the files of a run are still what its manifest says. It changes none of them.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::record::{Blob, Digest, Graph};
use crate::store::Store;
use crate::store::artifacts::{self, Content};
use crate::trace::bundle;

/// How the files of one kind stand.
#[derive(Default, Serialize)]
pub struct Tally {
    pub whole: usize,
    pub altered: Vec<String>,
    pub missing: Vec<String>,
}

impl Tally {
    /// From each file's name, and whether it is whole if it is there.
    fn of(files: Vec<(String, Option<bool>)>) -> Self {
        let mut tally = Self::default();
        for (name, state) in files {
            match state {
                Some(true) => tally.whole += 1,
                Some(false) => tally.altered.push(name),
                None => tally.missing.push(name),
            }
        }
        tally
    }
}

fn digest_at(path: &Path) -> Option<Digest> {
    Digest::of_file(path).ok().map(|(digest, _)| digest)
}

pub fn sources(root: &Path, graph: &Graph) -> Tally {
    let states = graph.sources.par_iter().map(|source| {
        (
            source.path.clone(),
            digest_at(&bundle::locate(root, &source.path)).map(|digest| digest == source.digest),
        )
    });
    Tally::of(states.collect())
}

/// The cached objects that the run's nodes gave, each named after the first output that holds it.
pub fn objects(store: &Store, graph: &Graph) -> Tally {
    let outputs =
        graph.nodes.iter().flat_map(|node| node.result.outputs.iter().map(move |output| (node, output)));
    let blobs =
        outputs.flat_map(|(node, (port, data))| data.blobs().into_iter().map(move |blob| (blob, node, port)));
    let blobs = blobs.unique_by(|(blob, ..)| *blob).collect_vec();
    let states = blobs.par_iter().map(|(blob, node, port)| {
        let name = format!("{} ({}, output `{port}`)", blob.digest.short(), node.name);
        (name, digest_at(&store.blob_place(blob)).map(|digest| digest == blob.digest))
    });
    Tally::of(states.collect())
}

/// Whether a store holds exactly this blob. Unlike a read, it leaves a damaged one in place.
pub fn holds(store: &Store, blob: &Blob) -> bool {
    digest_at(&store.blob_place(blob)) == Some(blob.digest)
}

/// The files in `artifacts/`. A table's file is compared with the table as one of `stores` has it.
pub fn artifacts(root: &Path, graph: &Graph, stores: [&Store; 2]) -> Result<Tally> {
    let shown = graph.stages.iter().filter(|stage| stage.variant().is_none());
    let files = shown.flat_map(|stage| artifacts::layout(stage).into_values().flatten()).collect_vec();
    let state = |path: &str, content: Content| {
        let Some(found) = digest_at(&root.join(path)) else { return Ok(None) };
        let has_rows = |store: &&Store| match content {
            Content::File(_) => true,
            Content::Table(table, _) => table.parts.iter().all(|part| holds(store, &part.blob)),
        };
        let wanted = stores.into_iter().find(has_rows).map(|store| content.file_digest(store, path));
        wanted.transpose().map(|wanted| wanted.map(|wanted| wanted == found))
    };
    let states =
        files.into_par_iter().map(|(path, content)| state(&path, content).map(|state| (path, state)));
    states.collect::<Result<_>>().map(Tally::of)
}
