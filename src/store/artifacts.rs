//! `artifacts/`: a readable copy of the latest results. Nothing is ever read back from it.
//!
//! An index records what was written, so that unchanged files are left alone, stale ones are removed,
//! and one that was edited by hand is set aside instead of lost.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Store, read_sealed, runs, seal};
use crate::error::{At, Error, Result};
use crate::record::{Blob, Blobs, Data, Digest, File, Stage, Stamp, TableRef};
use crate::table::export::Format;

pub const FOLDER: &str = "artifacts";
const INDEX: &str = "artifacts/.index-v1";
/// A table with more cells than this is written as Parquet.
const MAX_CSV_CELLS: usize = 2_000_000;
/// A file of up to this size is copied through memory.
const SMALL: u64 = 1 << 20;

/// What one file of the view holds.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    File(&'a File),
    Table(&'a TableRef, Format),
}

/// The files that show each of a stage's outputs, by their paths from the project's root.
pub fn layout(stage: &Stage) -> BTreeMap<&str, Vec<(String, Content<'_>)>> {
    let mut taken = HashSet::new();
    let folder = format!("{FOLDER}/{}", path_safe(&stage.name));
    let mut layout = BTreeMap::new();
    for (port, data) in &stage.outputs {
        let name = match data {
            Data::File(file) if !file.name.is_empty() && !taken.contains(&file.name) => file.name.clone(),
            _ => port.clone(),
        };
        let mut files = Vec::new();
        lay_out(format!("{folder}/{}", path_safe(&name)), data, &mut files);
        taken.insert(name);
        layout.insert(port.as_str(), files);
    }
    layout
}

/// The file or folder that shows one of a stage's outputs.
pub fn place(stage: &Stage, port: &str) -> Option<String> {
    match stage.outputs.get(port)? {
        Data::File(_) | Data::Table(_) => layout(stage).remove(port)?.pop().map(|(path, _)| path),
        Data::Dir(_) | Data::Many(_) => Some(format!("{FOLDER}/{}/{port}", path_safe(&stage.name))),
        Data::Absent(_) => None,
    }
}

fn lay_out<'a>(path: String, data: &'a Data, files: &mut Vec<(String, Content<'a>)>) {
    match data {
        Data::File(file) => files.push((path, Content::File(file))),
        Data::Dir(dir) => {
            let inside = |file: &File| file.name.split('/').map(path_safe).collect::<Vec<_>>().join("/");
            files.extend(
                dir.files.iter().map(|file| (format!("{path}/{}", inside(file)), Content::File(file))),
            );
        }
        Data::Table(table) if table.rows() * table.schema.len() > MAX_CSV_CELLS => {
            files.push((path + ".parquet", Content::Table(table, Format::Parquet)));
        }
        Data::Table(table) => files.push((path + ".csv", Content::Table(table, Format::SpreadsheetCsv))),
        Data::Many(members) => {
            members
                .iter()
                .for_each(|(label, member)| lay_out(format!("{path}/{}", path_safe(label)), member, files));
        }
        Data::Absent(_) => {}
    }
}

