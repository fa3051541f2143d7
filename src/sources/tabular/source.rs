//! Where a table's bytes lie, and the gzip or zip around them.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::PathBuf;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use zip::ZipArchive;

use crate::error::{At, Error, Result, suggest};

/// The most that a file may unpack to if it cannot be streamed, as a workbook or packed Parquet cannot.
const LARGEST_UNPACKED: u64 = 2 << 30;

/// Formats that are mistaken for tables, by their first bytes.
const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"\xd0\xcf\x11\xe0", "an old-style or password-protected workbook"),
    (b"<stata_dta>", "a Stata file"),
    (b"\0\0\0\0\0\0\0\0\0\0\0\0\xc2\xea\x81\x60", "a SAS file"),
    (b"ARROW1", "an Arrow file"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"7z\xbc\xaf", "a 7-Zip archive"),
    (b"%PDF", "a PDF"),
];

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

#[derive(Clone, Debug)]
pub enum Content {
    Memory(Bytes),
    Disk(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
    /// The name of a member.
    Zip(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Workbook,
    Parquet,
}

/// A file that holds a table, and what to call it in messages.
#[derive(Clone, Debug)]
pub struct Source {
    pub(super) name: String,
    pub(super) content: Content,
    pub(super) packing: Packing,
}

impl Source {
    /// A file that is read from disk as it is needed.
    pub fn path(name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), content: Content::Disk(path.into()), packing: Packing::Plain }
    }

    /// A file that is already in memory.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { name: name.into(), content: Content::Memory(bytes.into()), packing: Packing::Plain }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole file without the gzip, or the zip of one file, that may be around it. It may hold at most
    /// `largest` bytes.
    pub fn unpacked(self, largest: u64) -> Result<Vec<u8>> {
        let (source, _) = self.unpack(None)?;
        let bytes = source.first(largest + 1)?;
        if bytes.len() as u64 > largest {
            let cause = format!("the file holds more than {} MiB", largest >> 20);
            return Err(Error::input(
                source.name,
                cause,
                "check that it is the right file: the publisher's is far smaller",
            ));
        }
        Ok(bytes)
    }

    /// Each file in a zip; anything else is its own only member.
    pub fn members(&self) -> Result<Vec<Self>> {
        let is_archive = self.packing == Packing::Plain && self.start()?.starts_with(b"PK\x03\x04");
        let names = if is_archive { self.archived_names()? } else { None };
        Ok(names.map_or_else(|| vec![self.clone()], |names| names.iter().map(|n| self.member(n)).collect()))
    }

    /// The source that gives the table's own bytes, and their format. `member` picks a zip's file.
    pub(super) fn unpack(mut self, member: Option<&str>) -> Result<(Self, Format)> {
        const DEEPEST: usize = 4;
        for _ in 0..DEEPEST {
            let start = self.start()?;
            if let Some((_, what)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
                let remedy = "save the table as CSV, Parquet or xlsx, plain, gzipped or zipped";
                return Err(Error::input(&self.name, format!("the file is {what}"), remedy));
            }
            match start.as_slice() {
                [0x1f, 0x8b, ..] => self = Self { packing: Packing::Gzip, ..self.seekable()? },
                [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok((self.seekable()?, Format::Parquet)),
                [b'P', b'K', 3 | 5, 4 | 6, ..] => {
                    self = self.seekable()?;
                    let Some(names) = self.archived_names()? else { return Ok((self, Format::Workbook)) };
                    self = self.member(self.choose(&names, member)?);
                }
                _ => return Ok((self, Format::Text)),
            }
        }
        Err(Error::input(&self.name, "the file is packed more than three times over", "unpack it"))
    }

    /// Hands the bytes, unpacked as they are read, to `consume`.
    pub(super) fn stream(&self, consume: &mut dyn FnMut(&mut dyn Read) -> Result<()>) -> Result<()> {
        match &self.packing {
            Packing::Plain => consume(&mut self.open()?),
            Packing::Gzip => consume(&mut MultiGzDecoder::new(self.open()?)),
            Packing::Zip(name) => consume(&mut self.archive()?.by_name(name).map_err(|e| self.damaged(e))?),
        }
    }

    /// The bytes as they are stored.
    pub(super) fn open(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.content {
            Content::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::Disk(path) => Box::new(BufReader::new(File::open(path).at(&self.name)?)),
        })
    }

