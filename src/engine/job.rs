//! One action, and how it is executed: here, or by an executor on another machine.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::error::{Error, Result};
use crate::record::{
    Action, ActionResult, Blob, Blobs, Context, Data, Digest, File, Host, Resources, Rule, Stamp,
};
use crate::store::Store;
use crate::store::lease::Lease;

/// The release that is running.
pub const MADE_BY: &str = concat!("rtml-make ", env!("CARGO_PKG_VERSION"));

/// An action that is ready to run.
pub struct Job {
    /// The name of the first node that asked for it.
    pub name: String,
    pub key: Digest,
    pub action: Action,
    pub rule: Arc<dyn Rule>,
    pub resources: Resources,
    /// Its rough time in seconds.
    pub cost: f64,
    /// Whether it goes to the executor, if there is one.
    pub for_cluster: bool,
}

/// Takes a job's stored result, or its failure.
pub type Done = Box<dyn FnOnce(Result<ActionResult>) + Send>;

/// Runs jobs elsewhere, on the same store.
pub trait Executor: Send + Sync {
    /// Starts a job without waiting for it. `done` is called once.
    fn submit(&self, job: Arc<Job>, done: Done);

    /// Stops every job that was submitted and has not ended.
    fn cancel(&self);
}

/// Where jobs run.
pub struct Site {
    pub root: PathBuf,
    pub store: Arc<Store>,
    pub stop: Arc<AtomicBool>,
}

struct SiteHost<'a> {
    site: &'a Site,
    lease: &'a Lease,
}

impl Host for SiteHost<'_> {
    fn blobs(&self) -> &dyn Blobs {
        self.site.store.as_ref()
    }

    fn recall(&self, key: Digest) -> Option<Vec<u8>> {
        self.site.store.recall(key)
    }

    fn remember(&self, key: Digest, bytes: &[u8]) {
        // A memo only saves work, so failing to keep one is no failure.
        let _ = self.site.store.remember(key, bytes);
    }

    fn scratch_path(&self) -> PathBuf {
        self.lease.scratch_path()
    }

    fn project_root(&self) -> &Path {
        &self.site.root
    }

    fn stopping(&self) -> bool {
        self.site.stop.load(Ordering::Relaxed)
    }
}

impl Job {
    /// The blobs that its inputs name in the store. Sources are read where they lie.
    pub fn stored_inputs(&self) -> Vec<Blob> {
        let inputs = || self.action.inputs.values();
        let sources: HashSet<Blob> = inputs()
            .flat_map(Data::files)
            .filter(|file| file.disk().is_some())
            .map(|file| file.blob)
            .collect();
        inputs().flat_map(Data::blobs).filter(|blob| !sources.contains(blob)).collect()
    }

    /// Runs the action and stores its result. A failure stores nothing.
    pub fn execute(&self, site: &Site) -> Result<ActionResult> {
        if site.store.remote().is_some() {
            site.store.gather(&self.stored_inputs())?;
        }
        let host = SiteHost { site, lease: site.store.lease()? };
        let mut node = Context {
            action: &self.action,
            host: &host,
            resources: &self.resources,
            result: ActionResult::default(),
        };
        let started = Instant::now();
        let outcome = contain_panic(|| self.rule.run(&mut node));
        // Checked even after a failure, which a file that was being written may have caused.
        if let Some(changed) =
            self.action.inputs.values().flat_map(Data::files).find(|file| has_changed(file))
        {
            return Err(Error::SourceChanged(changed.shown().to_owned()));
        }
        outcome?;
        let seconds = (started.elapsed().as_secs_f64() * 1e4).round() / 1e4;
        site.store.put_result(
            &self.action.encode(),
            ActionResult { seconds, made_by: MADE_BY.to_owned(), ..node.result },
        )
    }
}

/// Turns a rule's panic into the failure of its node, so that the rest of the build is recorded.
pub(super) fn contain_panic(work: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::internal("the rule stopped unexpectedly")))
}

/// Whether a source no longer holds the bytes that were hashed.
fn has_changed(file: &File) -> bool {
    let Some(disk) = file.disk() else { return false };
    let stamp = file.origin.as_ref().and_then(|origin| origin.stamp);
    (stamp.is_none() || stamp != Stamp::of(disk))
        && !Digest::of_file(disk).is_ok_and(|(digest, _)| digest == file.blob.digest)
}
