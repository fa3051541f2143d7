//! The checks of what lies on disk. They hash every file afresh, and trust no record of its size or time.

use std::io::ErrorKind;

use itertools::Itertools;
use rayon::prelude::*;

use super::Evidence;
use crate::error::{At, Error, Result};
use crate::fetch::lock::{FILE_NAME, Lock};
use crate::record::{Digest, Source, Stage};
use crate::store::artifacts::{Content, layout};

/// A path with one of these words in it holds data made for tests.
const FIXTURE_WORDS: [&str; 7] = ["fixture", "fixtures", "smoke", "mock", "mocks", "dummy", "testdata"];

pub fn real_data(evidence: &Evidence) -> Result<Vec<String>> {
    let graph = &evidence.run.graph;
    let is_simulated = |name: &String| graph.stage(name).is_some_and(|stage| stage.simulated);
    let origins =
        graph.stages.iter().filter(|stage| stage.simulated && !stage.needs.iter().any(is_simulated));
    let simulated =
        origins.map(|stage| format!("stage `{}` gives simulated data", Stage::declared_name(&stage.name)));
    let fixtures = graph.sources.iter().filter_map(|source| {
        let is_fixture = |step: &&str| {
            step.split(|c: char| !c.is_alphabetic())
                .any(|word| FIXTURE_WORDS.contains(&word.to_lowercase().as_str()))
        };
        let steps = source.path.split('/').collect_vec();
        let last = steps.iter().position(is_fixture)?;
        Some(format!("{} is named as a test fixture", steps[..=last].join("/")))
    });
    Ok(simulated.chain(fixtures).unique().collect())
}

/// A source must be what the run read and, if it was downloaded, what the lock file pins.
pub fn sources(evidence: &Evidence) -> Result<Vec<String>> {
    let lock = Lock::read(evidence.root)?;
    let unpinned = |source: &Source| {
        let pinned = lock.pins.get(&source.path)?.held.as_ref()?.digest;
        (pinned != source.digest)
            .then(|| format!("the run's {} is not the one that {FILE_NAME} pins", source.path))
    };
    let check =
        |source: &Source| mismatch(evidence, &source.path, source.digest).or_else(|| unpinned(source));
    Ok(evidence.run.graph.sources.par_iter().filter_map(check).collect())
}

pub fn freshness(evidence: &Evidence) -> Result<Vec<String>> {
    let run = evidence.run;
    let mut reasons =
        Vec::from_iter((!run.succeeded).then(|| format!("run {} failed or was interrupted", run.run)));
    let now = evidence.now.clone().map_err(Error::Usage)?;
    let is_stale = |stage: &Stage| {
        let then = run.graph.stage(&stage.name).filter(|then| then.finished && stage.finished);
        then.is_none_or(|then| Digest::of_json(&then.outputs) != Digest::of_json(&stage.outputs))
    };
    let stale =
        now.stages.iter().filter(|stage| is_stale(stage)).map(|stage| Stage::declared_name(&stage.name));
    let stale = stale.unique().map(|name| format!("`{name}`")).join(", ");
    if !stale.is_empty() {
        reasons.push(format!("stale or not built: {stale}; `rtml-make status` says why"));
    }
    Ok(reasons)
}

pub fn artifacts(evidence: &Evidence) -> Result<Vec<String>> {
    let stages = evidence.run.graph.stages.iter().filter(|stage| stage.variant().is_none());
    let files = stages.flat_map(|stage| layout(stage).into_values().flatten()).collect_vec();
    let check = |(path, content): &(String, Content)| {
        content.file_digest(evidence.blobs, path).map_or_else(
            |error| Some(format!("{path} cannot be checked: {error}")),
            |wanted| mismatch(evidence, path, wanted),
        )
    };
    Ok(files.par_iter().filter_map(check).collect())
}

/// What is wrong with a file that should have this digest, if anything.
fn mismatch(evidence: &Evidence, path: &str, wanted: Digest) -> Option<String> {
    match Digest::of_file(&evidence.root.join(path)) {
        Ok((found, _)) if found == wanted => None,
        Ok((found, _)) => {
            Some(format!("{path} has digest {}, but the run has {}", found.short(), wanted.short()))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Some(format!("{path} is missing")),
        unreadable => unreadable.at(path).err().map(|error| error.to_string()),
    }
}
