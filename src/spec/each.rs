//! `for_each`: the branches of a stage, or the members of a family of variants.

use itertools::Itertools;

use super::draft::{NAME_REMEDY, is_name};
use super::reader::Reader;
use super::scope::Scope;
use super::yaml::{Entry, Node};

/// The most stages that a pipeline may have, counting every branch and variant.
pub const MAX_STAGES: usize = 250_000;

/// One combination of values.
pub struct Branch {
    /// The values as typed.
    pub label: Vec<String>,
    pub scope: Scope,
}

/// The entry of a `for_each` that takes its values from a table, as (column, port).
pub fn table_keys(for_each: &Node) -> Option<(&Node, &Node)> {
    for_each.entries()?.iter().find_map(|(column, values)| Some((column, values.get("keys_of")?)))
}

/// Every combination of a `for_each`, unless there are more than `most`. A plain list gives `each.item`.
pub fn branches(for_each: &Node, scope: &Scope, most: usize, reader: &mut Reader) -> Vec<Branch> {
    let filled = scope.fill_deep(for_each, false, reader);
    let axes: Vec<Entry> = match filled.items() {
        Some(_) => vec![(Node::scalar("item", true, false, filled.span), filled.clone())],
        None => reader.entries(&filled, "`for_each`").to_vec(),
    };
    let mut axes: Vec<&Entry> = axes.iter().collect();
    axes.retain(|(_, values)| values.get("keys_of").is_none());
    let lengths: Option<Vec<usize>> =
        axes.iter().map(|(name, values)| length(name, values, reader)).collect();
    let Some(lengths) = lengths else { return Vec::new() };
    if lengths.iter().fold(1, |product: usize, &length| product.saturating_mul(length)) > most {
        reader.mistake(
            for_each,
            format!("this fans out past the limit of {most}"),
            "put more work in each branch",
        );
        return Vec::new();
    }
    let value = |values: &Node, index: usize| match values.items() {
        Some(items) => items[index].clone(),
        None => Node::scalar(&(index + 1).to_string(), true, false, values.span),
    };
    let branch = |indices: Vec<usize>| {
        let mut branch = Branch { label: Vec::new(), scope: scope.clone() };
        for ((name, values), index) in axes.iter().zip(indices) {
            let value = value(values, index);
            let label = value.text().or_else(|| value.get("name")?.text());
            branch.label.push(label.map_or_else(|| (index + 1).to_string(), String::from));
            branch.scope.locals.push((format!("each.{}", name.name()), value));
        }
        branch
    };
    let branches: Vec<Branch> =
        lengths.into_iter().map(|length| 0..length).multi_cartesian_product().map(branch).collect();
    if let Some(twice) = branches.iter().map(|branch| branch.label.join(",")).duplicates().next() {
        reader.mistake(for_each, format!("`{twice}` is listed twice"), "keep one");
        return Vec::new();
    }
    branches
}

/// How many values an axis has: it is a list, or `{count: N}` for 1 to N.
fn length(name: &Node, values: &Node, reader: &mut Reader) -> Option<usize> {
    if !is_name(name.name()) {
        reader.mistake(name, format!("`{}` cannot be a name", name.name()), NAME_REMEDY);
    }
    let length = values.items().map(<[Node]>::len).or_else(|| values.get("count")?.name().parse().ok());
    if length.is_none() {
        let cause = format!("`for_each` cannot go through {}", values.described());
        reader.mistake(values, cause, "give a list, `{count: N}`, or `{keys_of: INPUT}` for a table's keys");
    }
    length
}
