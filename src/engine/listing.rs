//! Which files a source path stands for.

use std::fs;
use std::path::{Component, Path, PathBuf};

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
    let is_literal = |step: &Component| !step.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let (base, pattern) = match source.kind {
        PathKind::File if root.join(&path).is_file() => {
            let name = Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned();
            return Ok(Listing { files: Some(vec![(name, path)]), looked_at: Vec::new() });
        }
        PathKind::File | PathKind::Dir => (PathBuf::from(&path), None),
        PathKind::Glob => {
            let folders = Path::new(&path).parent().unwrap_or(Path::new("")).components();
            let base: PathBuf = folders.take_while(is_literal).collect();
            (
                base.clone(),
                Path::new(&path).strip_prefix(&base).ok().map(|rest| rest.to_string_lossy().into_owned()),
            )
        }
    };
    let (top, from_root) = (root.join(&base), |name: &str| base.join(name).to_string_lossy().into_owned());
    if source.kind == PathKind::File || !top.is_dir() {
        return Ok(Listing {
            files: None,
            looked_at: vec![(base.to_string_lossy().into_owned(), Stamp::of(&top))],
        });
    }
    let matcher = pattern.as_deref().map(|pattern| glob_matcher(source, pattern)).transpose()?;
    let depth = pattern
        .as_deref()
        .filter(|pattern| !pattern.contains("**"))
        .map_or(usize::MAX, |pattern| pattern.split('/').count());
    // As in a shell, a glob passes over hidden files unless it names some.
    let skips_hidden =
        pattern.as_deref().is_some_and(|pattern| !pattern.starts_with('.') && !pattern.contains("/."));
    let is_wanted = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let is_own = OWN_FOLDERS.iter().any(|own| name == *own && entry.path() == root.join(own));
        !is_own
            && !IGNORED.iter().any(|ignored| name == *ignored)
            && !(skips_hidden && name.as_encoded_bytes().starts_with(b"."))
    };
    let (mut files, mut looked_at) = (Vec::new(), Vec::new());
    // Each folder is stamped before it is read, so that a file added meanwhile is never missed for good.
    let mut pending = vec![(String::new(), 1)];
    while let Some((prefix, level)) = pending.pop() {
        let folder = top.join(&prefix);
        looked_at.push((from_root(&format!("{prefix}.")), Stamp::of(&folder)));
        for entry in fs::read_dir(&folder).at(from_root(&prefix))? {
            let entry = entry.at(from_root(&prefix))?;
            if !is_wanted(&entry) {
                continue;
            }
            let not_text =
                |name| Error::input(folder.join(name).display(), "its name is not UTF-8", "rename it");
            let name = prefix.clone() + &entry.file_name().into_string().map_err(not_text)?;
            match entry.file_type().and_then(|kind| {
                if kind.is_symlink() { Ok(fs::metadata(entry.path())?.file_type()) } else { Ok(kind) }
            }) {
                Ok(kind) if kind.is_dir() && level < depth => pending.push((name + "/", level + 1)),
                Ok(kind) if kind.is_file() && matcher.as_ref().is_none_or(|glob| glob.is_match(&name)) => {
                    files.push((name.clone(), from_root(&name)));
                }
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                    looked_at.push((from_root(&name), None))
                }
                Err(error) => return Err(error).at(from_root(&name)),
                Ok(_) => {}
            }
        }
        if files.len() + looked_at.len() > MAX_FILES {
            return Err(Error::input(
                &source.given_at,
                format!("`{path}` holds more than {MAX_FILES} files"),
                "name a smaller folder",
            ));
        }
    }
    files.sort();
    Ok(Listing { files: Some(files).filter(|files| !files.is_empty() || matcher.is_none()), looked_at })
}
