//! Reads the YAML texts of one pipeline, and gathers the mistakes found in them.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::Path;

use super::mistakes::{self, Mistake, Span, Text};
use super::yaml::{self, Entry, Node};
use crate::error::{Error, Result, suggest};
use crate::record::{Catalog, Recipe};

/// The largest YAML file.
const MAX_BYTES: u64 = 32 << 20;
/// Suggestions take time in a large pipeline, so the search for them ends after this many mistakes.
const MAX_SUGGESTED: usize = 100;

pub struct Reader<'a> {
    pub root: &'a Path,
    pub catalog: &'a Catalog,
    /// If not empty, the only files that there are.
    pub frozen: &'a BTreeMap<String, String>,
    texts: Vec<Text>,
    parsed: HashMap<String, Option<Node>>,
    mistakes: Vec<Mistake>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Path, recipe: &'a Recipe, catalog: &'a Catalog) -> Self {
        Self {
            root,
            catalog,
            frozen: &recipe.files,
            texts: Vec::new(),
            parsed: HashMap::new(),
            mistakes: Vec::new(),
        }
    }

    /// The file at this path from the project's root; None if it is not valid YAML, which is then reported.
    pub fn file(&mut self, path: &str) -> io::Result<Option<Node>> {
        if let Some(node) = self.parsed.get(path) {
            return Ok(node.clone());
        }
        let content = match self.frozen.get(path) {
            Some(content) => content.clone(),
            None if self.frozen.is_empty() => read_text(&self.root.join(path))?,
            None => return Err(io::ErrorKind::NotFound.into()),
        };
        let parsed = yaml::parse(&content, self.texts.len() as u32, 0, &mut self.mistakes);
        self.texts.push(Text { path: Some(path.to_owned()), content });
        let node = parsed.map_err(|mistake| self.mistakes.push(mistake)).ok();
        self.parsed.insert(path.to_owned(), node.clone());
        Ok(node)
    }

    /// The address of a `--set`, its value as typed, and its value as YAML if it is that.
    pub fn assignment(&mut self, address: &str, value: &str) -> (Node, Node, Option<Node>) {
        let (text, offset) = (self.texts.len() as u32, address.len() as u32 + 1);
        self.texts.push(Text { path: None, content: format!("{address}={value}") });
        let span = |start, end| Span { text, line: 1, start, end };
        (
            Node::scalar(address, true, false, span(0, offset - 1)),
            Node::scalar(value, value == "null", false, span(offset, offset + value.len() as u32)),
            yaml::parse(value, text, offset, &mut Vec::new()).ok(),
        )
    }

    /// `FILE:LINE`, or `--set`.
    pub fn place(&self, span: Span) -> String {
        self.texts[span.text as usize]
            .path
            .as_ref()
            .map_or("--set".to_owned(), |path| format!("{path}:{}", span.line))
    }

    pub fn report(&mut self, mistake: Mistake) {
        self.mistakes.push(mistake);
    }

    pub fn mistake(&mut self, at: &Node, cause: impl Into<String>, remedy: impl Into<String>) {
        self.report(Mistake::new(at.span, cause, remedy));
    }

    /// Reports a name that is not among `known`, with the nearest spelling.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        at: &Node,
        cause: String,
        typed: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        let remedy = if self.mistakes.len() < MAX_SUGGESTED {
            suggest(typed, known)
        } else {
            "check the spelling".into()
        };
        self.mistake(at, cause, remedy);
    }

    /// The entries of what must be a map. Null is an empty one.
    pub fn entries<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Entry] {
        if node.entries().is_none() && !node.is_null() {
            self.mistake(
                node,
                format!("{what} must be a map, not {}", node.described()),
                "write `name: value` lines",
            );
        }
        node.entries().unwrap_or_default()
    }

    /// Reports each key of a map that is not among `known`.
    pub fn only_keys(&mut self, entries: &[Entry], what: &str, known: &[&str]) {
        for (key, _) in entries.iter().filter(|(key, _)| !known.contains(&key.name())) {
            self.unknown(key, format!("{what} has no key `{}`", key.name()), key.name(), known);
        }
    }

    /// Whether the latest mistakes include one inside this value.
    pub fn has_mistake_within(&self, node: &Node) -> bool {
        let is_within = |span: Span| {
            span.text == node.span.text && (node.span.start..=node.span.end).contains(&span.start)
        };
        self.mistakes.iter().rev().take(MAX_SUGGESTED).any(|mistake| is_within(mistake.span))
    }

    pub fn is_clean(&self) -> bool {
        self.mistakes.is_empty()
    }

    /// The mistakes so far, as an error.
    pub fn error(&mut self) -> Error {
        Error::Mistakes(mistakes::draw(std::mem::take(&mut self.mistakes), &self.texts))
    }

    /// The text of each file that was read, unless there were mistakes.
    pub fn finish(mut self) -> Result<BTreeMap<String, String>> {
        if !self.is_clean() {
            return Err(self.error());
        }
        Ok(self.texts.into_iter().filter_map(|text| Some((text.path?, text.content))).collect())
    }
}

/// A YAML file's text, as the loader reads it.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut content = String::new();
    let file = std::fs::File::open(path)?;
    encoding_rs_io::DecodeReaderBytes::new(file.take(MAX_BYTES + 1)).read_to_string(&mut content)?;
    if content.len() as u64 >= MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(if let Some(rest) = content.strip_prefix('\u{feff}') { rest.to_owned() } else { content })
}
