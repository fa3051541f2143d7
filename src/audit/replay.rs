//! Fits a run's pipeline to the files that are here. A stage that lacks an input gives its recorded
//! outputs, so that the stages after it can still run.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;
use itertools::Itertools;

use super::digests::holds;
use crate::error::{Error, Result};
use crate::record::{Blobs, Context, Data, Graph, Planner, Rule, Signature, Status, Wire};
use crate::spec::{Binding, PathKind, Pipeline, SourcePath};
use crate::store::Store;
use crate::trace::bundle;
use crate::trace::changes::Index;

const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

/// Stands in for a stage that cannot run.
struct Replay {
    signature: Arc<Signature>,
    outputs: BTreeMap<String, Data>,
    status: Status,
}

impl Rule for Replay {
    fn name(&self) -> &'static str {
        "replay"
    }

    fn signature(&self) -> Signature {
        Signature::clone(&self.signature)
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        plan.status = self.status.clone();
        self.outputs.iter().for_each(|(port, data)| plan.output(port, Wire::Literal(data.clone())));
        Ok(())
    }

    fn run(&self, _: &mut Context) -> Result<()> {
        Err(Error::internal("a replayed stage has no nodes"))
    }
}

/// Replays each stage that needs one of the `missing` sources, or an output that can be neither made nor
/// found in `store`. The outputs that can be found are copied to `fresh`. Gives those stages' names.
pub fn around_missing(
    pipeline: &mut Pipeline,
    recorded: &Index,
    missing: &[String],
    store: &Store,
    fresh: &Store,
) -> Result<Vec<String>> {
    let mut replayed = Vec::new();
    let (mut lacking, mut is_downstream) = (HashSet::new(), Vec::new());
    for (index, stage) in pipeline.stages.iter_mut().enumerate() {
        let lacks = |leaf: &Binding| match leaf {
            Binding::Source(source) => gives_any(source.kind, &source.path, missing),
            Binding::Output(from, port) | Binding::Within(from, port, _) => {
                lacking.contains(&(*from, port.clone()))
            }
            Binding::Many(_) => false,
        };
        let follows_replay = stage.needs().into_iter().any(|need| is_downstream[need]);
        // A report may cite, and so reads, everything upstream of it.
        let cannot_run = stage.inputs.values().flat_map(Binding::leaves).any(lacks)
            || (follows_replay && stage.rule.name() == "report");
        is_downstream.push(follows_replay || cannot_run);
        let Some(record) = recorded.stages.get(stage.name.as_str()).filter(|_| cannot_run) else { continue };
        for (port, data) in &record.outputs {
            if data.blobs().iter().all(|blob| holds(store, blob)) {
                data.blobs().iter().try_for_each(|blob| fresh.put(&store.read_blob(blob)?).map(drop))?;
            } else {
                lacking.insert((index, port.clone()));
            }
        }
        let (outputs, status) = (record.outputs.clone(), record.status.clone());
        stage.rule = Arc::new(Replay { signature: stage.signature.clone(), outputs, status });
        stage.inputs.retain(|_, binding| binding.leaves().iter().all(|leaf| leaf.stage().is_some()));
        replayed.push(stage.name.clone());
    }
    Ok(replayed)
}

/// Whether a path in a pipeline gives any of these files, which are in order.
fn gives_any(kind: PathKind, path: &str, files: &[String]) -> bool {
    let path: PathBuf = Path::new(path).components().filter(|step| *step != Component::CurDir).collect();
    let text = path.to_string_lossy();
    let literal = if kind == PathKind::Glob { text.split(GLOB_SIGNS).next().unwrap_or("") } else { &text };
    let near = files[files.partition_point(|file| file.as_str() < literal)..].iter();
    let mut near = near.take_while(|file| file.starts_with(literal));
    match kind {
        PathKind::File | PathKind::Dir => near.any(|file| Path::new(file).starts_with(&path)),
        PathKind::Glob => {
            let glob =
                GlobBuilder::new(&text).literal_separator(true).build().map(|glob| glob.compile_matcher());
            glob.is_ok_and(|glob| near.any(|file| glob.is_match(file)))
        }
    }
}

fn for_each_source(pipeline: &mut Pipeline, act: &mut dyn FnMut(&mut SourcePath)) {
    let mut pending = pipeline.stages.iter_mut().flat_map(|stage| stage.inputs.values_mut()).collect_vec();
    while let Some(binding) = pending.pop() {
        match binding {
            Binding::Source(source) => act(source),
            Binding::Many(members) => pending.extend(members.iter_mut().map(|(_, member)| member)),
            Binding::Output(..) | Binding::Within(..) => {}
        }
    }
}

/// Spells each path as the run recorded it, since the project's root and the home folder may now be others.
pub fn spell_as_recorded(pipeline: &mut Pipeline, recorded: &Graph) {
    let files = recorded.sources.iter().map(|source| source.path.clone()).collect_vec();
    for_each_source(pipeline, &mut |source| {
        let path = &source.path;
        if path.starts_with(['/', '~']) && !gives_any(source.kind, path, &files) {
            let from_home = path.strip_prefix('~').and_then(|rest| {
                let literal = rest.split(GLOB_SIGNS).next().unwrap_or(rest);
                files.iter().find_map(|file| Some(format!("{}{rest}", &file[..file.find(literal)?])))
            });
            let tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
            let mut from_root = tails.filter(|tail| !tail.is_empty() && gives_any(source.kind, tail, &files));
            source.path = from_home.or_else(|| from_root.next().map(String::from)).unwrap_or(path.clone());
        }
    });
}

/// Points the paths that lay outside the project to where a bundle has put them. Says whether any moved.
pub fn relocate(pipeline: &mut Pipeline, root: &Path, recorded: &Graph) -> bool {
    let files = recorded.sources.iter().map(|source| source.path.clone());
    let moved = files.filter(|path| bundle::locate(root, path) != root.join(path)).collect_vec();
    // By way of the root's parent, the files stay outside the project, where no key holds their path.
    let around = Path::new("..").join(root.file_name().unwrap_or_default());
    for_each_source(pipeline, &mut |source| {
        if gives_any(source.kind, &source.path, &moved) {
            source.path = around.join(bundle::place(&source.path)).to_string_lossy().into_owned();
        }
    });
    !moved.is_empty()
}
