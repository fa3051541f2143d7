//! Plain immutable files under `cache/`, safe for several processes, with no database, daemon or `flock`.
//!
//! Each file is written under a temporary name and renamed: blobs first, then the result that names
//! them. Each is checked when read, and damage is a miss. Nothing here is synced, since nothing here
//! cannot be made again.

pub mod artifacts;
mod blobs;
pub mod gc;
pub mod last_build;
pub mod lease;
pub mod remote;
mod results;
pub mod runs;
pub mod stamps;

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use lease::Lease;
use remote::Remote;

use crate::error::{At, Result};
use crate::record::Digest;

/// The folders in a project that the program fills, and that no source is taken from.
pub const OWN_FOLDERS: [&str; 3] = [CACHE, artifacts::FOLDER, runs::FOLDER];
const CACHE: &str = "cache";
/// The folder inside the cache that holds this format.
const FORMAT: &str = "v1";

pub struct Store {
    folder: PathBuf,
    /// Taken on the first write.
    lease: OnceLock<Lease>,
    /// The blobs that this process has hashed in place.
    checked: Mutex<HashSet<Digest>>,
    /// A build sets it. Otherwise it is looked for only once a blob is found missing.
    remote: OnceLock<Option<Remote>>,
}

impl Store {
    /// The store of the project at `root`. Nothing is made until something is written.
    pub fn open(root: &Path) -> Self {
        let (lease, checked, remote) = Default::default();
        Self { folder: root.join(CACHE).join(FORMAT), lease, checked, remote }
    }

    /// The same store, backed by this remote or by none at all.
    #[must_use]
    pub fn with_remote(self, remote: Option<Remote>) -> Self {
        Self { remote: remote.into(), ..self }
    }

    pub fn remote(&self) -> Option<&Remote> {
        self.remote.get()?.as_ref()
    }

    /// Where the cache keeps its files.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// This process's announcement that it is using the store.
    pub fn lease(&self) -> Result<&Lease> {
        static TAKING: Mutex<()> = Mutex::new(());
        if let Some(lease) = self.lease.get() {
            return Ok(lease);
        }
        let _one_at_a_time = TAKING.lock();
        match self.lease.get() {
            Some(lease) => Ok(lease),
            None => Lease::take(&self.folder).map(|lease| self.lease.get_or_init(|| lease)),
        }
    }

    /// Where the object of a kind (`blobs`, `results` or `memos`) with this digest is kept.
    pub fn object_path(&self, kind: &str, digest: Digest) -> PathBuf {
        self.folder.join(object_name(kind, digest))
    }

    /// Puts a file in place whole, with a checksum in front.
    pub(crate) fn write_sealed(&self, path: &Path, pieces: &[&[u8]]) -> Result<()> {
        let temporary = self.lease()?.scratch_path();
        let written = fs::File::create(&temporary).and_then(|mut file| file.write_all(&seal(pieces)));
        written
            .and_then(|()| move_into_place(&temporary, path))
            .inspect_err(|_| drop(fs::remove_file(&temporary)))
            .at(path)
    }

    /// Work that a rule kept beside the graph.
    pub fn recall(&self, key: Digest) -> Option<Vec<u8>> {
        read_sealed(&self.object_path("memos", key))
    }

    pub fn remember(&self, key: Digest, bytes: &[u8]) -> Result<()> {
        self.write_sealed(&self.object_path("memos", key), &[bytes])
    }
}

fn object_name(kind: &str, digest: Digest) -> String {
    let hex = digest.to_string();
    format!("{kind}/{}/{}", &hex[..2], &hex[2..])
}

/// A line with the digest of the pieces, then the pieces.
fn seal(pieces: &[&[u8]]) -> Vec<u8> {
    let body = pieces.concat();
    [format!("{}\n", Digest::of(&body)).as_bytes(), &body].concat()
}

/// What [`seal`] was given, if it is whole.
fn unseal(mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let (line, body) = sealed.split_at_checked(65)?;
    (line[..64] == *Digest::of(body).to_string().as_bytes()).then(|| {
        sealed.drain(..65);
        sealed
    })
}

pub(crate) fn read_sealed(path: &Path) -> Option<Vec<u8>> {
    unseal(fs::read(path).ok()?)
}

/// Makes an NFS client forget that an object, or its folder, was missing when it last looked.
fn look_again(object: &Path) {
    object.ancestors().skip(1).take(2).for_each(|folder| drop(fs::read_dir(folder)));
}

/// Renames within the cache. Folders are made as needed, and whatever is in the way counts as damage.
fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).or_else(|_| {
        let _ = fs::remove_dir_all(to);
        to.parent().map_or(Ok(()), make_folder)?;
        fs::rename(from, to)
    })
}

/// Makes a folder in the cache, even where a stray file has taken its place.
fn make_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder).or_else(|_| {
        let in_cache = folder.ancestors().take_while(|path| !path.ends_with(CACHE));
        in_cache.filter(|path| path.is_file()).try_for_each(fs::remove_file)?;
        fs::create_dir_all(folder)
    })
}
