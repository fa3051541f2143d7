//! `schema`: a JSON Schema of pipeline files, generated from the rules.

use serde_json::{Map, json};

use super::{Project, output, rules};
use crate::error::Result;
use crate::record::{Catalog, Json, Resources, Signature, schema_of};
use crate::spec::COMMAND_RULE;

const EXAMPLES: &str = "Examples:
  rtml-make schema > pipelines/schema.json

`init` writes that file, and points VS Code's YAML extension at it. Other editors that use yaml-language-server
find it from a pipeline's first line:
  # yaml-language-server: $schema=schema.json";

const VS_CODE: &str = "{\n  \"yaml.schemas\": {\"./pipelines/schema.json\": \"pipelines/*.yaml\"}\n}\n";

/// Print a JSON Schema of pipeline files, with this project's own rules, for editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_args: &Args, project: &Project) -> Result<()> {
    output::print(format!("{:#}", pipeline(&rules::all(project)?, &project.catalog)))
}

/// What `init` adds for editors, by path from the project's root.
pub fn project_files(project: &Project) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let schema = pipeline(&rules::built_in(&project.catalog), &project.catalog);
    Ok(vec![
        ("pipelines/schema.json", format!("{schema:#}\n").into()),
        (".vscode/settings.json", VS_CODE.into()),
    ])
}

fn pipeline(rules: &[(String, Signature)], catalog: &Catalog) -> Json {
    let map = |about: &str| json!({"type": ["object", "null"], "description": about});
    let map_of = |member: Json| json!({"type": ["object", "null"], "additionalProperties": member});
    let mut properties = json!({
        "extends": {"type": "string", "description": "A pipeline to start from, by its path from this file's folder."},
        "params": map("Values that `{{ params.NAME }}` stands for. Each has the type of its value here."),
        "profiles": map_of(map("Overrides by address, applied with `--profile`.")),
        "stages": map_of(stage(rules)),
        "variants": map_of(map("Overrides by address, with `about` and `for_each`.")),
        "headline": {"type": ["array", "string", "null"], "description": "The addresses printed after a build."},
        "accept": map("The range in which each of these addresses is expected to lie."),
        "decisions": {"type": ["string", "null"], "description": "The path of the decision log."},
    });
    for (name, schema) in &catalog.sections {
        properties[name] = lenient(&schema());
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "rtml-make pipeline",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "definitions": {
            "unset": {"anyOf": [{"type": "null"}, {"type": "string", "pattern": "\\{\\{"}]},
            "input": input(),
        },
    })
}

fn input() -> Json {
    let text = |about: &str| json!({"type": ["string", "null"], "description": about});
    let flag = |about: &str| lenient(&json!({"type": "boolean", "description": about}));
    let path = json!({
        "file": text("A file, by its path from the project's root."),
        "dir": text("A folder, with its files at every depth."),
        "glob": text("The files that match a pattern."),
        "optional": flag("Whether it may be missing."),
        "licensed": flag("Whether it, and rows made from it, stay out of remotes and bundles."),
        "known_at": text("The column that says when each row became known."),
        "variants": text("An output, under each variant."),
        "of": {"type": ["array", "string"], "description": "The variants to take it under."},
    });
    json!({"anyOf": [
        text("STAGE.OUTPUT"),
        {"type": "object", "properties": path, "additionalProperties": false},
        {"type": "array", "items": {"$ref": "#/definitions/input"}},
    ]})
}

fn stage(rules: &[(String, Signature)]) -> Json {
    let (commands, rules): (Vec<_>, Vec<_>) = rules.iter().partition(|(name, _)| name == COMMAND_RULE);
    let choice =
        |(name, signature): &&(String, Signature)| json!({"const": name, "description": signature.about});
    let mut properties = json!({
        "rule": {"anyOf": rules.iter().map(choice).collect::<Json>()},
        "in": {"type": ["object", "null"], "additionalProperties": {"$ref": "#/definitions/input"}, "description": "The inputs."},
        "with": {"type": ["object", "null"], "description": "The rule's settings."},
        "about": {"type": "string"},
        "for_each": {"description": "A list, or a map from names to lists, `{count: N}` or `{keys_of: INPUT}`."},
        "on_demand": lenient(&json!({"type": "boolean", "description": "Build it only when it is named or read."})),
    });
    for schema in
        commands.iter().map(|(_, signature)| signature.settings.clone()).chain([schema_of::<Resources>()])
    {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            properties[name] = lenient(property);
        }
    }
    let by_rule = |(name, signature): &&(String, Signature)| {
        let ports = signature
            .inputs
            .iter()
            .map(|port| (&port.name, json!({"description": format!("{}: {}", port.kind, port.about)})));
        json!({
            "if": {"type": "object", "properties": {"rule": {"const": name}}, "required": ["rule"]},
            "then": {"properties": {
                "in": {"properties": ports.collect::<Json>(), "additionalProperties": signature.other_inputs.is_some()},
                "with": lenient(&signature.settings),
            }},
        })
    };
    json!({
        "type": ["object", "null"],
        "properties": properties,
        "additionalProperties": false,
        "allOf": rules.iter().map(by_rule).collect::<Json>(),
    })
}

/// A schema that takes what the loader takes: a placeholder or a null for any value, one value for a list,
/// and any scalar for text. Unknown keys are refused, and none is required, since another file may give it.
fn lenient(schema: &Json) -> Json {
    let Some(strict) = schema.as_object() else { return schema.clone() };
    let (mut outer, mut form) = (Map::new(), Map::new());
    for (key, value) in strict {
        match (key.as_str(), value) {
            ("$schema" | "title" | "required" | "format", _) => None,
            ("description" | "default", _) => outer.insert(key.clone(), value.clone()),
            ("properties", Json::Object(properties)) => form.insert(
                key.clone(),
                properties.iter().map(|(name, property)| (name, lenient(property))).collect(),
            ),
            ("anyOf" | "oneOf", Json::Array(forms)) => {
                form.insert("anyOf".to_owned(), forms.iter().map(lenient).collect())
            }
            ("items" | "additionalProperties", _) => form.insert(key.clone(), lenient(value)),
            _ => form.insert(key.clone(), value.clone()),
        };
    }
    let has_type = |name: &str| {
        schema["type"] == name
            || schema["type"].as_array().is_some_and(|all| all.iter().any(|kind| kind == name))
    };
    if has_type("string") {
        form.insert("type".to_owned(), json!(["string", "number", "boolean"]));
    } else if has_type("object") {
        form.entry("additionalProperties").or_insert(false.into());
    }
    let single = form.get("items").filter(|item| item.is_object()).cloned();
    let forms = [form.into(), json!({"$ref": "#/definitions/unset"})].into_iter().chain(single);
    outer.insert("anyOf".to_owned(), forms.collect());
    outer.into()
}
