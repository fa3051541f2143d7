//! Rules that users write in `rules/NAME.yaml`: a command stage with typed inputs and settings.

use std::path::Path;

use serde_json::json;

use super::draft::{Declaration, NAME_REMEDY, is_name};
use super::reader::{Reader, read_text};
use super::scope::Scope;
use super::stage::{COMMAND_RULE, is_stage_key};
use super::typing::{Inferred, Typer, inferred, untyped};
use super::yaml::{self, Entry, Node};
use super::{each, link};
use crate::error::Result;
use crate::record::{Catalog, CommandLine, Json, Port, PortType, Recipe, Signature};

/// The types of settings, with their names in JSON Schema.
const TYPES: [(&str, &str); 4] =
    [("int", "integer"), ("float", "number"), ("text", "string"), ("bool", "boolean")];

fn path_of(rule: &str) -> String {
    format!("rules/{rule}.yaml")
}

/// The names of the project's own rules. Other YAML files may lie among them, such as the decision log.
pub(super) fn names(reader: &Reader) -> Vec<String> {
    let entries = std::fs::read_dir(reader.root.join("rules")).into_iter().flatten().flatten();
    let rule = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_str()?.strip_suffix(".yaml").filter(|name| is_name(name))?.to_owned();
        read_text(&entry.path()).ok()?.lines().any(|line| line.starts_with("run:")).then_some(name)
    };
    let mut names: Vec<String> = entries.filter_map(rule).collect();
    names.sort();
    names
}

/// The name and signature of each of the project's own rules.
pub fn signatures(root: &Path, catalog: &Catalog) -> Result<Vec<(String, Signature)>> {
    let recipe = Recipe::default();
    let mut reader = Reader::new(root, &recipe, catalog);
    let mut signatures = Vec::new();
    for name in names(&reader).into_iter().filter(|name| catalog.get(name).is_none()) {
        let (Some(rule), Some((command, like))) =
            (Definition::read(&name, &mut reader), catalog.get(COMMAND_RULE))
        else {
            continue;
        };
        let signature = Signature {
            about: rule.file.get("about").map_or("", Node::name).trim().to_owned(),
            settings: rule.schema(),
            inputs: rule.inputs.into_iter().map(Input::into_offered).collect(),
            other_inputs: None,
            outputs: command.declared_outputs(&json!({"out": rule.file.get("out").map(untyped)})),
            source: like.source,
        };
        signatures.push((name, signature));
    }
    reader.finish().map(|_| signatures)
}

/// Whether the project's rule `rule` has an input called `port`.
pub(super) fn has_input(rule: &str, port: &str, reader: &mut Reader) -> bool {
    Definition::read(rule, reader).is_some_and(|rule| rule.inputs.iter().any(|input| input.port.name == port))
}

/// A stage that uses one of the project's rules, as the command stage that it stands for.
pub(super) struct Expansion {
    /// With `run` and the other keys of a command stage.
    pub declaration: Declaration,
    /// With a `with.NAME` for each of the rule's settings.
    pub scope: Scope,
    /// What each input must be.
    pub inputs: Vec<Port>,
}

/// Whether the project has a file for this rule, sound or not.
pub(super) fn exists(rule: &str, reader: &mut Reader) -> bool {
    is_name(rule) && reader.file(&path_of(rule)).is_ok()
}

/// None if the rule or its use has a mistake, which is then reported.
pub(super) fn expand(
    rule: &str,
    stage: &Declaration,
    scope: &Scope,
    reader: &mut Reader,
) -> Option<Expansion> {
    let rule = Definition::read(rule, reader)?;
    let is_own = |(key, _): &&Entry| !matches!(key.name(), "in" | "with");
    let mut keys: Vec<Entry> = rule.file.entries()?.iter().filter(is_own).cloned().collect();
    for entry in stage.keys.iter().filter(|(key, _)| is_stage_key(key.name()) && key.name() != "rule") {
        yaml::set(&mut keys, entry.clone());
    }
    let mut inputs: Vec<Entry> = rule.inputs.iter().filter_map(|input| input.default.clone()).collect();
    stage.inputs.iter().for_each(|entry| yaml::set(&mut inputs, entry.clone()));
    let scope = rule.bind(stage, &mut keys, scope, reader)?;
    Some(Expansion {
        declaration: Declaration { name: stage.name.clone(), keys, inputs, settings: Vec::new() },
        scope,
        inputs: rule.inputs.into_iter().map(|input| input.port).collect(),
    })
}

struct Definition {
    file: Node,
    inputs: Vec<Input>,
    settings: Vec<Setting>,
}

