//! A pipeline as written, with the files that it extends merged in. Nothing is typed yet.

use std::path::Path;

use indexmap::IndexMap;

use super::reader::Reader;
use super::yaml::{self, Entry, Node};
use crate::error::{Error, Result};

const KEYS: [&str; 8] =
    ["extends", "params", "profiles", "stages", "variants", "headline", "accept", "decisions"];
/// The longest chain of `extends`.
const MAX_EXTENDS: usize = 16;

/// A stage as written.
#[derive(Clone)]
pub struct Declaration {
    pub name: Node,
    /// Every key but `in` and `with`.
    pub keys: Vec<Entry>,
    pub inputs: Vec<Entry>,
    pub settings: Vec<Entry>,
}

#[derive(Clone, Default)]
pub struct Draft {
    pub params: IndexMap<String, Node>,
    pub stages: IndexMap<String, Declaration>,
    pub sections: IndexMap<&'static str, Vec<Entry>>,
    pub profiles: IndexMap<String, Vec<Entry>>,
    pub variants: IndexMap<String, Entry>,
    pub headline: Vec<Node>,
    pub accept: Vec<Entry>,
    pub decisions: Option<Node>,
}

impl Draft {
    pub fn read(path: &str, reader: &mut Reader) -> Result<Self> {
        let unreadable =
            |error| Error::usage(format!("cannot read {path}: {error}"), "name a pipeline file with `-f`");
        let mut chain = Vec::new();
        let (mut next, mut path) = (reader.file(path).map_err(unreadable)?, path.to_owned());
        loop {
            let Some(file) = next else { return Err(reader.error()) };
            chain.push(file.clone());
            let Some(base) = file.get("extends") else { break };
            if chain.len() > MAX_EXTENDS {
                reader.mistake(
                    base,
                    "this file extends itself, or too long a chain of others",
                    "remove an `extends`",
                );
                return Err(reader.error());
            }
            path = Path::new(&path).with_file_name(base.name()).to_string_lossy().into_owned();
            next = reader.file(&path).unwrap_or_else(|error| {
                reader.mistake(
                    base,
                    format!("cannot read {path}: {error}"),
                    "give a path from this file's folder",
                );
                None
            });
        }
        let mut draft = Self::default();
        for file in chain.iter().rev() {
            draft.merge(file, reader);
        }
        if draft.stages.is_empty() && reader.is_clean() {
            reader.mistake(&chain[0], "the pipeline has no stages", "declare some under `stages:`");
        }
        Ok(draft)
    }

    fn merge(&mut self, file: &Node, reader: &mut Reader) {
        let sections = reader.catalog.sections.iter().map(|(name, _)| *name);
        let known: Vec<&'static str> = KEYS.into_iter().chain(sections).collect();
        let top = reader.entries(file, "a pipeline");
        reader.only_keys(top, "a pipeline", &known);
        for (key, value) in top {
            match known.iter().copied().find(|&name| name == key.name()) {
                None | Some("extends") => {}
                Some("decisions") => self.decisions = Some(value.clone()).filter(|path| !path.is_null()),
                Some("headline") if value.is_null() => self.headline.clear(),
                Some("headline") => {
                    self.headline = value.items().unwrap_or(std::slice::from_ref(value)).to_vec()
                }
                Some(name) => {
                    for entry in reader.entries(value, &format!("`{name}`")) {
                        self.merge_entry(name, entry, &known, reader);
                    }
                }
            }
        }
    }

    fn merge_entry(&mut self, under: &'static str, entry: &Entry, reserved: &[&str], reader: &mut Reader) {
        let (key, value) = entry;
        let name = key.name().to_owned();
        if matches!(under, "params" | "profiles" | "variants" | "stages") && !is_name(&name) {
            reader.mistake(key, format!("`{name}` cannot be a name"), NAME_REMEDY);
        }
        match under {
            "params" => drop(self.params.insert(name, value.clone())),
            "profiles" | "variants" | "stages" if value.is_null() => self.remove(under, key, reader),
            "profiles" => {
                let profile = self.profiles.entry(name).or_default();
                reader.entries(value, "a profile").iter().for_each(|entry| yaml::set(profile, entry.clone()));
            }
            "variants" => drop(self.variants.insert(name, entry.clone())),
            "stages" if name == "params" || reserved[KEYS.len()..].contains(&key.name()) => {
                reader.mistake(
                    key,
                    format!("`{name}` starts the addresses of other settings"),
                    "rename the stage",
                );
            }
            "stages" => self.merge_stage(key, value, reader),
            "accept" => yaml::set(&mut self.accept, entry.clone()),
            section => yaml::set(self.sections.entry(section).or_default(), entry.clone()),
        }
    }

    fn remove(&mut self, under: &str, key: &Node, reader: &mut Reader) {
        let removed = match under {
            "profiles" => self.profiles.shift_remove(key.name()).is_some(),
            "variants" => self.variants.shift_remove(key.name()).is_some(),
            _ => self.stages.shift_remove(key.name()).is_some(),
        };
        if !removed {
            let remedy =
                "indent its contents below it; an empty entry removes one of the file that is extended";
            reader.mistake(key, format!("`{}` is empty", key.name()), remedy);
        }
    }

    /// A stage with its own `rule` or `run` replaces an earlier one; any other amends it.
    fn merge_stage(&mut self, name: &Node, body: &Node, reader: &mut Reader) {
        let fresh =
            || Declaration { name: name.clone(), keys: Vec::new(), inputs: Vec::new(), settings: Vec::new() };
        let stage = self.stages.entry(name.name().to_owned()).or_insert_with(fresh);
        if body.get("rule").or(body.get("run")).is_some() {
            *stage = fresh();
        }
        for (key, value) in reader.entries(body, "a stage") {
            let target = match key.name() {
                "in" => &mut stage.inputs,
                "with" => &mut stage.settings,
                _ => {
                    yaml::set(&mut stage.keys, (key.clone(), value.clone()));
                    continue;
                }
            };
            let entries = reader.entries(value, &format!("`{}`", key.name()));
            if target.is_empty() {
                *target = entries.to_vec();
            } else {
                entries.iter().for_each(|entry| yaml::set(target, entry.clone()));
            }
        }
    }
}

pub const NAME_REMEDY: &str = "use up to 100 letters, digits, `_` and `-`, starting with a letter or `_`";

/// Whether text may name a stage, port, parameter, profile or variant.
pub fn is_name(text: &str) -> bool {
    text.len() <= 100
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
