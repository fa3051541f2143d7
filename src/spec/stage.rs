//! One declared stage, typed against its rule.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::draft::{Declaration, Draft, NAME_REMEDY, is_name};
use super::link::Link;
use super::mistakes::Span;
use super::reader::Reader;
use super::scope::Scope;
use super::typing::{Typer, untyped};
use super::yaml::{self, Entry, Node};
use super::{Stage, each, reusable};
use crate::record::{CommandLine, Json, Resources, Setting, Signature, schema_of};

/// The rule behind a stage that has `run:`.
pub const COMMAND_RULE: &str = "command";
const GENERAL_KEYS: [&str; 6] = ["rule", "in", "with", "about", "for_each", "on_demand"];

static RESOURCES: LazyLock<Json> = LazyLock::new(schema_of::<Resources>);

/// Whether any stage may have this key.
pub fn is_stage_key(name: &str) -> bool {
    GENERAL_KEYS.contains(&name) || is_resource(name)
}

fn is_resource(name: &str) -> bool {
    RESOURCES["properties"].get(name).is_some()
}

/// A stage whose inputs are not yet bound to other stages.
pub struct Typed {
    pub stage: Stage,
    pub name: Node,
    /// Each input's name, and what is written there.
    pub links: Vec<(Node, Link)>,
    /// False if its settings had a mistake, so that its outputs may not all be known.
    pub is_sound: bool,
}

/// Types one stage, or one branch of it, under the name `name`. None if its rule is unknown.
pub fn resolve(name: String, declaration: &Declaration, scope: &Scope, reader: &mut Reader) -> Option<Typed> {
    let Some(rule) = yaml::get(&declaration.keys, "rule") else {
        return command(name, declaration, scope, None, reader);
    };
    for (key, _) in declaration.keys.iter().filter(|(key, _)| !is_stage_key(key.name())) {
        let resources =
            RESOURCES["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let remedy = match crate::error::nearest(key.name(), GENERAL_KEYS.into_iter().chain(resources)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "a rule's settings go under `with:`, and its inputs under `in:`".to_owned(),
        };
        reader.mistake(key, format!("a stage with a `rule` has no key `{}`", key.name()), remedy);
    }
    if rule.name() != COMMAND_RULE && reader.catalog.get(rule.name()).is_some() {
        return typed(name, rule.name(), declaration, &declaration.settings, scope, reader);
    }
    if reusable::exists(rule.name(), reader) {
        let expansion = reusable::expand(rule.name(), declaration, scope, reader)?;
        return command(name, &expansion.declaration, &expansion.scope, Some(expansion.inputs), reader);
    }
    let built_in = reader.catalog.names().filter(|name| *name != COMMAND_RULE).map(String::from);
    let known: Vec<String> = built_in.chain(reusable::names(reader)).collect();
    reader.unknown(rule, format!("there is no rule `{}`", rule.name()), rule.name(), known);
    None
}

/// A stage with `run:`, whose own keys are the command rule's settings.
fn command(
    name: String,
    declaration: &Declaration,
    scope: &Scope,
    ports: Option<Vec<crate::record::Port>>,
    reader: &mut Reader,
) -> Option<Typed> {
    if yaml::get(&declaration.keys, "run").is_none() {
        let keys = declaration.keys.iter().map(|(key, _)| key);
        let misspelt =
            keys.filter_map(|key| Some((key, crate::error::nearest(key.name(), ["run", "rule"])?))).next();
        match misspelt {
            Some((key, meant)) => {
                reader.unknown(key, format!("a stage has no key `{}`", key.name()), key.name(), [meant])
            }
            None => reader.mistake(
                &declaration.name,
                format!("`{name}` does nothing"),
                "give it a `rule:` or a `run:`",
            ),
        }
        return None;
    }
    if let Some((key, _)) = declaration.settings.first() {
        reader.mistake(key, "a stage with `run` has no `with`", "declare the value under `params:`");
    }
    let mut settings: Vec<Entry> =
        declaration.keys.iter().filter(|(key, _)| !is_stage_key(key.name())).cloned().collect();
    let mut scope = scope.clone();
    let split = yaml::get(&declaration.keys, "for_each").and_then(each::table_keys);
    if let Some((column, port)) = split {
        let key = |name: &str| Node::scalar(name, true, false, port.span);
        let value = Node::map(vec![(key("port"), port.clone()), (key("column"), column.clone())], port.span);
        settings.push((key("split"), value));
        scope.deferred = Some(format!("each.{}", column.name()));
    }
    let mut typed = typed(name, COMMAND_RULE, declaration, &settings, &scope, reader)?;
    typed.stage.outputs.iter_mut().for_each(|port| port.many |= split.is_some());
    if let Some(inputs) = ports {
        typed.stage.signature =
            Arc::new(Signature { inputs, other_inputs: None, ..(*typed.stage.signature).clone() });
    }
    Some(typed)
}

