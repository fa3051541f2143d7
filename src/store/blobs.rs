//! Bytes by their digest.
//!
//! A blob's modification time carries a mark taken from its digest. Any write in place loses the mark,
//! so one `stat` tells a cache hit whether the blob needs a closer look. Reads always check the digest.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Store, look_again, move_into_place};
use crate::error::{At, Error, Result};
use crate::record::{Blob, Blobs, Digest};

/// The nanoseconds of a blob's modification time.
fn mark(blob: &Blob) -> u32 {
    let [a, b, c, ..] = blob.digest.0;
    (u32::from_le_bytes([a, b, c, 0]) % 999_999 + 1) * 1_000
}

/// Marks a blob's file and makes it read-only, where the file system lets us.
fn finish(file: &fs::File, blob: &Blob) {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let _ = file
        .set_modified(SystemTime::UNIX_EPOCH + Duration::new(now.as_secs().saturating_sub(1), mark(blob)));
    let _ = file.set_permissions(Permissions::from_mode(0o444));
}

impl Store {
    /// Where a blob is kept, if it is.
    pub fn blob_place(&self, blob: &Blob) -> PathBuf {
        self.object_path("blobs", blob.digest)
    }

    /// Whether the blob is here and shows no sign of damage.
    pub fn has(&self, blob: &Blob) -> bool {
        let path = self.blob_place(blob);
        let Ok(metadata) = fs::metadata(&path) else { return false };
        if metadata.len() == blob.size && metadata.mtime_nsec() == i64::from(mark(blob)) {
            return true;
        }
        let is_whole = self.check(blob).is_ok();
        if let (true, Ok(file)) = (is_whole, fs::File::open(&path)) {
            finish(&file, blob);
        }
        is_whole
    }

    /// As [`Self::has`], for a blob that another machine may just have written.
    pub fn has_by_now(&self, blob: &Blob) -> bool {
        self.has(blob) || {
            look_again(&self.blob_place(blob));
            self.has(blob)
        }
    }

    /// Hashes a blob in place.
    fn check(&self, blob: &Blob) -> Result<()> {
        self.verified(blob, Digest::of_file(&self.blob_place(blob)), |(digest, _)| *digest).map(drop)
    }

    /// What was read of a blob, if it is whole. A damaged blob is removed, so that the result which names
    /// it is a miss from now on.
    fn verified<T>(&self, blob: &Blob, read: io::Result<T>, digest: fn(&T) -> Digest) -> Result<T> {
        match read {
            Ok(read) if digest(&read) == blob.digest => return Ok(read),
            // Another thread may be putting it in place just now.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            _ => drop(fs::remove_file(self.blob_place(blob))),
        }
        Err(Error::Damaged(blob.digest.short()))
    }

    pub(super) fn adopt(&self, file: &fs::File, from: &Path, blob: &Blob) -> io::Result<()> {
        finish(file, blob);
        move_into_place(from, &self.blob_place(blob))
    }
}

impl Blobs for Store {
    fn read_blob(&self, blob: &Blob) -> Result<Vec<u8>> {
        let read = || self.verified(blob, fs::read(self.blob_place(blob)), |bytes| Digest::of(bytes));
        read().or_else(|error| if self.fetch(blob) { read() } else { Err(error) })
    }

    fn blob_path(&self, blob: &Blob) -> Result<PathBuf> {
        let was_checked = self.checked.lock().is_ok_and(|checked| checked.contains(&blob.digest));
        if !(was_checked && self.has(blob)) {
            self.check(blob).or_else(|error| if self.fetch(blob) { Ok(()) } else { Err(error) })?;
            self.checked.lock().map_err(Error::internal)?.insert(blob.digest);
        }
        Ok(self.blob_place(blob))
    }

    fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob { digest: Digest::of(bytes), size: bytes.len() as u64 };
        self.lease()?.reach(blob.digest);
        if !self.has(&blob) {
            let temporary = self.lease()?.scratch_path();
            let written = fs::File::create(&temporary).and_then(|mut file| {
                file.write_all(bytes)?;
                self.adopt(&file, &temporary, &blob)
            });
            written.inspect_err(|_| drop(fs::remove_file(&temporary))).at(&self.folder)?;
        }
        Ok(blob)
    }

    fn put_path(&self, path: &Path) -> Result<Blob> {
        // A file with another name elsewhere could be changed through that name, so it is copied.
        let metadata = fs::symlink_metadata(path).at(path)?;
        if !metadata.is_file() || metadata.nlink() > 1 {
            let copy = self.lease()?.scratch_path();
            reflink_copy::reflink_or_copy(fs::canonicalize(path).at(path)?, &copy).at(path)?;
            let blob = self.put_path(&copy);
            let _ = fs::remove_file(&copy);
            return blob;
        }
        let file = fs::File::open(path).at(path)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&file).at(path)?;
        let blob = Blob { digest: hasher.finalize().into(), size: hasher.count() };
        self.lease()?.reach(blob.digest);
        if !self.has(&blob) && self.adopt(&file, path, &blob).is_err() {
            // The file is on another file system, or in a folder that was made read-only.
            let copy = self.lease()?.scratch_path();
            fs::copy(path, &copy)
                .and_then(|_| self.adopt(&fs::File::open(&copy)?, &copy, &blob))
                .at(&self.folder)?;
        }
        Ok(blob)
    }
}
