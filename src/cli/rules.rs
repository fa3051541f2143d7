//! `rules`: each rule's ports and settings, for the terminal and as the page `docs/rules.md`.

use itertools::Itertools;
use serde::Serialize;

use super::{Project, output};
use crate::error::{Error, Result, suggest};
use crate::record::{Catalog, Json, Port, PortType, Resources, Signature, schema_of};
use crate::spec::{self, reusable};

const EXAMPLES: &str = "Examples:
  rtml-make rules
  rtml-make rules forecast
  rtml-make rules --markdown > rules.md";

const OPENING: &str = "# Rules

A stage names a rule with `rule:`, wires its inputs under `in:`, and gives its settings under `with:`. A setting's
address is `STAGE.SETTING`. [Your own stages](own-stages.md) describes `command`, and rules of your own.

This page is the output of `rtml-make rules --markdown`.";

/// List the rules, or the ports and settings of some
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The rules to describe in full
    #[arg(value_name = "RULE")]
    names: Vec<String>,
    /// Describe the rules as a Markdown page
    #[arg(long)]
    markdown: bool,
}

/// A port or a setting.
#[derive(Serialize)]
struct Item {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    about: String,
}

#[derive(Serialize)]
struct Description {
    name: String,
    about: String,
    inputs: Vec<Item>,
    settings: Vec<Item>,
    outputs: Vec<Item>,
}

pub fn built_in(catalog: &Catalog) -> Vec<(String, Signature)> {
    catalog
        .names()
        .filter_map(|name| Some((name.to_owned(), Signature::clone(catalog.get(name)?.1))))
        .collect()
}

/// The built-in rules, then the project's own.
pub fn all(project: &Project) -> Result<Vec<(String, Signature)>> {
    Ok([built_in(&project.catalog), reusable::signatures(&project.root, &project.catalog)?].concat())
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let rules = all(project)?;
    let find = |wanted: &String| {
        let unknown = || {
            Error::usage(
                format!("there is no rule `{wanted}`"),
                suggest(wanted, rules.iter().map(|(name, _)| name)),
            )
        };
        rules.iter().find(|(name, _)| name == wanted).ok_or_else(unknown)
    };
    let chosen = if args.names.is_empty() {
        rules.iter().collect()
    } else {
        args.names.iter().map(find).collect::<Result<Vec<_>>>()?
    };
    let described: Vec<Description> =
        chosen.into_iter().map(|(name, signature)| Description::new(name, signature)).collect();
    if project.flags.json {
        output::json(&serde_json::json!({"rules": described}))
    } else if args.markdown {
        output::print(page(&described))
    } else if args.names.is_empty() {
        let width = described.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
        described
            .iter()
            .try_for_each(|rule| output::print(format!("{:width$}  {}", rule.name, rule.summary())))?;
        output::print("\n`rtml-make rules NAME` lists a rule's ports and settings.")
    } else {
        output::print(described.iter().map(Description::text).join("\n\n"))
    }
}

fn page(rules: &[Description]) -> String {
    let contents =
        rules.iter().map(|rule| format!("| [{0}](#{0}) | {1} |", rule.name, cell(rule.summary()))).join("\n");
    let sections = rules.iter().map(|rule| {
        let tables = rule.groups().map(|(heading, items)| table(heading, items)).join("\n\n");
        format!("## {}\n\n{}\n\n{tables}", rule.name, rule.about)
    });
    format!(
        "{OPENING}\n\n| Rule | What it does |\n| --- | --- |\n{contents}\n\nAny stage may also have these keys, none of which enters a key.\n\n{}\n\n{}",
        table("Key", &settings("", &schema_of::<Resources>())),
        sections.format("\n\n"),
    )
}

fn table(heading: &str, items: &[Item]) -> String {
    let rows = items
        .iter()
        .map(|item| format!("| `{}` | {} | {} |", item.name, cell(&item.kind), cell(&item.about)));
    format!("| {heading} | Type | Meaning |\n| --- | --- | --- |\n{}", rows.format("\n"))
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

impl Description {
    fn new(name: &str, signature: &Signature) -> Self {
        let others =
            signature.other_inputs.iter().map(|like| Item { name: "(any name)".to_owned(), ..port(like) });
        Self {
            name: name.to_owned(),
            about: one_line(&signature.about),
            inputs: signature.inputs.iter().map(port).chain(others).collect(),
            settings: settings("", &signature.settings),
            outputs: signature.outputs.iter().map(port).collect(),
        }
    }

    fn summary(&self) -> &str {
        self.about.split(". ").next().unwrap_or_default().trim_end_matches('.')
    }

    fn groups(&self) -> impl Iterator<Item = (&'static str, &Vec<Item>)> {
        let groups = [("Input", &self.inputs), ("Setting", &self.settings), ("Output", &self.outputs)];
        groups.into_iter().filter(|(_, items)| !items.is_empty())
    }

    fn text(&self) -> String {
        let item = |item: &Item| {
            format!("  {}: {}\n      {}", item.name, item.kind, item.about).trim_end().to_owned()
        };
        let groups = self
            .groups()
            .map(|(heading, items)| format!("\n\n{heading}s\n{}", items.iter().map(item).join("\n")));
        format!("{}: {}{}", self.name, self.about, groups.format(""))
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}

fn port(port: &Port) -> Item {
    let mut kind = port.kind.to_string();
    if port.kind == PortType::Table && !port.columns.is_empty() {
        kind += &format!(" ({}{})", port.columns.join(", "), if port.more_columns { ", ..." } else { "" });
    }
    for (applies, words) in [(port.many, ", one or more"), (port.optional, ", optional")] {
        kind += if applies { words } else { "" };
    }
    Item { name: port.name.clone(), kind, about: one_line(&port.about) }
}

/// The settings in an object's schema, each followed by those nested in it.
fn settings(prefix: &str, schema: &Json) -> Vec<Item> {
    let mut items = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let forms = spec::forms(property);
        let members = forms.iter().flat_map(|form| spec::forms(&form["additionalProperties"]));
        let mut nested: Vec<Item> =
            forms.iter().flat_map(|form| settings(&format!("{prefix}{name}."), form)).collect();
        nested.extend(members.flat_map(|form| settings(&format!("{prefix}{name}.NAME."), form)));
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name));
        let default = match &property["default"] {
            _ if is_required => ", required".to_owned(),
            Json::Null => String::new(),
            Json::String(text) if !text.is_empty() => format!(", default `{text}`"),
            Json::Object(_) | Json::Array(_) if !nested.is_empty() => String::new(),
            other => format!(", default `{other}`"),
        };
        let about = one_line(property["description"].as_str().unwrap_or_default());
        items.push(Item { name: format!("{prefix}{name}"), kind: spec::expected(&forms) + &default, about });
        items.append(&mut nested);
    }
    items
}
