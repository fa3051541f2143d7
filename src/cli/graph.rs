//! `graph`: the stages and what each reads, with branches and windows folded.

use std::collections::{BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::Serialize;

use super::{Project, output};
use crate::error::Result;
use crate::record;
use crate::spec::{Binding, Pipeline};

const EXAMPLES: &str = "Examples:
  rtml-make graph
  rtml-make graph evaluate --format mermaid
  rtml-make graph --format dot | dot -Tsvg > pipeline.svg";

/// With more lines side by side than this, the terminal gets a plain list.
const MOST_LANES: usize = 24;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Dot,
    Mermaid,
}

/// Draw the pipeline's stages and what each reads
///
/// A stage's branches, variants and windows are folded into it. Windows come from the data, so they are
/// those of the latest run.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Draw only these stages and all that they read
    #[arg(value_name = "STAGE")]
    stages: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
}

/// A stage as it is declared.
#[derive(Default, Serialize)]
struct Folded {
    name: String,
    rule: String,
    /// The labels of its branches or windows.
    branches: Vec<String>,
    /// How many variants build it anew.
    variants: usize,
    needs: Vec<String>,
    sources: Vec<String>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let pipeline = project.load(&args.stages)?;
    let latest = project.runs().read(None).ok().filter(|run| run.recipe.pipeline == pipeline.recipe.pipeline);
    let stages = fold(&pipeline, latest.as_ref().map_or(&[], |run| &run.graph.nodes))?;
    match args.format {
        _ if project.flags.json => output::json(&serde_json::json!({"stages": stages})),
        Format::Text => output::print(text(&stages)),
        Format::Dot => output::print(dot(&stages)),
        Format::Mermaid => output::print(mermaid(&stages)),
    }
}

/// What stands in the first brackets of a name.
fn label(name: &str) -> Option<&str> {
    Some(name.split_once('[')?.1.rsplit_once(']')?.0)
}

fn fold(pipeline: &Pipeline, nodes: &[record::Node]) -> Result<Vec<Folded>> {
    let declared = record::Stage::declared_name;
    let windows = nodes.iter().filter(|node| node.stage == declared(&node.stage));
    let windows: HashMap<&str, Vec<&str>> =
        windows.filter_map(|node| Some((node.stage.as_str(), label(&node.name)?))).into_group_map();
    let mut instances = IndexMap::<&str, Vec<_>>::new();
    for (stage, _) in pipeline.stages.iter().zip(pipeline.needed()?).filter(|(_, is_needed)| *is_needed) {
        instances.entry(declared(&stage.name)).or_default().push(stage);
    }
    let folded = |(&name, all): (&&str, &Vec<&crate::spec::Stage>)| {
        let own = || all.iter().filter(|stage| !stage.under_variant);
        let leaves = || own().flat_map(|stage| stage.inputs.values().flat_map(Binding::leaves));
        let labels = own()
            .filter_map(|stage| label(&stage.name))
            .chain(windows.get(name).into_iter().flatten().copied());
        let needs = leaves().filter_map(Binding::stage).map(|index| declared(&pipeline.stages[index].name));
        let sources = leaves()
            .filter_map(|leaf| if let Binding::Source(source) = leaf { Some(&source.path) } else { None });
        Folded {
            name: name.to_owned(),
            rule: all[0].rule.name().to_owned(),
            branches: labels.unique().map(String::from).collect(),
            variants: all
                .iter()
                .filter(|stage| stage.under_variant)
                .filter_map(|stage| stage.name.rsplit('@').next())
                .unique()
                .count(),
            needs: needs.unique().map(String::from).collect(),
            sources: sources.unique().cloned().collect(),
        }
    };
    Ok(instances.iter().map(folded).collect())
}

impl Folded {
    fn title(&self) -> String {
        match self.branches.as_slice() {
            [] => self.name.clone(),
            [first, _, .., last] => format!("{}[{first}..{last}] x{}", self.name, self.branches.len()),
            few => format!("{}[{}]", self.name, few.join(" | ")),
        }
    }

    /// Its sources, with a long list cut short.
    fn shown_sources(&self) -> Vec<String> {
        match self.sources.as_slice() {
            [first, rest @ ..] if rest.len() > 4 => vec![format!("{first} and {} more", rest.len())],
            all => all.to_vec(),
        }
    }
}

