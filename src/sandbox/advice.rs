//! Works out from a command's complaints which file it needed and was not given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::toolchain::Toolchain;

/// How common programs say that they could not open a file, in lower case.
const REFUSALS: &[&str] = &[
    "no such file",
    "permission denied",
    "cannot open",
    "can't open",
    "cannot access",
    "does not exist",
    "not found",
];

/// How many lines of a log are searched.
const SEARCHED: usize = 200;

/// A command that has ended.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub folder: &'a Path,
    pub toolchain: &'a Toolchain,
    /// What else it could read where it lies.
    pub readable: &'a [PathBuf],
    /// The paths behind its placeholders.
    pub paths: &'a BTreeMap<String, Vec<String>>,
    pub command: &'a str,
    pub log: &'a str,
}

impl Scene<'_> {
    /// How to declare a file that the command says it could not open, if that file exists.
    pub fn undeclared_read(&self) -> Option<String> {
        // Tools try their own hidden files, and do without them.
        let named = self.refusals().flat_map(candidates).filter(|path| !self.is_hidden(path));
        named
            .filter(|path| self.root.join(path).is_file() || path.contains('*'))
            .find_map(|path| self.declare(path))
    }

    /// What to do about a failure, if the sandbox may be its cause.
    pub fn remedy(&self) -> Option<String> {
        let any_line = self.log.lines().rev().take(SEARCHED).flat_map(candidates);
        let advice = self.refusals().flat_map(candidates).find_map(|path| self.declare(path));
        advice.or_else(|| self.missing_module()).or_else(|| self.refused_write()).or_else(|| {
            let mut named = any_line.chain(candidates(self.command));
            named.find_map(|path| self.declare(path).filter(|_| self.root.join(path).is_file()))
        })
    }

    fn refusals(&self) -> impl Iterator<Item = &str> {
        let is_refusal = |line: &&str| {
            let line = line.to_lowercase();
            REFUSALS.iter().any(|phrase| line.contains(phrase))
        };
        self.log.lines().rev().filter(is_refusal).take(SEARCHED)
    }

    fn is_hidden(&self, path: &str) -> bool {
        let path = Path::new(path);
        let within =
            path.strip_prefix(self.root).ok().or_else(|| path.strip_prefix(std::env::home_dir()?).ok());
        let first = within.unwrap_or(path).iter().find(|&name| name != "." && name != "..");
        first.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    }

    /// The advice for a path, if something is there that the command could not see.
    fn declare(&self, path: &str) -> Option<String> {
        let (base, is_glob) = match path.split_once('*') {
            Some((before, _)) => (before.rsplit_once('/')?.0, true),
            None => (path, false),
        };
        let real = self.root.join(base).canonicalize().ok()?;
        let is_given = self.paths.values().flatten().any(|given| given == path);
        let was_visible = if Path::new(base).is_absolute() {
            self.toolchain.allows(&real) || self.readable.iter().any(|place| real.starts_with(place))
        } else {
            is_given || self.folder.join(base).exists()
        };
        if was_visible || self.root.starts_with(&real) {
            return None;
        }
        let shown = Path::new(path).strip_prefix(self.root).unwrap_or(Path::new(path));
        let shown = shown.strip_prefix(".").unwrap_or(shown).display().to_string();
        if shown.starts_with("artifacts/") {
            return Some(format!(
                "{shown} is a stage's output: declare it under `in:` as `NAME: STAGE.OUTPUT`"
            ));
        }
        let kind = match (is_glob, real.is_dir()) {
            (true, _) => "glob",
            (_, true) => "dir",
            _ => "file",
        };
        let stem = real.file_stem()?.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let plain = shown.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        let value = if plain { shown.clone() } else { format!("{shown:?}") };
        let outside =
            if shown.starts_with(['/', '.']) { "; if it is a program, list it under `tools:`" } else { "" };
        Some(format!(
            "{shown} is not an input of this stage: declare it under `in:`, as `{stem}: {{{kind}: {value}}}`{outside}"
        ))
    }

    /// Python names a module, not a file. It would have looked beside the script and in the project's root.
    fn missing_module(&self) -> Option<String> {
        let module = self.log.rsplit_once("No module named ")?.1.split_whitespace().next()?;
        let module = module.trim_matches(['\'', '"']).replace('.', "/");
        let beside = self.paths.values().flatten().filter_map(|path| Some(path.rsplit_once('/')?.0));
        let mut stems = beside.chain([".", "src"]).map(|folder| format!("{folder}/{module}"));
        stems.find_map(|stem| self.declare(&format!("{stem}.py")).or_else(|| self.declare(&stem)))
    }

    fn refused_write(&self) -> Option<String> {
        self.log.to_lowercase().contains("permission denied").then(|| {
            "a stage can read only its inputs and `tools:`, and write only in the folder where it starts, \
             which is also $TMPDIR"
                .to_owned()
        })
    }
}

/// The pieces of a line that may be paths: what is quoted, what lies between colons, and each word.
fn candidates(line: &str) -> impl Iterator<Item = &str> {
    const LONGEST: usize = 4096;
    let line = &line[..line.floor_char_boundary(LONGEST)];
    let quoted = line.split(['\'', '"', '`', '‘', '’']);
    let words = line.split(|c: char| c.is_whitespace() || ":,;()<>|='\"".contains(c));
    let pieces = quoted.chain(line.split(": ")).chain(words).map(|piece| piece.trim().trim_end_matches('.'));
    pieces.filter(|piece| !piece.is_empty())
}