fn typed(
    name: String,
    rule_name: &str,
    declaration: &Declaration,
    written: &[Entry],
    scope: &Scope,
    reader: &mut Reader,
) -> Option<Typed> {
    let (rule, signature) = reader.catalog.get(rule_name)?;
    let (owner, at) = (declaration.name.name(), &declaration.name);
    if let Some((_, port)) = yaml::get(&declaration.keys, "for_each").and_then(each::table_keys)
        && rule_name != COMMAND_RULE
    {
        reader.mistake(port, "a built-in rule cannot go through a table's keys", "give `for_each` a list");
    }
    let mut typer = Typer { scope, reader };
    let settings = typer.object(written, &signature.settings, owner, at);
    let resources: Vec<Entry> =
        declaration.keys.iter().filter(|(key, _)| is_resource(key.name())).cloned().collect();
    let resources = if resources.is_empty() { None } else { typer.object(&resources, &RESOURCES, owner, at) };
    let on_demand = yaml::get(&declaration.keys, "on_demand");
    let on_demand =
        on_demand.and_then(|flag| typer.value(flag, &serde_json::json!({"type": "boolean"}), "on_demand"));

    let mut links = Vec::new();
    let mut is_sound = settings.is_some();
    for (port, written) in &declaration.inputs {
        if !is_name(port.name()) {
            reader.mistake(port, format!("`{}` cannot be a name", port.name()), NAME_REMEDY);
        }
        links.extend(Link::parse(written, scope, reader).map(|link| (port.clone(), link)));
    }
    let settings = Json::Object(settings.unwrap_or_default());
    let span_of = |setting: &str| yaml::get(written, setting).or(yaml::get(&declaration.inputs, setting));
    let mut outputs = signature.outputs.clone();
    if is_sound {
        // A command may name an input that is null, which stands for no word.
        let named = declaration.inputs.iter().map(|(port, _)| port.name());
        let wired: Vec<&str> = match rule_name {
            COMMAND_RULE => named.collect(),
            _ => links.iter().map(|(port, _)| port.name()).collect(),
        };
        for objection in rule.check(&settings, &wired) {
            let mut path = objection.setting.split('.');
            let top = path.next().and_then(span_of);
            let place = top.map(|top| path.try_fold(top, |node, key| node.get(key)).unwrap_or(top));
            reader.mistake(place.unwrap_or(at), objection.cause, objection.remedy);
            is_sound = false;
        }
        outputs.extend(rule.declared_outputs(&settings));
    }
    let stage = Stage {
        name,
        declared_at: reader.place(at.span),
        rule: rule.clone(),
        signature: signature.clone(),
        shown_settings: shown_settings(&settings, rule_name == COMMAND_RULE, written, scope, reader),
        settings,
        inputs: BTreeMap::new(),
        outputs,
        resources: resources
            .and_then(|typed| serde_json::from_value(Json::Object(typed)).ok())
            .unwrap_or_default(),
        on_demand: on_demand.is_some_and(|flag| flag == true),
        under_variant: false,
    };
    Some(Typed { stage, name: at.clone(), links, is_sound })
}

/// Settings as users address them. A command stage shows only those that are written, and its rule's own.
fn shown_settings(
    settings: &Json,
    is_command: bool,
    written: &[Entry],
    scope: &Scope,
    reader: &Reader,
) -> BTreeMap<String, Setting> {
    let mut shown = BTreeMap::new();
    for (name, value) in settings.as_object().into_iter().flatten() {
        let span = yaml::get(written, name).filter(|node| !node.is_null()).map(|node| origin(node, scope));
        if span.is_some() || !is_command {
            let set_at = span.map_or("default".to_owned(), |span| reader.place(span));
            shown.insert(name.clone(), Setting { value: value.clone(), set_at });
        }
    }
    for (name, node) in &scope.locals {
        if let Some(name) = name.strip_prefix("with.") {
            shown.insert(name.to_owned(), Setting { value: untyped(node), set_at: reader.place(node.span) });
        }
    }
    shown
}

/// Where a value was set: at its parameter, if it is nothing but one.
fn origin(node: &Node, scope: &Scope) -> Span {
    match CommandLine::placeholders(node.name()).as_slice() {
        [(range, name)] if range.len() == node.name().len() => {
            name.strip_prefix("params.").and_then(|name| scope.param(name)).unwrap_or(node).span
        }
        _ => node.span,
    }
}

/// The settings of each of the catalog's sections.
pub fn sections(draft: &Draft, scope: &Scope, reader: &mut Reader) -> BTreeMap<&'static str, Json> {
    let at = Node::null(Span { text: 0, line: 1, start: 0, end: 0 });
    let mut sections = BTreeMap::new();
    for (name, schema) in &reader.catalog.sections {
        let entries = draft.sections.get(name).map_or(&[][..], Vec::as_slice);
        sections.extend(
            Typer { scope, reader }.object(entries, &schema(), name, &at).map(|typed| (*name, typed.into())),
        );
    }
    sections
}
