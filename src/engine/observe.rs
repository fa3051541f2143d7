//! What a build learns from its surroundings other than files: environment variables and tool probes.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{At, Error, Result};
use crate::record::Digest;

#[derive(Default)]
pub struct Observed {
    pub variables: BTreeMap<String, Option<Digest>>,
    /// What each probe printed.
    pub probes: BTreeMap<String, String>,
}

/// The digest of a variable's value. The value itself may be a secret, and goes nowhere.
pub fn variable(name: &str) -> Option<Digest> {
    let value = std::env::var_os(name)?;
    Some(Digest(blake3::derive_key("rtml-make environment variable", value.as_encoded_bytes())))
}

/// What a shell command prints on either stream, in the project's root.
pub fn probe(root: &Path, command: &str) -> Result<String> {
    let output =
        Command::new("sh").args(["-c", command]).current_dir(root).stdin(Stdio::null()).output().at("sh")?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        let cause = format!("the probe `{command}` failed ({}): {}", output.status, printed.trim());
        return Err(Error::failed(cause, "install the tool, or correct the probe"));
    }
    Ok(printed)
}
