//! How processes that share a store see each other, without `flock`.
//!
//! Each has a folder under `leases/` for its temporary files, and in it a journal of the keys that it
//! uses, which it touches as a heartbeat. A claim on a node is a link that names the claimant's lease.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use super::make_folder;
use crate::error::{At, Result};
use crate::record::{Digest, Stamp};

const JOURNAL: &str = "journal";
const HEARTBEAT: Duration = Duration::from_secs(2);
/// After this long without a heartbeat, a process that we cannot ask about loses its claims.
const CLAIMS_LAPSE: Duration = Duration::from_secs(20);
/// After this long, it is taken to be gone.
const LEASE_LAPSES: Duration = Duration::from_secs(24 * 3600);

/// The same for processes that can see each other's ids.
static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    Digest::of(format!("{host} {:?}", fs::read_link("/proc/self/ns/pid").ok()).as_bytes()).short()
});

/// This process's part of the store. It is removed on drop, or by a later process if this one is killed.
pub struct Lease {
    cache: PathBuf,
    name: String,
    folder: PathBuf,
    journal: Arc<fs::File>,
    scratch_count: AtomicU64,
}

/// The right to run one node. Others wait for its result until this is dropped or its process ends.
pub struct Claim(Option<PathBuf>);

/// Another process's lease.
pub struct Holder {
    pub folder: PathBuf,
}

impl Lease {
    pub(super) fn take(cache: &Path) -> Result<Self> {
        for holder in holders(cache).into_iter().filter(Holder::is_gone) {
            remove_tree(&holder.folder);
        }
        let name = format!("{}-{}-{}", *MACHINE, std::process::id(), jiff::Timestamp::now().as_nanosecond());
        let folder = cache.join("leases").join(&name);
        make_folder(&folder).and_then(|()| make_folder(&cache.join("claims"))).at(cache)?;
        let journal =
            Arc::new(fs::File::options().create(true).append(true).open(folder.join(JOURNAL)).at(cache)?);
        let beating = Arc::downgrade(&journal);
        std::thread::spawn(move || {
            while beating.upgrade().map(|journal| journal.set_modified(SystemTime::now())).is_some() {
                std::thread::sleep(HEARTBEAT);
            }
        });
        Ok(Self { cache: cache.to_owned(), name, folder, journal, scratch_count: AtomicU64::new(0) })
    }

    /// A path that nothing is at, on the store's file system.
    pub fn scratch_path(&self) -> PathBuf {
        self.folder.join(self.scratch_count.fetch_add(1, Ordering::Relaxed).to_string())
    }

    /// Tells the collector that this process may use the result under `key`.
    pub fn reach(&self, key: Digest) {
        // Should this fail and the result be collected, the build notices and makes it again.
        let _ = self.journal.as_ref().write_all(&key.0);
    }

    /// The time by the file system's own clock, which may be another machine's, in nanoseconds.
    pub fn now(&self) -> i64 {
        let _ = self.journal.set_modified(SystemTime::now());
        self.journal.metadata().map_or(0, |metadata| Stamp::new(&metadata).changed)
    }

    /// None while another live process holds the claim.
    pub fn claim(&self, name: &str) -> Option<Claim> {
        let path = self.cache.join("claims").join(name);
        for _ in 0..2 {
            match symlink(&self.name, &path) {
                Ok(()) => return Some(Claim(Some(path))),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let holder = fs::read_link(&path)
                        .map(|lease| Holder { folder: self.cache.join("leases").join(lease) });
                    match holder {
                        Ok(holder) if !holder.is_gone() && holder.silence() < CLAIMS_LAPSE => return None,
                        Err(error) if error.kind() == ErrorKind::NotFound => return None,
                        _ => drop(fs::remove_file(&path)),
                    }
                }
                Err(_) => break,
            }
        }
        // Claims only save work, so where none can be made the node just runs.
        Some(Claim(None))
    }

    /// Waits for a claim.
    pub fn wait_for(&self, name: &str) -> Claim {
        loop {
            if let Some(claim) = self.claim(name) {
                return claim;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        remove_tree(&self.folder);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

/// Every lease in the cache at this path.
pub fn holders(cache: &Path) -> Vec<Holder> {
    let entries = fs::read_dir(cache.join("leases")).into_iter().flatten().flatten();
    entries.map(|entry| Holder { folder: entry.path() }).collect()
}

impl Holder {
    /// The machine, process id and starting time in the lease's name.
    fn identity(&self) -> Option<(&str, i32, i128)> {
        let mut parts = self.folder.file_name()?.to_str()?.split('-');
        Some((parts.next()?, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
    }

    /// When the lease was taken.
    pub fn started(&self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_nanosecond(self.identity()?.2).ok()
    }

    /// Whether its process has certainly ended.
    pub fn is_gone(&self) -> bool {
        match self.identity() {
            Some((machine, process, _)) => {
                (machine == *MACHINE && !is_running(process)) || self.silence() > LEASE_LAPSES
            }
            None => true,
        }
    }

    /// The keys of the results that it has used so far.
    pub fn reached(&self) -> Vec<Digest> {
        let journal = fs::read(self.folder.join(JOURNAL)).unwrap_or_default();
        journal.as_chunks::<32>().0.iter().copied().map(Digest).collect()
    }

    fn silence(&self) -> Duration {
        let metadata = fs::metadata(self.folder.join(JOURNAL)).or_else(|_| fs::metadata(&self.folder));
        metadata
            .and_then(|metadata| metadata.modified())
            .map_or(Duration::MAX, |beat| beat.elapsed().unwrap_or_default())
    }
}

fn is_running(process: i32) -> bool {
    // A killed process answers signals until its parent reaps it.
    let stat = fs::read_to_string(format!("/proc/{process}/stat"));
    let is_zombie =
        stat.is_ok_and(|stat| stat.rsplit(") ").next().is_some_and(|state| state.starts_with('Z')));
    let answers = |id| rustix::process::test_kill_process(id) != Err(rustix::io::Errno::SRCH);
    !is_zombie && rustix::process::Pid::from_raw(process.max(0)).is_some_and(answers)
}

fn remove_tree(path: &Path) {
    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}
