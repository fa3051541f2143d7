//! What `{{ placeholders }}` stand for.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::draft::Draft;
use super::reader::Reader;
use super::typing::untyped;
use super::yaml::{self, MAX_DEPTH, MAX_EXPANSION, Node, Value};
use crate::record::{CommandLine, Json, Setting};

/// The longest text that filling placeholders may give.
const MAX_TEXT: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Scope {
    params: Rc<IndexMap<String, Node>>,
    /// The values of `each.*` and `with.*`, by those names.
    pub locals: Vec<(String, Node)>,
    /// An `each.*` name whose value is known only once the stage's inputs are.
    pub deferred: Option<String>,
}

impl Scope {
    /// The draft's parameters. One may use others, in any order.
    pub fn of_params(draft: &Draft, reader: &mut Reader) -> Self {
        let mut scope = Self::default();
        let mut waiting: Vec<(&String, &Node)> = draft.params.iter().collect();
        for round in 0..=MAX_DEPTH {
            let is_last = round == MAX_DEPTH;
            waiting.retain(|&(name, node)| {
                let is_unfilled =
                    |used: &str| draft.params.contains_key(used) && !scope.params.contains_key(used);
                let waits = uses_param(node, &is_unfilled);
                if waits && is_last {
                    reader.mistake(
                        node,
                        format!("parameter `{name}` is made from itself"),
                        "give it a value of its own",
                    );
                }
                if !waits || is_last {
                    let value =
                        if waits { Node::null(node.span) } else { scope.fill_deep(node, true, reader) };
                    Rc::make_mut(&mut scope.params).insert(name.clone(), value);
                }
                waits
            });
        }
        scope
    }

    pub fn param(&self, name: &str) -> Option<&Node> {
        self.params.get(name)
    }

    pub fn shown_params(&self, reader: &Reader) -> BTreeMap<String, Setting> {
        let shown = |node: &Node| Setting { value: untyped(node), set_at: reader.place(node.span) };
        self.params.iter().map(|(name, node)| (name.clone(), shown(node))).collect()
    }

    fn look_up(&self, name: &str, at: &Node, reader: &mut Reader) -> Option<Node> {
        let mut parts = name.split('.');
        let (space, first) = (parts.next()?, parts.next()?);
        let head = &name[..space.len() + 1 + first.len()];
        let local = self.locals.iter().find(|(local, _)| local == head).map(|(_, node)| node);
        let root = if space == "params" { self.params.get(first) } else { local };
        let found = root.and_then(|root| parts.try_fold(root, |node, key| node.get(key))).cloned();
        if found.is_none() {
            let params = self.params.keys().map(|param| format!("params.{param}"));
            let known = params.chain(self.locals.iter().map(|(local, _)| local.clone()));
            reader.unknown(at, format!("`{{{{ {name} }}}}` stands for nothing here"), name, known);
        }
        found
    }

    /// A scalar with its placeholders filled. One that is a placeholder alone becomes that value, of
    /// whatever type; text made from a null is null.
    pub fn fill(&self, node: &Node, reader: &mut Reader) -> Node {
        self.fill_scalar(node, false, reader)
    }

    /// A value with the placeholders filled at every depth; with `params_only`, others stay as text.
    pub fn fill_deep(&self, node: &Node, params_only: bool, reader: &mut Reader) -> Node {
        let mut fill = |child: &Node| self.fill_deep(child, params_only, reader);
        let filled = match &node.value {
            Value::Scalar { .. } => return self.fill_scalar(node, params_only, reader),
            Value::List(items) => Node::list(items.iter().map(fill).collect(), node.span),
            Value::Map(entries) => {
                Node::map(entries.iter().map(|(key, v)| (key.clone(), fill(v))).collect(), node.span)
            }
        };
        if filled.depth > MAX_DEPTH {
            reader.report(yaml::too_deep(node.span));
        } else if filled.weight > MAX_EXPANSION {
            reader.mistake(
                node,
                format!("this expands to more than {MAX_EXPANSION} values"),
                "keep data in a file",
            );
        } else {
            return filled;
        }
        Node::null(node.span)
    }

    fn fill_scalar(&self, node: &Node, params_only: bool, reader: &mut Reader) -> Node {
        let Value::Scalar { text, plain, open: true } = &node.value else { return node.clone() };
        let (mut filled, mut copied_to) = (String::new(), 0);
        for (range, name) in CommandLine::placeholders(text) {
            if params_only && !name.starts_with("params.") {
                continue;
            }
            let Some(value) = self.look_up(name, node, reader) else {
                return Node::scalar(text, false, false, node.span);
            };
            if range.len() == text.len() || value.is_null() {
                return value;
            }
            if value.text().is_none() {
                let cause = format!("`{name}` is {}, so it cannot be part of a text", value.described());
                reader.mistake(node, cause, "use the placeholder alone");
            }
            filled.extend([&text[copied_to..range.start], value.name()]);
            copied_to = range.end;
            if filled.len() > MAX_TEXT {
                reader.mistake(
                    node,
                    format!("this expands to more than {MAX_TEXT} bytes"),
                    "keep long text in a file",
                );
                return Node::null(node.span);
            }
        }
        Node::scalar(&(filled + &text[copied_to..]), *plain && copied_to == 0, false, node.span)
    }

    /// A command, with the values of its placeholders beside it. Ports and a model's grid are left to the rule.
    pub fn command(&self, node: &Node, reader: &mut Reader) -> CommandLine {
        let mut command = CommandLine { text: node.name().to_owned(), values: BTreeMap::new() };
        for (_, name) in CommandLine::placeholders(node.name()) {
            if ["in.", "out.", "grid."].iter().any(|space| name.starts_with(space))
                || self.deferred.as_deref() == Some(name)
            {
                continue;
            }
            let Some(value) = self.look_up(name, node, reader) else { continue };
            let words = |items: &[Node]| {
                items.iter().map(|item| item.text().map(Json::from)).collect::<Option<Json>>()
            };
            match value.items().map_or_else(|| value.text().map(Json::from), words) {
                Some(value) => drop(command.values.insert(name.to_owned(), value)),
                None => {
                    let cause = format!("`{name}` is {}, which a command cannot be given", value.described());
                    reader.mistake(node, cause, "set it to text, a number, or a list of those");
                }
            }
        }
        command
    }
}

fn uses_param(node: &Node, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    match &node.value {
        Value::Scalar { text, open: true, .. } => CommandLine::placeholders(text)
            .iter()
            .filter_map(|(_, name)| name.strip_prefix("params.")?.split('.').next())
            .any(is_wanted),
        Value::Scalar { .. } => false,
        Value::List(items) => items.iter().any(|item| uses_param(item, is_wanted)),
        Value::Map(entries) => entries.iter().any(|(_, value)| uses_param(value, is_wanted)),
    }
}
