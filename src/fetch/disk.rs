//! The downloads on disk: written whole or not at all, and hashed again only when they may have changed.

use std::fs;
use std::io::Write;
use std::path::Path;

use crate::error::{At, Error, Result};
use crate::record::{Digest, Stamp};
use crate::store::Store;
use crate::store::stamps::Stamps;

/// Replaces a file in one step, and waits until it is on disk: a download cannot be rebuilt.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut name = std::ffi::OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    let part = path.with_file_name(name).with_added_extension("part");
    make_folder_of(path)?;
    fs::File::create(&part).and_then(|mut file| file.write_all(bytes)).at(&part)?;
    move_into_place(&part, path)
}

pub fn move_into_place(part: &Path, path: &Path) -> Result<()> {
    fs::File::open(part).and_then(|file| file.sync_all()).and_then(|()| fs::rename(part, path)).at(path)
}

pub fn make_folder_of(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).at(folder))
}

/// The digests of the downloads.
pub struct Digests<'a> {
    root: &'a Path,
    known: Stamps,
    learned: bool,
}

impl<'a> Digests<'a> {
    pub fn recall(root: &'a Path) -> Self {
        let known = Store::open(root).recall(key()).and_then(|json| serde_json::from_slice(&json).ok());
        Self { root, known: known.unwrap_or_default(), learned: false }
    }

    /// None if there is no such file.
    pub fn of(&mut self, path: &str) -> Result<Option<Digest>> {
        let (disk, now) = (self.root.join(path), jiff::Timestamp::now().as_nanosecond() as i64);
        let Some(stamp) = Stamp::of(&disk) else { return Ok(None) };
        if let Some(&(_, digest)) = self.known.get(path).filter(|(known, _)| *known == stamp) {
            return Ok(Some(digest));
        }
        let (digest, _) = Digest::of_file(&disk).at(path)?;
        if stamp.settled_by(now) {
            self.known.insert(path.to_owned(), (stamp, digest));
            self.learned = true;
        }
        Ok(Some(digest))
    }

    pub fn remember(&self) -> Result<()> {
        if !self.learned {
            return Ok(());
        }
        Store::open(self.root).remember(key(), &serde_json::to_vec(&self.known).map_err(Error::internal)?)
    }
}

fn key() -> Digest {
    Digest::of(b"the stamps of downloads, format 1")
}
