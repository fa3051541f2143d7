//! A project in a temporary folder, driven through the real binary.

// Each of the two test programs uses its own part of this.
#![allow(dead_code)]

pub mod docs;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rtml-make");

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the outside data, which must be there.
pub fn shared(path: &str) -> String {
    let path = checkout("../shared").join(path);
    let found = path.canonicalize().unwrap_or_else(|_| panic!("this tier needs {}", path.display()));
    found.display().to_string()
}

/// The Python that `.ci/run` sets up for the second tier.
pub fn python() -> PathBuf {
    Path::new(&std::env::var("RTML_TEST_VENV").expect("this tier needs RTML_TEST_VENV")).join("bin/python")
}

/// Waits for something that another process is about to do.
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    /// A project whose only pipeline is `pipelines/main.yaml`.
    pub fn new(pipeline: &str) -> Self {
        let project = Self::empty();
        project.write("pipelines/main.yaml", pipeline);
        project
    }

    /// A project with the built-in pipelines.
    pub fn init() -> Self {
        let project = Self::empty();
        project.run(&["init"]).ok();
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Replaces text that must be in the file.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} does not hold {from:?}");
        self.write(path, text.replace(from, to));
    }

    /// Every file under a folder, in order.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.root()).args(args).stdin(Stdio::null()).env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs `build --json` with these arguments, which must succeed.
    #[track_caller]
    pub fn build(&self, args: &[&str]) -> Run {
        self.run(&[&["build", "--json"], args].concat()).ok()
    }

    /// An output of the latest run.
    #[track_caller]
    pub fn show(&self, address: &str) -> String {
        self.run(&["show", address]).ok().stdout
    }

    /// A table of the latest run.
    #[track_caller]
    pub fn table(&self, address: &str) -> Csv {
        Csv::parse(self.show(address).as_bytes())
    }

    /// A metric of the latest run, such as `evaluate.ew.sharpe`.
    #[track_caller]
    pub fn metric(&self, address: &str) -> f64 {
        self.show(address).trim().parse().unwrap_or(f64::NAN)
    }

    /// The latest run's manifest.
    pub fn manifest(&self) -> Value {
        let mut manifests = self.files("runs");
        manifests.retain(|path| {
            path.parent() == Some(&self.path("runs")) && path.extension() == Some("json".as_ref())
        });
        serde_json::from_slice(&fs::read(manifests.last().expect("there is no run")).unwrap()).unwrap()
    }
}

/// What one call of the binary did.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }

    /// Asserts that each phrase was printed, on either stream.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        let printed = format!("{}{}", self.stdout, self.stderr);
        for phrase in phrases {
            assert!(printed.contains(phrase), "{phrase:?} is not in:\n{printed}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }

    /// The names of the nodes that were executed, in order of name.
    #[track_caller]
    pub fn ran(&self) -> Vec<String> {
        let json = self.json();
        let ran = json["nodes"].as_array().unwrap().iter().filter(|node| node["outcome"] == "ran");
        let mut names: Vec<String> = ran.map(|node| node["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn ran_nothing(self) -> Self {
        assert_eq!(self.ran(), [""; 0]);
        self
    }
}

/// A table as text.
#[derive(Debug, PartialEq)]
pub struct Csv {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Csv {
    pub fn parse(text: impl std::io::Read) -> Self {
        let mut reader = csv::Reader::from_reader(text);
        let fields = |record: &csv::StringRecord| record.iter().map(String::from).collect();
        let header = fields(reader.headers().unwrap());
        Self { header, rows: reader.records().map(|record| fields(&record.unwrap())).collect() }
    }

    /// Reads a file, through gzip if it is named so.
    pub fn open(path: &str) -> Self {
        let file = fs::File::open(path).unwrap();
        if path.ends_with(".gz") {
            Self::parse(flate2::read::GzDecoder::new(file))
        } else {
            Self::parse(file)
        }
    }

    #[track_caller]
    pub fn texts(&self, column: &str) -> Vec<&str> {
        let index = self.header.iter().position(|name| name == column);
        let index = index.unwrap_or_else(|| panic!("no column {column} in {:?}", self.header));
        self.rows.iter().map(|row| row[index].as_str()).collect()
    }

    /// A column's numbers, with NaN for an empty field.
    #[track_caller]
    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.texts(column)
            .iter()
            .map(|text| if text.is_empty() { f64::NAN } else { text.parse().unwrap() })
            .collect()
    }
}
