//! `watch`: builds whenever something that the build reads is saved.
//!
//! An event from the file system is only a reason to look. What decides is whether the stamps of the
//! pipeline's own files and sources differ from those taken before the last build. So an editor's way of
//! saving does not matter, and nothing that a build writes can start another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use notify::{RecursiveMode, Watcher};
use rustix::process::{Pid, Signal, kill_process};

use super::{Flags, Project, build, output};
use crate::engine::listing;
use crate::error::{At, Result, counted};
use crate::record::Stamp;
use crate::spec::{Binding, SourcePath};

const EXAMPLES: &str = "Examples:
  rtml-make watch
  rtml-make watch report --profile local --set params.data=../my-data";

/// How long files must stay as they are before a build starts.
const QUIET: Duration = Duration::from_millis(50);
/// Network file systems send no events, so files are also looked at this often, or less if there are many.
const POLL: Duration = Duration::from_secs(2);

/// Build, and build again whenever an input, a rule or the pipeline is saved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    build: build::Args,
}

/// What a build reads, as last seen in a pipeline without mistakes.
#[derive(Default)]
struct Inputs {
    definitions: Vec<PathBuf>,
    sources: Vec<SourcePath>,
    /// While the pipeline has a mistake, any YAML file may be the one that mends it.
    is_broken: bool,
}

/// The files that are there, and the folders in which a change could show.
struct Snapshot {
    files: BTreeMap<PathBuf, Stamp>,
    folders: BTreeSet<PathBuf>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let pipeline = project.root.join(project.recipe(&args.build.stages)?.pipeline);
    let (stop, program) = (project.stop_flag(), std::env::current_exe().at("rtml-make")?);
    let mut inputs = Inputs { definitions: vec![pipeline], is_broken: true, ..Inputs::default() };
    let (sender, events) = mpsc::sync_channel(1);
    while !stop.load(Ordering::Relaxed) {
        // The definitions must not have changed between being read and being stamped.
        let before = inputs.snapshot(&project.root);
        inputs.refresh(args, project);
        let built = inputs.snapshot(&project.root);
        std::thread::sleep(QUIET);
        if before.files != built.files || built.files != inputs.snapshot(&project.root).files {
            continue;
        }
        build_once(&program, args, project, &stop)?;

        let sender = sender.clone();
        let on_event = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.try_send(());
            }
        };
        // Where the system has no watches left to give, polling still sees every change.
        let mut watcher = notify::recommended_watcher(on_event).ok();
        for folder in &built.folders {
            let _ = watcher.as_mut().map(|watcher| watcher.watch(folder, RecursiveMode::NonRecursive));
        }
        output::note(format!("Watching {}. Press Ctrl-C to stop.", counted(built.files.len(), "file")));
        while !stop.load(Ordering::Relaxed) {
            let started = Instant::now();
            if let Some(changed) = built.first_change(&inputs.snapshot(&project.root)) {
                output::note(format!(
                    "\n{} changed",
                    changed.strip_prefix(&project.root).unwrap_or(&changed).display()
                ));
                break;
            }
            let next = Instant::now() + POLL.max(started.elapsed() * 50);
            while events.recv_timeout(QUIET).is_err()
                && Instant::now() < next
                && !stop.load(Ordering::Relaxed)
            {}
        }
    }
    Ok(())
}

/// Builds in a process of its own, which meets the machine afresh and gives its memory back.
fn build_once(program: &Path, args: &Args, project: &Project, stop: &AtomicBool) -> Result<()> {
    let Flags { directory, pipeline, profile, sets, jobs, remote, executor, offline, json } = &project.flags;
    let mut build = Command::new(program);
    build.arg("build").args(directory.iter().map(|_| "-C."));
    build.args(pipeline.iter().flat_map(|path| ["-f".as_ref(), path.as_os_str()]));
    let jobs = jobs.map(|jobs| jobs.to_string());
    let valued = [("profile", profile), ("jobs", &jobs), ("remote", remote), ("executor", executor)];
    build.args(valued.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?))));
    build.args(sets.iter().map(|set| format!("--set={set}")));
    let switches = [("--offline", *offline), ("--json", *json), ("--keep-going", args.build.keep_going)];
    build.args(switches.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag));
    let mut child = build.args(&args.build.stages).spawn().at(program)?;
    while child.try_wait().at(program)?.is_none() {
        if stop.load(Ordering::Relaxed) {
            let _ = kill_process(Pid::from_child(&child), Signal::TERM);
            return child.wait().map(drop).at(program);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

impl Inputs {
    /// Reads the pipeline again. Its mistakes are left for the build to show.
    fn refresh(&mut self, args: &Args, project: &Project) {
        let loaded = project.load(&args.build.stages).and_then(|pipeline| Ok((pipeline.needed()?, pipeline)));
        self.is_broken = loaded.is_err();
        let Ok((needed, pipeline)) = loaded else { return };
        let stages = pipeline.stages.iter().zip(needed).filter(|(_, is_needed)| *is_needed);
        let leaves = stages.flat_map(|(stage, _)| stage.inputs.values().flat_map(Binding::leaves));
        let sources =
            leaves.filter_map(|leaf| if let Binding::Source(source) = leaf { Some(source) } else { None });
        self.sources = sources.unique_by(|source| (source.kind, &source.path)).cloned().collect();
        self.definitions = pipeline.recipe.files.keys().map(|path| project.root.join(path)).collect();
    }

    fn snapshot(&self, root: &Path) -> Snapshot {
        let (mut files, mut places) = (self.definitions.clone(), Vec::new());
        if self.is_broken {
            places.extend(["pipelines", "rules"].map(|folder| root.join(folder)));
            let entries =
                places.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
            files.extend(
                entries.filter(|path| {
                    path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
                }),
            );
        }
        for listing in self.sources.iter().filter_map(|source| listing::list(root, source).ok()) {
            files.extend(listing.files.iter().flatten().map(|(_, path)| root.join(path)));
            places.extend(listing.looked_at.iter().map(|(path, _)| root.join(path)));
        }
        let parents = files.iter().filter_map(|file| file.parent());
        let nearest_folder =
            |place: &Path| place.ancestors().find(|folder| folder.is_dir()).map(Path::to_owned);
        let folders =
            parents.chain(places.iter().map(PathBuf::as_path)).unique().filter_map(nearest_folder).collect();
        Snapshot {
            files: files.into_iter().filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp))).collect(),
            folders,
        }
    }
}

impl Snapshot {
    fn first_change(&self, now: &Self) -> Option<PathBuf> {
        let mut paths = self.files.keys().chain(now.files.keys());
        paths.find(|path| self.files.get(*path) != now.files.get(*path)).cloned()
    }
}
