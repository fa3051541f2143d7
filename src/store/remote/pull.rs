//! Takes results and blobs from the remote into the local cache.

use std::fs;
use std::sync::Arc;

use rayon::prelude::*;

use super::bucket::Fault;
use super::{Place, Remote, Settings, locked, name, unusable};
use crate::error::{Error, Result};
use crate::record::{ActionResult, Blob, Digest};
use crate::store::results::decode;
use crate::store::{Store, read_sealed, unseal};

/// The file in the cache that names the remote which its results last came from.
const SIGNPOST: &str = "remote";
const MAX_RECORD: u64 = 1 << 30;

/// What the remote holds under a key.
#[derive(Clone)]
pub enum Record {
    /// The result, and its file without the checksum.
    Whole(Arc<(ActionResult, Vec<u8>)>),
    Damaged,
    Absent,
}

impl Remote {
    pub(super) fn record(&self, key: Digest) -> Record {
        self.records.get(key, || {
            let body = match self.bucket.get(&name("results", key), MAX_RECORD) {
                Ok(sealed) => unseal(sealed),
                Err(Fault::WrongSize) => None,
                Err(fault) => {
                    self.read_failed(&fault);
                    return Record::Absent;
                }
            };
            let whole = body.and_then(|body| Some(Record::Whole(Arc::new((decode(&body, key)?.0, body)))));
            whole.unwrap_or_else(|| {
                self.warn("held a damaged result, which this build did without");
                Record::Damaged
            })
        })
    }

    fn read_failed(&self, fault: &Fault) {
        match fault {
            // S3 also answers so for a missing object, to a reader who may not list the bucket.
            Fault::Denied => {
                self.warn("denied a read; check the credentials, and that they may list the bucket")
            }
            Fault::Broken(_) if self.bucket.abandon() => self.warn(&unusable(fault)),
            _ => {}
        }
    }
}

impl Store {
    /// Starts looking a key up in the remote, so that the answer is here when it is asked for.
    pub fn expect(self: &Arc<Self>, key: Digest) {
        let Some(remote) = self.remote() else { return };
        let store = Arc::downgrade(self);
        remote.readers.spawn_fifo(move || {
            if let Some(store) = store.upgrade().filter(|store| store.local_result(key).is_none()) {
                store.remote().map(|remote| remote.record(key));
            }
        });
    }

    /// The remote's result under a key, which is recorded here too. Its blobs come when they are read.
    pub(in crate::store) fn remote_result(&self, key: Digest) -> Option<ActionResult> {
        let remote = self.remote()?;
        let Record::Whole(record) = remote.record(key) else { return None };
        let (result, body) = record.as_ref();
        if remote.is_suspect() {
            self.gather(&result.blobs()).ok()?;
        }
        let path = self.object_path("results", key);
        if read_sealed(&path).as_ref() != Some(body) {
            self.write_sealed(&path, &[body]).ok()?;
            remote.down.add(1, 0);
        }
        remote.signpost.get_or_init(|| {
            let settings = serde_json::to_vec(&remote.settings).unwrap_or_default();
            // Without it, reading a blob that was left there asks for a build first.
            let _ = self.write_sealed(&self.folder.join(SIGNPOST), &[&settings]);
        });
        Some(result.clone())
    }

    /// Brings here, several at a time, those of the blobs that were left in the remote.
    pub fn gather(&self, blobs: &[Blob]) -> Result<()> {
        let Some(remote) = self.remote() else { return Ok(()) };
        let missing: Vec<&Blob> = blobs.iter().filter(|blob| !self.has(blob)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let lost: Vec<_> =
            remote.readers.install(|| missing.par_iter().filter(|blob| !self.fetch(blob)).collect());
        lost.first().map_or(Ok(()), |blob| Err(Error::Damaged(blob.digest.short())))
    }

    /// Brings a blob here, and says whether that worked.
    pub(in crate::store) fn fetch(&self, blob: &Blob) -> bool {
        let Some(remote) = self.remote.get_or_init(|| self.follow_signpost()) else { return false };
        let is_fetched = remote.fetched.get(blob.digest, || {
            let Err(fault) = self.download(remote, blob) else { return true };
            remote.read_failed(&fault);
            if !matches!(fault, Fault::Broken(_) | Fault::Abandoned) {
                locked(&remote.damaged).insert(blob.digest);
            }
            false
        });
        if is_fetched {
            // Should the local copy be lost, it can be fetched again.
            remote.fetched.forget(blob.digest);
        }
        is_fetched
    }

    fn download(&self, remote: &Remote, blob: &Blob) -> Result<(), Fault> {
        let lease = self.lease().map_err(|error| Fault::Broken(error.to_string()))?;
        lease.reach(blob.digest);
        let temporary = lease.scratch_path();
        let mut file = fs::File::create(&temporary)?;
        let downloaded =
            remote.bucket.download(&name("blobs", blob.digest), blob.size, &mut file).and_then(|()| {
                if Digest::of_file(&temporary)? != (blob.digest, blob.size) {
                    return Err(Fault::Absent);
                }
                remote.down.add(0, blob.size);
                Ok(self.adopt(&file, &temporary, blob)?)
            });
        downloaded.inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    /// For a command that only reads a run: the remote in which the last build left blobs.
    fn follow_signpost(&self) -> Option<Remote> {
        let settings: Settings = serde_json::from_slice(&read_sealed(&self.folder.join(SIGNPOST))?).ok()?;
        let place = Place::parse(settings.url.as_ref()?, self.folder.ancestors().nth(2)?).ok()?;
        Remote::open(&place, Settings { read_only: true, ..settings }, Arc::default()).ok()
    }
}
