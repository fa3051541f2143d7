//! Removes from the cache what no kept or running build reaches.
//!
//! A manifest or a result reaches every digest that is written in it, whatever the field. So nothing that
//! a record names is lost because the collector does not know the record's shape.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lease::{self, Holder};
use super::runs::Runs;
use super::{Store, move_into_place};
use crate::error::{At, Error, Result};
use crate::record::{Digest, Recipe};

/// Which runs to keep. With neither limit, all of them.
#[derive(Clone, Copy)]
pub struct Policy {
    /// How many of the newest runs to keep, besides the latest success of each kind of build.
    pub keep: Option<usize>,
    /// The bytes to come under, by letting older runs go.
    pub max_size: Option<u64>,
    pub dry_run: bool,
}

#[derive(Default, Serialize)]
pub struct Collected {
    pub removed_objects: usize,
    pub removed_bytes: u64,
    pub kept_objects: usize,
    pub kept_bytes: u64,
    /// The part of `kept_bytes` that only older runs need.
    pub older_bytes: u64,
    pub kept_runs: usize,
    /// The runs whose results may have gone. Their manifests stay.
    pub released_runs: Vec<String>,
}

struct Object {
    path: PathBuf,
    /// None for a stray file.
    digest: Option<Digest>,
    size: u64,
    /// In seconds.
    changed: i64,
}

/// What the collector needs of a manifest.
#[derive(Deserialize)]
struct Call {
    succeeded: bool,
    recipe: Recipe,
}

/// The digests that are reached so far, and the size of their objects.
struct Marks<'a> {
    store: &'a Store,
    sizes: HashMap<Digest, u64>,
    reached: HashSet<Digest>,
    bytes: u64,
}

pub fn collect(root: &Path, store: &Store, policy: Policy) -> Result<Collected> {
    let (runs, mut collected) = (Runs::open(root), Collected::default());
    let (memos, mut objects) = (store.objects("memos"), store.objects("results"));
    objects.extend(store.objects("blobs"));
    let sizes = objects.iter().filter_map(|object| Some((object.digest?, object.size))).collect();
    let mut marks = Marks { store, sizes, reached: HashSet::new(), bytes: 0 };

    // Running builds are looked at first: one that ends in between has written its manifest.
    let running_since = marks.add_running();
    let names = runs.names();
    let (firm, older) = by_importance(&runs, &names, policy.keep.unwrap_or(1))?;
    for name in &firm {
        marks.add(digests_in(&runs.path(name))?);
    }
    let (firm_bytes, room) =
        (marks.bytes, policy.max_size.unwrap_or(if policy.keep.is_some() { 0 } else { u64::MAX }));
    let mut older = older.as_slice();
    while let Some((name, rest)) = older.split_first().filter(|_| marks.bytes < room) {
        let added = marks.add(digests_in(&runs.path(name))?);
        if marks.bytes > room {
            marks.take_back(&added);
            break;
        }
        older = rest;
    }
    collected.older_bytes = marks.bytes - firm_bytes;
    collected.kept_runs = names.len() - older.len();
    collected.released_runs = older.iter().rev().map(|&name| name.clone()).collect();

    // Memos only save work, and no record names them: they stay while there is room.
    let keeps_memos = marks.bytes + memos.iter().map(|memo| memo.size).sum::<u64>() <= room;
    let judged = objects.iter().map(|object| (object, marks.reaches(object)));
    let mut garbage = Vec::new();
    for (object, is_kept) in judged.chain(memos.iter().map(|memo| (memo, keeps_memos))) {
        if is_kept || object.changed >= running_since {
            collected.kept_objects += 1;
            collected.kept_bytes += object.size;
        } else {
            garbage.push(object);
        }
    }
    if !policy.dry_run && store.folder().exists() {
        garbage = sweep(garbage, marks, &runs, &names)?;
    }
    collected.removed_objects = garbage.len();
    collected.removed_bytes = garbage.iter().map(|object| object.size).sum();
    Ok(collected)
}

