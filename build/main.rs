//! Embeds the digest of the code behind each rule.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use imports::SourceFile;

fn main() -> Result<(), Box<dyn Error>> {
    for watched in ["src", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("code_digests.rs"), code_digests()?)?;
    Ok(())
}

/// The paths of the files under `folder`, in order.
fn files_under(folder: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let (mut files, mut pending) = (Vec::new(), vec![PathBuf::from(folder)]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                pending.push(entry?.path());
            }
        } else if path.is_file() {
            files.push(path.to_string_lossy().into_owned());
        }
    }
    files.sort();
    Ok(files)
}

/// For each file under `src/rules`, a digest of all that it reaches, as a slice of (path, digest).
fn code_digests() -> Result<String, Box<dyn Error>> {
    let paths: BTreeSet<String> =
        files_under("src")?.into_iter().filter(|path| path.ends_with(".rs")).collect();
    let mut sources = BTreeMap::new();
    for path in &paths {
        sources.insert(path.as_str(), SourceFile::read(path, &paths)?);
    }
    let versions = library_versions()?;
    let mut code = String::from("&[");
    for path in paths.iter().filter(|path| path.starts_with("src/rules/")) {
        let mut hasher = blake3::Hasher::new();
        for source in imports::reach(path, &sources) {
            hasher.update(source.digest.as_bytes());
            for version in source.path_roots.iter().filter_map(|root| versions.get(root)) {
                hasher.update(version.as_bytes());
            }
        }
        writeln!(code, "({path:?}, {:?}),", hasher.finalize().as_bytes())?;
    }
    Ok(code + "]")
}

/// The locked versions of each library, by the name that code calls it.
fn library_versions() -> Result<BTreeMap<String, String>, Box<dyn Error>> {
    let mut versions = BTreeMap::<String, String>::new();
    for package in fs::read_to_string("Cargo.lock")?.split("[[package]]") {
        let field =
            |key: &str| package.lines().find_map(|line| line.strip_prefix(key)).map(|v| v.trim_matches('"'));
        if let (Some(name), Some(version)) = (field("name = "), field("version = ")) {
            versions.entry(name.replace('-', "_")).or_default().push_str(version);
        }
    }
    Ok(versions)
}
