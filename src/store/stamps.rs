//! The digests of sources by their stamps, so that an unchanged file is not hashed again. Disposable.

use std::collections::HashMap;

use super::{Store, read_sealed};
use crate::error::{Error, Result};
use crate::record::{Digest, Stamp};

/// Only settled stamps may be kept here.
pub type Stamps = HashMap<String, (Stamp, Digest)>;

impl Store {
    pub fn stamps(&self) -> Stamps {
        read_sealed(&self.folder.join("stamps"))
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    pub fn put_stamps(&self, stamps: &Stamps) -> Result<()> {
        self.write_sealed(
            &self.folder.join("stamps"),
            &[&serde_json::to_vec(stamps).map_err(Error::internal)?],
        )
    }
}
