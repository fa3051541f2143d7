//! What a running node can see and give back.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{Action, ActionResult, Blobs, Data, Digest, Dir, File, Metric, Resources, Status, Use};
use crate::error::{Error, Result};
use crate::table::Table;

/// What the engine offers a running node. Nothing here may change the node's outputs.
pub trait Host: Sync {
    fn blobs(&self) -> &dyn Blobs;

    /// Work kept under `key` by [`Self::remember`], if it is still there and whole.
    fn recall(&self, key: Digest) -> Option<Vec<u8>>;

    /// Keeps work beside the graph, where it may be lost or replaced at any time.
    fn remember(&self, key: Digest, bytes: &[u8]);

    /// A fresh path on the store's file system. The caller removes what it makes there.
    fn scratch_path(&self) -> PathBuf;

    /// The project's root, for finding its tools and for naming undeclared files.
    fn project_root(&self) -> &Path;

    /// Whether the build is stopping. A long node should then return [`Error::Interrupted`].
    fn stopping(&self) -> bool;
}

/// One node's action, and its result so far.
pub struct Context<'a> {
    pub action: &'a Action,
    pub host: &'a dyn Host,
    pub resources: &'a Resources,
    pub result: ActionResult,
}

impl<'a> Context<'a> {
    /// The kind of the step that the rule planned.
    pub fn step(&self) -> &'a str {
        &self.action.step
    }

    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        S::deserialize(&self.action.settings).map_err(Error::internal)
    }

    pub fn blobs(&self) -> &'a dyn Blobs {
        self.host.blobs()
    }

    pub fn input(&self, port: &str) -> Result<&'a Data> {
        self.action.inputs.get(port).ok_or_else(|| Error::internal(format!("input `{port}` is not wired")))
    }

    /// An input, unless it is unwired or absent.
    pub fn optional(&self, port: &str) -> Option<&'a Data> {
        self.action.inputs.get(port).filter(|data| !matches!(data, Data::Absent(_)))
    }

    pub fn file(&self, port: &str) -> Result<&'a File> {
        self.input(port)?.as_file()
    }

    pub fn dir(&self, port: &str) -> Result<&'a Dir> {
        self.input(port)?.as_dir()
    }

    pub fn table(&self, port: &str) -> Result<Table> {
        self.blobs().table(self.input(port)?.as_table()?)
    }

    pub fn optional_table(&self, port: &str) -> Result<Option<Table>> {
        self.optional(port).map(|data| self.blobs().table(data.as_table()?)).transpose()
    }

    pub fn metrics(&self, port: &str) -> Result<Vec<Metric>> {
        self.blobs().metrics(self.input(port)?.as_table()?)
    }

    pub fn put(&mut self, output: &str, data: Data) {
        self.result.outputs.insert(output.to_owned(), data);
    }

    /// Gives a file, which has the name `file_name` in `artifacts/`.
    pub fn put_file(&mut self, output: &str, file_name: &str, bytes: &[u8]) -> Result<()> {
        self.put(output, Data::File(File::new(file_name, self.blobs().put(bytes)?)));
        Ok(())
    }

    pub fn put_dir(&mut self, output: &str, files: Vec<File>) {
        self.put(output, Data::Dir(Arc::new(Dir::new(files))));
    }

    /// Gives a table, in a part per year if it has a `year` column. Its rows must be in a fixed order.
    pub fn put_table(&mut self, output: &str, table: &Table) -> Result<()> {
        self.put(output, Data::Table(self.blobs().put_table(table)?));
        Ok(())
    }

    pub fn put_metrics(&mut self, output: &str, metrics: &[Metric]) -> Result<()> {
        self.put_table(output, &Metric::to_table(metrics))
    }

    /// Says that an output was computed from these parts of the inputs alone.
    pub fn uses(&mut self, output: &str, uses: Vec<Use>) {
        self.result.lineage.insert(output.to_owned(), uses);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.result.warnings.push(warning.into());
    }

    /// Marks the result degenerate, skipped or blocked. Outputs that are not given are then absent.
    pub fn set_status(&mut self, status: Status) {
        self.result.status = status;
    }

    /// Records which of its publisher's editions an input file is.
    pub fn vintage(&mut self, file: &File, vintage: impl Into<String>) {
        self.result.vintages.insert(file.blob.digest, vintage.into());
    }

    /// Marks this result, and all that is built on it, as simulated.
    pub fn mark_simulated(&mut self) {
        self.result.simulated = true;
    }
}
