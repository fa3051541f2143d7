//! What a build leaves in the project: the readable artifacts, and last the run's manifest.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use rayon::prelude::*;

use super::job::MADE_BY;
use super::{Build, Event};
use crate::error::Result;
use crate::record::{Blob, Data, Digest, Git, Manifest, Stage, Stamp};
use crate::spec::{self, Pipeline};
use crate::store::artifacts::View;
use crate::store::runs::{self, Runs};
use crate::store::{OWN_FOLDERS, Store};

/// Shows the headline's finished stages, and takes away every artifact that this build has made stale.
pub fn artifacts(
    root: &Path,
    store: &Store,
    pipeline: &Pipeline,
    needed: &[bool],
    build: &mut Build,
    events: &mut dyn FnMut(Event),
) -> Result<()> {
    let _alone = store.lease()?.wait_for("artifacts");
    let view = View::open(root, store);
    let finished: HashMap<&str, &Stage> = build
        .graph
        .stages
        .iter()
        .filter(|stage| stage.finished)
        .map(|stage| (stage.name.as_str(), stage))
        .collect();
    let (mut shown, mut keep, mut is_changed) = (Vec::new(), HashSet::new(), Vec::new());
    let is_partial = needed.contains(&false);
    for (stage, &is_needed) in pipeline.stages.iter().zip(needed) {
        let reads_changed = stage.needs().into_iter().any(|need| is_changed[need]);
        is_changed.push(match finished.get(stage.name.as_str()) {
            _ if stage.under_variant => reads_changed,
            Some(&record) => {
                shown.push(record);
                is_partial && view.differs(record)
            }
            None if is_needed
                || reads_changed
                || stage.on_demand
                || view.pipeline() != pipeline.recipe.pipeline =>
            {
                true
            }
            None => !keep.insert(stage.name.as_str()),
        });
    }
    let update = view.update(&pipeline.recipe.pipeline, &shown, &keep)?;
    update.set_aside.iter().for_each(|(path, aside)| events(Event::SetAside(path, aside)));
    if let Some(watched) = &mut build.watched {
        let blobs: Vec<Blob> =
            shown.iter().flat_map(|stage| stage.outputs.values().flat_map(Data::blobs)).unique().collect();
        let watch = |blob: &Blob| {
            let place = store.blob_place(blob);
            (place.strip_prefix(root).unwrap_or(&place).to_string_lossy().into_owned(), Stamp::of(&place))
        };
        watched.par_extend(blobs.par_iter().map(watch));
        watched.extend(update.files.into_iter().map(|(path, stamp)| (path, Some(stamp))));
    }
    Ok(())
}

/// Writes the manifest of a build that began at `started`, and takes the graph out of the build.
pub fn record_run(
    root: &Path,
    store: &Store,
    pipeline: &Pipeline,
    build: &mut Build,
    started: jiff::Timestamp,
) -> Result<Manifest> {
    let runs = Runs::open(root);
    let values = |settings: &'_ std::collections::BTreeMap<String, crate::record::Setting>| {
        Digest::of_json(&settings.iter().map(|(name, setting)| (name, &setting.value)).collect::<Vec<_>>())
    };
    let settings: Vec<_> =
        pipeline.stages.iter().map(|stage| (&stage.name, values(&stage.shown_settings))).collect();
    let repository = root.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists());
    let manifest = Manifest {
        format: Manifest::FORMAT,
        git: repository.as_ref().and_then(|_| git_state(root)),
        run: runs.next_name(),
        started,
        seconds: jiff::Timestamp::now().duration_since(started).as_secs_f64(),
        made_by: MADE_BY.to_owned(),
        succeeded: build.succeeded(),
        configuration: Digest::of_json(&(values(&pipeline.params), settings)),
        recipe: pipeline.recipe.clone(),
        graph: std::mem::take(&mut build.graph),
    };
    runs.write(&manifest)?;
    watch_recipe(root, store.lease()?.now(), &manifest, repository, build);
    Ok(manifest)
}

/// Adds to what the build rests on: its YAML files, the commit, and that its run is the latest.
fn watch_recipe(root: &Path, now: i64, manifest: &Manifest, repository: Option<PathBuf>, build: &mut Build) {
    let Some(watched) = &mut build.watched else { return };
    let mut watch = |path: String| {
        let stamp = Stamp::of(&root.join(&path));
        watched.push((path, stamp));
        stamp
    };
    watch(repository.unwrap_or_else(|| root.join(".git")).join("logs/HEAD").to_string_lossy().into_owned());
    watch(runs::FOLDER.to_owned());
    // Each is stamped and then checked, in case it changed since it was read.
    let is_latest = Runs::open(root).find(None).is_ok_and(|latest| latest == manifest.run);
    let is_as_read = |(path, text): (&String, &String)| {
        watch(path.clone()).is_some_and(|stamp| stamp.settled_by(now))
            && spec::read_text(&root.join(path)).is_ok_and(|read| read == *text)
    };
    if !is_latest || !manifest.recipe.files.iter().all(is_as_read) {
        build.watched = None;
    }
}

fn git_state(root: &Path) -> Option<Git> {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]);
    let output = git
        .args(OWN_FOLDERS.map(|own| format!(":!{own}")))
        .current_dir(root)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let status = String::from_utf8_lossy(&output.stdout);
    let commit = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))
        .filter(|commit| *commit != "(initial)")?;
    Some(Git { commit: commit.to_owned(), dirty: status.lines().any(|line| !line.starts_with('#')) })
}
