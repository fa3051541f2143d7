//! Runs a user's command in a scratch folder that holds only its declared inputs.
//!
//! A rule's `plan` makes a [`Job`], which goes into the node's key. Its `run` opens a [`Sandbox`], hands it
//! inputs, names the outputs that it expects, runs the job, and collects them.

mod advice;
mod confine;
mod job;
mod layout;
mod log;
mod process;
mod scratch;
mod script;
mod shell;
mod toolchain;
mod watchdog;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use confine::{Access, Grant, Rules};
pub use job::{Environment, Job, Setup, check_placeholders};
use layout::Layout;
pub use layout::extension;
use log::Log;
use process::Ending;
use toolchain::Toolchain;

use crate::error::{At, Error, Result};
use crate::record::{Context, Data, File, Host};
use crate::table::Table;
use crate::table::export::{self, Format};

/// A script longer than this is handed over as a file: Linux takes no argument above 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;

/// After a command that takes longer, a new scratch folder costs nothing to speak of.
const QUICK: Duration = Duration::from_millis(100);

/// One command's scratch folder, which is cleared on drop.
pub struct Sandbox<'a> {
    host: &'a dyn Host,
    toolchain: Arc<Toolchain>,
    layout: Layout<'a>,
    /// The paths that each `in.*` and `out.*` placeholder stands for.
    paths: BTreeMap<String, Vec<String>>,
    made_ahead: Vec<String>,
    /// Whether outputs can be moved into the store. A link may lead to an input, or to another output.
    may_move: bool,
    log: Log,
}

impl<'a> Sandbox<'a> {
    pub fn new(host: &'a dyn Host) -> Result<Self> {
        let toolchain = Toolchain::of(host.project_root());
        let layout = Layout::new(host, confine::protects_files())?;
        Ok(Self {
            host,
            toolchain,
            layout,
            paths: BTreeMap::new(),
            made_ahead: Vec::new(),
            may_move: false,
            log: Log::default(),
        })
    }

    /// Sets aside a path at which the command will write, before inputs are given theirs.
    pub fn reserve(&mut self, path: &str) {
        self.layout.reserve(path);
    }

    /// Hands over inputs as `{{ in.PORT }}`: sources at their usual paths, the rest under their port's name.
    pub fn inputs(&mut self, inputs: &BTreeMap<String, Data>, tables: Format) -> Result<()> {
        for data in inputs.values() {
            self.layout.reserve_sources(data);
        }
        for (port, data) in inputs {
            let paths = self.layout.place(port, data, tables)?;
            self.paths.insert(format!("in.{port}"), paths);
        }
        Ok(())
    }

    /// Hands over a table as `{{ in.PORT }}`. Call it after [`Self::inputs`].
    pub fn table(&mut self, port: &str, table: &Table, format: Format) -> Result<()> {
        let path = self.layout.claim(&format!("{port}{}", layout::extension(format)));
        export::write(table, format, &mut self.layout.create(&path, false)?).at(&path)?;
        self.paths.insert(format!("in.{port}"), vec![path]);
        Ok(())
    }

    /// Makes `{{ out.NAME }}` stand for `file_name` or, if an input has that name, for one like it.
    pub fn expect(&mut self, name: &str, file_name: &str) {
        let path = self.layout.claim(file_name);
        self.paths.insert(format!("out.{name}"), vec![path]);
    }

    /// Makes `{{ out.NAME }}` stand for exactly this path, which was reserved.
    pub fn expect_at(&mut self, name: &str, path: &str) -> Result<()> {
        if self.layout.prepare(path)?.exists() {
            return Err(Error::failed(
                format!("output `{name}` is to be written at {path}, where an input lies"),
                "give the output another `path`",
            ));
        }
        self.paths.insert(format!("out.{name}"), vec![path.to_owned()]);
        Ok(())
    }

    /// Makes an expected output's folder ahead of the command.
    /// It then counts as written only if something is put in it.
    pub fn make_folder(&mut self, name: &str) -> Result<()> {
        self.made_ahead.push(name.to_owned());
        self.layout.make_parents(&format!("{}/", self.output_path(name)?))
    }

