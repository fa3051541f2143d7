//! Scratch folders, which a quick command hands on to the next.
//!
//! Making and removing a folder takes a disk block and gives it back, which can cost more than a small
//! command does. So a folder is emptied of files and kept, with the folders that held its inputs. Whatever
//! is still spare at the end goes with the rest of the build's temporary files.

use std::collections::BTreeSet;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

const MODE: u32 = 0o700;

static SPARE: Mutex<Vec<(PathBuf, BTreeSet<String>)>> = Mutex::new(Vec::new());

pub struct Scratch {
    path: PathBuf,
    /// The folders inside that this command is to find.
    folders: BTreeSet<String>,
    /// Empty folders from the command before.
    left_over: BTreeSet<String>,
    /// Whether it is handed on, rather than removed.
    pub is_reusable: bool,
}

impl Scratch {
    /// A spare folder from beside `fresh`, or else a new one there.
    pub fn take(fresh: PathBuf) -> io::Result<Self> {
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        let found = spare
            .iter()
            .rposition(|(path, _)| path.parent() == fresh.parent())
            .map(|index| spare.remove(index));
        drop(spare);
        if found.is_none() {
            fs::DirBuilder::new().mode(MODE).create(&fresh)?;
        }
        let (path, left_over) = found.unwrap_or((fresh, BTreeSet::new()));
        Ok(Self { path, folders: BTreeSet::new(), left_over, is_reusable: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a folder whose parent is there, unless it has been made.
    pub fn make_folder(&mut self, folder: &str) -> io::Result<()> {
        if self.folders.insert(folder.to_owned()) && !self.left_over.remove(folder) {
            fs::DirBuilder::new().mode(MODE).create(self.path.join(folder))?;
        }
        Ok(())
    }

    /// The place for a file, cleared of any folder that the command before had there.
    pub fn place_for(&mut self, file: &str) -> io::Result<PathBuf> {
        if self.left_over.contains(file) {
            self.remove_left_over()?;
        }
        Ok(self.path.join(file))
    }

    pub fn remove_left_over(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.left_over)
            .iter()
            .rev()
            .try_for_each(|folder| fs::remove_dir(self.path.join(folder)))
    }

    /// Removes all but the folders that were made for the command, and gives those that are as they were.
    fn empty(&self) -> io::Result<BTreeSet<String>> {
        let (mut kept, mut pending) = (BTreeSet::new(), vec![String::new()]);
        while let Some(prefix) = pending.pop() {
            let folder = self.path.join(&prefix);
            if fs::symlink_metadata(&folder)?.mode() & 0o777 != MODE {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                let name = format!("{prefix}{}", entry.file_name().display());
                if !entry.file_type()?.is_dir() {
                    fs::remove_file(entry.path())?;
                } else if self.folders.contains(&name) {
                    pending.push(format!("{name}/"));
                    kept.insert(name);
                } else {
                    fs::remove_dir_all(entry.path())?;
                }
            }
        }
        Ok(kept)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_reusable
            && let Ok(kept) = self.empty()
        {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).push((std::mem::take(&mut self.path), kept));
        } else if fs::remove_dir_all(&self.path).is_err() {
            // The command left a folder that cannot be written to.
            let entries = walkdir::WalkDir::new(&self.path).into_iter().flatten();
            for entry in entries.filter(|entry| entry.file_type().is_dir()) {
                let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(MODE));
            }
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}
