//! Changes to a draft by address, the same for profiles, `--set` and variants.

use super::draft::{Declaration, Draft};
use super::reader::Reader;
use super::stage::is_stage_key;
use super::typing::{Inferred, inferred};
use super::yaml::{self, Entry, Node};
use super::{link, reusable};
use crate::error::{Error, Result, suggest};
use crate::record::Recipe;

/// Applies the call's profile, then each of its `--set`s.
pub fn apply_call(draft: &mut Draft, recipe: &Recipe, reader: &mut Reader) -> Result<()> {
    let declared = draft.clone();
    if let Some(name) = &recipe.profile {
        let Some(profile) = declared.profiles.get(name) else {
            let cause = format!("{} has no profile `{name}`", recipe.pipeline);
            return Err(Error::usage(cause, suggest(name, declared.profiles.keys())));
        };
        profile.iter().for_each(|(address, value)| apply(draft, &declared, address, value, reader));
    }
    for set in &recipe.sets {
        let malformed = || Error::usage(format!("`--set {set}` has no `=`"), "write `--set ADDRESS=VALUE`");
        let (address, value) = set.split_once('=').ok_or_else(malformed)?;
        let (address, as_typed, as_yaml) = reader.assignment(address, value);
        let param = address.name().strip_prefix("params.").and_then(|name| declared.params.get(name));
        let keeps_text = param.is_some_and(|param| match inferred(param) {
            Inferred::Null => !value.starts_with(['[', '{']),
            kind => kind == Inferred::Text,
        });
        let value = as_yaml.filter(|_| !keeps_text).unwrap_or(as_typed);
        apply(draft, &declared, &address, &value, reader);
    }
    Ok(())
}

/// Sets one address. `declared` is the pipeline as its files give it, which fixes each parameter's type.
pub fn apply(draft: &mut Draft, declared: &Draft, address: &Node, value: &Node, reader: &mut Reader) {
    let path: Vec<&str> = address.name().split('.').collect();
    let section = reader.catalog.sections.iter().map(|(name, _)| *name).find(|name| *name == path[0]);
    match (path.as_slice(), section) {
        (["params", name], _) => match declared.params.get(*name) {
            Some(before) => {
                drop(draft.params.insert((*name).to_owned(), retyped(before, value, address, reader)))
            }
            None => reader.unknown(
                address,
                format!("there is no parameter `{name}`"),
                name,
                declared.params.keys(),
            ),
        },
        ([_] | ["params", ..], _) => {
            let settings = declared.stages.iter().flat_map(|(stage, declaration)| {
                declaration.settings.iter().map(move |(key, _)| format!("{stage}.{}", key.name()))
            });
            let mut known = declared.params.keys().map(|name| format!("params.{name}")).chain(settings);
            let remedy = match known.find(|known| known.ends_with(&format!(".{}", address.name()))) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "an address is `params.NAME` or `STAGE.SETTING`".to_owned(),
            };
            reader.mistake(address, format!("`{}` is not an address", address.name()), remedy);
        }
        ([_, rest @ ..], Some(section)) => {
            set_nested(draft.sections.entry(section).or_default(), rest, address, value)
        }
        ([stage, rest @ ..], None) => match draft.stages.get_mut(*stage) {
            Some(declaration) => set_in_stage(declaration, rest, address, value, reader),
            None => {
                let known = declared.stages.keys().map(String::as_str).chain(["params"]);
                reader.unknown(address, format!("there is no stage `{stage}`"), stage, known);
            }
        },
        ([], _) => {}
    }
}

/// An override of a parameter, held to the type of the value in the file.
fn retyped(before: &Node, value: &Node, address: &Node, reader: &mut Reader) -> Node {
    let is_open = |node: &Node| matches!(node.value, yaml::Value::Scalar { open: true, .. });
    match (inferred(before), inferred(value)) {
        _ if is_open(value) => {}
        (Inferred::Null, _) | (_, Inferred::Null) | (Inferred::Float, Inferred::Int) => {}
        (Inferred::Text, _) if value.text().is_some() => {
            return Node::scalar(value.name(), false, false, value.span);
        }
        (Inferred::List, _) if value.text().is_some() => return Node::list(vec![value.clone()], value.span),
        (wanted, found) if wanted == found => {}
        (wanted, _) => {
            let cause = format!("`{}` takes {wanted}, not {}", address.name(), value.described());
            reader.mistake(
                value,
                cause,
                format!("its type is that of its value at {}", reader.place(before.span)),
            );
            return before.clone();
        }
    }
    value.clone()
}

fn set_in_stage(stage: &mut Declaration, path: &[&str], address: &Node, value: &Node, reader: &mut Reader) {
    let (name, rule) = (path[0], yaml::get(&stage.keys, "rule").map(|rule| rule.name().to_owned()));
    let wired = yaml::get(&stage.inputs, name);
    let is_port = rule.as_deref().is_some_and(|rule| match reader.catalog.get(rule) {
        Some((_, signature)) => signature.inputs.iter().any(|port| port.name == name),
        None => reusable::has_input(rule, name, reader),
    });
    // Plain text in place of a path keeps what the pipeline says about that path.
    if let (Some(kind), [_], Some(_)) = (wired.and_then(link::path_key), path, value.text()) {
        return set_nested(&mut stage.inputs, &[name, kind], address, value);
    }
    let target = if wired.is_some() || is_port {
        &mut stage.inputs
    } else if is_stage_key(name) || rule.is_none() {
        &mut stage.keys
    } else {
        &mut stage.settings
    };
    set_nested(target, path, address, value);
}

fn set_nested(entries: &mut Vec<Entry>, path: &[&str], address: &Node, value: &Node) {
    let key = |name: &str| Node::scalar(name, true, false, address.span);
    let value = match path {
        [name, rest @ ..] if !rest.is_empty() && rest.len() < yaml::MAX_DEPTH as usize => {
            let mut inner = yaml::get(entries, name).and_then(Node::entries).unwrap_or_default().to_vec();
            set_nested(&mut inner, rest, address, value);
            Node::map(inner, value.span)
        }
        _ => value.clone(),
    };
    yaml::set(entries, (key(path[0]), value));
}