    /// Runs the job to its end, and gives the node its log and a note on the isolation.
    pub fn run(&mut self, job: &Job, node: &mut Context) -> Result<()> {
        let script = script::render(&job.run, job.shell, &self.paths)?;
        let mut command = job.shell.command(job.wants_pipefail());
        if script.len() > LONGEST_ARGUMENT {
            let path = self.layout.claim(".script");
            fs::write(self.layout.prepare(&path)?, script).at(&path)?;
            command.arg(path);
        } else {
            command.args(["-c", &script, "run"]);
        }
        let tools = self.toolchain.tools_for(job)?;
        for (name, target) in tools.iter().filter_map(|tool| Some((tool.link.as_ref()?, &tool.path))) {
            self.layout.link_tool(name, target)?;
        }
        self.layout.scratch.remove_left_over().at("a scratch folder")?;
        command.current_dir(self.layout.folder());
        self.toolchain.set_environment(&mut command, job, node.resources.threads.unwrap_or(1));
        command.env("TMPDIR", self.layout.folder());
        self.layout.readable.extend(tools.into_iter().map(|tool| tool.path));

        let rules = self.rules().at("the sandbox's rules")?;
        let timeout = node.resources.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let started = Instant::now();
        let ending = process::run(command, rules, timeout, &|| self.host.stopping(), &mut self.log)?;
        self.layout.scratch.is_reusable = started.elapsed() < QUICK;
        self.log.finish(self.layout.folder(), job.hidden_values());

        if !self.log.is_empty() {
            node.result.log = Some(self.host.blobs().put(self.log.text().as_bytes())?);
        }
        node.result.notes.insert("isolation".to_owned(), confine::enforcement().to_owned());
        self.layout.check_large_sources()?;
        self.may_move = !self.has_linked_output();
        self.judge(ending, job)
    }

    fn rules(&self) -> std::io::Result<Rules> {
        let mut rules = Rules::new()?;
        for grant in self.toolchain.grants() {
            rules.allow(grant)?;
        }
        rules.allow(&Grant::open(self.layout.folder(), Access::Write)?)?;
        for (paths, access) in [(&self.layout.readable, Access::Read), (&self.layout.listable, Access::List)]
        {
            // A source that has just vanished is for the engine to notice.
            for grant in paths.iter().filter_map(|path| Grant::open(path, access).ok()) {
                rules.allow(&grant)?;
            }
        }
        Ok(rules)
    }

    fn judge(&self, ending: Ending, job: &Job) -> Result<()> {
        let scene = advice::Scene {
            root: self.host.project_root(),
            folder: self.layout.folder(),
            toolchain: &self.toolchain,
            readable: &self.layout.readable,
            paths: &self.paths,
            command: &job.run.text,
            log: self.log.text(),
        };
        let cause = match ending {
            Ending::Stopped => return Err(Error::Interrupted),
            Ending::TimedOut(limit) => {
                let cause = format!("the command was stopped after its timeout of {} s", limit.as_secs_f64());
                return Err(self.failure(cause, "raise the stage's `timeout`, or remove it"));
            }
            // The shell hides a failure in a substitution, but the complaint is still printed.
            Ending::Exited(status) if status.success() => match scene.undeclared_read() {
                Some(remedy) => return Err(self.failure("the command was refused a file", remedy)),
                None => return Ok(()),
            },
            Ending::Exited(status) => match (status.code(), status.signal()) {
                (Some(code), _) => format!("the command exited with status {code}"),
                (_, signal) => format!("the command was killed by signal {}", signal.unwrap_or_default()),
            },
        };
        let general = if job.wants_pipefail() && self.log.is_empty() {
            "any part of a pipeline can fail it, even a `grep` that finds nothing; `set +o pipefail` lets only the last"
        } else {
            "mend the command and build again; what has finished is kept"
        };
        Err(self.failure(cause, scene.remedy().as_deref().unwrap_or(general)))
    }

    /// An error that ends with the last of what the command printed.
    pub fn failure(&self, cause: impl std::fmt::Display, remedy: impl std::fmt::Display) -> Error {
        Error::failed(format!("{cause}{}", self.log.tail()), remedy)
    }

