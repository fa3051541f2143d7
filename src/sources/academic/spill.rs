//! Rows sorted into years on disk, so that a panel of any length needs memory for one year only.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{At, Result};

/// The words of one year that are held before they are written out.
const BUFFERED_WORDS: usize = 1 << 15;

/// A scratch file without a name, which any number of readers add to.
pub struct Spill {
    file: Mutex<File>,
    folder: PathBuf,
}

impl Spill {
    pub fn new(folder: &Path) -> Result<Self> {
        Ok(Self { file: Mutex::new(tempfile::tempfile_in(folder).at(folder)?), folder: folder.to_owned() })
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T> {
        work(&mut self.file.lock().unwrap_or_else(PoisonError::into_inner)).at(&self.folder)
    }
}

/// Values that stand side by side in one row of a file.
pub struct Run<'a> {
    pub line: u64,
    /// The number of the row's identifier.
    pub id: u32,
    /// The number of the first value's signal.
    pub first: u32,
    pub values: &'a [f64],
}

/// One file's runs, by year.
pub struct Runs<'a> {
    spill: &'a Spill,
    years: BTreeMap<i32, Year>,
}

#[derive(Default)]
struct Year {
    buffer: Vec<u64>,
    /// Where each written buffer starts, and its words.
    written: Vec<(u64, usize)>,
}

impl Year {
    fn write_out(&mut self, spill: &Spill) -> Result<()> {
        let words = std::mem::take(&mut self.buffer);
        spill.with_file(|file| {
            self.written.push((file.seek(SeekFrom::End(0))?, words.len()));
            file.write_all(bytemuck::cast_slice(&words))
        })
    }
}

impl<'a> Runs<'a> {
    pub fn new(spill: &'a Spill) -> Self {
        Self { spill, years: BTreeMap::new() }
    }

    pub fn push(&mut self, year: i32, run: &Run) -> Result<()> {
        let year = self.years.entry(year).or_default();
        let place = (run.line << 20) | run.values.len() as u64;
        year.buffer.extend([place, (u64::from(run.id) << 32) | u64::from(run.first)]);
        year.buffer.extend_from_slice(bytemuck::cast_slice(run.values));
        if year.buffer.len() >= BUFFERED_WORDS { year.write_out(self.spill) } else { Ok(()) }
    }

    /// Writes out what is still held. Only then can the runs be read.
    pub fn close(&mut self) -> Result<()> {
        self.years.values_mut().try_for_each(|year| year.write_out(self.spill))
    }

    pub fn years(&self) -> impl Iterator<Item = i32> {
        self.years.keys().copied()
    }

    /// A year's runs, in the order in which they were added.
    pub fn for_each(&self, year: i32, visit: &mut dyn FnMut(Run) -> Result<()>) -> Result<()> {
        let mut words = Vec::<u64>::new();
        for &(start, length) in self.years.get(&year).iter().flat_map(|year| &year.written) {
            words.resize(length, 0);
            self.spill.with_file(|file| {
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(bytemuck::cast_slice_mut(&mut words))
            })?;
            let mut rest = &words[..];
            while let [place, key, after @ ..] = rest {
                let (values, later) = after.split_at((place & 0xf_ffff) as usize);
                let (id, first) = ((key >> 32) as u32, *key as u32);
                visit(Run { line: place >> 20, id, first, values: bytemuck::cast_slice(values) })?;
                rest = later;
            }
        }
        Ok(())
    }
}
