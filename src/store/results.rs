//! Results by the key of their action. A result's file holds a checksum, the result, and the action, a line each.

use super::{Store, read_sealed};
use crate::error::{Error, Result};
use crate::record::{ActionResult, Digest};

impl Store {
    /// The result recorded under a key, whether or not its blobs are still here.
    pub fn recorded(&self, key: Digest) -> Option<ActionResult> {
        decode(&read_sealed(&self.object_path("results", key))?, key)
    }

    /// The result under a key, if all of it can be had.
    pub fn result(&self, key: Digest) -> Option<ActionResult> {
        self.recorded(key).filter(|result| self.is_whole(result))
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
        let encoded = serde_json::to_vec(&result).map_err(Error::internal)?;
        self.write_sealed(&self.object_path("results", key), &[&encoded, b"\n", action])?;
        Ok(result)
    }
}

const NONDETERMINISTIC: &str =
    "not deterministic: it ran twice on the same inputs and gave different outputs";

/// The result in an unsealed file, if that file is the one for `key`.
fn decode(body: &[u8], key: Digest) -> Option<ActionResult> {
    let (result, action) = body.split_at(memchr::memchr(b'\n', body)?);
    (Digest::of(&action[1..]) == key).then(|| serde_json::from_slice(result).ok())?
}
