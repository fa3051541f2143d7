//! A disposable memo of the last build, from which a build with nothing to do is answered.
//!
//! It lists every path that the build's outcome rests on, with one digest of all their stamps.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Store, read_sealed};
use crate::error::{Error, Result};
use crate::record::{Digest, Stamp};

const MEMO: &str = "last-build";
const NODES: &str = "last-build-nodes";
/// Fewer paths than this are checked sooner than a thread starts.
const PATHS_PER_THREAD: usize = 400;

/// A path from the project's root, and what was there.
pub type Watched = (String, Option<Stamp>);

#[derive(Serialize, Deserialize)]
pub struct LastBuild {
    /// The digest of the program and of what it was asked.
    pub call: Digest,
    pub run: String,
    pub nodes: usize,
    /// The digest of each environment variable that a key holds.
    pub variables: BTreeMap<String, Option<Digest>>,
    /// The digest of what each probe printed.
    pub probes: BTreeMap<String, Digest>,
    /// The warnings and figures that closed the build.
    pub summary: String,
}

impl Store {
    /// The last build, if it answered the same call and none of its files has changed.
    pub fn last_build(&self, root: &Path, call: Digest, cores: Option<usize>) -> Option<LastBuild> {
        let memo = read_sealed(&self.folder.join(MEMO))?;
        let (stamps, rest) = memo.split_first_chunk::<32>()?;
        let (header, paths) = rest.split_at(memchr::memchr(b'\n', rest)?);
        let last = serde_json::from_slice(header).ok().filter(|last: &LastBuild| last.call == call)?;
        let paths: Vec<&str> = str::from_utf8(&paths[1..]).ok()?.split_terminator('\0').collect();
        let folder = std::fs::File::open(root).ok()?;
        let stamp_all =
            |paths: &[&str]| paths.iter().map(|path| Stamp::within(&folder, path)).collect::<Vec<_>>();
        let all_cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if paths.len() > PATHS_PER_THREAD { cores.unwrap_or_else(all_cores) } else { 1 };
        let mut shares = paths.chunks(paths.len().div_ceil(threads).max(PATHS_PER_THREAD));
        let now = std::thread::scope(|scope| {
            let own = shares.next().unwrap_or_default();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || stamp_all(share))).collect();
            let mut all = stamp_all(own);
            all.extend(others.into_iter().flat_map(|thread| thread.join().unwrap_or_default()));
            all
        });
        (digest_of(now.into_iter()).0 == *stamps).then_some(last)
    }

    /// What `build --json` prints for a build that repeats the run `run`.
    pub fn last_build_nodes(&self, run: &str) -> Option<Vec<u8>> {
        read_sealed(&self.folder.join(NODES))?.strip_prefix(run.as_bytes()).map(<[u8]>::to_vec)
    }

    pub fn put_last_build(&self, last: &LastBuild, watched: &[Watched], nodes: &[u8]) -> Result<()> {
        let header = serde_json::to_vec(last).map_err(Error::internal)?;
        let paths: String = watched.iter().flat_map(|(path, _)| [path.as_str(), "\0"]).collect();
        let stamps = digest_of(watched.iter().map(|(_, stamp)| *stamp));
        self.write_sealed(&self.folder.join(NODES), &[last.run.as_bytes(), nodes])?;
        self.write_sealed(&self.folder.join(MEMO), &[&stamps.0, &header, b"\n", paths.as_bytes()])
    }
}

fn digest_of(stamps: impl Iterator<Item = Option<Stamp>>) -> Digest {
    let words = |stamp: Stamp| [stamp.size, stamp.modified as u64, stamp.changed as u64, stamp.inode];
    let words: Vec<[u64; 4]> = stamps.map(|stamp| stamp.map_or([u64::MAX; 4], words)).collect();
    Digest::of(bytemuck::cast_slice(&words))
}
