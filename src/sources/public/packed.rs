//! The gzip or zip around a publisher's file, for the files that are read whole.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Write};

use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use jiff::civil::Date;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::error::{At, Error, Result};
use crate::sources::tabular::{self, Dialect, Source};

/// The most that one company's file, or a file of factors, may unpack to. The SEC's largest is under 20 MiB.
pub const LARGEST: usize = 256 << 20;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";

/// A file's own bytes: those inside a gzip, or of a zip's only file. Anything else is left as it is.
pub fn unpack<'a>(shown: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    let read = |from: &mut dyn Read, likely_size: usize| {
        let mut unpacked = Vec::with_capacity(likely_size.min(32 * bytes.len()).min(LARGEST) + 1);
        from.take(LARGEST as u64 + 1).read_to_end(&mut unpacked).map(|_| Cow::Owned(unpacked))
    };
    let unpacked = if bytes.starts_with(GZIP) {
        let size = bytes.last_chunk().map_or(0, |&size| u32::from_le_bytes(size));
        read(&mut MultiGzDecoder::new(bytes), size as usize)
    } else {
        only_member(bytes).and_then(|member| match member {
            Some((mut zip, name)) => read(&mut zip.by_name(&name)?, 0),
            None => Ok(Cow::Borrowed(bytes)),
        })
    };
    match unpacked {
        Ok(unpacked) if unpacked.len() <= LARGEST => Ok(unpacked),
        Ok(_) => {
            let cause = format!("the file holds more than {} MiB", LARGEST >> 20);
            Err(Error::input(shown, cause, "check that it is the right file: the publisher's is far smaller"))
        }
        Err(error) => Err(Error::input(
            shown,
            format!("the file is cut short or damaged ({error})"),
            "download it again",
        )),
    }
}

/// `content`, packed as `original` is.
pub fn repack(shown: &str, original: &[u8], content: Vec<u8>) -> Result<Vec<u8>> {
    if original.starts_with(GZIP) {
        return gzip(&content).at(shown);
    }
    only_member(original)
        .and_then(|member| member.map(|(_, name)| zip(&name, &content)).unwrap_or(Ok(content)))
        .at(shown)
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

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

fn only_member(bytes: &[u8]) -> io::Result<Option<(Archive<'_>, String)>> {
    if !bytes.starts_with(ZIP) {
        return Ok(None);
    }
    let zip = ZipArchive::new(Cursor::new(bytes))?;
    let names =
        zip.file_names().flatten().filter(|name| !name.ends_with('/') && !name.starts_with("__MACOSX"));
    let names: Vec<String> = names.take(2).map(String::from).collect();
    Ok(<[String; 1]>::try_from(names).ok().map(|[name]| (zip, name)))
}
