//! What is written after an input's name, before the stages that it names are looked up.

use super::reader::Reader;
use super::scope::Scope;
use super::typing::Typer;
use super::yaml::Node;
use super::{PathKind, SourcePath};

const PATH_KINDS: [(&str, PathKind); 3] =
    [("file", PathKind::File), ("dir", PathKind::Dir), ("glob", PathKind::Glob)];
/// What starts a path that lies in a stage's output folder.
const IN_STAGE: &str = "stage:";

/// `STAGE.OUTPUT`, and where it is written.
#[derive(Clone)]
pub struct Reference {
    pub stage: String,
    pub port: String,
    pub at: Node,
}

#[derive(Clone)]
pub enum Link {
    Output(Reference),
    Source(SourcePath, Node),
    Within(Reference, SourcePath),
    List(Vec<Link>),
    /// An output under each variant: those listed, or else all that are not families.
    Variants(Reference, Option<Vec<Node>>),
}

/// Which of `file`, `dir` and `glob` an input is, if it is a path.
pub fn path_key(node: &Node) -> Option<&'static str> {
    PATH_KINDS.iter().map(|(key, _)| *key).find(|key| node.get(key).is_some())
}

impl Link {
    /// None if the input is null, and so unwired, or is a mistake.
    pub fn parse(written: &Node, scope: &Scope, reader: &mut Reader) -> Option<Self> {
        let node = scope.fill(written, reader);
        if node.is_null() {
            return None;
        }
        if let Some(items) = node.items() {
            return Some(Self::List(
                items.iter().filter_map(|item| Self::parse(item, scope, reader)).collect(),
            ));
        }
        let Some(entries) = node.entries() else {
            return Reference::parse(node.name(), &node, reader).map(Self::Output);
        };
        if let Some(output) = node.get("variants") {
            reader.only_keys(entries, "an input", &["variants", "of"]);
            let of = node.get("of").map(|of| of.items().unwrap_or(std::slice::from_ref(of)).to_vec());
            return Reference::parse(output.name(), output, reader).map(|output| Self::Variants(output, of));
        }
        reader.only_keys(entries, "an input", &["file", "dir", "glob", "optional", "licensed", "known_at"]);
        let mut given = PATH_KINDS.iter().filter_map(|(key, kind)| Some((*kind, node.get(key)?)));
        let (Some((kind, path)), None) = (given.next(), given.next()) else {
            reader.mistake(
                &node,
                "an input needs exactly one of `file`, `dir` and `glob`",
                "write `{file: PATH}`",
            );
            return None;
        };
        let mut typed = |value: Option<&Node>, key: &str, kind: &str| {
            Typer { scope, reader }.value(value?, &serde_json::json!({"type": kind}), key)
        };
        let mut flag = |key| typed(node.get(key), key, "boolean").is_some_and(|value| value == true);
        let (optional, licensed) = (flag("optional"), flag("licensed"));
        let known_at =
            typed(node.get("known_at"), "known_at", "string").and_then(|v| v.as_str().map(String::from));
        let text = typed(Some(path), "a path", "string")?.as_str()?.to_owned();
        let mut source =
            SourcePath { kind, path: text, optional, licensed, known_at, given_at: reader.place(node.span) };
        let Some(inside) = source.path.strip_prefix(IN_STAGE) else {
            return Some(Self::Source(source, node));
        };
        let (output, within) = inside.split_once('/').unwrap_or((inside, ""));
        let output = Reference::parse(output, &scope.fill(path, reader), reader)?;
        source.path = within.trim_matches('/').to_owned();
        let is_whole_output = source.path.is_empty();
        Some(if is_whole_output { Self::Output(output) } else { Self::Within(output, source) })
    }

    /// Every output that it names.
    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Self::Output(reference) | Self::Within(reference, _) | Self::Variants(reference, _) => {
                vec![reference]
            }
            Self::Source(..) => Vec::new(),
            Self::List(links) => links.iter().flat_map(Self::references).collect(),
        }
    }
}

impl Reference {
    fn parse(text: &str, at: &Node, reader: &mut Reader) -> Option<Self> {
        let is_path = |stage: &str| stage.split('[').next().is_some_and(|name| name.contains(['/', '.']));
        let Some((stage, port)) = text.rsplit_once('.').filter(|(stage, _)| !is_path(stage)) else {
            let remedy =
                format!("write `STAGE.OUTPUT` for a stage's output, or `{{file: {text}}}` for a file");
            reader.mistake(at, format!("`{text}` is not an output"), remedy);
            return None;
        };
        Some(Self { stage: stage.to_owned(), port: port.to_owned(), at: at.clone() })
    }
}
