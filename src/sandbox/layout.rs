//! The scratch folder: where each input lies, and how it gets there.

use std::collections::HashSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::process::hold_back_commands;
use super::scratch::Scratch;
use crate::error::{At, Error, Result};
use crate::record::{Data, Dir, File, Host, Metric, Stamp};
use crate::table::export::{self, Format};

/// The size above which a file is linked or cloned rather than passed through memory.
const LARGE: u64 = 4 << 20;

pub fn extension(format: Format) -> &'static str {
    if format == Format::Parquet { ".parquet" } else { ".csv" }
}

pub struct Layout<'a> {
    host: &'a dyn Host,
    /// The folder in which the command starts.
    pub scratch: Scratch,
    /// Whether a command is kept from writing through a link.
    may_link: bool,
    /// Every path that is spoken for, and the folders above it.
    taken: HashSet<String>,
    placed: HashSet<String>,
    /// The real places of sources, linked inputs and the stage's own tools.
    pub readable: Vec<PathBuf>,
    /// The real places of source folders.
    pub listable: Vec<PathBuf>,
    /// The sources that were not hashed on their way in: each one's name, place and stamp then.
    large_sources: Vec<(String, PathBuf, Option<Stamp>)>,
}

impl<'a> Layout<'a> {
    pub fn new(host: &'a dyn Host, may_link: bool) -> Result<Self> {
        let scratch =
            std::path::absolute(host.scratch_path()).and_then(Scratch::take).at("a scratch folder")?;
        let (taken, placed, readable, listable, large_sources) = Default::default();
        Ok(Self { host, scratch, may_link, taken, placed, readable, listable, large_sources })
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Whether a path without links lies in the folder or is one of the inputs.
    pub fn holds(&self, real: &Path) -> bool {
        let places = self.readable.iter().map(PathBuf::as_path).chain([self.folder()]);
        places.filter_map(|place| place.canonicalize().ok()).any(|place| real.starts_with(place))
    }

    pub fn reserve(&mut self, path: &str) {
        self.taken.extend(folders_above(path).chain([path]).map(String::from));
    }

    pub fn reserve_sources(&mut self, data: &Data) {
        match data {
            Data::Many(members) => members.iter().for_each(|(_, member)| self.reserve_sources(member)),
            Data::Dir(dir) => dir.path.iter().for_each(|path| self.reserve(path)),
            _ => {}
        }
        data.files().iter().filter_map(|file| file.path.as_ref()).for_each(|path| self.reserve(path));
    }

    /// Takes `wanted`, with as many `_` before its last name as it needs to be free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut path = wanted.to_owned();
        while !self.taken.insert(path.clone()) {
            path.insert(wanted.rfind('/').map_or(0, |slash| slash + 1), '_');
        }
        path
    }

    /// Puts an input in the folder, under `name` unless it is a source. Gives the paths that it stands for.
    pub fn place(&mut self, name: &str, data: &Data, tables: Format) -> Result<Vec<String>> {
        match data {
            Data::File(file) => {
                let path = file.path.clone().unwrap_or_else(|| {
                    let suffix = file.name.find('.').map_or("", |dot| &file.name[dot..]);
                    self.claim(&format!("{name}{}", if name.ends_with(suffix) { "" } else { suffix }))
                });
                self.place_file(&path, file, self.may_link)?;
                Ok(vec![word_for(path, file.executable)])
            }
            Data::Dir(dir) => self.place_folder(name, dir),
            Data::Table(table) => {
                let path = self.claim(&format!("{name}{}", extension(tables)));
                let (blobs, mut out) = (self.host.blobs(), self.create(&path, false)?);
                if *table.schema == *Metric::to_table(&[]).schema() {
                    let metrics = blobs.table(table)?.select(&["name", "value", "formula"])?;
                    export::write(&metrics, tables, &mut out).at(&path)?;
                } else {
                    blobs.export(table, tables, &mut out, Path::new(&path))?;
                }
                Ok(vec![word_for(path, false)])
            }
            Data::Many(members) => {
                let (folder, mut paths) = (self.claim(name), Vec::new());
                for (label, member) in members {
                    paths.extend(self.place(
                        &format!("{folder}/{}", file_name_for(label)),
                        member,
                        tables,
                    )?);
                }
                Ok(paths)
            }
            Data::Absent(_) => Ok(Vec::new()),
        }
    }

