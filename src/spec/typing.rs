//! Gives YAML values the types that a JSON Schema declares, with defaults filled in.

use std::fmt;

use itertools::Itertools;
use serde_json::Map;

use super::reader::Reader;
use super::scope::Scope;
use super::yaml::{Entry, Node, Value};
use crate::record::{CommandLine, Json};

/// The type that a value has where none is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inferred {
    Null,
    Bool,
    Int,
    Float,
    Text,
    List,
    Map,
}

impl fmt::Display for Inferred {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "nothing",
            Self::Bool => "true or false",
            Self::Int => "a whole number",
            Self::Float => "a number",
            Self::Text => "text",
            Self::List => "a list",
            Self::Map => "a map",
        })
    }
}

/// Numbers are those of JSON, so `007` and `no` are text.
pub fn inferred(node: &Node) -> Inferred {
    match &node.value {
        _ if node.is_null() => Inferred::Null,
        Value::List(_) => Inferred::List,
        Value::Map(_) => Inferred::Map,
        Value::Scalar { plain: false, .. } => Inferred::Text,
        Value::Scalar { text, .. } if matches!(&**text, "true" | "false") => Inferred::Bool,
        Value::Scalar { text, .. } => match text.parse::<serde_json::Number>() {
            Ok(number) if number.is_f64() => Inferred::Float,
            Ok(_) => Inferred::Int,
            Err(_) => Inferred::Text,
        },
    }
}

/// A value with its inferred type.
pub fn untyped(node: &Node) -> Json {
    match &node.value {
        Value::List(items) => items.iter().map(untyped).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.name(), untyped(value))).collect(),
        Value::Scalar { text, .. } if inferred(node) == Inferred::Text => Json::from(&**text),
        Value::Scalar { text, .. } => text.parse().unwrap_or(Json::Null),
    }
}

/// Types values within one scope.
pub struct Typer<'a, 'r> {
    pub scope: &'a Scope,
    pub reader: &'a mut Reader<'r>,
}

impl Typer<'_, '_> {
    /// The settings in `entries`, which belong to `owner`, declared at `at`. None if there was a mistake.
    pub fn object(
        &mut self,
        entries: &[Entry],
        schema: &Json,
        owner: &str,
        at: &Node,
    ) -> Option<Map<String, Json>> {
        let no_properties = Map::new();
        let properties = schema["properties"].as_object().unwrap_or(&no_properties);
        let others = schema.get("additionalProperties").filter(|others| **others != Json::Bool(false));
        let (mut typed, mut is_sound) = (Map::new(), true);
        for (key, value) in entries {
            let name = key.name();
            let Some(property) = properties.get(name).or(others) else {
                self.reader.unknown(
                    key,
                    format!("`{owner}` has no setting `{name}`"),
                    name,
                    properties.keys(),
                );
                is_sound = false;
                continue;
            };
            match self.value(value, property, &format!("{owner}.{name}")) {
                Some(Json::Null) if properties.contains_key(name) => {}
                Some(value) => drop(typed.insert(name.to_owned(), value)),
                None => is_sound = false,
            }
        }
        for (name, property) in properties {
            let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|n| n == name));
            match property.get("default") {
                _ if typed.contains_key(name) => {}
                Some(default) => drop(typed.insert(name.clone(), default.clone())),
                None if is_required && is_sound => {
                    let remedy = format!("set it to {}", expected(&forms(property)));
                    self.reader.mistake(at, format!("`{owner}` needs the setting `{name}`"), remedy);
                    is_sound = false;
                }
                None => {}
            }
        }
        typed.sort_keys();
        is_sound.then_some(typed)
    }

    /// One value, called `address` in messages. Null stands for "unset". None if there was a mistake.
    pub fn value(&mut self, node: &Node, schema: &Json, address: &str) -> Option<Json> {
        let forms = forms(schema);
        if node.text().is_some() && forms.iter().any(|form| form["format"] == CommandLine::FORMAT) {
            return serde_json::to_value(self.scope.command(node, self.reader)).ok();
        }
        let node = &self.scope.fill(node, self.reader);
        if node.is_null() {
            return Some(Json::Null);
        }
        if forms.iter().any(|form| types(form).is_empty() && choices(form).is_empty()) {
            return Some(untyped(&self.scope.fill_deep(node, false, self.reader)));
        }
        let form_of = |wanted: &str| forms.iter().copied().find(|form| types(form).contains(&wanted));
        if let (Some(entries), Some(form)) = (node.entries(), form_of("object")) {
            return self.object(entries, form, address, node).map(Json::Object);
        }
        // The value's own look decides only among forms that would each take it.
        let natural = untyped(node);
        let fitting = forms.iter().filter_map(|form| Some((*form, scalar(node.text()?, form)?)));
        if let Some((form, value)) = fitting.min_by_key(|(_, value)| value.is_string() != natural.is_string())
        {
            return self.within_range(node, value, form, address);
        }
        if let Some(form) = form_of("array") {
            return self.list(node, form, address);
        }
        let cause = format!("`{address}` takes {}, not {}", expected(&forms), node.described());
        let words: Vec<&str> = forms.iter().flat_map(|form| choices(form)).filter_map(Json::as_str).collect();
        if words.is_empty() {
            self.reader.mistake(node, cause, first_line(schema).unwrap_or("change the value"));
        } else {
            self.reader.unknown(node, cause, node.name(), words);
        }
        None
    }

    /// A list; a single value is a list of one.
    fn list(&mut self, node: &Node, form: &Json, address: &str) -> Option<Json> {
        let takes_numbers = types(&form["items"]).iter().any(|name| matches!(*name, "integer" | "number"));
        if let Some(text) = node.text().filter(|text| takes_numbers && text.contains(',')) {
            let cause = format!("`{address}` takes a list, not {}", node.described());
            self.reader.mistake(node, cause, format!("put it in brackets: `[{text}]`"));
            return None;
        }
        let items = node.items().unwrap_or(std::slice::from_ref(node));
        let bound = |name: &str| form[name].as_u64().map(|bound| bound as usize);
        let wanted = match (bound("minItems"), bound("maxItems")) {
            (Some(least), _) if items.len() < least => Some(format!("at least {least}")),
            (_, Some(most)) if items.len() > most => Some(format!("at most {most}")),
            _ => None,
        };
        if let Some(wanted) = wanted {
            self.reader.mistake(
                node,
                format!("`{address}` has {} values", items.len()),
                format!("give {wanted}"),
            );
            return None;
        }
        let mut item = |(index, item): (usize, &Node)| {
            let value = self.value(item, form["items"].get(index).unwrap_or(&form["items"]), address)?;
            if value.is_null() {
                self.reader.mistake(
                    item,
                    format!("`{address}` has an empty value"),
                    "fill it in or remove it",
                );
            }
            Some(value).filter(|value| !value.is_null())
        };
        let typed: Vec<Option<Json>> = items.iter().enumerate().map(&mut item).collect();
        typed.into_iter().collect()
    }

    fn within_range(&mut self, node: &Node, value: Json, form: &Json, address: &str) -> Option<Json> {
        type Holds = fn(&f64, &f64) -> bool;
        const BOUNDS: [(&str, &str, Holds); 4] = [
            ("minimum", "at least", f64::ge),
            ("maximum", "at most", f64::le),
            ("exclusiveMinimum", "above", f64::gt),
            ("exclusiveMaximum", "below", f64::lt),
        ];
        let Some(number) = value.as_f64() else { return Some(value) };
        for (name, words, holds) in BOUNDS {
            if let Some(bound) = form[name].as_f64().filter(|bound| !holds(&number, bound)) {
                let cause = format!("`{address}` must be {words} {bound}, not {}", node.name());
                self.reader.mistake(node, cause, first_line(form).unwrap_or("change the value"));
                return None;
            }
        }
        Some(value)
    }
}

