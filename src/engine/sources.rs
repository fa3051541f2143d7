//! Hashes the files that a build reads from outside the graph, before anything runs.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::Pin;
use super::listing::{Listing, is_inside, list, remedy_for_missing, tidy};
use super::wires::Value;
use crate::error::{At, Error, Result};
use crate::record::{Blob, Data, Digest, Dir, Edge, File, Marks, Origin, Source, Stamp};
use crate::spec::{Binding, PathKind, Pipeline, SourcePath};
use crate::store::Store;
use crate::store::last_build::Watched;

pub struct Sources {
    /// None for an optional path that is not there.
    found: HashMap<(PathKind, String), Option<Found>>,
    pub records: BTreeMap<String, Source>,
    pub watched: Option<Vec<Watched>>,
}

/// What a path gives, and the paths of the files in that.
type Found = (Data, Arc<[String]>);

struct Hashed {
    blob: Blob,
    stamp: Stamp,
    executable: bool,
}

impl Sources {
    pub fn scan(
        root: &Path,
        store: &Store,
        pipeline: &Pipeline,
        needed: &[bool],
        pins: &BTreeMap<String, Pin>,
    ) -> Result<Self> {
        let stages = pipeline.stages.iter().zip(needed).filter(|(_, needed)| **needed);
        let leaves = stages.flat_map(|(stage, _)| stage.inputs.values().flat_map(Binding::leaves));
        let given: Vec<&SourcePath> = leaves
            .filter_map(|leaf| if let Binding::Source(path) = leaf { Some(path) } else { None })
            .collect();
        let distinct: Vec<&SourcePath> =
            given.iter().copied().unique_by(|source| (source.kind, &source.path)).collect();

        let now = store.lease()?.now();
        let listings =
            distinct.par_iter().map(|source| list(root, source)).collect::<Result<Vec<Listing>>>()?;
        let paths: Vec<&String> = listings
            .iter()
            .flat_map(|listing| listing.files.iter().flatten())
            .map(|(_, path)| path)
            .unique()
            .collect();
        let hashed = hash_all(root, store, &paths, now)?;

        let record = |(path, hashed): (&&String, &Hashed)| {
            let Pin { vintage, licensed } = pins.get(*path).cloned().unwrap_or_default();
            let Blob { digest, size } = hashed.blob;
            ((*path).clone(), Source { path: (*path).clone(), digest, size, vintage, licensed })
        };
        let files = paths.iter().map(|path| ((*path).clone(), Some(hashed[path].stamp)));
        let watched: Vec<Watched> =
            files.chain(listings.iter().flat_map(|listing| listing.looked_at.clone())).collect();
        let is_settled = watched.iter().all(|(_, stamp)| stamp.is_none_or(|stamp| stamp.settled_by(now)));
        let mut sources = Self {
            found: HashMap::new(),
            records: hashed.iter().map(record).collect(),
            watched: is_settled.then_some(watched),
        };
        for (source, listing) in distinct.iter().zip(&listings) {
            let value = listing.files.as_ref().map(|files| {
                let paths = files.iter().map(|(_, path)| path.clone()).collect();
                (as_data(root, source, files, &hashed, now), paths)
            });
            sources.found.insert((source.kind, source.path.clone()), value);
        }
        sources.require(root, &given)?;
        Ok(sources)
    }

    /// Marks what is licensed, and refuses what is missing, all at once.
    fn require(&mut self, root: &Path, given: &[&SourcePath]) -> Result<()> {
        let mut missing = Vec::new();
        for source in given {
            match &self.found[&(source.kind, source.path.clone())] {
                Some((_, paths)) if source.licensed => {
                    paths
                        .iter()
                        .for_each(|path| _ = self.records.get_mut(path).map(|record| record.licensed = true));
                }
                None if !source.optional => missing.push(*source),
                _ => {}
            }
        }
        let missing: Vec<&SourcePath> = missing.into_iter().unique_by(|source| &source.path).collect();
        let Some(first) = missing.first() else { return Ok(()) };
        let line = |source: &&SourcePath| {
            let what = match source.kind {
                PathKind::File => "there is no file",
                PathKind::Dir => "there is no folder",
                PathKind::Glob => "no file matches",
            };
            format!("{}: {what} `{}`", source.given_at, source.path)
        };
        let more = missing.len().checked_sub(21).map(|more| format!("and {} more", more + 1));
        let cause = missing.iter().take(20).map(line).chain(more).join("\n");
        Err(Error::usage(cause, remedy_for_missing(root, first)))
    }

    /// What a path gives; None if it is optional and not there.
    pub fn value(&self, source: &SourcePath) -> Option<Value> {
        let (data, paths) = self.found.get(&(source.kind, source.path.clone()))?.as_ref()?;
        let marks =
            Marks { licensed: paths.iter().any(|path| self.records[path].licensed), simulated: false };
        Some(Value { data: data.clone(), from: vec![Edge::Sources(paths.clone())], marks })
    }
}

fn hash_all<'a>(
    root: &Path,
    store: &Store,
    paths: &[&'a String],
    now: i64,
) -> Result<HashMap<&'a String, Hashed>> {
    let mut known = store.stamps();
    let hash = |&path: &&'a String| {
        let full = root.join(path);
        let metadata = fs::metadata(&full).at(path)?;
        let stamp = Stamp::new(&metadata);
        let (digest, size) = match known.get(path) {
            Some(&(was, digest)) if was == stamp => (digest, stamp.size),
            _ => Digest::of_file(&full).at(path)?,
        };
        Ok((
            path,
            Hashed {
                blob: Blob { digest, size },
                stamp,
                executable: metadata.permissions().mode() & 0o100 != 0,
            },
        ))
    };
    let hashed: HashMap<&String, Hashed> = paths.par_iter().map(hash).collect::<Result<_>>()?;
    let mut is_changed = false;
    for (path, hashed) in hashed.iter().filter(|(_, hashed)| hashed.stamp.settled_by(now)) {
        let entry = (hashed.stamp, hashed.blob.digest);
        is_changed |= known.insert((*path).clone(), entry) != Some(entry);
    }
    if is_changed {
        known.retain(|path, _| hashed.contains_key(path) || root.join(path).exists());
        store.put_stamps(&known)?;
    }
    Ok(hashed)
}

fn as_data(
    root: &Path,
    source: &SourcePath,
    files: &[(String, String)],
    hashed: &HashMap<&String, Hashed>,
    now: i64,
) -> Data {
    let file = |(name, path): &(String, String)| {
        let Hashed { blob, stamp, executable } = hashed[path];
        let origin = Origin {
            shown: path.clone(),
            disk: Some(root.join(path)),
            stamp: stamp.settled_by(now).then_some(stamp),
        };
        let path = Some(path.clone()).filter(|path| is_inside(path));
        File { name: name.clone(), blob, path, executable, origin: Some(Arc::new(origin)) }
    };
    if source.kind == PathKind::File {
        return Data::File(file(&files[0]));
    }
    let glob = source.kind == PathKind::Glob;
    let folder = match files.first() {
        Some((name, path)) if glob => path[..path.len() - name.len()].trim_end_matches('/').to_owned(),
        _ => tidy(root, &source.path),
    };
    let is_inside = is_inside(&tidy(root, &source.path));
    Data::Dir(Arc::new(Dir {
        files: files.iter().map(file).collect(),
        path: is_inside.then_some(folder),
        glob,
    }))
}
