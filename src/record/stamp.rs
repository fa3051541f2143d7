//! What the file system says of a file, used to avoid hashing it again.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;

/// A file's size, times (in nanoseconds) and inode. No program can set `changed`, so an edit that
/// restores the size and the modification time still shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub inode: u64,
}

impl Stamp {
    pub fn new(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }

    /// The stamp of whatever is at `path`, following links.
    pub fn of(path: &Path) -> Option<Self> {
        std::fs::metadata(path).ok().map(|metadata| Self::new(&metadata))
    }

    /// As [`Self::of`], for a path from an open folder, which is quicker.
    // The fields of `stat` have other types on other systems.
    #[allow(clippy::unnecessary_cast)]
    pub fn within(folder: &std::fs::File, path: &str) -> Option<Self> {
        let stat = rustix::fs::statat(folder, path, rustix::fs::AtFlags::empty()).ok()?;
        Some(Self {
            size: stat.st_size as u64,
            modified: nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            inode: stat.st_ino as u64,
        })
    }

    /// Whether any edit after `now` must change this stamp. File clocks tick coarsely, so a file written
    /// during the current tick can be written again unnoticed.
    pub fn settled_by(&self, now: i64) -> bool {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        self.changed.saturating_add(tick) <= now
    }
}

fn nanoseconds(seconds: i64, rest: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(rest)
}
