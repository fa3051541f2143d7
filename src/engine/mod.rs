//! Runs a checked pipeline: fans stages out into nodes, keys them, and runs what the store lacks.
//!
//! It knows nothing of what the rules compute, and nothing of terminals: it emits [`Event`]s.

mod graph;
pub mod job;
pub mod listing;
pub mod observe;
mod publish;
mod run;
mod scheduler;
pub mod slurm;
mod sources;
mod stages;
mod wires;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use publish::record_run;

use crate::error::{Error, Result};
use crate::record::{Data, Graph, Node};
use crate::spec::{Binding, Pipeline, Stage};
use crate::store::Store;
use crate::store::last_build::Watched;

/// How often a build starts over because a source changed under it.
const MAX_SOURCE_CHANGES: usize = 2;

/// Replaces what is wired to one of a stage's inputs, as the look-ahead audit does.
pub type Intercept<'a> = &'a (dyn Fn(&Stage, &str, &Binding, Data) -> Result<Data> + Sync);

/// What is known of a downloaded source.
#[derive(Clone, Debug, Default)]
pub struct Pin {
    pub vintage: Option<String>,
    pub licensed: bool,
}

/// How to build. None of this changes a result.
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// Whether stages that do not depend on a failed one still run.
    pub keep_going: bool,
    /// Look results up, but run nothing.
    pub dry: bool,
    /// Whether to bring `artifacts/` up to date.
    pub artifacts: bool,
    /// Where costly nodes run, if not here.
    pub executor: Option<Arc<dyn job::Executor>>,
    pub intercept: Option<Intercept<'a>>,
    /// By the path of the source.
    pub pins: BTreeMap<String, Pin>,
    /// Set to stop the build. Finished nodes are kept.
    pub stop: Arc<AtomicBool>,
}

/// Something that happened during a build.
pub enum Event<'a> {
    /// This many more nodes have been laid out.
    Planned(usize),
    Started(&'a str),
    /// Another build is running this node.
    Waiting(&'a str),
    /// A node ran, failed, was found in the cache, or was not needed after all (None).
    Finished(Option<&'a Node>),
    /// The build starts over, since something that it relied on was damaged or changed.
    Restarting(&'a Error),
    /// An artifact had been edited, and is now at the second path.
    SetAside(&'a str, &'a str),
}

/// How a build came out.
pub struct Build {
    pub graph: Graph,
    /// Each node or stage that failed, and why.
    pub failures: Vec<(String, Error)>,
    pub interrupted: bool,
    pub observed: observe::Observed,
    /// Every path that the outcome rests on. None if one of them is too young for its stamp to be trusted.
    pub watched: Option<Vec<Watched>>,
}

impl Build {
    pub fn succeeded(&self) -> bool {
        self.failures.is_empty() && !self.interrupted
    }
}

/// Builds the pipeline's targets, with as many cores as the ambient rayon pool has.
pub fn build(
    root: &Path,
    store: &Arc<Store>,
    pipeline: &Pipeline,
    options: &Options,
    events: &mut dyn FnMut(Event),
) -> Result<Build> {
    let needed = pipeline.needed()?;
    let (mut ran, mut damaged, mut source_changes) = (HashSet::new(), HashSet::new(), 0);
    loop {
        let sources = sources::Sources::scan(root, store, pipeline, &needed, &options.pins)?;
        let mut build =
            run::Run::new(root, store, pipeline, &needed, &sources, options).drive(&mut ran, events);
        if options.artifacts
            && !build.failures.iter().any(|(_, error)| error.is_mendable())
            && let Err(error) = publish::artifacts(root, store, pipeline, &needed, &mut build, events)
        {
            build.failures.push(("artifacts".to_owned(), error));
        }
        let mut mendable = |error: &&Error| match error {
            Error::Damaged(blob) => damaged.insert(blob.clone()),
            Error::SourceChanged(_) => {
                source_changes += 1;
                source_changes <= MAX_SOURCE_CHANGES
            }
            _ => false,
        };
        match build.failures.iter().map(|(_, error)| error).find(&mut mendable) {
            Some(error) if !options.stop.load(Ordering::Relaxed) => events(Event::Restarting(error)),
            _ => return Ok(build),
        }
    }
}
