//! References to content: what flows along the graph's edges. The bytes stay in the store or on disk.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Digest, Stamp, Status};
use crate::error::{Error, Result};
use crate::table::Field;

/// Stored bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub digest: Digest,
    pub size: u64,
}

/// Where a file came from. It never enters a key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// The path as the user knows it.
    pub shown: String,
    /// Where a source lies; sources are not copied into the store.
    pub disk: Option<PathBuf>,
    /// A settled stamp taken when the source was hashed.
    pub stamp: Option<Stamp>,
}

/// One file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    /// Its file name or, inside a [`Dir`], its path from there.
    pub name: String,
    pub blob: Blob,
    /// For a source inside the project, its path from the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
    #[serde(skip)]
    pub origin: Option<Arc<Origin>>,
}

impl File {
    /// A file whose bytes are in the store.
    pub fn new(name: impl Into<String>, blob: Blob) -> Self {
        Self { name: name.into(), blob, path: None, executable: false, origin: None }
    }

    /// What to call the file in a message.
    pub fn shown(&self) -> &str {
        self.origin.as_ref().map_or(&self.name, |origin| &origin.shown)
    }

    /// Where the file lies, if it is a source.
    pub fn disk(&self) -> Option<&PathBuf> {
        self.origin.as_ref()?.disk.as_ref()
    }
}

/// A folder's files at every depth, or the matches of a glob.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dir {
    /// In order of name.
    pub files: Vec<File>,
    /// For a source folder inside the project, its path from the project's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Whether these are a glob's matches, which a command receives one by one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub glob: bool,
}

impl Dir {
    pub fn new(mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Self { files, path: None, glob: false }
    }

    pub fn get(&self, name: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.name.as_str().cmp(name)).ok().map(|index| &self.files[index])
    }
}

/// One stored piece of a table: a year's rows, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub year: Option<i32>,
    pub rows: usize,
    pub blob: Blob,
}

/// A stored table. Only the parts that a node is handed enter its key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableRef {
    pub schema: Arc<[Field]>,
    /// In order of year.
    pub parts: Vec<Part>,
}

impl TableRef {
    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.rows).sum()
    }

    /// The years that have rows.
    pub fn years(&self) -> Vec<i32> {
        self.parts.iter().filter_map(|part| part.year).collect()
    }

    /// The same table with only the years that pass `keep`.
    #[must_use]
    pub fn only(&self, keep: impl Fn(i32) -> bool) -> Self {
        let parts = self.parts.iter().filter(|part| part.year.is_some_and(&keep)).copied().collect();
        Self { schema: self.schema.clone(), parts }
    }
}

/// The value of an input or output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    File(File),
    Dir(Arc<Dir>),
    /// A table, or metrics, which are a table of a fixed shape.
    Table(TableRef),
    /// A list of inputs, a stage's branches, or an output under each variant, each with its label.
    Many(Vec<(String, Data)>),
    /// Nothing, because its stage was skipped, blocked or degenerate.
    Absent(Status),
}

impl Data {
    /// One digest for the whole value. For a file it is the digest of its bytes.
    pub fn digest(&self) -> Digest {
        match self {
            Self::File(file) => file.blob.digest,
            other => Digest::of_json(other),
        }
    }

    pub fn as_file(&self) -> Result<&File> {
        if let Self::File(file) = self { Ok(file) } else { Err(self.is_not("a file")) }
    }

    pub fn as_dir(&self) -> Result<&Dir> {
        if let Self::Dir(dir) = self { Ok(dir) } else { Err(self.is_not("a folder")) }
    }

    pub fn as_table(&self) -> Result<&TableRef> {
        if let Self::Table(table) = self { Ok(table) } else { Err(self.is_not("a table")) }
    }

    /// The members of a collection with their labels; anything else is its own only member.
    pub fn members(&self) -> Vec<(&str, &Self)> {
        match self {
            Self::Many(members) => members.iter().map(|(label, data)| (label.as_str(), data)).collect(),
            other => vec![("", other)],
        }
    }

    /// Why there is nothing here or in a member, if so.
    pub fn absence(&self) -> Option<&Status> {
        match self {
            Self::Absent(status) => Some(status),
            Self::Many(members) => members.iter().find_map(|(_, data)| data.absence()),
            _ => None,
        }
    }

    /// Every file in the value.
    pub fn files(&self) -> Vec<&File> {
        match self {
            Self::File(file) => vec![file],
            Self::Dir(dir) => dir.files.iter().collect(),
            Self::Many(members) => members.iter().flat_map(|(_, data)| data.files()).collect(),
            Self::Table(_) | Self::Absent(_) => Vec::new(),
        }
    }

    /// Every blob in the value.
    pub fn blobs(&self) -> Vec<Blob> {
        match self {
            Self::Table(table) => table.parts.iter().map(|part| part.blob).collect(),
            Self::Many(members) => members.iter().flat_map(|(_, data)| data.blobs()).collect(),
            other => other.files().iter().map(|file| file.blob).collect(),
        }
    }

    fn is_not(&self, wanted: &str) -> Error {
        let found = match self {
            Self::File(_) => "a file".to_owned(),
            Self::Dir(_) => "a folder".to_owned(),
            Self::Table(_) => "a table".to_owned(),
            Self::Many(_) => "a collection".to_owned(),
            Self::Absent(status) => format!("nothing ({status})"),
        };
        Error::failed(format!("{wanted} is needed, but this is {found}"), "check what is wired to this stage")
    }
}
