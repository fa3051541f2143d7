//! The project that a command is about: its root, its pipeline, and the flags of the call.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{Flags, distributed, fetch};
use crate::error::{At, Error, Result, nearest, suggest};
use crate::record::{Catalog, Manifest, Recipe};
use crate::spec::Pipeline;
use crate::store::Store;
use crate::store::runs::Runs;
use crate::trace::words;

const PIPELINES: &str = "pipelines";
const DEFAULT_PIPELINE: &str = "track_b.yaml";

pub struct Project {
    /// The folder that the call was made in, after `-C`.
    pub here: PathBuf,
    /// The nearest folder that holds `pipelines/`; `here` if there is none.
    pub root: PathBuf,
    pub flags: Flags,
    pub catalog: Catalog,
}

impl Project {
    pub fn new(flags: Flags) -> Result<Self> {
        if let Some(directory) = &flags.directory {
            let no_folder = |error| {
                Error::usage(format!("-C {}: {error}", directory.display()), "name a folder that exists")
            };
            std::env::set_current_dir(directory).map_err(no_folder)?;
        }
        let here = std::env::current_dir().at(".")?;
        let named = flags.pipeline.as_ref().and_then(|path| path.canonicalize().ok());
        let holder = |start: &Path| {
            start.ancestors().find(|folder| folder.join(PIPELINES).is_dir()).map(Path::to_owned)
        };
        let root =
            named.as_deref().and_then(holder).or_else(|| holder(&here)).unwrap_or_else(|| here.clone());
        let mut catalog = crate::rules::catalog();
        fetch::register(&mut catalog);
        distributed::register(&mut catalog);
        Ok(Self { here, root, flags, catalog })
    }

    pub fn store(&self) -> Store {
        let store = Store::open(&self.root);
        if self.flags.offline { store.with_remote(None) } else { store }
    }

    pub fn runs(&self) -> Runs {
        Runs::open(&self.root)
    }

    /// The run that is named, or else the latest. It must be one that the call's flags describe, or
    /// `show --profile local` could print a simulated figure.
    pub fn run(&self, name: Option<&str>) -> Result<Manifest> {
        let manifest = self.runs().read(name)?;
        let (Flags { pipeline, profile, sets, .. }, built) = (&self.flags, &manifest.recipe);
        if (pipeline.is_none() || self.pipeline_path()? == built.pipeline)
            && (profile.is_none() || *profile == built.profile)
            && sets.iter().all(|set| built.sets.contains(set))
        {
            return Ok(manifest);
        }
        Err(Error::usage(
            format!(
                "run {} was built with `{}`, not with the flags of this call",
                manifest.run,
                words::flags(built)
            ),
            "build with these flags first, or choose one of `rtml-make runs` with `--run`",
        ))
    }

    /// Whether the call says which pipeline or settings it means.
    pub fn names_a_recipe(&self) -> bool {
        self.flags.pipeline.is_some() || self.flags.profile.is_some() || !self.flags.sets.is_empty()
    }

    /// What this call asks to be built.
    pub fn recipe(&self, targets: &[String]) -> Result<Recipe> {
        let Flags { profile, mut sets, offline, .. } = self.flags.clone();
        sets.extend(offline.then(|| "downloads.offline=true".to_owned()));
        Ok(Recipe {
            pipeline: self.pipeline_path()?,
            profile,
            sets,
            targets: targets.to_vec(),
            ..Recipe::default()
        })
    }

    /// The checked pipeline that this call names.
    pub fn load(&self, targets: &[String]) -> Result<Pipeline> {
        Pipeline::load(&self.root, &self.recipe(targets)?, &self.catalog)
    }

    /// The pipeline's path from the root. `-f` takes a path from here or from the root, or a name in `pipelines/`.
    fn pipeline_path(&self) -> Result<String> {
        let folder = self.root.join(PIPELINES);
        let names = || {
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            let is_yaml =
                |name: &String| !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"));
            let mut paths: Vec<String> =
                names.filter(is_yaml).map(|name| format!("{PIPELINES}/{name}")).collect();
            paths.sort();
            paths
        };
        if let Some(given) = &self.flags.pipeline {
            let places = [
                self.here.join(given),
                self.root.join(given),
                folder.join(given),
                folder.join(given).with_extension("yaml"),
            ];
            let Some(found) = places.iter().find(|path| path.is_file()) else {
                // By stems, since the folder and the ending would make every name seem near.
                let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                let near = |name: &String| nearest(&stem(given), [stem(name.as_ref())]).is_some();
                let remedy = suggest(&names().into_iter().find(near).unwrap_or_default(), names());
                return Err(Error::usage(format!("there is no pipeline {}", given.display()), remedy));
            };
            let folder = found.parent().unwrap_or(found).canonicalize().at(found)?;
            let path = folder
                .strip_prefix(&self.root)
                .unwrap_or(&folder)
                .join(found.file_name().unwrap_or_default());
            return Ok(path.to_string_lossy().into_owned());
        }
        if folder.join(DEFAULT_PIPELINE).is_file() {
            return Ok(format!("{PIPELINES}/{DEFAULT_PIPELINE}"));
        }
        match names().as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Error::usage(
                format!("there is no pipeline in {}", folder.display()),
                "run `rtml-make init` to start a project here, or name one with `-C DIR`",
            )),
            several => Err(Error::usage(
                "there are several pipelines",
                format!("with `-f`, {}", suggest("", several)),
            )),
        }
    }

    /// A path from the root, as it can be opened from where the user is.
    pub fn shown(&self, path: &str) -> String {
        let is_at_root = self.flags.directory.is_none() && self.here == self.root;
        if is_at_root { path.to_owned() } else { self.root.join(path).display().to_string() }
    }

    /// The size of the one budget of cores.
    pub fn cores(&self) -> usize {
        self.flags.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// Starts the pool that all work shares. Only the first call has an effect.
    pub fn start_cores(&self) {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(self.cores()).stack_size(16 << 20).build_global();
    }

    /// A flag that Ctrl-C sets from now on, in place of ending the program. A second Ctrl-C ends it.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
            let stop = Arc::new(AtomicBool::new(false));
            // If a handler cannot be set, the signal ends the program, which the store survives.
            let _ = signal_hook::flag::register_conditional_shutdown(SIGINT, 130, stop.clone());
            for signal in [SIGINT, SIGTERM, SIGHUP]
                .into_iter()
                .filter(|&signal| signal != SIGHUP || !is_ignored(signal))
            {
                let _ = signal_hook::flag::register(signal, stop.clone());
            }
            stop
        });
        STOP.clone()
    }
}

/// Refuses a run that failed or was interrupted.
pub fn require_success(manifest: &Manifest) -> Result<()> {
    let remedy = "build again, or name a run that succeeded with `--run`";
    let cause = || format!("run {} failed, so it has no whole result", manifest.run);
    manifest.succeeded.then_some(()).ok_or_else(|| Error::failed(cause(), remedy))
}

/// Says how to make a run's lost object again. A bare `rtml-make build` might build from other data.
pub fn with_rebuild_advice(error: Error, manifest: &Manifest) -> Error {
    let Error::Damaged(object) = error else { return error };
    Error::failed(
        format!(
            "the object {object} of run {} is not here: it is licensed, or has left the cache",
            manifest.run
        ),
        format!(
            "with the run's sources at hand, `rtml-make build {}` makes it again",
            words::flags(&manifest.recipe)
        ),
    )
}

/// Whether we were started with a signal ignored, as `nohup` does.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with a null new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
