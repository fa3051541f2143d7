//! Connects a build to its shared cache and its cluster.

use std::sync::Arc;

use super::Project;
use crate::engine::job::Executor;
use crate::error::Result;
use crate::record::{Catalog, Node};
use crate::spec::Pipeline;
use crate::store::Store;

/// Adds the `remote:` and `slurm:` sections.
pub fn register(_catalog: &mut Catalog) {}

/// Where one build keeps its results and runs its costly nodes.
pub struct Connection {
    pub store: Arc<Store>,
    pub executor: Option<Arc<dyn Executor>>,
}

impl Connection {
    pub fn open(project: &Project, _pipeline: &Pipeline) -> Result<Self> {
        Ok(Self { store: Arc::new(project.store()), executor: None })
    }

    /// Called for each node as it ends.
    pub fn publish(&self, _node: &Node) {}

    /// Whether the same build with nothing to do may be answered without connecting.
    pub fn may_be_skipped(&self) -> bool {
        true
    }

    /// Waits for uploads, and gives the warnings to show.
    pub fn close(&self) -> Vec<String> {
        Vec::new()
    }
}
