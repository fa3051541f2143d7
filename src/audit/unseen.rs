//! What cutting the sources off cannot see, with what the whole build shows about each.

use itertools::Itertools;
use serde::Serialize;

use super::dating::{Dating, Origin};
use crate::error::{Result, counted};
use crate::finance::calendar::formation_day;
use crate::record::{Address, Node, Resolver, Stage, Target};
use crate::table::{Table, YEAR};
use crate::trace::words::{self, some_of};

/// A way of knowing too much that leaves no date behind.
#[derive(Serialize)]
pub struct Unseen {
    pub what: String,
    /// What a check for it found, where there is one.
    pub checks: Vec<String>,
}

/// `rescaling` is what came of that experiment, if any stage of the user's reads adjusted closes.
pub fn list(resolver: &Resolver, origins: &[Origin], rescaling: Option<String>) -> Result<Vec<Unseen>> {
    let graph = resolver.graph;
    let of_rule = |rule: &'static str| graph.stages.iter().filter(move |stage| stage.rule == rule);
    let unchecked = |what: String| Unseen { what, checks: Vec::new() };
    let mut unseen = Vec::new();
    for Origin { name, dating, .. } in origins {
        if let Some(Dating::Hindsight(what)) = dating {
            unseen.push(unchecked(format!("{name} is not audited: it is {what}.")));
        }
    }
    for panel in of_rule("panel") {
        let what =
            format!("Whether the companies of `{}` were chosen for having survived or grown.", panel.name);
        unseen.push(Unseen { what, checks: survivors(resolver, panel)? });
    }
    let mut checks: Vec<String> =
        of_rule("daily_prices").map(|stage| traded_closes(resolver, stage)).flatten_ok().try_collect()?;
    checks.extend(rescaling);
    if !checks.is_empty() {
        unseen.push(Unseen {
            what: "Price levels that were adjusted for later splits and dividends.".to_owned(),
            checks,
        });
    }
    unseen.push(unchecked(
        "Values that were computed or revised later, but kept an earlier date in their source.".to_owned(),
    ));
    let code = origins
        .iter()
        .filter(|origin| origin.dating == Some(Dating::Code))
        .map(|origin| &origin.name)
        .collect_vec();
    let code = if code.is_empty() {
        String::new()
    } else {
        format!(", and numbers written into {}", some_of(code, 3))
    };
    unseen.push(unchecked(format!("Signals and settings that were chosen with hindsight{code}.")));
    for stage in &graph.stages {
        let tools = stage.settings.get("tools").and_then(|tools| tools.value.as_array());
        if let Some(tools) = tools.filter(|tools| !tools.is_empty()) {
            let tools = some_of(tools.iter().map(words::value), 3);
            unseen
                .push(unchecked(format!("Data in {tools}, which `{}` reads uncut as `tools`.", stage.name)));
        }
    }
    let is_loose =
        |node: &&Node| node.result.notes.get("isolation").is_some_and(|how| !how.starts_with("landlock"));
    if let Some(node) = graph.nodes.iter().find(is_loose) {
        unseen.push(unchecked(format!(
            "Files that a command such as `{}` opens without declaring them: this system cannot stop it.",
            node.stage
        )));
    }
    Ok(unseen)
}

fn table(resolver: &Resolver, address: &Address, columns: &[&str]) -> Result<Option<Table>> {
    let Ok(Target::Output { data, .. }) = resolver.resolve(address) else { return Ok(None) };
    let Ok(stored) = data.as_table() else { return Ok(None) };
    let reader = resolver.blobs.columns(stored)?;
    columns.iter().try_fold(Table::new(), |table, &name| Ok(table.with(name, reader.column(name)?))).map(Some)
}

fn survivors(resolver: &Resolver, panel: &Stage) -> Result<Vec<String>> {
    let metric = |name| resolver.resolve(&Address::new(&panel.name, name)).ok()?.number();
    let mut checks = Vec::from_iter(metric("exits").zip(metric("companies")).map(|(exits, companies)| {
        let verdict = if exits * 50.0 < companies { ", so this is a sample of survivors" } else { "" };
        format!("{exits} of its {companies} companies leave it before its last year{verdict}")
    }));
    let wired = panel.inputs.get("membership").and_then(|wired| wired.first()?.parse().ok());
    let spells = wired.map(|spells| table(resolver, &spells, &["id", "from", "to"])).transpose()?.flatten();
    let (Some(spells), Some(firms)) =
        (spells, table(resolver, &Address::new(&panel.name, "signals"), &["id", YEAR])?)
    else {
        return Ok(checks);
    };
    let days = spells.dates("from")?.iter().zip(spells.dates("to")?);
    let spells = spells.ids("id")?.iter().map(ToString::to_string).zip(days).into_group_map();
    let is_outside = |(id, year): &(_, &i64)| {
        let (day, own) = (formation_day(**year as i32), spells.get(&ToString::to_string(id)));
        !own.into_iter()
            .flatten()
            .any(|(from, to)| from.is_none_or(|from| from <= day) && to.is_none_or(|to| day <= to))
    };
    let outside = firms.ids("id")?.into_iter().zip(firms.ints(YEAR)?).filter(is_outside).count();
    let remedy = if outside > 0 {
        format!("; `{}.members_only=true` leaves them out", panel.name)
    } else {
        String::new()
    };
    checks.push(format!(
        "{outside} of its {} were not members at the time{remedy}",
        counted(firms.rows(), "firm-year")
    ));
    Ok(checks)
}

fn traded_closes(resolver: &Resolver, prices: &Stage) -> Result<Option<String>> {
    let Some(june) = table(resolver, &Address::new(&prices.name, "june"), &["price"])? else {
        return Ok(None);
    };
    let withheld = june.floats("price")?.iter().filter(|price| price.is_nan()).count();
    let (name, closes) = (&prices.name, counted(june.rows(), "June close"));
    Ok(Some(format!(
        "`{name}` found {withheld} of {closes} to be adjusted beyond recovery, and uses no such level"
    )))
}
