//! Turns a command with placeholders into a shell script in which no value is syntax.
//!
//! Each value is assigned to a variable ahead of the command, and its placeholder becomes a reference to
//! that variable. The shell does not read what a variable expands to, so the quoting that is followed here
//! decides only whether a value arrives as one word, never whether it is run.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use itertools::Itertools;

use super::shell::Shell;
use crate::error::{Error, Result};
use crate::record::{CommandLine, Json};

/// Waits until the watchdog knows of the command. If the build dies first, nothing is run.
const GATE: &str = "read -r _rtml || exit; exec </dev/null; ";

/// The shell's own commands and keywords, which no program can stand in for.
const BUILT_IN: &str = "alias bg break case cd chdir command continue echo eval exec exit export false fc fg \
     for getopts hash if jobs kill local printf pwd read readonly return set shift source test time times \
     trap true type ulimit umask unalias unset until wait while";

/// What the shell is in the middle of.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    /// Commands: at the top, or inside `(` or `$(`.
    Commands,
    Backticks,
    Double,
    Single,
    Arithmetic,
    /// Parentheses inside arithmetic.
    Term,
    Document,
    /// A here-document whose quoted delimiter was made plain, so that its text must be escaped.
    LiteralDocument,
}

/// A here-document whose body has not ended.
struct Document {
    delimiter: String,
    literal: bool,
    strips_tabs: bool,
}

struct Writer<'a> {
    text: &'a str,
    at: usize,
    /// The placeholders that are still ahead, with the numbers of their variables.
    placeholders: VecDeque<(Range<usize>, Range<usize>)>,
    values: Vec<String>,
    within: Vec<Within>,
    documents: VecDeque<Document>,
    script: String,
}

/// The script for `line`, given the paths behind its `in.*` and `out.*` placeholders.
pub fn render(line: &CommandLine, shell: Shell, paths: &BTreeMap<String, Vec<String>>) -> Result<String> {
    let (mut values, mut placeholders, mut numbers) = (Vec::new(), VecDeque::new(), HashMap::new());
    for (range, name) in CommandLine::placeholders(&line.text) {
        if !numbers.contains_key(name) {
            let first = values.len();
            match (paths.get(name), line.values.get(name)) {
                (Some(paths), _) => values.extend_from_slice(paths),
                (_, Some(value)) => add_words(value, &mut values),
                // An optional input that is not there stands for no word.
                _ if name.starts_with("in.") => {}
                _ => continue,
            }
            numbers.insert(name, first..values.len());
        }
        placeholders.push_back((range, numbers[name].clone()));
    }
    if line.text.contains('\0') || values.iter().any(|value| value.contains('\0')) {
        return Err(Error::failed("the command or one of its values holds a NUL character", "remove it"));
    }
    let mut script = GATE.to_owned();
    for (number, value) in values.iter().enumerate() {
        script += &format!("_rtml{number}='{}'; ", value.replace('\'', r"'\''"));
    }
    if shell == Shell::Sh && is_one_program(&line.text) {
        script += "exec ";
    }
    let (within, documents) = Default::default();
    Writer { text: &line.text, at: 0, placeholders, values, within, documents, script }.finish()
}

/// Whether a command is certainly one program with its arguments, which can then take the shell's place.
/// Bash sees to that itself; Debian's `sh` starts one more process.
fn is_one_program(text: &str) -> bool {
    let program = text.split([' ', '\t']).next().unwrap_or_default();
    program.starts_with(|c: char| c.is_ascii_alphabetic())
        && program.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c))
        && !text.trim_end().contains(['\n', ';', '&', '|', '(', '`'])
        && !BUILT_IN.split(' ').any(|word| word == program)
}

fn add_words(value: &Json, words: &mut Vec<String>) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| add_words(item, words)),
        Json::String(text) => words.push(text.clone()),
        Json::Null => words.push(String::new()),
        other => words.push(other.to_string()),
    }
}

impl<'a> Writer<'a> {
    fn finish(mut self) -> Result<String> {
        while let Some(&(Range { start, end }, _)) = self.placeholders.front() {
            if self.at < start {
                self.step(start);
            } else if let Some((_, numbers)) = self.placeholders.pop_front().filter(|_| self.at == start) {
                self.refer_to(numbers)?;
                self.at = end;
            }
        }
        while self.at < self.text.len() {
            self.step(self.text.len());
        }
        Ok(self.script)
    }

    fn within(&self) -> Within {
        self.within.last().copied().unwrap_or(Within::Commands)
    }

    fn refer_to(&mut self, numbers: Range<usize>) -> Result<()> {
        let mut references = numbers.clone().map(|number| format!("${{_rtml{number}}}"));
        let reference = match self.within() {
            Within::Commands | Within::Backticks => references.map(|word| format!("\"{word}\"")).join(" "),
            Within::Single => format!("'\"{}\"'", references.join(" ")),
            Within::Double | Within::Document | Within::LiteralDocument => references.join(" "),
            Within::Arithmetic | Within::Term => {
                // The one place where a shell does evaluate what a variable holds.
                if let Some(value) = self.values[numbers].iter().find(|value| value.parse::<i64>().is_err()) {
                    let cause = format!("`{value}` is used in `$(( ))`, but is not a whole number");
                    return Err(Error::failed(cause, "give a whole number, or do the sum in `awk`"));
                }
                references.join(" ")
            }
        };
        self.script += &reference;
        Ok(())
    }