struct Input {
    port: Port,
    /// The path that the rule itself gives, such as its script; null for any other optional input.
    default: Option<Entry>,
}

struct Setting {
    name: String,
    schema: Json,
    default: Option<Node>,
}

impl Definition {
    fn read(rule: &str, reader: &mut Reader) -> Option<Self> {
        let file = reader.file(&is_name(rule).then(|| path_of(rule))?).ok()??;
        if file.get("run").is_none() {
            let remedy = "give it `run:`, with `in:`, `with:` and `out:` for its ports and settings";
            reader.mistake(&file, format!("{} is not a rule", path_of(rule)), remedy);
            return None;
        }
        let is_misplaced = |key: &&Node| matches!(key.name(), "rule" | "for_each" | "on_demand");
        for key in file.entries()?.iter().map(|(key, _)| key).filter(is_misplaced) {
            reader.mistake(
                key,
                format!("a rule has no key `{}`", key.name()),
                "move it to the stage that uses the rule",
            );
        }
        let mut section =
            |key: &str| file.get(key).map_or(&[][..], |node| reader.entries(node, &format!("`{key}`")));
        let (inputs, settings) = (section("in"), section("with"));
        for (name, _) in inputs.iter().chain(settings) {
            if !is_name(name.name()) {
                reader.mistake(name, format!("`{}` cannot be a name", name.name()), NAME_REMEDY);
            }
        }
        // `STAGE.NAME` must be the address of one thing.
        let is_taken = |name: &str| is_stage_key(name) || yaml::get(inputs, name).is_some();
        for (name, _) in settings.iter().filter(|(name, _)| is_taken(name.name())) {
            reader.mistake(
                name,
                format!("`{}` names an input or a stage's key", name.name()),
                "rename the setting",
            );
        }
        let inputs: Vec<_> = inputs.iter().map(|entry| Input::read(entry, reader)).collect();
        let settings: Vec<_> = settings.iter().map(|entry| Setting::read(entry, reader)).collect();
        let (inputs, settings) =
            (inputs.into_iter().collect::<Option<_>>()?, settings.into_iter().collect::<Option<_>>()?);
        Some(Self { file, inputs, settings })
    }

    fn schema(&self) -> Json {
        let property = |setting: &Setting| {
            let mut schema = setting.schema.clone();
            if let Some(default) = &setting.default {
                schema["default"] = untyped(default);
            }
            (setting.name.clone(), schema)
        };
        let required = self.settings.iter().filter(|setting| setting.default.is_none());
        json!({
            "type": "object",
            "properties": self.settings.iter().map(property).collect::<Json>(),
            "required": required.map(|setting| setting.name.as_str()).collect::<Json>(),
        })
    }

    /// The stage's scope with each setting's value, checked against its type and kept as it was typed.
    fn bind(
        &self,
        stage: &Declaration,
        keys: &mut [Entry],
        scope: &Scope,
        reader: &mut Reader,
    ) -> Option<Scope> {
        let (owner, mut bound, mut is_sound) = (stage.name.name(), scope.clone(), true);
        let names = || self.settings.iter().map(|setting| &setting.name);
        for (key, _) in stage.settings.iter().filter(|(key, _)| !names().any(|name| name == key.name())) {
            reader.unknown(key, format!("`{owner}` has no setting `{}`", key.name()), key.name(), names());
            is_sound = false;
        }
        let table_key = yaml::get(&stage.keys, "for_each").and_then(each::table_keys);
        let table_key = table_key.map(|(column, _)| format!("each.{}", column.name()));
        for Setting { name, schema, default } in &self.settings {
            let (written, local) = (yaml::get(&stage.settings, name), format!("with.{name}"));
            if let Some(key) =
                table_key.as_ref().filter(|key| written.is_some_and(|node| stands_for(node, key)))
            {
                rename_in_command(keys, &local, key);
                continue;
            }
            let mut values =
                written.into_iter().chain(default).map(|node| scope.fill_deep(node, false, reader));
            let Some(mut value) = values.find(|value| !value.is_null()) else {
                if is_sound {
                    reader.mistake(
                        &stage.name,
                        format!("`{owner}` needs the setting `{name}`"),
                        "add it under `with:`",
                    );
                }
                is_sound = false;
                continue;
            };
            match (Typer { scope, reader }).value(&value, schema, &format!("{owner}.{name}")) {
                Some(Json::String(text)) => value = Node::scalar(&text, false, false, value.span),
                typed => is_sound &= typed.is_some(),
            }
            bound.locals.push((local, value));
        }
        is_sound.then_some(bound)
    }
}

