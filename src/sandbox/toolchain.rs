//! The programs that commands may use: where they lie, and the environment that finds them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs};

use super::Job;
use super::confine::{Access, Grant};
use crate::error::{Error, Result};

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/proc",
    "/sys",
    "/nix",
    "/gnu",
    "/snap",
    "/etc/resolv.conf",
    "/var/cache/fontconfig",
    "/var/lib/texmf",
    "/var/lib/ghostscript",
];

/// Packages and tools' own configuration, in the home folder.
const INSTALLED_AT_HOME: &[&str] = &[
    ".local/lib",
    ".local/share/uv",
    ".local/share/renv",
    ".local/share/mamba",
    ".local/share/fonts",
    ".config/uv",
    ".config/git",
    ".gitconfig",
    ".conda",
    ".condarc",
    ".mambarc",
    "micromamba",
    "R",
    ".cache/R",
    ".rustup",
    ".TinyTeX",
    "texmf",
];

/// Caches that tools keep up to date in the home folder.
const CACHES_AT_HOME: &[&str] = &[".cache/uv", ".cache/mamba", ".cache/fontconfig", ".julia"];

/// A project's own packages, and the files that choose the versions of its tools.
const INSTALLED_IN_PROJECT: &[&str] = &[".venv", "renv/library", ".python-version", ".tool-versions"];

/// What `uv` reads. A probe puts them in the key of any command that names it.
const UV_FILES: &[&str] = &["pyproject.toml", "uv.lock", "uv.toml"];

const PASSED: &[&str] = &["PATH", "HOME", "USER", "LANG", "LANGUAGE", "PYENV_VERSION", "CONDA_DEFAULT_ENV"];

/// Variables that, like `PATH`, say where tools are. What they name is readable.
const TOOL_PATHS: &[&str] = &[
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "CONDA_ENVS_PATH",
    "MAMBA_ROOT_PREFIX",
    "PYENV_ROOT",
    "UV_PYTHON_INSTALL_DIR",
    "R_HOME",
    "R_LIBS",
    "R_LIBS_USER",
    "R_LIBS_SITE",
    "RENV_PATHS_ROOT",
    "RENV_PATHS_CACHE",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
];

const THREAD_COUNTS: &[&str] =
    &["RTML_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"];

/// Something that one stage lists under `tools`.
pub struct Tool {
    pub path: PathBuf,
    /// Its path from the project's root, if it is inside.
    pub link: Option<String>,
}

/// What all of a project's commands share.
pub struct Toolchain {
    root: PathBuf,
    /// The real places of the project and its store, which no tool's folder may uncover.
    private: Vec<PathBuf>,
    home: Option<PathBuf>,
    /// Without links, and none inside another that has the same access.
    places: Vec<(PathBuf, Access)>,
    grants: Vec<Grant>,
    variables: BTreeMap<OsString, OsString>,
    has_venv: bool,
}

