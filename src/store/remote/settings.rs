//! The `remote:` section of a pipeline.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Error, Result};

/// A cache that several checkouts share.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// `s3://bucket/prefix`, `file:///path`, or a folder's path. `--remote` overrides it.
    pub url: Option<String>,
    /// Read results, but publish none.
    pub read_only: bool,
    /// The stages whose licensed outputs may be uploaded; `"*"` for all.
    pub release: Vec<String>,
    /// The address of an S3 server other than Amazon's, such as `https://s3.example.edu`.
    pub endpoint: Option<String>,
    /// The bucket's region.
    pub region: Option<String>,
    /// Without other credentials, ask the cloud's metadata service for some.
    pub cloud_metadata: bool,
    /// The seconds that a request may take, and as many again for each megabyte that it carries.
    #[schemars(range(min = 0.1, max = 3600))]
    pub timeout: f64,
}

impl Default for Settings {
    fn default() -> Self {
        let (url, read_only, release, endpoint, region, cloud_metadata) = Default::default();
        Self { url, read_only, release, endpoint, region, cloud_metadata, timeout: 10.0 }
    }
}

/// Where a remote is.
pub enum Place {
    Folder(PathBuf),
    S3 { bucket: String, prefix: String },
}

impl Place {
    /// Reads a remote's URL. A path is taken from `root`.
    pub fn parse(text: &str, root: &Path) -> Result<Self> {
        let mistake = |cause: &str| {
            Error::usage(format!("the remote's URL {cause}"), "write `s3://bucket/prefix` or `file:///path`")
        };
        if text.trim().is_empty() {
            return Err(mistake("is empty"));
        }
        if !text.split('/').next().is_some_and(|first| first.contains(':')) {
            return Ok(Self::Folder(root.join(text)));
        }
        // The text is not repeated in these messages, since it may hold a secret.
        let url = Url::parse(text).map_err(|error| mistake(&format!("cannot be read: {error}")))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            let remedy =
                "give credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or in ~/.aws/credentials";
            return Err(Error::usage("the remote's URL holds credentials or a query", remedy));
        }
        match (url.scheme(), url.host_str()) {
            ("file", _) => url.to_file_path().map(Self::Folder).map_err(|()| mistake("names a host")),
            ("s3", Some(bucket)) if url.port().is_none() => {
                Ok(Self::S3 { bucket: bucket.to_owned(), prefix: url.path().to_owned() })
            }
            ("s3", None) => Err(mistake("names no bucket")),
            ("s3" | "http" | "https", _) => Err(Error::usage(
                "the remote's URL names a server, not a bucket",
                "write `s3://bucket/prefix`, and give the server in `remote.endpoint` or AWS_ENDPOINT_URL",
            )),
            (scheme, _) => Err(mistake(&format!("has the unknown scheme `{scheme}`"))),
        }
    }
}