    fn place_folder(&mut self, name: &str, dir: &Dir) -> Result<Vec<String>> {
        let folder = match dir.path.as_deref() {
            Some("") => ".".to_owned(),
            Some(path) => path.to_owned(),
            None => self.claim(name),
        };
        let mut paths = Vec::new();
        for file in &dir.files {
            let path = file.path.clone().unwrap_or_else(|| format!("{folder}/{}", file.name));
            // `find -type f` and `tar` pass over links, so a folder's files are never linked.
            self.place_file(&path, file, self.may_link && dir.glob)?;
            paths.push(word_for(path, false));
        }
        if dir.glob {
            return Ok(paths);
        }
        self.make_parents(&format!("{folder}/"))?;
        let real =
            dir.files.first().and_then(|file| file.disk()?.ancestors().nth(file.name.split('/').count()));
        self.listable.extend(real.map(Path::to_owned));
        Ok(vec![word_for(folder, false)])
    }

    fn place_file(&mut self, path: &str, file: &File, link: bool) -> Result<()> {
        // Two ports may name one source.
        if !self.placed.insert(path.to_owned()) {
            return Ok(());
        }
        let blobs = self.host.blobs();
        self.readable.extend(file.disk().cloned());
        let _until_written = file.executable.then(hold_back_commands);
        if file.blob.size <= LARGE {
            return self.create(path, file.executable)?.write_all(&blobs.read(file)?).at(path);
        }
        let (from, to) = (std::path::absolute(blobs.path(file)?).at(path)?, self.prepare(path)?);
        if file.disk().is_some() {
            self.large_sources.push((file.shown().to_owned(), from.clone(), Stamp::of(&from)));
        }
        if link && !file.executable {
            symlink(&from, to).at(path)?;
            self.readable.push(from);
            return Ok(());
        }
        reflink_copy::reflink_or_copy(from, &to).at(path)?;
        fs::set_permissions(to, fs::Permissions::from_mode(mode(file.executable))).at(path)
    }

    /// Fails if a large source was written to since it was handed in, even if its bytes were put back.
    pub fn check_large_sources(&self) -> Result<()> {
        let changed = self.large_sources.iter().find(|(_, path, stamp)| Stamp::of(path) != *stamp);
        changed.map_or(Ok(()), |(shown, ..)| Err(Error::SourceChanged(shown.clone())))
    }

    pub fn create(&mut self, path: &str, executable: bool) -> Result<fs::File> {
        fs::File::options()
            .write(true)
            .create_new(true)
            .mode(mode(executable))
            .open(self.prepare(path)?)
            .at(path)
    }

    /// Makes way for a file, and gives its full path.
    pub fn prepare(&mut self, path: &str) -> Result<PathBuf> {
        self.make_parents(path)?;
        self.scratch.place_for(path).at(path)
    }

    pub fn make_parents(&mut self, path: &str) -> Result<()> {
        if path.starts_with('/') || path.split('/').any(|name| name == "..") {
            return Err(Error::internal(format!("{path} leads out of the scratch folder")));
        }
        for folder in folders_above(path).filter(|&folder| folder != ".") {
            self.scratch.make_folder(folder).at(folder)?;
        }
        Ok(())
    }

    /// Shows a tool of the project at its usual path, unless an input is there.
    pub fn link_tool(&mut self, path: &str, target: &Path) -> Result<()> {
        match symlink(target, self.prepare(path)?) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            linked => linked.at(path),
        }
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

fn mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}

/// A path that a program will not take for an option, nor the shell for a name to seek on `PATH`.
fn word_for(path: String, executable: bool) -> String {
    if path.starts_with('-') || (executable && !path.contains('/')) { format!("./{path}") } else { path }
}

/// A member's label as one file name.
fn file_name_for(label: &str) -> String {
    const LONGEST: usize = 200;
    let name = label[..label.floor_char_boundary(LONGEST)].replace(|c: char| c == '/' || c.is_control(), "_");
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name }
}