/// The alternatives that a schema allows, other than null.
pub fn forms(schema: &Json) -> Vec<&Json> {
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
        Some(alternatives) => alternatives.iter().flat_map(forms).collect(),
        None if schema["type"] == "null" || schema.get("const") == Some(&Json::Null) => Vec::new(),
        None => vec![schema],
    }
}

fn types(form: &Json) -> Vec<&str> {
    let listed = form["type"].as_array().map_or(std::slice::from_ref(&form["type"]), Vec::as_slice);
    listed.iter().filter_map(Json::as_str).filter(|name| *name != "null").collect()
}

fn choices(form: &Json) -> Vec<&Json> {
    form["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(form.get("const"))
        .filter(|choice| !choice.is_null())
        .collect()
}

/// Text as a value of this form, if it can be one.
fn scalar(text: &str, form: &Json) -> Option<Json> {
    let as_type = |name: &&str| match *name {
        "string" => Some(Json::from(text)),
        "integer" => {
            let whole =
                text.parse::<i64>().map(Json::from).or_else(|_| text.parse::<u64>().map(Json::from)).ok()?;
            let fits = match form["format"].as_str() {
                Some("int32") => text.parse::<i32>().is_ok(),
                Some("uint32") => text.parse::<u32>().is_ok() || text.starts_with('-'),
                Some("int64") => whole.is_i64(),
                _ => true,
            };
            fits.then_some(whole)
        }
        "number" => text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Json::from),
        "boolean" => match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(Json::Bool(true)),
            "false" | "no" | "off" => Some(Json::Bool(false)),
            _ => None,
        },
        _ => None,
    };
    match choices(form).as_slice() {
        [] => types(form).iter().find_map(as_type),
        choices => {
            choices.iter().find(|choice| choice.as_str() == Some(text)).map(|choice| (*choice).clone())
        }
    }
}

/// What these forms take, in words.
pub fn expected(forms: &[&Json]) -> String {
    let described = |name: &str| match name {
        "integer" => Inferred::Int,
        "number" => Inferred::Float,
        "boolean" => Inferred::Bool,
        "array" => Inferred::List,
        "object" => Inferred::Map,
        _ => Inferred::Text,
    };
    let ways = |form: &&Json| match choices(form).as_slice() {
        [] => types(form).into_iter().map(|name| described(name).to_string()).collect::<Vec<_>>(),
        choices => {
            choices.iter().filter_map(|choice| choice.as_str()).map(|word| format!("`{word}`")).collect()
        }
    };
    forms.iter().flat_map(ways).unique().join(" or ")
}

fn first_line(schema: &Json) -> Option<&str> {
    schema["description"].as_str()?.split("\n\n").next()
}
