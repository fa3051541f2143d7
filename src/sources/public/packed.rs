//! The gzip or zip around a publisher's file, for the files that are read whole.

use std::io::{self, Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::civil::Date;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::error::{At, Result};
use crate::sources::tabular::{self, Dialect, Source};

/// The most that one company's file, or a file of factors, may unpack to.
pub const LARGEST: usize = 256 << 20;

/// A file's own bytes: those inside a gzip, or of a zip's only file. Anything else is left as it is.
pub fn unpack(shown: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    Source::bytes(shown, bytes.to_vec()).unpacked(LARGEST as u64)
}

/// `content`, packed as `original` is.
pub fn repack(shown: &str, original: &[u8], content: Vec<u8>) -> Result<Vec<u8>> {
    match original {
        [0x1f, 0x8b, ..] => gzip(&content).at(shown),
        [b'P', b'K', 3, 4, ..] => {
            let members = Source::bytes(shown, original.to_vec()).members()?;
            zip(
                members.first().and_then(|member| member.name().rsplit('/').next()).unwrap_or(shown),
                &content,
            )
            .at(shown)
        }
        _ => Ok(content),
    }
}

pub fn gzip(content: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(content)?;
    packed.finish()
}

/// A zip of one file, with no date in it.
pub fn zip(name: &str, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = ZipWriter::new(Cursor::new(Vec::new()));
    packed.start_file(name, SimpleFileOptions::default().last_modified_time(zip::DateTime::default()))?;
    packed.write_all(content)?;
    Ok(packed.finish()?.into_inner())
}

/// A table's rows up to `day`, in the format and packing that it came in.
pub fn cut_table(
    shown: &str,
    bytes: &[u8],
    dialect: &Dialect,
    column: Option<&str>,
    day: Date,
) -> Result<Vec<u8>> {
    let scratch = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    tabular::cut_off(Source::bytes(shown, bytes.to_vec()), dialect, column, day, scratch.path())?;
    std::fs::read(&scratch).at(&scratch)
}
