//! `downloads.lock`: what each download held when it was made.
//!
//! After a line that gives the format, each line is one file's pin in JSON. A download appends its line at
//! once, so that a fetch which is cut off loses nothing; a later line replaces an earlier one.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::disk::write_whole;
use super::settings::Source;
use crate::error::{At, Error, Result};
use crate::record::Digest;

pub const FILE_NAME: &str = "downloads.lock";
const FIRST_LINE: &str = r#"{"format":1}"#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    /// From the project's root.
    pub path: String,
    pub source: Source,
    /// None if the publisher has no such file.
    pub held: Option<Held>,
    pub licensed: bool,
    pub from: String,
    /// If `from` is a file's path, that file's digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied: Option<Digest>,
    pub fetched: Timestamp,
    /// Set while an update has yet to reach this file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outdated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Held {
    /// Of the file as it is stored, which is what a run's manifest names.
    pub digest: Digest,
    /// Of the publisher's bytes, since another release may compress them differently.
    pub content: Digest,
    pub vintage: String,
}

pub struct Lock {
    path: PathBuf,
    pub pins: BTreeMap<String, Pin>,
    /// Whether a line can be appended to the file as it is.
    appendable: bool,
    appended: bool,
}

impl Lock {
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            text => text.at(FILE_NAME)?,
        };
        let mut pins = BTreeMap::new();
        for (index, line) in
            text.split_inclusive('\n').enumerate().filter(|(_, line)| !line.trim().is_empty())
        {
            let fault = |cause: String| {
                let remedy = "restore it from version control, or delete it to pin the files as they are now";
                Error::input(format!("{FILE_NAME}:{}", index + 1), cause, remedy)
            };
            match serde_json::from_str::<Pin>(line) {
                _ if index == 0 && line.trim() == FIRST_LINE => {}
                _ if index == 0 => return Err(fault("this release cannot read its format".to_owned())),
                Ok(pin) => _ = pins.insert(pin.path.clone(), pin),
                // A fetch was killed while it wrote this line.
                Err(error) if error.is_eof() && !line.ends_with('\n') => {}
                Err(error) => return Err(fault(format!("this is not a pin: {error}"))),
            }
        }
        Ok(Self { path, pins, appendable: text.ends_with('\n'), appended: false })
    }

    /// Adds or replaces a pin, on disk too.
    pub fn pin(&mut self, pin: Pin) -> Result<()> {
        let line = line(&pin);
        self.pins.insert(pin.path.clone(), pin);
        if !self.appendable {
            return self.save();
        }
        self.appended = true;
        let mut file = OpenOptions::new().append(true).open(&self.path).at(FILE_NAME)?;
        file.write_all(line.as_bytes()).at(FILE_NAME)
    }

    /// Whether lines have been appended, which [`Self::save`] would put in order.
    pub fn has_grown(&self) -> bool {
        self.appended
    }

    /// Writes the file afresh, with one line for each pin in order of path.
    pub fn save(&mut self) -> Result<()> {
        let lines: String = self.pins.values().map(line).collect();
        write_whole(&self.path, format!("{FIRST_LINE}\n{lines}").as_bytes())?;
        self.appendable = true;
        Ok(())
    }
}

fn line(pin: &Pin) -> String {
    serde_json::to_string(pin).expect("a pin is plain data") + "\n"
}