/// Any text as one step of a path, which cannot lead elsewhere. Different texts stay different.
fn path_safe(name: &str) -> String {
    match name {
        "" | "." | ".." => format!("%{name}"),
        _ if name.len() > 200 => format!(
            "{}%{}",
            path_safe(&name[..name.floor_char_boundary(60)]),
            Digest::of(name.as_bytes()).short()
        ),
        _ if name.contains(['/', '\0']) => name.replace('%', "%25").replace('/', "%2F").replace('\0', "%00"),
        _ => name.to_owned(),
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    pipeline: String,
    files: BTreeMap<String, Written>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Written {
    stage: String,
    /// The digest of the file or table that it shows.
    shows: Digest,
    bytes: Digest,
    stamp: Stamp,
}

/// The view while one process is bringing it up to date.
pub struct View<'a> {
    root: &'a Path,
    store: &'a Store,
    index: Index,
    /// Where edited files go, from the project's root.
    aside: String,
}

/// What an update did.
#[derive(Default)]
pub struct Update {
    /// Every file that shows one of the given stages.
    pub files: Vec<(String, Stamp)>,
    /// Each edited file, and where it is now.
    pub set_aside: Vec<(String, String)>,
}

impl<'a> View<'a> {
    pub fn open(root: &'a Path, store: &'a Store) -> Self {
        let index = read_sealed(&root.join(INDEX)).and_then(|json| serde_json::from_slice(&json).ok());
        let aside =
            format!("{}/edited/{}", runs::FOLDER, jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f"));
        Self { root, store, index: index.unwrap_or_default(), aside }
    }

    /// The pipeline that was last built.
    pub fn pipeline(&self) -> &str {
        &self.index.pipeline
    }

    /// Whether the view shows something else for this stage.
    pub fn differs(&self, stage: &Stage) -> bool {
        let is_new = |(path, content): &(String, Content)| {
            self.index.files.get(path).is_none_or(|was| was.shows != content.digest())
        };
        let layout = layout(stage);
        let folder = format!("{FOLDER}/{}/", path_safe(&stage.name));
        let shown = self
            .index
            .files
            .range(folder.clone()..)
            .take_while(|(path, _)| path.starts_with(&folder))
            .count();
        shown != layout.values().map(Vec::len).sum::<usize>() || layout.values().flatten().any(is_new)
    }

    /// Shows `stages`, and removes the files of every other stage but those in `keep`.
    pub fn update(mut self, pipeline: &str, stages: &[&Stage], keep: &HashSet<&str>) -> Result<Update> {
        let wanted: Vec<(&str, String, Content)> = stages
            .iter()
            .flat_map(|stage| {
                layout(stage)
                    .into_values()
                    .flatten()
                    .map(|(path, content)| (stage.name.as_str(), path, content))
            })
            .collect();
        let paths: HashSet<&String> = wanted.iter().map(|(_, path, _)| path).collect();
        let is_stale =
            |(path, was): &(&String, &Written)| !paths.contains(path) && !keep.contains(was.stage.as_str());
        let stale: Vec<String> =
            self.index.files.iter().filter(is_stale).map(|(path, _)| path.clone()).collect();
        let mut update = Update::default();
        for path in &stale {
            update.set_aside.extend(self.clear(path, None)?);
            self.remove(path);
        }
        let shown: Vec<_> =
            wanted.par_iter().map(|(stage, path, content)| self.show(stage, path, *content)).collect();
        let (mut failure, mut is_changed) = (None, !stale.is_empty() || self.index.pipeline != pipeline);
        for ((_, path, _), shown) in wanted.into_iter().zip(shown) {
            match shown {
                Ok((written, set_aside)) => {
                    update.set_aside.extend(set_aside);
                    update.files.push((path.clone(), written.stamp));
                    let stamp = written.stamp;
                    is_changed |= self.index.files.insert(path, written).is_none_or(|was| was.stamp != stamp);
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if is_changed {
            pipeline.clone_into(&mut self.index.pipeline);
            let sealed = seal(&[&serde_json::to_vec(&self.index).map_err(Error::internal)?]);
            let temporary = self.store.lease()?.scratch_path();
            fs::write(&temporary, sealed).at(INDEX).and_then(|()| self.install(&temporary, INDEX))?;
        }
        failure.map_or(Ok(update), Err)
    }

    fn show(&self, stage: &str, path: &str, content: Content) -> Result<(Written, Option<(String, String)>)> {
        let (shows, full) = (content.digest(), self.root.join(path));
        if let Some(was) =
            self.index.files.get(path).filter(|was| was.shows == shows && Stamp::of(&full) == Some(was.stamp))
        {
            return Ok((was.clone(), None));
        }
        let temporary = self.store.lease()?.scratch_path();
        let bytes =
            self.write(content, &temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary)))?;
        // Nothing can be in the way in a folder that is new.
        let is_new = full.parent().is_some_and(|folder| fs::create_dir(folder).is_ok());
        let set_aside = if is_new { None } else { self.clear(path, Some(bytes))? };
        self.install(&temporary, path)?;
        let stamp = Stamp::new(&fs::metadata(&full).at(path)?);
        Ok((Written { stage: stage.to_owned(), shows, bytes, stamp }, set_aside))
    }

    /// Writes content to a new file, and gives the digest of its bytes.
    fn write(&self, content: Content, to: &Path, shown: &str) -> Result<Digest> {
        match content {
            Content::File(file) => {
                if file.blob.size <= SMALL {
                    fs::write(to, self.store.read(file)?).at(shown)?;
                } else {
                    reflink_copy::reflink_or_copy(self.store.path(file)?, to).at(shown)?;
                }
                if file.executable || file.blob.size > SMALL {
                    fs::set_permissions(
                        to,
                        fs::Permissions::from_mode(if file.executable { 0o755 } else { 0o644 }),
                    )
                    .at(shown)?;
                }
                Ok(file.blob.digest)
            }
            Content::Table(table, format) => {
                self.store.export(table, format, &mut fs::File::create(to).at(shown)?, shown.as_ref())?;
                Ok(Digest::of_file(to).at(shown)?.0)
            }
        }
    }

    /// Sets aside what is at `path`, unless it is what we wrote there, or would write, or keep anyway.
    fn clear(&self, path: &str, incoming: Option<Digest>) -> Result<Option<(String, String)>> {
        let (full, was) = (self.root.join(path), self.index.files.get(path));
        let Some(stamp) = Stamp::of(&full) else { return Ok(None) };
        let is_ours = |(digest, size): (Digest, u64)| match was {
            _ if incoming == Some(digest) => true,
            Some(was) => was.bytes == digest,
            None => self.store.has(&Blob { digest, size }),
        };
        if was.is_some_and(|was| was.stamp == stamp) || Digest::of_file(&full).is_ok_and(is_ours) {
            return Ok(None);
        }
        let aside = format!("{}{}", self.aside, &path[FOLDER.len()..]);
        self.install(&full, &aside)?;
        Ok(Some((path.to_owned(), aside)))
    }

    /// Moves a file to `path`, across file systems if need be.
    fn install(&self, from: &Path, path: &str) -> Result<()> {
        let to = self.root.join(path);
        let moved = fs::rename(from, &to).or_else(|_| {
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(from, &to)
        });
        let copied = || {
            let beside = PathBuf::from(format!("{}.partial", to.display()));
            fs::copy(from, &beside)
                .and_then(|_| fs::rename(&beside, &to))
                .and_then(|()| fs::remove_file(from))
        };
        moved
            .or_else(
                |error| {
                    if error.kind() == std::io::ErrorKind::CrossesDevices { copied() } else { Err(error) }
                },
            )
            .at(path)
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&mut self, path: &str) {
        self.index.files.remove(path);
        let _ = fs::remove_file(self.root.join(path));
        let mut folders =
            Path::new(path).ancestors().skip(1).take_while(|folder| *folder != Path::new(FOLDER));
        let _ = folders.try_for_each(|folder| fs::remove_dir(self.root.join(folder)));
    }
}

impl Content<'_> {
    /// The digest that the file at `path`, which shows this, should have.
    pub fn file_digest(&self, blobs: &dyn Blobs, path: &str) -> Result<Digest> {
        match *self {
            Self::File(file) => Ok(file.blob.digest),
            Self::Table(table, format) => {
                let mut hasher = blake3::Hasher::new();
                blobs.export(table, format, &mut hasher, path.as_ref())?;
                Ok(hasher.finalize().into())
            }
        }
    }

    fn digest(&self) -> Digest {
        match self {
            Self::File(file) if file.executable => Digest::of_json(file),
            Self::File(file) => file.blob.digest,
            Self::Table(table, _) => Digest::of_json(table),
        }
    }
}
