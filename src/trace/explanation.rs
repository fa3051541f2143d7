//! The whole answer for one address: its trace, the rows behind it, and the step that goes deeper.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::rows::{self, Behind};
use super::tracer::{self, Tracer};
use super::walk::Reach;
use super::words::{self, objects};
use super::{sources, study};
use crate::error::{Error, Result, counted};
use crate::record::{Address, Data, Json, Resolver, Setting, Source, Target};

/// Where something came from. Only `tree` is cut short by a depth.
#[derive(Serialize)]
pub struct Explanation<'g> {
    pub address: String,
    /// Null unless the address names a setting, a metric or a cell that has a value.
    pub value: Json,
    pub formula: Option<String>,
    pub simulated: bool,
    /// Each before the stages that it reads.
    pub stages: Vec<Step<'g>>,
    pub sources: Vec<Source>,
    /// The holdings, signals or facts behind a row.
    pub rows: Vec<Json>,
    /// The address that is one step deeper.
    pub deeper: Option<String>,
    #[serde(skip)]
    pub tree: String,
}

/// What is asked of one stage.
#[derive(Serialize)]
pub struct Step<'g> {
    name: &'g str,
    rule: &'g str,
    declared_at: &'g str,
    outputs: Vec<&'g str>,
    years: Vec<i32>,
    settings: BTreeMap<&'g str, &'g Setting>,
    nodes: Vec<&'g str>,
    windows: Vec<Json>,
    warnings: Vec<&'g str>,
    reads: Vec<&'g str>,
}

/// Explains an address, with a tree of at most `depth` levels of stages.
pub fn of<'g>(resolver: &Resolver<'g>, address: Address, depth: usize) -> Result<Explanation<'g>> {
    let address = rows::with_id_for_ticker(resolver, address)?;
    let mut tracer = Tracer::to_depth(resolver, depth);
    let trace = tracer.trace(&address)?;
    let reach = tracer.reach(&trace);
    let behind = match rows::behind(resolver, &trace.target) {
        Err(Error::Damaged(_)) => Behind {
            formula: "the rows behind it are not here: they are licensed, or have left the cache".to_owned(),
            ..Behind::default()
        },
        found => found?.unwrap_or_default(),
    };

    let stages = &resolver.graph.stages;
    let sources = reach.iter().flat_map(|(&stage, visit)| tracer.sources(&stages[stage], visit));
    let holds_rows = |source: &Source| {
        behind.files.is_empty() || behind.files.iter().any(|name| Path::new(&source.path).ends_with(name))
    };
    let sources = sources.filter(holds_rows).sorted_by(|a, b| a.path.cmp(&b.path));
    let sources: Vec<Source> = sources.dedup_by(|a, b| a.path == b.path).collect();

    let mut top = Vec::new();
    top.extend((!behind.formula.is_empty()).then(|| tracer.lines.list(&behind.formula, behind.listed)));
    // Where the rows name their files, the stages' other files are beside the point.
    let deeper = if behind.files.is_empty() || sources.is_empty() {
        top.extend(&trace.top);
        behind.deeper.or_else(|| {
            nearest_output(&tracer, &reach).map(|output| study::weighted_as(output, trace.asked()))
        })
    } else {
        top.extend(sources::lines(&sources).into_iter().map(|line| tracer.lines.leaf(line)));
        None
    };
    let simulated = trace.target.stage().is_some_and(|stage| stage.simulated);
    let label = words::simulated_label(simulated);
    let formula = match &trace.target {
        Target::Metric { metric, .. } => metric.formula.clone(),
        _ => behind.formula.trim_start_matches("= ").to_owned(),
    };
    Ok(Explanation {
        tree: tracer.lines.draw(&format!("{address}{}{label}", what_it_is(&trace.target)), &top),
        address: address.to_string(),
        value: trace.target.value().unwrap_or_default(),
        formula: Some(formula).filter(|formula| !formula.is_empty()),
        simulated,
        stages: steps(&mut tracer, &reach, trace.asked()),
        sources,
        rows: objects(&behind.rows),
        deeper: deeper.map(|address| address.to_string()),
    })
}

/// What follows the address in a heading.
fn what_it_is(target: &Target) -> String {
    match (target.value(), target) {
        (Some(Json::Null), Target::Metric { .. } | Target::Rows { .. }) => " has no value".to_owned(),
        (Some(value), _) => format!(" = {}", words::value(&value).trim_end_matches(".0")),
        (_, Target::Stage(stage)) => format!(": a stage of the rule `{}`", stage.rule),
        (_, Target::Rows { rows, .. }) => format!(": {}", counted(rows.rows(), "row")),
        (_, &Target::Absent { status, .. } | Target::Output { data: Data::Absent(status), .. }) => {
            format!(" is {status}")
        }
        (_, Target::Output { data, .. }) => {
            let size = data
                .as_table()
                .map_or_else(|_| counted(data.files().len(), "file"), |table| counted(table.rows(), "row"));
            format!(": {size}  ({})", data.digest().short())
        }
        (None, Target::Metric { .. } | Target::Setting { .. }) => String::new(),
    }
}

/// The output that a trace's own stage reads last.
fn nearest_output(tracer: &Tracer, reach: &Reach) -> Option<Address> {
    let read = *reach.last_key_value()?.1.reads.last()?;
    let stage = &tracer.walk.graph.stages[read];
    Some(Address::new(&stage.name, tracer.outputs(stage, &reach[&read]).first().unwrap_or(&"")))
}

fn steps<'g>(tracer: &mut Tracer<'_, 'g>, reach: &Reach, mut asked: &str) -> Vec<Step<'g>> {
    let stages = &tracer.walk.graph.stages;
    let mut steps = Vec::new();
    for (&index, visit) in reach.iter().rev() {
        let stage = &stages[index];
        steps.push(Step {
            name: &stage.name,
            rule: &stage.rule,
            declared_at: &stage.declared_at,
            outputs: tracer.outputs(stage, visit),
            years: tracer.years(visit).into_iter().collect(),
            settings: tracer::settings(stage, std::mem::take(&mut asked)).collect(),
            nodes: tracer.walk.nodes(visit).into_iter().map(|node| node.name.as_str()).collect(),
            windows: tracer.windows(stage, visit).iter().flat_map(objects).collect(),
            warnings: tracer.warnings(stage, visit),
            reads: visit.reads.iter().map(|&read| stages[read].name.as_str()).collect(),
        });
    }
    steps
}