/// Takes the garbage out of sight, then puts back whatever a build has come to reach meanwhile.
/// Gives what is gone for good once this process's lease ends.
fn sweep<'a>(
    garbage: Vec<&'a Object>,
    mut marks: Marks,
    runs: &Runs,
    seen: &[String],
) -> Result<Vec<&'a Object>> {
    let lease = marks.store.lease()?;
    let hide = |object: &'a Object| {
        let hidden = lease.scratch_path();
        fs::rename(&object.path, &hidden).is_ok().then_some((object, hidden))
    };
    let mut hidden: Vec<(&Object, PathBuf)> = garbage.into_iter().filter_map(hide).collect();
    marks.add_running();
    for name in runs.names().iter().filter(|name| seen.binary_search(name).is_err()) {
        marks.add(digests_in(&runs.path(name))?);
    }
    // Results come before blobs, so what a restored result names is restored in turn.
    hidden.retain(|(object, path)| {
        let is_restored = marks.reaches(object) && move_into_place(path, &object.path).is_ok();
        if let Some(digest) = object.digest.filter(|_| is_restored) {
            marks.add(marks.named_by(digest));
        }
        !is_restored
    });
    for claim in fs::read_dir(marks.store.folder().join("claims")).into_iter().flatten().flatten() {
        // A killed build's claims point at a lease that is gone; claiming one clears it.
        drop(lease.claim(&claim.file_name().to_string_lossy()));
    }
    Ok(hidden.into_iter().map(|(object, _)| object).collect())
}

/// The runs that are kept whatever their size, and the others, newest first.
fn by_importance<'a>(
    runs: &Runs,
    names: &'a [String],
    newest: usize,
) -> Result<(Vec<&'a String>, Vec<&'a String>)> {
    let call = |name: &String| {
        let path = runs.path(name);
        let Call { succeeded, recipe } =
            serde_json::from_slice(&fs::read(&path).at(&path)?).map_err(|error| {
                let cause = format!("not a run's manifest, so what it reaches is not known: {error}");
                Error::input(path.display(), cause, "restore the file, or move it away")
            })?;
        Ok(succeeded.then_some((recipe.pipeline, recipe.profile, recipe.targets)))
    };
    let calls = names.par_iter().map(call).collect::<Result<Vec<_>>>()?;
    let (mut firm, mut older, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (age, (name, call)) in names.iter().zip(calls).rev().enumerate() {
        let is_latest_success = call.is_some_and(|call| seen.insert(call));
        if is_latest_success || age < newest { &mut firm } else { &mut older }.push(name);
    }
    Ok((firm, older))
}

/// Every digest that is written in a file of JSON.
fn digests_in(path: &Path) -> Result<Vec<Digest>> {
    let bytes = fs::read(path).at(path)?;
    let texts = bytes.split(|&byte| byte == b'"').filter(|text| text.len() == 64);
    Ok(texts.filter_map(|text| str::from_utf8(text).ok()?.parse().ok()).collect())
}

impl Marks<'_> {
    /// Marks these digests and what their results name. Gives those that are new.
    fn add(&mut self, mut digests: Vec<Digest>) -> Vec<Digest> {
        digests.retain(|digest| self.reached.insert(*digest));
        let mut named: Vec<Digest> =
            digests.par_iter().flat_map_iter(|&digest| self.named_by(digest)).collect();
        named.retain(|digest| self.reached.insert(*digest));
        digests.extend(named);
        self.bytes += self.size_of(&digests);
        digests
    }

    /// What the result under this digest names, if there is one.
    fn named_by(&self, digest: Digest) -> Vec<Digest> {
        digests_in(&self.store.object_path("results", digest)).unwrap_or_default()
    }

    fn take_back(&mut self, digests: &[Digest]) {
        digests.iter().for_each(|digest| _ = self.reached.remove(digest));
        self.bytes -= self.size_of(digests);
    }

    fn size_of(&self, digests: &[Digest]) -> u64 {
        digests.iter().filter_map(|digest| self.sizes.get(digest)).sum()
    }

    fn reaches(&self, object: &Object) -> bool {
        object.digest.is_some_and(|digest| self.reached.contains(&digest))
    }

    /// Marks what running builds have used. Gives the second in which the first of them began: what was
    /// written since may belong to a node that has no result yet.
    fn add_running(&mut self) -> i64 {
        let mut running = lease::holders(self.store.folder());
        running.retain(|holder| !holder.is_gone());
        for holder in &running {
            // A key may have been marked before its result was there.
            let keys = holder.reached();
            let named = keys.iter().flat_map(|&key| self.named_by(key)).collect();
            self.add(named);
            self.add(keys);
        }
        running
            .iter()
            .filter_map(Holder::started)
            .map(|started| started.as_second() - 1)
            .min()
            .unwrap_or(i64::MAX)
    }
}

impl Store {
    /// The files of one kind.
    fn objects(&self, kind: &str) -> Vec<Object> {
        let object = |entry: walkdir::DirEntry| {
            let metadata = fs::symlink_metadata(entry.path()).ok().filter(|metadata| !metadata.is_dir())?;
            let path = entry.into_path();
            let hex =
                || Some(format!("{}{}", path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?));
            let digest = hex().and_then(|hex| hex.parse().ok());
            Some(Object { digest, size: metadata.len(), changed: metadata.ctime(), path })
        };
        walkdir::WalkDir::new(self.folder().join(kind)).into_iter().flatten().filter_map(object).collect()
    }
}
