//! What the readers of JSON share. None of them recurses on the input, so its nesting needs no limit.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Error, Result};

/// A file's JSON without the byte-order mark or the white space before it.
pub fn body(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start()
}

/// Reads a file that should be `what`.
pub fn parse<'a, T: Deserialize<'a>>(shown: &str, bytes: &'a [u8], what: &str) -> Result<T> {
    serde_json::from_slice(body(bytes)).map_err(|error| malformed(shown, bytes, what, &error))
}

/// The error for a file that is not `what`.
pub fn malformed(shown: &str, bytes: &[u8], what: &str, error: &serde_json::Error) -> Error {
    let cause = match error {
        _ if body(bytes).is_empty() => "the file is empty".to_owned(),
        _ if error.is_eof() => format!("the file is cut short: {error}"),
        _ => format!("this is not {what}: {error}"),
    };
    Error::input(shown, cause, "download it again")
}

/// `bytes` with only those elements of each of its `arrays` that pass `keep`, and nothing else changed.
/// The arrays are in the order of the file.
pub fn retain(
    bytes: &[u8],
    arrays: &[Vec<&RawValue>],
    keep: &dyn Fn(&str) -> Result<bool>,
) -> Result<Vec<u8>> {
    let offset = |element: &RawValue| element.get().as_ptr().addr() - bytes.as_ptr().addr();
    let (mut kept, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for array in arrays {
        let (Some(first), Some(last)) = (array.first(), array.last()) else { continue };
        kept.extend_from_slice(&bytes[copied..offset(first)]);
        let start = kept.len();
        for element in array {
            if keep(element.get())? {
                if kept.len() > start {
                    kept.push(b',');
                }
                kept.extend_from_slice(element.get().as_bytes());
            }
        }
        copied = offset(last) + last.get().len();
    }
    kept.extend_from_slice(&bytes[copied..]);
    Ok(kept)
}
