//! YAML as a tree that keeps positions, and keeps every scalar as it was typed.
//!
//! What `no` or `1.10` means is left to the type that the setting declares.

use std::collections::HashMap;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle};

use super::mistakes::{Mistake, Span};

/// The deepest nesting of lists and maps.
pub const MAX_DEPTH: u32 = 32;
/// The most values that aliases, or parameters within parameters, may expand to.
pub const MAX_EXPANSION: u64 = 2_000_000;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
    /// The number of values in it once expanded, with long text counting for more.
    pub weight: u64,
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// `plain` if unquoted; `open` while its placeholders are still to be filled.
    Scalar {
        text: Rc<str>,
        plain: bool,
        open: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

/// A key, which is a scalar, and its value.
pub type Entry = (Node, Node);

impl Node {
    pub fn scalar(text: &str, plain: bool, open: bool, span: Span) -> Self {
        let value = Value::Scalar { text: text.into(), plain, open: open && text.contains("{{") };
        Self { value, span, weight: 1 + text.len() as u64 / 64, depth: 0 }
    }

    pub fn null(span: Span) -> Self {
        Self::scalar("null", true, false, span)
    }

    pub fn list(items: Vec<Self>, span: Span) -> Self {
        let (weight, depth) = measure(items.iter());
        Self { value: Value::List(items.into()), span, weight, depth }
    }

    pub fn map(entries: Vec<Entry>, span: Span) -> Self {
        let (weight, depth) = measure(entries.iter().map(|(_, value)| value));
        Self { value: Value::Map(entries.into()), span, weight, depth }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, plain: true, .. } if matches!(&**text, "" | "~" | "null"))
    }

    /// The text of a scalar other than null.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The text of a key.
    pub fn name(&self) -> &str {
        if let Value::Scalar { text, .. } = &self.value { text } else { "" }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&[Entry]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        get(self.entries()?, key)
    }

    /// What to call it in a message.
    pub fn described(&self) -> String {
        match &self.value {
            _ if self.is_null() => "nothing".to_owned(),
            Value::Scalar { text, .. } => format!("`{}`", &text[..text.floor_char_boundary(60)]),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        }
    }
}

fn measure<'a>(children: impl Iterator<Item = &'a Node>) -> (u64, u32) {
    children.fold((1, 1), |(weight, depth), child| {
        (weight.saturating_add(child.weight), depth.max(child.depth + 1))
    })
}

/// The value under `key`.
pub fn get<'a>(entries: &'a [Entry], key: &str) -> Option<&'a Node> {
    entries.iter().find(|(name, _)| name.name() == key).map(|(_, value)| value)
}

/// Replaces the entry with this key, or adds it.
pub fn set(entries: &mut Vec<Entry>, entry: Entry) {
    match entries.iter_mut().find(|(name, _)| name.name() == entry.0.name()) {
        Some(existing) => *existing = entry,
        None => entries.push(entry),
    }
}

/// A list or map whose end has not been reached.
struct Unfinished {
    span: Span,
    anchor: usize,
    children: Vec<Node>,
}

/// Parses `content`, which starts `offset` bytes into text number `text`. Duplicate keys are added to
/// `mistakes`; a mistake that stops the parse is returned.
pub fn parse(content: &str, text: u32, offset: u32, mistakes: &mut Vec<Mistake>) -> Result<Node, Mistake> {
    let byte =
        |marker: &granit_parser::Marker| offset + marker.byte_offset().unwrap_or(marker.index()) as u32;
    let span_of = |start: &granit_parser::Marker, end: &granit_parser::Marker| Span {
        text,
        line: start.line() as u32,
        start: byte(start),
        end: byte(end),
    };
    let (mut open, mut anchors) = (Vec::<Unfinished>::new(), HashMap::<usize, Node>::new());
    let (mut document, mut expansion) = (None, 0);
    for event in Parser::new_from_str(content) {
        let (event, span) = event.map_err(|error| {
            let remedy = "check the indentation, and put quotes around text that holds `: ` or ` #` or starts with `{{`";
            Mistake::new(span_of(error.marker(), error.marker()), format!("not valid YAML: {}", error.info()), remedy)
        })?;
        let span = span_of(&span.start, &span.end);
        let (node, anchor) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if open.len() >= MAX_DEPTH as usize {
                    return Err(too_deep(span));
                }
                open.push(Unfinished { span, anchor: anchor_id, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Unfinished { span: start, anchor, children }) = open.pop() else { continue };
                let span = Span { end: span.end, ..start };
                let is_list = matches!(event, Event::SequenceEnd { .. });
                (
                    if is_list { Node::list(children, span) } else { finish_map(children, span, mistakes) },
                    anchor,
                )
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => (
                Node::scalar(&value, matches!(style, ScalarStyle::Plain { .. }) && tag.is_none(), true, span),
                anchor_id,
            ),
            Event::Alias { anchor_id, .. } => {
                let inside_itself = || Mistake::new(span, "this alias is inside its own anchor", "remove it");
                let node = anchors.get(&anchor_id).ok_or_else(inside_itself)?.clone();
                expansion += node.weight;
                if expansion > MAX_EXPANSION {
                    let cause = format!("aliases expand to more than {MAX_EXPANSION} values");
                    return Err(Mistake::new(
                        span,
                        cause,
                        "use `for_each` or a reusable rule to repeat stages",
                    ));
                }
                (node, 0)
            }
            _ => continue,
        };
        if node.depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if document.is_none() => document = Some(node),
            None if node.is_null() => {}
            None => {
                return Err(Mistake::new(node.span, "a second YAML document", "remove the `---` above it"));
            }
        }
    }
    Ok(document.unwrap_or_else(|| Node::null(Span { text, line: 1, start: offset, end: offset })))
}

pub fn too_deep(span: Span) -> Mistake {
    Mistake::new(span, format!("lists and maps are nested more than {MAX_DEPTH} deep"), "flatten the value")
}

fn finish_map(children: Vec<Node>, span: Span, mistakes: &mut Vec<Mistake>) -> Node {
    if let Some(name) = unquoted_placeholder(&children) {
        return Node::scalar(&format!("{{{{ {name} }}}}"), false, true, span);
    }
    let (mut entries, mut merged) = (Vec::<Entry>::with_capacity(children.len() / 2), Vec::new());
    let mut seen = HashMap::<&str, Span>::new();
    for [key, value] in children.as_chunks::<2>().0 {
        if !matches!(key.value, Value::Scalar { .. }) {
            mistakes.push(Mistake::new(key.span, "a key must be text", "put quotes around it"));
        } else if let Some(&first) = seen.get(key.name()) {
            let mistake =
                Mistake::new(key.span, format!("duplicate key `{}`", key.name()), "keep one of them");
            mistakes.push(Mistake { also: Some((first, "first given here")), ..mistake });
        } else if key.name() == "<<" {
            let maps = value.items().unwrap_or(std::slice::from_ref(value));
            merged.extend(maps.iter().filter_map(Node::entries).flatten());
        } else {
            seen.insert(key.name(), key.span);
            entries.push((key.clone(), value.clone()));
        }
    }
    entries
        .extend(merged.into_iter().filter(|(key, _)| seen.insert(key.name(), key.span).is_none()).cloned());
    Node::map(entries, span)
}

/// YAML reads an unquoted `{{ params.x }}` as a map whose key is a map; the user meant the placeholder.
fn unquoted_placeholder(children: &[Node]) -> Option<&str> {
    let [inner, outer_value] = children else { return None };
    let [(name, inner_value)] = inner.entries()? else { return None };
    (outer_value.is_null() && inner_value.is_null()).then(|| name.name())
}
