//! Source files as a reader is shown them: singly, or a crowded folder as one.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::error::counted;
use crate::record::{Digest, Source};

/// In a trace, a folder with more sources than this takes one line.
const MOST_FILES: usize = 4;
/// The most folders that a trace lists under one stage.
const MOST_FOLDERS: usize = 8;

/// A file, or a folder of them.
#[derive(Serialize)]
pub struct Entry<'s> {
    /// A folder's ends with a slash.
    path: String,
    files: usize,
    /// The start of a file's digest, or of the digest of a folder's digests.
    digest: String,
    /// The latest, or empty.
    vintage: &'s str,
    licensed: bool,
}

/// The entries of each folder. A folder with more than `most` files has one.
pub fn by_folder(sources: &[Source], most: usize) -> Vec<Vec<Entry<'_>>> {
    fn entry<'s>(path: String, digest: Digest, files: &[&'s Source]) -> Entry<'s> {
        Entry {
            path,
            files: files.len(),
            digest: digest.short(),
            vintage: files.iter().filter_map(|file| file.vintage.as_deref()).max().unwrap_or_default(),
            licensed: files.iter().any(|file| file.licensed),
        }
    }
    let mut folders = BTreeMap::<&str, Vec<&Source>>::new();
    for source in sources {
        folders
            .entry(source.path.rsplit_once('/').map_or(".", |(folder, _)| folder))
            .or_default()
            .push(source);
    }
    let entries = folders.into_iter().map(|(folder, files)| {
        if files.len() <= most {
            return files.iter().map(|&file| entry(file.path.clone(), file.digest, &[file])).collect();
        }
        let digests = files.iter().map(|file| file.digest).collect_vec();
        vec![entry(format!("{folder}/"), Digest::of_json(&digests), &files)]
    });
    entries.collect()
}

/// The lines of a trace that name these sources.
pub fn lines(sources: &[Source]) -> Vec<String> {
    let line = |Entry { path, files, digest, vintage, licensed }: &Entry| {
        let count = if *files > 1 { format!(", {}", counted(*files, "file")) } else { String::new() };
        let facts = [digest.as_str(), *vintage, if *licensed { "licensed" } else { "" }];
        format!("source {path}{count}  ({})", facts.iter().filter(|fact| !fact.is_empty()).join(", "))
    };
    let folders = by_folder(sources, MOST_FILES);
    let unlisted: usize = folders.iter().skip(MOST_FOLDERS).flatten().map(|entry| entry.files).sum();
    let others = (unlisted > 0).then(|| format!("and {} in other folders", counted(unlisted, "source")));
    folders.iter().take(MOST_FOLDERS).flatten().map(line).chain(others).collect()
}