    pub(super) fn damaged(&self, cause: impl Display) -> Error {
        let cause = format!("the file is cut short or damaged ({cause})");
        Error::input(&self.name, cause, "download or save it again")
    }

    fn start(&self) -> Result<Vec<u8>> {
        self.first(16)
    }

    fn first(&self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.likely_size().min(count) as usize);
        self.stream(&mut |all| {
            all.take(count).read_to_end(&mut bytes).map(drop).map_err(|e| self.damaged(e))
        })?;
        Ok(bytes)
    }

    /// Room for the unpacked bytes, where their number is at hand. A gzip ends with it, unless it is damaged.
    fn likely_size(&self) -> u64 {
        let Content::Memory(bytes) = &self.content else { return 0 };
        let stated = bytes.last_chunk().filter(|_| self.packing == Packing::Gzip);
        let size = stated.map_or(bytes.len() as u64, |&size| u32::from_le_bytes(size).into());
        size.min(32 * bytes.len() as u64) + 1
    }

    /// The same bytes with no packing around them.
    fn seekable(self) -> Result<Self> {
        if self.packing == Packing::Plain {
            return Ok(self);
        }
        let bytes = self.first(LARGEST_UNPACKED + 1)?;
        self.check_unpacked(bytes.len() as u128)?;
        Ok(Self::bytes(self.name, bytes))
    }

    fn check_unpacked(&self, size: u128) -> Result<()> {
        if size <= LARGEST_UNPACKED.into() {
            return Ok(());
        }
        let cause = format!("the file unpacks to more than {} GiB", LARGEST_UNPACKED >> 30);
        Err(Error::input(&self.name, cause, "save it as CSV or plain Parquet, which may be of any size"))
    }

    fn archive(&self) -> Result<ZipArchive<Box<dyn Seekable>>> {
        ZipArchive::new(self.open()?).map_err(|error| self.damaged(error))
    }

    /// The files in a zip, in order of name and without an archiver's own; none if the zip is a workbook.
    fn archived_names(&self) -> Result<Option<Vec<String>>> {
        let archive = self.archive()?;
        if archive.index_for_name("[Content_Types].xml").is_some() {
            self.check_unpacked(archive.decompressed_size().unwrap_or(0))?;
            return Ok(None);
        }
        let litter = |part: &str| part.is_empty() || part == "__MACOSX" || part.starts_with('.');
        let names = archive.file_names().flatten().filter(|name| !name.split('/').any(litter));
        Ok(Some(names.map(String::from).sorted().collect()))
    }

    fn choose<'a>(&self, names: &'a [String], member: Option<&str>) -> Result<&'a str> {
        let (cause, remedy) = match (names, member) {
            ([only], _) => return Ok(only),
            ([], _) => ("the zip holds no file".to_owned(), "download or save it again".to_owned()),
            (_, None) => (
                format!("the zip holds {} files", names.len()),
                format!("name one with the setting `sheet`: {}", suggest("", names)),
            ),
            (_, Some(member)) => match names.iter().find(|name| *name == member) {
                Some(name) => return Ok(name),
                None => (format!("the zip holds no `{member}`"), suggest(member, names)),
            },
        };
        Err(Error::input(&self.name, cause, remedy))
    }

    fn member(&self, name: &str) -> Self {
        let packing = Packing::Zip(name.to_owned());
        Self { name: format!("{}/{name}", self.name), content: self.content.clone(), packing }
    }
}