    /// The path that `{{ out.NAME }}` stands for.
    pub fn output_path(&self, name: &str) -> Result<&str> {
        let path = self.paths.get(&format!("out.{name}")).and_then(|paths| paths.first());
        path.map(String::as_str).ok_or_else(|| Error::internal(format!("output `{name}` is not expected")))
    }

    /// Where to read a file that the command was to write.
    pub fn written(&self, name: &str) -> Result<PathBuf> {
        self.find(name, self.output_path(name)?, false).map(|(path, _)| path)
    }

    /// Moves a file that the command was to write into the store.
    pub fn take_file(&self, name: &str, file_name: &str) -> Result<File> {
        let (path, metadata) = self.find(name, self.output_path(name)?, false)?;
        self.store(file_name, &path, &metadata)
    }

    /// Moves the files of a folder that the command was to write into the store.
    pub fn take_folder(&self, name: &str) -> Result<Vec<File>> {
        let relative = self.output_path(name)?;
        let (folder, _) = self.find(name, relative, true)?;
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&folder).follow_links(true) {
            let entry = entry.map_err(std::io::Error::from).at(relative)?;
            if entry.file_type().is_dir() {
                continue;
            }
            let within = entry.path().strip_prefix(&folder).ok().and_then(Path::to_str).ok_or_else(|| {
                let cause = format!("output `{name}` holds a file whose name is not UTF-8");
                Error::failed(cause, format!("rename {}", entry.file_name().display()))
            })?;
            let (path, metadata) = self.find(name, &format!("{relative}/{within}"), false)?;
            files.push(self.store(within, &path, &metadata)?);
        }
        if files.is_empty() && self.made_ahead.iter().any(|made| made == name) {
            return Err(self.unwritten(name));
        }
        Ok(files)
    }

    fn unwritten(&self, name: &str) -> Error {
        let cause = format!("the command succeeded without writing output `{name}`");
        self.failure(cause, format!("write it to {{{{ out.{name} }}}}, or give its `path`"))
    }

    /// Finds what the command left at `relative`, following links only as far as the command could read.
    fn find(&self, name: &str, relative: &str, is_folder: bool) -> Result<(PathBuf, fs::Metadata)> {
        let path = self.layout.folder().join(relative);
        let mut metadata = fs::symlink_metadata(&path).map_err(|_| self.unwritten(name))?;
        if !self.may_move {
            if !path.canonicalize().is_ok_and(|target| self.layout.holds(&target)) {
                let cause =
                    format!("output `{name}` is a link, at {relative}, to something that is no input");
                return Err(self.failure(cause, "declare what it points to under `in:`, and copy it"));
            }
            metadata = fs::metadata(&path).at(relative)?;
        }
        match (is_folder, metadata.is_dir(), metadata.is_file()) {
            (true, true, _) | (false, _, true) => Ok((path, metadata)),
            (true, ..) => {
                Err(self.failure(format!("output `{name}` is not a folder"), "declare it as `file`"))
            }
            (false, ..) => Err(self.failure(
                format!("{relative}, of output `{name}`, is not a plain file"),
                "write a file there; declare a folder as `dir`",
            )),
        }
    }

    fn store(&self, file_name: &str, path: &Path, metadata: &fs::Metadata) -> Result<File> {
        let blobs = self.host.blobs();
        let blob = if self.may_move {
            blobs.put_path(path)?
        } else {
            let copy = self.host.scratch_path();
            reflink_copy::reflink_or_copy(path.canonicalize().at(file_name)?, &copy).at(file_name)?;
            let blob = blobs.put_path(&copy);
            let _ = fs::remove_file(copy);
            blob?
        };
        Ok(File { executable: metadata.mode() & 0o100 != 0, ..File::new(file_name, blob) })
    }

    /// Whether there is a link on the way to an output or inside one.
    fn has_linked_output(&self) -> bool {
        let outputs =
            self.paths.iter().filter(|(name, _)| name.starts_with("out.")).flat_map(|(_, paths)| paths);
        let tops =
            outputs.filter_map(|path| path.split('/').next()).map(|top| self.layout.folder().join(top));
        tops.flat_map(walkdir::WalkDir::new)
            .any(|entry| entry.is_ok_and(|entry| entry.path_is_symlink() || entry.file_type().is_symlink()))
    }
}
