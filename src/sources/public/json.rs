//! What the readers of JSON share. None of them recurses on the input, so its nesting needs no limit.

use jiff::civil::Date;
use serde::Deserialize;
use serde::de::{Error as _, IgnoredAny};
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

/// A day written `YYYY-MM-DD`, read several times faster than by a parser of every ISO form.
pub fn day(text: &str) -> Option<Date> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes() else { return None };
    let number = |digits: &[u8]| {
        digits
            .iter()
            .try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| 10 * sum + i16::from(digit - b'0')))
    };
    Date::new(number(&[y0, y1, y2, y3])?, number(&[m0, m1])? as i8, number(&[d0, d1])? as i8).ok()
}

/// A place in a large document. Objects are entered a key at a time, so that most values need not be parsed.
pub struct Cursor<'a> {
    json: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    /// Goes through a whole document with `visit`.
    pub fn over(
        json: &'a [u8],
        visit: &mut dyn FnMut(&mut Self) -> serde_json::Result<()>,
    ) -> serde_json::Result<()> {
        let mut cursor = Self { json, at: 0 };
        visit(&mut cursor)?;
        if cursor.peek().is_none() { Ok(()) } else { Err(cursor.syntax_error()) }
    }

    /// Hands each key of the object here, as it is written, to `visit`, which must read or skip its value.
    pub fn entries(
        &mut self,
        visit: &mut dyn FnMut(&mut Self, &'a str) -> serde_json::Result<()>,
    ) -> serde_json::Result<()> {
        if !self.take(b'{') {
            return self.value::<serde_json::Map<_, _>>().map(drop);
        }
        let mut more = !self.take(b'}');
        while more {
            let key = self.value::<&RawValue>()?.get();
            if !key.starts_with('"') || !self.take(b':') {
                return Err(self.syntax_error());
            }
            visit(self, &key[1..key.len() - 1])?;
            more = self.take(b',');
            if !more && !self.take(b'}') {
                return Err(self.syntax_error());
            }
        }
        Ok(())
    }

    pub fn value<T: Deserialize<'a>>(&mut self) -> serde_json::Result<T> {
        let mut values = serde_json::Deserializer::from_slice(&self.json[self.at..]).into_iter();
        match values.next() {
            Some(Ok(value)) => {
                self.at += values.byte_offset();
                Ok(value)
            }
            Some(Err(error)) if error.is_data() => Err(self.placed(&error)),
            _ => Err(self.syntax_error()),
        }
    }

    pub fn skip(&mut self) -> serde_json::Result<()> {
        match self.end_of_plain_array() {
            Some(end) => self.at = end,
            None => _ = self.value::<IgnoredAny>()?,
        }
        Ok(())
    }

    /// Of the array of flat objects here, at least those in which `word` occurs.
    pub fn objects_with<T: Deserialize<'a>>(&mut self, word: &str) -> serde_json::Result<Vec<T>> {
        let Some(end) = self.end_of_plain_array().filter(|_| !word.is_empty()) else { return self.value() };
        let (finder, mut objects) = (memchr::memmem::Finder::new(word), Vec::new());
        while let Some(found) = self.json.get(self.at..end).and_then(|rest| finder.find(rest)) {
            let opening = memchr::memrchr(b'{', &self.json[self.at..self.at + found]);
            self.at += opening.ok_or_else(|| self.syntax_error())?;
            objects.push(self.value()?);
        }
        self.at = self.at.max(end);
        Ok(objects)
    }

    /// Where the array here ends, if it has no array or escape in it: at the first `]`, unless that is quoted.
    fn end_of_plain_array(&mut self) -> Option<usize> {
        self.peek().filter(|&byte| byte == b'[')?;
        let inside = &self.json[self.at + 1..];
        let length = memchr::memchr3(b']', b'[', b'\\', inside)?;
        let is_quoted = memchr::memchr_iter(b'"', &inside[..length]).count() % 2 == 1;
        (inside[length] == b']' && !is_quoted).then_some(self.at + length + 2)
    }

    fn peek(&mut self) -> Option<u8> {
        self.at = self.json.len() - self.json[self.at..].trim_ascii_start().len();
        self.json.get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// The first fault that a full parse finds.
    fn syntax_error(&self) -> serde_json::Error {
        let found = serde_json::from_slice::<IgnoredAny>(self.json).err();
        found.unwrap_or_else(|| {
            serde_json::Error::custom(format!("byte {} starts nothing that is expected", self.at))
        })
    }

    /// An error in the value here, with its place counted from the start of the document.
    fn placed(&self, error: &serde_json::Error) -> serde_json::Error {
        let (before, text) = (&self.json[..self.at], error.to_string());
        let line = memchr::memchr_iter(b'\n', before).count() + error.line();
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
        let column = error.column() + if error.line() == 1 { self.at - line_start } else { 0 };
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        serde_json::Error::custom(format!("{cause:.200} at line {line} column {column}"))
    }
}
