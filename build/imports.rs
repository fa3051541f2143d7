//! Finds the source files that a rule's code can reach, so that nobody has to remember a version number.
//!
//! It works on tokens, so comments and layout do not count. It errs toward reaching too much: naming a
//! module reaches all of its children.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// What one file holds and names.
pub struct SourceFile {
    /// Of its tokens, and of the files that it includes.
    pub digest: blake3::Hash,
    /// The first word of each path: among them, the libraries that it calls.
    pub path_roots: BTreeSet<String>,
    imports: BTreeSet<String>,
    declares: BTreeSet<String>,
    implements: BTreeSet<String>,
}

impl SourceFile {
    pub fn read(path: &str, all: &BTreeSet<String>) -> Result<Self, Box<dyn Error>> {
        // A file that does not parse is the compiler's to report.
        let tokens: TokenStream = fs::read_to_string(path)?.parse().unwrap_or_default();
        let module =
            path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(String::from).collect();
        let (path_roots, imports, declares, implements) = Default::default();
        let found = Self { digest: blake3::hash(b""), path_roots, imports, declares, implements };
        let mut scan = Scan { path: Path::new(path), module, all, hasher: blake3::Hasher::new(), found };
        scan.tokens(tokens);
        Ok(Self { digest: scan.hasher.finalize(), ..scan.found })
    }
}

/// `start` and every file that it reaches, in order of path.
pub fn reach<'a>(start: &'a str, sources: &'a BTreeMap<&str, SourceFile>) -> Vec<&'a SourceFile> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(path) = pending.pop() {
        if reached.insert(path) {
            let source = &sources[path];
            pending.extend(source.imports.iter().map(String::as_str));
            // A type's methods may be written in a file that its users never name.
            let extends = |other: &SourceFile| {
                other.imports.contains(path) && !other.implements.is_disjoint(&source.declares)
            };
            pending.extend(sources.iter().filter(|(_, other)| extends(other)).map(|(path, _)| *path));
        }
    }
    reached.into_iter().map(|path| &sources[path]).collect()
}

struct Scan<'a> {
    path: &'a Path,
    /// This file's module, starting with `src`.
    module: Vec<String>,
    all: &'a BTreeSet<String>,
    hasher: blake3::Hasher,
    found: SourceFile,
}

impl Scan<'_> {
    fn tokens(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            if let Some(length) = doc_comment(&tokens[index..]) {
                index += length;
                continue;
            }
            if let TokenTree::Group(group) = token {
                self.hasher.update(&[b'(', group.delimiter() as u8]);
                self.tokens(group.stream());
                self.hasher.update(b")");
            } else {
                let text = token.to_string();
                self.hasher.update(text.as_bytes()).update(b" ");
                let continues_path = index >= 2 && after_colons(&tokens[index - 2..]).is_some();
                if matches!(token, TokenTree::Ident(_)) && !continues_path {
                    self.word(text, &tokens[index..]);
                }
            }
            index += 1;
        }
    }

    /// Notes what `word`, the first of `tokens`, declares or imports.
    fn word(&mut self, word: String, tokens: &[TokenTree]) {
        match (word.as_str(), &tokens[1..]) {
            ("mod", rest) => self.import(self.module.clone(), rest.get(..1).unwrap_or_default()),
            ("struct" | "enum", [name, ..]) => drop(self.found.declares.insert(name.to_string())),
            ("impl", rest) => {
                let header = rest.iter().take_while(|token| !matches!(token, TokenTree::Group(_)));
                let words: Vec<String> = header.map(ToString::to_string).collect();
                let subject = words.iter().position(|word| word == "for").map_or(0, |at| at + 1);
                let is_block = matches!(rest.get(words.len()), Some(TokenTree::Group(g)) if g.delimiter() == Delimiter::Brace);
                if is_block && !words.iter().any(|word| word == "Item") {
                    self.found.implements.extend(words[subject..].iter().cloned());
                }
            }
            ("include_str" | "include_bytes", [_, TokenTree::Group(argument), ..]) => {
                let included = self.path.with_file_name(argument.stream().to_string().trim_matches('"'));
                self.hasher.update(&fs::read(included).unwrap_or_default());
            }
            ("crate" | "super", rest) if after_colons(rest).is_some() => {
                self.import(self.module.clone(), tokens)
            }
            (_, rest) if after_colons(rest).is_some() => drop(self.found.path_roots.insert(word)),
            _ => {}
        }
    }

    /// Follows a path or a `use` tree down from `module`, and imports the deepest file that it names.
    fn import(&mut self, mut module: Vec<String>, tokens: &[TokenTree]) {
        match tokens.first() {
            Some(TokenTree::Group(list)) => {
                let list: Vec<TokenTree> = list.stream().into_iter().collect();
                for item in list.split(|token| is_punct(token, ',')).filter(|item| !item.is_empty()) {
                    self.import(module.clone(), item);
                }
                return;
            }
            Some(TokenTree::Ident(segment)) => {
                match segment.to_string().as_str() {
                    "crate" => module.truncate(1),
                    "super" => drop(module.pop()),
                    "self" => {}
                    name => module.push(name.to_owned()),
                }
                if let Some(rest) = after_colons(&tokens[1..]) {
                    return self.import(module, rest);
                }
            }
            _ => {}
        }
        let candidates = (2..=module.len()).rev().map(|depth| module[..depth].join("/"));
        let mut files = candidates.flat_map(|stem| [format!("{stem}.rs"), format!("{stem}/mod.rs")]);
        self.found.imports.extend(files.find(|file| self.all.contains(file)));
    }
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

/// What follows a leading `::`.
fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is_punct(first, ':') && is_punct(second, ':') => Some(rest),
        _ => None,
    }
}

/// The number of tokens in a leading doc comment.
fn doc_comment(tokens: &[TokenTree]) -> Option<usize> {
    let (length, attribute) = match tokens {
        [hash, TokenTree::Group(attribute), ..] if is_punct(hash, '#') => (2, attribute),
        [hash, bang, TokenTree::Group(attribute), ..] if is_punct(hash, '#') && is_punct(bang, '!') => {
            (3, attribute)
        }
        _ => return None,
    };
    attribute.stream().into_iter().next().is_some_and(|first| first.to_string() == "doc").then_some(length)
}
