//! A cache that several checkouts share, laid out like the local one.
//!
//! A result is taken from it at once, and a blob only when it is read. Blobs go up before the result
//! that names them. Whatever goes wrong there is a miss and a warning. Logs and memos never go up,
//! since nothing says what they hold.

mod bucket;
mod pull;
mod push;
mod s3;
mod settings;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use bucket::{Bucket, Fault};
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use settings::{Place, Settings};

use super::{FORMAT, object_name};
use crate::error::counted;
use crate::record::Digest;

/// How many requests of each kind wait on the network at once.
const READERS: usize = 16;
const WRITERS: usize = 8;

pub struct Remote {
    settings: Settings,
    bucket: Bucket,
    readers: ThreadPool,
    writers: ThreadPool,
    /// Each queued upload holds a clone.
    uploads: Arc<()>,
    /// What the remote holds under each key that was looked up.
    records: OnceEach<pull::Record>,
    fetched: OnceEach<bool>,
    sent: OnceEach<bool>,
    /// The results that were queued for upload, each with whether damage had been seen by then.
    offered: Mutex<HashSet<(Digest, bool)>>,
    /// The blobs that it should hold, and does not hold whole.
    damaged: Mutex<HashSet<Digest>>,
    is_writable: AtomicBool,
    /// Set once the cache says where its missing blobs are.
    signpost: OnceLock<()>,
    down: Traffic,
    up: Traffic,
    warnings: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct Traffic {
    results: AtomicU64,
    bytes: AtomicU64,
}

/// What a build has to say of its remote.
pub struct Account {
    /// How much travelled, if anything did.
    pub traffic: Option<String>,
    pub warnings: Vec<String>,
}

impl Remote {
    /// Sends no request yet. The error is a warning for the user. Setting `stop` ends every request.
    pub fn open(place: &Place, settings: Settings, stop: Arc<AtomicBool>) -> Result<Self, String> {
        let pool = |threads| {
            ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .map_err(|error| Fault::Broken(error.to_string()))
        };
        let opened = Bucket::open(place, &settings, stop)
            .and_then(|bucket| Ok((bucket, pool(READERS)?, pool(WRITERS)?)));
        let (bucket, readers, writers) = opened.map_err(|fault| about(&settings, &unusable(&fault)))?;
        let (uploads, records, fetched, sent, offered, damaged, signpost, down, up, warnings) =
            Default::default();
        let is_writable = AtomicBool::new(!settings.read_only);
        Ok(Self {
            settings,
            bucket,
            readers,
            writers,
            uploads,
            records,
            fetched,
            sent,
            offered,
            damaged,
            is_writable,
            signpost,
            down,
            up,
            warnings,
        })
    }

    /// Waits for the uploads.
    pub fn close(&self) -> Account {
        while Arc::strong_count(&self.uploads) > 1 {
            std::thread::sleep(Duration::from_millis(2));
        }
        let is_unexplained = self.bucket.is_abandoned() && locked(&self.warnings).is_empty();
        if is_unexplained && !self.settings.read_only {
            self.warn("may lack some results after this interruption; the next build publishes them");
        }
        let damaged = locked(&self.damaged).len();
        if damaged > 0 {
            self.warn(&format!(
                "had {} missing or damaged, which this build did without",
                counted(damaged, "object")
            ));
        }
        let phrases: Vec<String> =
            [self.down.phrase("read"), self.up.phrase("published")].into_iter().flatten().collect();
        Account {
            traffic: (!phrases.is_empty()).then(|| format!("remote: {}", phrases.join(", "))),
            warnings: locked(&self.warnings).iter().cloned().collect(),
        }
    }

    fn warn(&self, what: &str) {
        locked(&self.warnings).insert(about(&self.settings, what));
    }

    /// Whether a blob has let us down. From then on no result is taken on trust.
    fn is_suspect(&self) -> bool {
        !locked(&self.damaged).is_empty() || self.bucket.is_abandoned()
    }
}

impl Traffic {
    fn add(&self, results: u64, bytes: u64) {
        self.results.fetch_add(results, Ordering::Relaxed);
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    fn phrase(&self, verb: &str) -> Option<String> {
        let (results, bytes) = (self.results.load(Ordering::Relaxed), self.bytes.load(Ordering::Relaxed));
        (results + bytes > 0).then(|| {
            format!("{verb} {} ({})", counted(results as usize, "result"), indicatif::DecimalBytes(bytes))
        })
    }
}

fn about(settings: &Settings, what: &str) -> String {
    format!("the remote {} {what}", settings.url.as_deref().unwrap_or_default())
}

fn unusable(fault: &Fault) -> String {
    format!("cannot be read ({}), so the build went on without it", fault.reason())
}

/// An object's name in the remote.
fn name(kind: &str, digest: Digest) -> String {
    format!("{FORMAT}/{}", object_name(kind, digest))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Work that is done once for each digest, however many threads ask.
struct OnceEach<T>(Mutex<HashMap<Digest, Arc<OnceLock<T>>>>);

impl<T> Default for OnceEach<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> OnceEach<T> {
    fn get(&self, digest: Digest, work: impl FnOnce() -> T) -> T {
        let cell = locked(&self.0).entry(digest).or_default().clone();
        cell.get_or_init(work).clone()
    }

    fn forget(&self, digest: Digest) {
        locked(&self.0).remove(&digest);
    }
}
