//! Connects a build to its shared cache and its cluster.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::{Project, output};
use crate::engine::job::Executor;
use crate::engine::slurm::{self, Slurm};
use crate::error::{Error, Result, suggest};
use crate::record::{Catalog, Node, Stage, schema_of};
use crate::spec::Pipeline;
use crate::store::Store;
use crate::store::remote::{self, Place, Remote};

const REMOTE: &str = "remote";
const SLURM: &str = "slurm";
const LOCAL: &str = "local";

/// Adds the `remote:` and `slurm:` sections.
pub fn register(catalog: &mut Catalog) {
    catalog.sections.push((REMOTE, schema_of::<remote::Settings>));
    catalog.sections.push((SLURM, schema_of::<slurm::Settings>));
}

/// Where one build keeps its results and runs its costly nodes.
pub struct Connection {
    pub store: Arc<Store>,
    pub executor: Option<Arc<dyn Executor>>,
    /// Why the remote could not be opened.
    warning: Option<String>,
    may_be_skipped: AtomicBool,
}

impl Connection {
    pub fn open(project: &Project, pipeline: &Pipeline) -> Result<Self> {
        let wanted = remote_of(project, pipeline)?;
        // Whoever names a remote in the call expects it to be looked at, and `--offline` leaves uploads undone.
        let may_be_skipped =
            (wanted.is_none() || (project.flags.remote.is_none() && !project.flags.offline)).into();
        let is_reachable = |place: &Place| !project.flags.offline || matches!(place, Place::Folder(_));
        let (remote, warning) = match wanted.filter(|(place, _)| is_reachable(place)) {
            Some((place, settings)) => match Remote::open(&place, settings, project.stop_flag()) {
                Ok(remote) => (Some(remote), None),
                Err(warning) => (None, Some(warning)),
            },
            None => (None, None),
        };
        let store = Arc::new(project.store().with_remote(remote));
        let executor = executor_of(project, pipeline, &store)?;
        Ok(Self { store, executor, warning, may_be_skipped })
    }

    /// Called for each node as it ends.
    pub fn publish(&self, node: &Node) {
        self.store.publish(node);
    }

    /// Whether the same build with nothing to do may be answered without connecting.
    pub fn may_be_skipped(&self) -> bool {
        self.may_be_skipped.load(Ordering::Relaxed)
    }

    /// Waits for uploads, and gives the warnings to show.
    pub fn close(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.warning.clone());
        if let Some(account) = self.store.remote().map(Remote::close) {
            account.traffic.into_iter().for_each(output::note);
            warnings.extend(account.warnings);
        }
        self.may_be_skipped.fetch_and(warnings.is_empty(), Ordering::Relaxed);
        warnings
    }
}

fn remote_of(project: &Project, pipeline: &Pipeline) -> Result<Option<(Place, remote::Settings)>> {
    let mut settings: remote::Settings = pipeline.section(REMOTE)?;
    settings.url = project.flags.remote.clone().or(settings.url);
    let Some(url) = &settings.url else { return Ok(None) };
    let place = Place::parse(url, &project.root)?;
    let stages = || pipeline.stages.iter().map(|stage| Stage::declared_name(&stage.name)).unique();
    if let Some(unknown) =
        settings.release.iter().find(|name| *name != "*" && !stages().contains(name.as_str()))
    {
        let cause = format!("`remote.release` names `{unknown}`, which is no stage");
        return Err(Error::usage(cause, suggest(unknown, stages())));
    }
    Ok(Some((place, settings)))
}

fn executor_of(
    project: &Project,
    pipeline: &Pipeline,
    store: &Arc<Store>,
) -> Result<Option<Arc<dyn Executor>>> {
    let settings: slurm::Settings = pipeline.section(SLURM)?;
    match project.flags.executor.as_deref().unwrap_or(if settings.enabled { SLURM } else { LOCAL }) {
        LOCAL => Ok(None),
        SLURM => Ok(Some(Arc::new(Slurm::start(&project.root, store.clone(), settings, output::note)?))),
        other => Err(Error::usage(format!("there is no executor `{other}`"), suggest(other, [LOCAL, SLURM]))),
    }
}