/// Whether a value is this placeholder and nothing else.
fn stands_for(node: &Node, name: &str) -> bool {
    CommandLine::placeholders(node.name()) == [(0..node.name().len(), name)]
}

/// A table's key has no value until the table is built, so the command must name it directly.
fn rename_in_command(keys: &mut [Entry], from: &str, to: &str) {
    for (_, run) in keys.iter_mut().filter(|(key, _)| key.name() == "run") {
        let mut text = run.name().to_owned();
        for (range, _) in
            CommandLine::placeholders(run.name()).into_iter().rev().filter(|(_, name)| *name == from)
        {
            text.replace_range(range, &format!("{{{{ {to} }}}}"));
        }
        *run = Node::scalar(&text, false, true, run.span);
    }
}

/// A declaration that is a type alone, or a map with `type`, checked against the keys that it may have.
fn declaration(entry: &Entry, properties: Json, reader: &mut Reader) -> Option<Json> {
    let (name, node) = entry;
    let short = [(Node::scalar("type", true, false, node.span), node.clone())];
    let entries: Vec<Entry> = node
        .entries()
        .unwrap_or(&short)
        .iter()
        .filter(|(key, _)| key.name() != "default" || properties.get("default").is_none())
        .cloned()
        .collect();
    let schema = json!({"properties": properties, "required": ["type"]});
    Typer { scope: &Scope::default(), reader }.object(&entries, &schema, name.name(), name).map(Json::Object)
}

impl Input {
    fn read(entry: &Entry, reader: &mut Reader) -> Option<Self> {
        let (name, node) = entry;
        if let Some(key) = link::path_key(node) {
            let kind = if key == "file" { PortType::File } else { PortType::Dir };
            let about = format!("By default, {}.", node.get(key)?.name());
            let optional = node.get("optional").is_some_and(|flag| untyped(flag) != false);
            return Some(Self {
                port: Port { optional, ..Port::new(name.name(), kind, &about) },
                default: Some(entry.clone()),
            });
        }
        let properties = json!({
            "type": {"enum": ["file", "dir", "table", "metrics", "any"]},
            "columns": {"type": "array", "items": {"type": "string"}},
            "optional": {"type": "boolean"},
            "many": {"type": "boolean"},
            "about": {"type": "string"},
        });
        let declared = declaration(entry, properties, reader)?;
        let kind = serde_json::from_value(declared["type"].clone()).ok()?;
        let port = Port {
            columns: serde_json::from_value(declared["columns"].clone()).unwrap_or_default(),
            optional: declared["optional"] == true,
            many: declared["many"] == true,
            ..Port::new(name.name(), kind, declared["about"].as_str().unwrap_or_default())
        };
        Some(Self { default: port.optional.then(|| (name.clone(), Node::null(node.span))), port })
    }

    /// The port as a stage sees it.
    fn into_offered(self) -> Port {
        Port { optional: self.default.is_some(), ..self.port }
    }
}

impl Setting {
    fn read(entry: &Entry, reader: &mut Reader) -> Option<Self> {
        let (name, node) = (entry.0.name().to_owned(), &entry.1);
        let schema_type = |word: &str| TYPES.iter().find(|(short, _)| *short == word).map(|(_, long)| *long);
        if node.entries().is_none() && !node.is_null() && schema_type(node.name()).is_none() {
            return Some(Self { name, schema: schema_like(node), default: Some(node.clone()) });
        }
        let properties = json!({
            "type": {"enum": TYPES.map(|(short, _)| short)},
            "list": {"type": "boolean"},
            "choices": {"type": "array", "items": {"type": "string"}},
            "min": {"type": "number"},
            "max": {"type": "number"},
            "default": {},
            "about": {"type": "string"},
        });
        let declared = declaration(entry, properties, reader)?;
        let mut schema = json!({"type": schema_type(declared["type"].as_str()?)});
        for (from, to) in [("choices", "enum"), ("min", "minimum"), ("max", "maximum")] {
            if let Some(value) = declared.get(from) {
                schema[to] = value.clone();
            }
        }
        if declared["list"] == true {
            schema = json!({"type": "array", "items": schema});
        }
        if let Some(about) = declared.get("about") {
            schema["description"] = about.clone();
        }
        Some(Self { name, schema, default: node.get("default").cloned() })
    }
}

/// The schema of a setting that is declared by its default alone.
fn schema_like(default: &Node) -> Json {
    match inferred(default) {
        Inferred::List => json!({"type": "array", "items": {"type": "string"}}),
        Inferred::Bool => json!({"type": "boolean"}),
        Inferred::Int => json!({"type": "integer"}),
        Inferred::Float => json!({"type": "number"}),
        _ => json!({"type": "string"}),
    }
}
