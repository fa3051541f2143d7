//! Publishes results to the remote in the background.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::bucket::Fault;
use super::pull::Record;
use super::{Remote, locked, name};
use crate::record::{ActionResult, Blob, Blobs, Digest, Node, Outcome, Stage};
use crate::store::results::{decode, encode};
use crate::store::{Store, read_sealed, seal};

/// Sending a smaller blob again costs less than asking whether it is there.
const WORTH_ASKING: u64 = 256 << 10;

impl Remote {
    fn may_hold(&self, node: &Node) -> bool {
        let releases = |stage: &String| stage == "*" || stage == Stage::declared_name(&node.stage);
        node.licensed.is_empty() || self.settings.release.iter().any(releases)
    }

    fn is_writable(&self) -> bool {
        self.is_writable.load(Ordering::Relaxed)
    }

    fn write_failed(&self, fault: &Fault) {
        let remedy = match fault {
            Fault::Abandoned => return,
            Fault::Denied => "check the credentials, or set `remote.read_only`",
            _ => "the next build publishes what is missing",
        };
        if self.is_writable.swap(false, Ordering::Relaxed) {
            self.warn(&format!("cannot be written to ({}); {remedy}", fault.reason()));
        }
    }

    fn is_damaged(&self, blob: &Blob) -> bool {
        locked(&self.damaged).contains(&blob.digest)
    }

    fn compare(&self, node: &str, ours: &ActionResult, theirs: &ActionResult) {
        if ours.value_digest() != theirs.value_digest() {
            self.warn(&format!(
                "holds other outputs for the same inputs of {node}, which is not deterministic"
            ));
        }
    }
}

impl Store {
    /// Queues a node's result for upload, unless it holds licensed rows that the pipeline does not release.
    pub fn publish(self: &Arc<Self>, node: &Node) {
        let has_result = matches!(node.outcome, Outcome::Ran | Outcome::Cached);
        let Some(remote) = self.remote().filter(|remote| has_result && remote.may_hold(node)) else { return };
        let offer = (node.key, remote.is_suspect());
        if !remote.is_writable() || !locked(&remote.offered).insert(offer) {
            return;
        }
        let (store, upload, key, name) = (self.clone(), remote.uploads.clone(), node.key, node.name.clone());
        remote.writers.spawn_fifo(move || {
            if let Some(remote) = store.remote().filter(|remote| remote.is_writable()) {
                store.push(remote, key, &name).unwrap_or_else(|fault| remote.write_failed(&fault));
            }
            drop((store, upload));
        });
    }

    fn push(&self, remote: &Remote, key: Digest, node: &str) -> Result<(), Fault> {
        let body = read_sealed(&self.object_path("results", key)).unwrap_or_default();
        let Some((result, action)) = decode(&body, key) else { return Ok(()) };
        let result = ActionResult { log: None, ..result };
        let is_mending = match remote.record(key) {
            Record::Absent => false,
            Record::Damaged => true,
            Record::Whole(first) if first.0.blobs().iter().any(|blob| remote.is_damaged(blob)) => true,
            Record::Whole(first) => {
                remote.compare(node, &result, &first.0);
                return Ok(());
            }
        };
        if !result.blobs().par_iter().all(|blob| self.send(remote, blob)) {
            return Ok(());
        }
        let (name, sealed) = (name("results", key), seal(&[&encode(&result, action)]));
        let written =
            if is_mending { remote.bucket.put(&name, sealed) } else { remote.bucket.create(&name, sealed) };
        if let Err(Fault::Taken) = written {
            // The first writer wins.
            remote.records.forget(key);
            if let Record::Whole(first) = remote.record(key) {
                remote.compare(node, &result, &first.0);
            }
            return Ok(());
        }
        written.map(|()| remote.up.add(1, 0))
    }

    /// Sees to it that the remote holds a blob, and says whether it does.
    fn send(&self, remote: &Remote, blob: &Blob) -> bool {
        // One that is not here was left in the remote, or has been damaged since it was made.
        if !remote.is_writable() || !self.has(blob) {
            return false;
        }
        remote.sent.get(blob.digest, || {
            let name = name("blobs", blob.digest);
            let is_there = || remote.bucket.size(&name).is_ok_and(|size| size == blob.size);
            if blob.size > WORTH_ASKING && !remote.is_damaged(blob) && is_there() {
                return true;
            }
            let Some(file) = self.blob_path(blob).ok().and_then(|path| fs::File::open(path).ok()) else {
                return false;
            };
            let sent = remote.bucket.upload(&name, blob.size, &file);
            sent.map(|()| remote.up.add(0, blob.size)).inspect_err(|fault| remote.write_failed(fault)).is_ok()
        })
    }
}