    fn copy(&mut self, bytes: usize) {
        self.script += &self.text[self.at..self.at + bytes];
        self.at += bytes;
    }

    fn enter(&mut self, within: Within, bytes: usize) {
        self.within.push(within);
        self.copy(bytes);
    }

    fn leave(&mut self, bytes: usize) {
        self.within.pop();
        self.copy(bytes);
    }

    /// Copies one piece of syntax. `limit` is where the next placeholder begins.
    fn step(&mut self, limit: usize) {
        use Within::{Arithmetic, Backticks, Commands, Document, Double, LiteralDocument, Single, Term};
        let rest: &'a str = &self.text[self.at..limit];
        let mut characters = rest.chars();
        let Some(first) = characters.next() else { return };
        let second = characters.next();
        let before_placeholder = second.is_none() && limit < self.text.len();
        let starts_word = self.text[..self.at].chars().next_back().is_none_or(|c| " \t\n;&|(".contains(c));
        match (self.within(), first) {
            (Single, '\'') | (Double, '"') | (Backticks, '`') | (Term, ')') => self.leave(1),
            (Single, _) => self.copy(first.len_utf8()),
            (Document | LiteralDocument, '\n') => {
                self.copy(1);
                self.end_documents();
            }
            (LiteralDocument, _) => {
                self.script.extend("\\$`".contains(first).then_some('\\'));
                self.copy(first.len_utf8());
            }
            (_, '\\' | '$') if before_placeholder => {
                self.script.push('\\');
                self.copy(1);
            }
            (_, '\\') => self.copy(1 + second.map_or(0, char::len_utf8)),
            (_, '$') if second == Some('$') => self.copy(2),
            (_, '$') if rest.starts_with("$((") => self.enter(Arithmetic, 3),
            (_, '$') if second == Some('(') => self.enter(Commands, 2),
            (_, '`') => self.enter(Backticks, 1),
            (Arithmetic, ')') => self.leave(1 + usize::from(second == Some(')'))),
            (Arithmetic | Term, '(') => self.enter(Term, 1),
            (Commands | Backticks, '\'') => self.enter(Single, 1),
            (Commands | Backticks, '"') => self.enter(Double, 1),
            (Commands, '(') => self.enter(Commands, 1),
            (Commands, ')') => self.leave(1),
            (Commands, '#') if starts_word => {
                self.copy(self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at));
            }
            (Commands, '<') if rest.starts_with("<<<") => self.copy(3),
            (Commands, '<') if second == Some('<') => self.announce_document(rest),
            (Commands, '\n') => {
                self.copy(1);
                if self.begin_document() {
                    self.end_documents();
                }
            }
            _ => self.copy(first.len_utf8()),
        }
    }

    /// Reads `<<WORD`. A quoted word is made plain, since variables are not expanded under it.
    fn announce_document(&mut self, rest: &str) {
        let strips_tabs = rest.starts_with("<<-");
        let word = rest[2 + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
        self.copy(rest.len() - word.len());
        let length = match word.chars().next() {
            Some(quote @ ('\'' | '"')) => word[1..].find(quote).map_or(word.len(), |close| close + 2),
            _ => word.find(|c: char| c.is_whitespace() || ";&|<>()".contains(c)).unwrap_or(word.len()),
        };
        let delimiter = word[..length].replace(['\'', '"', '\\'], "");
        let literal = delimiter.len() < length;
        self.script += if literal { Self::PLAIN_DELIMITER } else { &word[..length] };
        self.at += length;
        self.documents.push_back(Document { delimiter, literal, strips_tabs });
    }

    const PLAIN_DELIMITER: &'static str = "_RTML_END_OF_DOCUMENT";

    fn begin_document(&mut self) -> bool {
        let Some(document) = self.documents.front() else { return false };
        if self.within.iter().any(|within| matches!(within, Within::Document)) {
            return false;
        }
        self.within.push(if document.literal { Within::LiteralDocument } else { Within::Document });
        true
    }

    /// At the start of a line in a here-document: passes any delimiters that come next.
    fn end_documents(&mut self) {
        while let Some(document) = self.documents.front() {
            let line = self.text[self.at..].split('\n').next().unwrap_or_default();
            if (if document.strips_tabs { line.trim_start_matches('\t') } else { line }) != document.delimiter
            {
                return;
            }
            self.script += if document.literal { Self::PLAIN_DELIMITER } else { line };
            self.script.push('\n');
            self.at = self.text.len().min(self.at + line.len() + 1);
            self.documents.pop_front();
            self.within.pop();
            if !self.begin_document() {
                return;
            }
        }
    }
}
