//! Which files a source path stands for.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::error::{At, Error, Result, nearest};
use crate::record::Stamp;
use crate::spec::{PathKind, SourcePath};
use crate::store::OWN_FOLDERS;
use crate::store::last_build::Watched;

/// Left out of folders and globs: they change without the user's doing.
const IGNORED: [&str; 5] = [".git", "__pycache__", ".DS_Store", ".ipynb_checkpoints", ".mypy_cache"];
/// The most files in one folder or glob.
const MAX_FILES: usize = 1_000_000;

/// What is at one path, before hashing.
pub struct Listing {
    /// Each file's name in the folder, and its path from the project's root. None if nothing is there.
    pub files: Option<Vec<(String, String)>>,
    /// The folders and missing paths that were looked at.
    pub looked_at: Vec<Watched>,
}

pub fn remedy_for_missing(root: &Path, source: &SourcePath) -> String {
    let path = root.join(tidy(root, &source.path));
    let siblings = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let names = siblings.filter_map(|entry| entry.file_name().into_string().ok());
    match nearest(&path.file_name().unwrap_or_default().to_string_lossy(), names) {
        _ if path.is_dir() && source.kind == PathKind::File => {
            "it is a folder: write `{dir: ...}`".to_owned()
        }
        _ if path.is_file() && source.kind == PathKind::Dir => "it is a file: write `{file: ...}`".to_owned(),
        Some(name) => format!("did you mean `{}`?", Path::new(&source.path).with_file_name(name).display()),
        None => format!("paths start from the project's root, {}", root.display()),
    }
}

/// A path without `.` steps, with `~` expanded, and from the project's root if it lies inside it.
pub fn tidy(root: &Path, path: &str) -> String {
    let home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let path = home.unwrap_or_else(|| PathBuf::from(path));
    let steps = path.strip_prefix(root).unwrap_or(&path).components();
    steps.filter(|step| *step != Component::CurDir).collect::<PathBuf>().to_string_lossy().into_owned()
}

pub fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|step| matches!(step, Component::Normal(_)))
}

/// Compiles a glob in which `*` stays within one folder.
pub fn glob_matcher(source: &SourcePath, pattern: &str) -> Result<globset::GlobMatcher> {
    let glob = globset::GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher())
        .map_err(|error| Error::usage(format!("{}: {error}", source.given_at), "correct the pattern"))
}

pub fn list(root: &Path, source: &SourcePath) -> Result<Listing> {
    let path = tidy(root, &source.path);
    if OWN_FOLDERS.iter().any(|own| Path::new(&path).starts_with(own)) {
        let cause = format!(
            "{}: `{path}` is in a folder that builds write to, so it could be stale",
            source.given_at
        );
        return Err(Error::usage(cause, "read the stage's output instead, as `STAGE.OUTPUT`"));
    }
    let (base, pattern) =
        if source.kind == PathKind::Glob { split_glob(&path) } else { (PathBuf::from(&path), None) };
    let stamp = Stamp::of(&root.join(&base));
    match source.kind {
        PathKind::File if root.join(&base).is_file() => {
            let name = base.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(Listing { files: Some(vec![(name, path)]), looked_at: Vec::new() })
        }
        PathKind::Dir | PathKind::Glob if root.join(&base).is_dir() => {
            walk(root, &base, pattern.as_deref(), source)
        }
        _ => Ok(Listing { files: None, looked_at: vec![(base.to_string_lossy().into_owned(), stamp)] }),
    }
}

/// The folder before a glob's first wildcard, and the pattern from there on.
fn split_glob(glob: &str) -> (PathBuf, Option<String>) {
    let is_literal = |step: &Component| !step.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let folders = Path::new(glob).parent().unwrap_or(Path::new("")).components();
    let base: PathBuf = folders.take_while(is_literal).collect();
    let pattern = Path::new(glob).strip_prefix(&base).ok().map(|rest| rest.to_string_lossy().into_owned());
    (base, pattern)
}

/// The files under `base`, or those that match a pattern. Links are followed.
fn walk(root: &Path, base: &Path, pattern: Option<&str>, source: &SourcePath) -> Result<Listing> {
    let from_root = |name: &str| base.join(name).to_string_lossy().into_owned();
    let matcher = pattern.map(|pattern| glob_matcher(source, pattern)).transpose()?;
    let depth = pattern
        .filter(|pattern| !pattern.contains("**"))
        .map_or(usize::MAX, |pattern| pattern.split('/').count());
    // As in a shell, a glob passes over hidden files unless it names some.
    let skips_hidden = pattern.is_some_and(|pattern| !pattern.starts_with('.') && !pattern.contains("/."));
    let is_passed_over = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        OWN_FOLDERS.iter().any(|own| name == *own && entry.path() == root.join(own))
            || IGNORED.iter().any(|ignored| name == *ignored)
            || (skips_hidden && name.as_encoded_bytes().starts_with(b"."))
    };
    let (mut files, mut looked_at) = (Vec::new(), Vec::new());
    let mut pending = vec![(String::new(), 1)];
    while let Some((prefix, level)) = pending.pop() {
        // Stamped before it is read, so that a file added meanwhile is never missed for good.
        let folder = root.join(base).join(&prefix);
        looked_at.push((from_root(&format!("{prefix}.")), Stamp::of(&folder)));
        let entries =
            fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>).at(from_root(&prefix))?;
        for entry in entries.iter().filter(|entry| !is_passed_over(entry)) {
            let not_text = |_| Error::input(entry.path().display(), "its name is not UTF-8", "rename it");
            let name = prefix.clone() + &entry.file_name().into_string().map_err(not_text)?;
            match followed_type(entry) {
                Ok(kind) if kind.is_dir() && level < depth => pending.push((name + "/", level + 1)),
                Ok(kind) if kind.is_file() && matcher.as_ref().is_none_or(|glob| glob.is_match(&name)) => {
                    files.push((name.clone(), from_root(&name)));
                }
                Ok(_) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    looked_at.push((from_root(&name), None))
                }
                Err(error) => return Err(error).at(from_root(&name)),
            }
        }
        if files.len() + looked_at.len() > MAX_FILES {
            let cause = format!("`{}` holds more than {MAX_FILES} files", source.path);
            return Err(Error::input(&source.given_at, cause, "name a smaller folder"));
        }
    }
    files.sort();
    Ok(Listing { files: Some(files).filter(|files| !files.is_empty() || matcher.is_none()), looked_at })
}

fn followed_type(entry: &fs::DirEntry) -> io::Result<fs::FileType> {
    let kind = entry.file_type()?;
    Ok(if kind.is_symlink() { fs::metadata(entry.path())?.file_type() } else { kind })
}
