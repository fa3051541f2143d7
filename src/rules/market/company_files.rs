//! Finds each company's own file in a folder.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::record::{Data, Dir, File, Wire};

/// A folder's files by the company that each is named after.
pub struct CompanyFiles<'a, K>(HashMap<K, Vec<&'a File>>);

impl<'a, K: Hash + Eq> CompanyFiles<'a, K> {
    /// `company` reads a file's name. Files that it makes nothing of are passed over.
    pub fn new(dir: &'a Dir, company: fn(&str) -> Option<K>) -> Self {
        let mut files = HashMap::<K, Vec<&File>>::new();
        for file in &dir.files {
            if let Some(key) = company(&file.name) {
                files.entry(key).or_default().push(file);
            }
        }
        Self(files)
    }

    pub fn get(&self, company: &K) -> Result<Option<&'a File>> {
        match self.0.get(company).map_or(&[][..], Vec::as_slice) {
            [first, second, ..] => {
                let cause = format!("{} is for the same company", second.shown());
                Err(Error::input(first.shown(), cause, "remove one of the two"))
            }
            files => Ok(files.first().copied()),
        }
    }
}

/// Only these files of the folder at `port`, so that the others enter no key and no trace.
pub fn only<'a>(port: &str, dir: &Dir, files: impl IntoIterator<Item = &'a File>) -> Wire {
    let mut kept = Dir { path: dir.path.clone(), ..Dir::new(files.into_iter().cloned().collect()) };
    kept.files.dedup_by(|a, b| a.name == b.name);
    Wire::PartOf(port.to_owned(), Data::Dir(Arc::new(kept)))
}

/// The first few of some names, for a message.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const NAMED: usize = 8;
    let named: Vec<&str> = names.iter().take(NAMED).map(AsRef::as_ref).collect();
    let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
    format!("{}{more}", named.join(", "))
}
