//! Results by the key of their action. A result's file holds a checksum, the result, and the action, a line each.

use super::{Store, look_again, read_sealed};
use crate::error::Result;
use crate::record::{ActionResult, Digest};

impl Store {
    /// The result recorded under a key, whether or not its blobs are still here.
    pub fn recorded(&self, key: Digest) -> Option<ActionResult> {
        decode(&read_sealed(&self.object_path("results", key))?, key).map(|(result, _)| result)
    }

    /// The result under a key, if all of it can be had, here or from the remote.
    pub fn result(&self, key: Digest) -> Option<ActionResult> {
        self.local_result(key).or_else(|| self.remote_result(key))
    }

    /// The result under a key, if all of it is here.
    pub fn local_result(&self, key: Digest) -> Option<ActionResult> {
        self.recorded(key).filter(|result| self.is_whole(result))
    }

    /// As [`Self::local_result`], for a result that another machine may just have written.
    pub fn result_by_now(&self, key: Digest) -> Option<ActionResult> {
        look_again(&self.object_path("results", key));
        self.recorded(key).filter(|result| result.blobs().iter().all(|blob| self.has_by_now(blob)))
    }

    fn is_whole(&self, result: &ActionResult) -> bool {
        result.blobs().iter().all(|blob| self.has(blob))
    }

    /// Stores the result of an encoded action, and gives back the one that stands: the first writer wins.
    /// A second result that differs is reported in a warning.
    pub fn put_result(&self, action: &[u8], mut result: ActionResult) -> Result<ActionResult> {
        let key = Digest::of(action);
        if let Some(first) = self.recorded(key) {
            let differs = first.value_digest() != result.value_digest();
            let stands = self.is_whole(&first);
            if stands {
                result = first;
            }
            if differs && !result.warnings.iter().any(|warning| warning == NONDETERMINISTIC) {
                result.warnings.push(NONDETERMINISTIC.to_owned());
            } else if stands {
                return Ok(result);
            }
        }
        self.write_sealed(&self.object_path("results", key), &[&encode(&result, action)])?;
        Ok(result)
    }
}

const NONDETERMINISTIC: &str =
    "not deterministic: it ran twice on the same inputs and gave different outputs";

pub(super) fn encode(result: &ActionResult, action: &[u8]) -> Vec<u8> {
    [&serde_json::to_vec(result).expect("a result is plain data"), &b"\n"[..], action].concat()
}

/// The result and the encoded action in an unsealed file, if that file is the one for `key`.
pub(super) fn decode(body: &[u8], key: Digest) -> Option<(ActionResult, &[u8])> {
    let (result, action) = body.split_at(memchr::memchr(b'\n', body)?);
    let action = Some(&action[1..]).filter(|action| Digest::of(action) == key)?;
    Some((serde_json::from_slice(result).ok()?, action))
}