impl Toolchain {
    /// Looks the machine over, once for each project.
    pub fn of(root: &Path) -> Arc<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, Arc<Toolchain>>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(root.to_owned()).or_insert_with(|| Arc::new(Self::find(root))).clone()
    }

    fn find(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let is_passed =
            |name: &str| PASSED.contains(&name) || TOOL_PATHS.contains(&name) || name.starts_with("LC_");
        let mut toolchain = Self {
            private: [root.clone()].into_iter().chain(root.join("cache").canonicalize()).collect(),
            home: env::home_dir().and_then(|home| home.canonicalize().ok()),
            places: Vec::new(),
            grants: Vec::new(),
            variables: env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed)).collect(),
            has_venv: root.join(".venv/bin").is_dir(),
            root,
        };
        toolchain.activate_project();
        toolchain.allow_fixed_places();
        for folder in toolchain.listed_in("PATH") {
            toolchain.allow_programs(&folder);
        }
        for folder in TOOL_PATHS.iter().flat_map(|name| toolchain.listed_in(name)).collect::<Vec<_>>() {
            toolchain.allow_unless_personal(&folder);
        }
        let open = |(path, access): &(PathBuf, Access)| Grant::open(path, *access).ok();
        toolchain.grants = toolchain.places.iter().filter_map(open).collect();
        toolchain
    }

    /// Does what activating the project's `.venv` or renv library would.
    fn activate_project(&mut self) {
        if self.has_venv {
            self.prepend("PATH", self.root.join(".venv/bin"));
            self.variables.insert("VIRTUAL_ENV".into(), self.root.join(".venv").into());
        }
        // The library is `R-4.4/PLATFORM`, in later releases under a folder for the system. R fills in both.
        let library = self.root.join("renv/library");
        for folder in children(&library).into_iter().chain(library.is_dir().then_some(library)) {
            self.prepend("R_LIBS_USER", folder.join("R-%v/%p"));
        }
    }

    fn allow_fixed_places(&mut self) {
        for path in SYSTEM {
            self.allow(Path::new(path), Access::Read);
        }
        self.allow(Path::new("/dev"), Access::Use);
        self.allow(Path::new("/dev/shm"), Access::Write);
        for path in INSTALLED_IN_PROJECT {
            self.allow(&self.root.join(path), Access::Read);
        }
        if let Some(cache) = env::var_os("UV_CACHE_DIR") {
            self.allow(Path::new(&cache), Access::Write);
            self.variables.insert("UV_CACHE_DIR".into(), cache);
        }
        let Some(home) = self.home.clone() else { return };
        // A folder of its own keeps the font cache, and keeps personal styles out of figures.
        let matplotlib = home.join(".cache/rtml-make/matplotlib");
        if fs::create_dir_all(&matplotlib).is_ok() {
            self.allow(&matplotlib, Access::Write);
            self.variables.insert("MPLCONFIGDIR".into(), matplotlib.into());
        }
        // These cannot run without their cache, and a command could not make it.
        for (program, cache) in [("uv", "uv"), ("mamba", "mamba"), ("micromamba", "mamba")] {
            if self.listed_in("PATH").iter().any(|folder| folder.join(program).exists()) {
                let _ = fs::create_dir_all(home.join(".cache").join(cache));
            }
        }
        for (paths, access) in [(INSTALLED_AT_HOME, Access::Read), (CACHES_AT_HOME, Access::Write)] {
            for path in paths {
                self.allow(&home.join(path), access);
            }
        }
    }

    fn listed_in(&self, variable: &str) -> Vec<PathBuf> {
        let folders = self.variables.get(&OsString::from(variable)).into_iter().flat_map(env::split_paths);
        folders.filter(|folder| folder.is_absolute()).collect()
    }

    fn prepend(&mut self, variable: &str, folder: PathBuf) {
        let mut value = folder.into_os_string();
        if let Some(rest) = self.variables.get(&OsString::from(variable)) {
            value.push(":");
            value.push(rest);
        }
        self.variables.insert(variable.into(), value);
    }

    /// Allows a folder on `PATH`, the installation around it, and those that its links lead to.
    fn allow_programs(&mut self, folder: &Path) {
        let Ok(folder) = folder.canonicalize() else { return };
        self.allow_installation(&folder);
        // The system's links stay within the system, and there are thousands.
        if !["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|system| folder == Path::new(system)) {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            for link in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())) {
                let Ok(program) = link.path().canonicalize() else { continue };
                match program.parent().filter(|parent| parent.ends_with("bin")) {
                    Some(programs) => self.allow_installation(programs),
                    None => self.allow_unless_personal(&program),
                }
            }
        }
    }

    fn allow_installation(&mut self, programs: &Path) {
        let is_installation = |prefix: &&Path| {
            !prefix.ends_with(".local")
                && ["lib", "libexec", "conda-meta"].iter().any(|name| prefix.join(name).is_dir())
        };
        if let Some(prefix) = programs.parent().filter(|prefix| !self.allows(prefix)).filter(is_installation)
        {
            self.allow_unless_personal(prefix);
        }
        self.allow_unless_personal(programs);
    }

    /// Allows a path, unless it holds the home folder or the project, and so data.
    fn allow_unless_personal(&mut self, path: &Path) {
        let Ok(path) = path.canonicalize() else { return };
        if !self.home.iter().chain([&self.root]).any(|personal| personal.starts_with(&path)) {
            self.allow(&path, Access::Read);
        }
    }

    fn allow(&mut self, path: &Path, access: Access) {
        for path in self.around_project(path) {
            if !self.places.iter().any(|(place, granted)| *granted == access && path.starts_with(place)) {
                self.places.retain(|(place, granted)| *granted != access || !place.starts_with(&path));
                self.places.push((path, access));
            }
        }
    }

    /// The real place of `path` or, if the project lies inside, all that is there but the project.
    fn around_project(&self, path: &Path) -> Vec<PathBuf> {
        match path.canonicalize() {
            Ok(path) if self.private.contains(&path) => Vec::new(),
            Ok(path) if self.private.iter().any(|private| private.starts_with(&path)) => {
                let inside = children(&path).into_iter().filter(|child| !child.is_symlink());
                inside.flat_map(|child| self.around_project(&child)).collect()
            }
            found => found.into_iter().collect(),
        }
    }

    /// Whether every command may read this path, which has no links.
    pub fn allows(&self, real: &Path) -> bool {
        self.places.iter().any(|(place, _)| real.starts_with(place))
    }

    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    /// What this job may read besides what all may.
    pub fn tools_for(&self, job: &Job) -> Result<Vec<Tool>> {
        let mut tools = Vec::new();
        if self.has_venv {
            tools.push(Tool { path: self.root.join(".venv"), link: Some(".venv".to_owned()) });
        }
        if job.mentions("uv") {
            let files = UV_FILES.iter().map(|name| self.root.join(name));
            tools.extend(files.filter(|path| path.is_file()).map(|path| Tool { path, link: None }));
        }
        for listed in &job.tools {
            let path = match (listed.strip_prefix("~/"), &self.home) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => self.root.join(listed),
            };
            let (places, plain) =
                (self.around_project(&path), listed.trim_start_matches("./").trim_end_matches('/'));
            if places.is_empty() {
                let cause = if path.exists() { "is the project or its cache" } else { "does not exist" };
                let remedy = "list only programs and libraries under `tools`, and data under `in`";
                return Err(Error::failed(format!("the tool {listed} {cause}"), remedy));
            }
            let inside = !plain.starts_with('~')
                && Path::new(plain).components().all(|name| matches!(name, Component::Normal(_)));
            tools
                .extend(places.into_iter().map(|path| Tool { path, link: inside.then(|| plain.to_owned()) }));
        }
        Ok(tools)
    }

    pub fn set_environment(&self, command: &mut Command, job: &Job, threads: usize) {
        command.env_clear().envs(&self.variables);
        command.envs(THREAD_COUNTS.iter().map(|name| (name, threads.to_string())));
        // Without these, sets iterate in another order each time, and output folders gain `__pycache__`.
        command.env("PYTHONHASHSEED", "0").env("PYTHONDONTWRITEBYTECODE", "1");
        if job.mentions("uv") {
            command.env("UV_PROJECT", &self.root).env("UV_NO_SYNC", "1").env("UV_FROZEN", "1");
        }
        command.envs(job.passed().filter_map(|name| Some((name, env::var_os(name)?)))).envs(&job.env);
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