fn text(stages: &[Folded]) -> String {
    let drawing = lanes(stages).unwrap_or_else(|| vec![String::new(); stages.len()]);
    let widest = |texts: &mut dyn Iterator<Item = String>| {
        texts.map(|text| text.chars().count()).max().unwrap_or(0).min(60)
    };
    let (drawn, titled) =
        (widest(&mut drawing.iter().cloned()), widest(&mut stages.iter().map(Folded::title)));
    let line = |(stage, lanes): (&Folded, &String)| {
        let reads = stage.needs.iter().cloned().chain(stage.shown_sources()).join(", ");
        let reads = if reads.is_empty() { reads } else { format!("<- {reads}") };
        let variants = if stage.variants == 0 {
            String::new()
        } else {
            format!("  (+{} under variants)", stage.variants)
        };
        format!("{lanes:drawn$}{:titled$}  {reads}{variants}", stage.title()).trim_end().to_owned()
    };
    stages.iter().zip(&drawing).map(line).join("\n")
}

/// For each stage, a row of lines: a stage's lane runs down to the last stage that reads it.
fn lanes(stages: &[Folded]) -> Option<Vec<String>> {
    let reads =
        stages.iter().enumerate().flat_map(|(row, stage)| stage.needs.iter().map(move |need| (need, row)));
    let last_read: HashMap<&String, usize> = reads.collect();
    let (mut lanes, mut rows) = (Vec::<Option<&String>>::new(), Vec::new());
    for (row, stage) in stages.iter().enumerate() {
        let read: BTreeSet<usize> =
            lanes.iter().positions(|lane| lane.is_some_and(|name| stage.needs.contains(name))).collect();
        lanes.iter_mut().for_each(|lane| _ = lane.take_if(|name| last_read[*name] <= row));
        let free = read.iter().copied().chain(0..lanes.len()).find(|&lane| lanes[lane].is_none());
        let own = free.unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(own + 1), None);
        if lanes.len() > MOST_LANES {
            return None;
        }
        let (left, right) =
            (read.first().map_or(own, |&lane| lane.min(own)), read.last().map_or(own, |&lane| lane.max(own)));
        let cell = |lane: usize| {
            let side = usize::from(lane > left) + usize::from(lane == right);
            let mark = match (read.contains(&lane), lanes[lane].is_some()) {
                _ if lane == own => '●',
                (true, true) => ['├', '┼', '┤'][side],
                (true, false) => ['╰', '┴', '╯'][side],
                (false, true) => '│',
                (false, false) if (left..right).contains(&lane) => '─',
                (false, false) => ' ',
            };
            [mark, if (left..right).contains(&lane) { '─' } else { ' ' }]
        };
        rows.push((0..lanes.len()).flat_map(cell).collect());
        lanes[own] = Some(&stage.name).filter(|name| last_read.get(name).is_some_and(|&last| last > row));
    }
    Some(rows)
}

/// The labels of the stages and then of the sources, and the arrows between them by position.
fn diagram(stages: &[Folded]) -> (Vec<String>, Vec<(usize, usize)>) {
    let places: HashMap<&String, usize> = stages.iter().map(|stage| &stage.name).zip(0..).collect();
    let (mut sources, mut arrows) = (IndexSet::new(), Vec::new());
    for (to, stage) in stages.iter().enumerate() {
        arrows.extend(stage.needs.iter().filter_map(|need| Some((*places.get(need)?, to))));
        arrows.extend(
            stage.shown_sources().into_iter().map(|path| (stages.len() + sources.insert_full(path).0, to)),
        );
    }
    (stages.iter().map(Folded::title).chain(sources).collect(), arrows)
}

fn dot(stages: &[Folded]) -> String {
    let (labels, arrows) = diagram(stages);
    let node = |(index, label): (usize, &String)| {
        let shape = match stages.get(index) {
            Some(stage) if stage.branches.is_empty() => "box",
            Some(_) => "box3d",
            None => "note",
        };
        let label = label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        format!("  n{index} [label=\"{label}\", shape={shape}];\n")
    };
    let arrows = arrows.iter().map(|(from, to)| format!("  n{from} -> n{to};\n"));
    format!("digraph pipeline {{\n{}}}", labels.iter().enumerate().map(node).chain(arrows).join(""))
}

fn mermaid(stages: &[Folded]) -> String {
    let (labels, arrows) = diagram(stages);
    let node = |(index, label): (usize, &String)| {
        let (open, close) = match stages.get(index) {
            Some(stage) if stage.branches.is_empty() => ("[", "]"),
            Some(_) => ("[[", "]]"),
            None => ("[/", "/]"),
        };
        let escape = |c: char| {
            if c.is_alphanumeric() || " _-./[],".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        };
        format!("  n{index}{open}\"{}\"{close}", label.chars().map(escape).join(""))
    };
    let arrows = arrows.iter().map(|(from, to)| format!("  n{from} --> n{to}"));
    format!("flowchart TD\n{}", labels.iter().enumerate().map(node).chain(arrows).join("\n"))
}
