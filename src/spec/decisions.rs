//! What a pipeline commits itself to: the decision log, and the acceptance bands.

use std::collections::{BTreeMap, HashMap};

use super::draft::Draft;
use super::reader::Reader;
use super::typing::{Typer, untyped};
use super::wiring::World;
use super::yaml::{Node, Value};
use crate::record::{Band, Decision, Departure, Json, Stage};

const FORMAT: &str = "1";

/// The entries of the log that apply to this build, each with the settings that depart from it.
pub fn read(draft: &Draft, world: &World, reader: &mut Reader) -> Vec<Decision> {
    let Some(path) = &draft.decisions else { return Vec::new() };
    let log = reader.file(path.name()).unwrap_or_else(|error| {
        reader.mistake(
            path,
            format!("cannot read {}: {error}", path.name()),
            "give a path from the project's root",
        );
        None
    });
    let Some(log) = log else { return Vec::new() };
    let top = reader.entries(&log, "a decision log");
    reader.only_keys(top, "a decision log", &["version", "decisions"]);
    let entries = log.get("decisions").and_then(Node::items);
    if entries.is_none() || log.get("version").map(Node::name) != Some(FORMAT) {
        reader.mistake(
            &log,
            "this is not a decision log",
            format!("it needs `version: {FORMAT}` and a list of `decisions:`"),
        );
    }

    let mut decisions = Vec::<Decision>::new();
    let mut governing = BTreeMap::<&str, (usize, &Node)>::new();
    let mut ids = HashMap::new();
    for entry in entries.unwrap_or_default() {
        let keys = reader.entries(entry, "a decision");
        reader.only_keys(keys, "a decision", &["id", "decision", "reason", "pins", "when"]);
        let [id, decision, reason] = ["id", "decision", "reason"].map(|key| {
            let text = entry.get(key).and_then(Node::text);
            text.map(String::from).unwrap_or_else(|| {
                reader.mistake(entry, format!("this decision has no `{key}`"), "add it");
                String::new()
            })
        });
        let mut map = |key| entry.get(key).map_or(&[][..], |map| reader.entries(map, &format!("`{key}`")));
        let (when, pins) = (map("when"), map("pins"));
        if !when.iter().all(|(address, wanted)| agrees(wanted, &effective(world, address.name()))) {
            continue;
        }
        if let Some(first) = ids.insert(id.clone(), entry.span) {
            reader.mistake(
                entry,
                format!("decision `{id}` is also at {}", reader.place(first)),
                "give it an id of its own",
            );
        }
        for (address, pinned) in pins {
            if let Some((earlier, before)) = governing.insert(address.name(), (decisions.len(), pinned))
                && untyped(before) != untyped(pinned)
                && !decisions[earlier].amended_by.contains(&id)
            {
                decisions[earlier].amended_by.push(id.clone());
            }
        }
        let pins =
            pins.iter().map(|(address, pinned)| (address.name().to_owned(), untyped(pinned))).collect();
        decisions.push(Decision {
            id,
            decision,
            reason,
            pins,
            amended_by: Vec::new(),
            departures: Vec::new(),
        });
    }
    for (address, (index, pinned)) in governing {
        let used = effective(world, address);
        if !agrees(pinned, &used) {
            decisions[index].departures.push(Departure {
                address: address.to_owned(),
                pinned: untyped(pinned),
                used,
            });
        }
    }
    decisions
}

/// The value at an address; null if there is none, so that a pin which lost its setting shows as a departure.
fn effective(world: &World, address: &str) -> Json {
    let mut path = address.split('.');
    let (owner, name) = (path.next().unwrap_or_default(), path.next().unwrap_or_default());
    let value = match world.indices(owner).first() {
        Some(&index) => {
            world.stages[index].stage.shown_settings.get(name).map(|setting| setting.value.clone())
        }
        None => world.scope.param(name).filter(|_| owner == "params").map(untyped),
    };
    path.fold(value.unwrap_or_default(), |value, key| value[key].clone())
}

/// Whether what is written, read as the type of `value`, is that value.
fn agrees(written: &Node, value: &Json) -> bool {
    match (&written.value, value) {
        (Value::List(items), Json::Array(values)) => {
            items.len() == values.len() && items.iter().zip(values).all(|(item, value)| agrees(item, value))
        }
        (Value::Map(entries), Json::Object(values)) => {
            entries.len() == values.len()
                && entries.iter().all(|(key, item)| agrees(item, &value[key.name()]))
        }
        (_, Json::Number(number)) => written.name().parse().ok() == number.as_f64(),
        (_, Json::String(text)) => written.text() == Some(text),
        _ => untyped(written) == *value,
    }
}

/// The acceptance bands. Their addresses, and those under `headline:`, must start with a stage.
pub fn bands(draft: &Draft, world: &World, reader: &mut Reader) -> Vec<Band> {
    let accepted = || draft.accept.iter().filter(|(_, band)| !band.is_null());
    for address in accepted().map(|(address, _)| address).chain(&draft.headline) {
        let stage = Stage::declared_name(address.name().split('.').next().unwrap_or_default());
        if !world.names.contains_key(stage) {
            reader.unknown(address, format!("there is no stage `{stage}`"), stage, draft.stages.keys());
        }
    }
    let schema = serde_json::json!({"type": "object", "properties": {"min": {"type": "number"}, "max": {"type": "number"}}});
    let band = |(address, band): &(Node, Node)| {
        let band = Typer { scope: &world.scope, reader }.value(band, &schema, address.name())?;
        Some(Band {
            address: address.name().to_owned(),
            min: band["min"].as_f64(),
            max: band["max"].as_f64(),
        })
    };
    accepted().filter_map(band).collect()
}
