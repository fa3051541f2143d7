//! Proves by experiment that forecasts use only what was known: each test year is built again from sources
//! that end on its 30 June, and must come out the same.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use serde::Serialize;

use super::compare::Comparison;
pub use super::compare::Fault;
use super::cutting::{ADJUSTED_CLOSE, Cutter, Experiment};
use super::dating::{Dates, Dating, Handed};
use super::unseen::{self, Unseen};
use crate::engine::{self, Build, Event, Intercept, Options};
use crate::error::{Error, Result, suggest};
use crate::finance::calendar::formation_day;
use crate::record::{self, Address, Data, Graph, Resolver, TableRef};
use crate::spec::{Binding, COMMAND_RULE, Pipeline, Stage};
use crate::store::Store;
use crate::table::YEAR;
use crate::trace::changes::Index;
use crate::trace::walk::Walk;
use crate::trace::words::{self, some_of};

/// The share by which a number may move when closes are rescaled, since logarithms then round otherwise.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// No look-ahead was found, but some input could not be cut or some experiment could not be built.
    NotAudited,
    Failed,
}

#[derive(Serialize)]
pub struct Audit {
    pub verdict: Verdict,
    pub simulated: bool,
    /// The outputs that must come out the same.
    pub checked: Vec<String>,
    pub cut: Vec<Input>,
    pub not_audited: Vec<Input>,
    pub years: Vec<Year>,
    /// The stages that use the level of an adjusted close.
    pub adjusted_levels: Vec<Fault>,
    /// The stages that could not be built from rescaled closes, and why.
    pub rescaling_failures: Vec<String>,
    /// What the whole build warned of, such as signals that were left out for coming too late.
    pub warnings: Vec<String>,
    pub unseen: Vec<Unseen>,
}

#[derive(Serialize)]
pub struct Input {
    pub input: String,
    pub read_by: Vec<String>,
    pub cut_by: Option<String>,
}

/// What came of building one test year again.
#[derive(Serialize)]
pub struct Year {
    pub year: i32,
    /// The rows that were compared.
    pub rows: usize,
    pub faults: Vec<Fault>,
    /// The stages that could not be built, and why.
    pub failures: Vec<String>,
}

pub struct Auditor<'a> {
    pub root: &'a Path,
    pub store: &'a Arc<Store>,
    /// Their `intercept` is replaced.
    pub options: &'a Options<'a>,
    /// Told of each experiment before it starts.
    pub announce: &'a dyn Fn(&str),
}

impl Auditor<'_> {
    /// Audits `output`, or else every forecast, in `years`, or else in all of its years.
    pub fn audit(&self, mut pipeline: Pipeline, output: Option<&str>, years: &[i32]) -> Result<Audit> {
        let audited = audited_outputs(&pipeline, output)?;
        pipeline.recipe.targets = audited.iter().map(|address| address.stage.clone()).unique().collect();
        (self.announce)("building from the whole sources");
        let (whole, handed) = self.build_whole(&pipeline)?;
        let (index, checked) = (Index::new(&whole), checked_outputs(&whole, &audited));
        let years = test_years(&index, &audited, years)?;

        let dates = Dates::new(&pipeline, &handed);
        let (mut origins, feeding) = (dates.origins(&pipeline, &handed), feeding_stages(&index, &checked));
        origins.retain(|origin| {
            origin.dating.is_some() || origin.readers.iter().any(|reader| feeding.contains(reader.as_str()))
        });
        let trial = Trial { auditor: self, dates: &dates, whole: &index, checked: &checked };
        let readers = adjusted_close_readers(&dates, &handed);
        let rescaled =
            (!readers.is_empty()).then(|| trial.run(&pipeline, Experiment::Rescale, i32::MAX)).transpose()?;
        let cut_off = |year: i32| {
            // A panel would otherwise end with the last year whose returns are all in.
            for panel in pipeline.stages.iter_mut().filter(|stage| stage.rule.name() == "panel") {
                panel.settings["last_year"] = year.into();
            }
            trial.run(&pipeline, Experiment::CutOff(formation_day(year)), year)
        };
        let years: Vec<Year> = years.into_iter().map(cut_off).try_collect()?;

        let rescaling = rescaled.as_ref().map(|outcome| {
            let found = match (outcome.faults.first(), outcome.failures.first()) {
                (Some(fault), _) => format!("{} changed", fault.output),
                (None, Some(failure)) => format!("the build failed at {failure}"),
                (None, None) => "nothing changed".to_owned(),
            };
            format!(
                "the adjusted closes in the CSV files and tables that {} reads were rescaled, and {found}",
                some_of(&readers, 3)
            )
        });
        let unseen = unseen::list(&Resolver::new(&whole, self.store.as_ref()), &origins, rescaling)?;
        let inputs = origins
            .into_iter()
            .filter(|origin| origin.dating.as_ref().is_none_or(|dating| dating.cut_by().is_some()));
        let inputs = inputs.map(|origin| Input {
            input: origin.name,
            read_by: origin.readers,
            cut_by: origin.dating.and_then(|dating| dating.cut_by()),
        });
        let (cut, not_audited): (Vec<Input>, Vec<Input>) = inputs.partition(|input| input.cut_by.is_some());
        let (adjusted_levels, rescaling_failures) =
            rescaled.map(|outcome| (outcome.faults, outcome.failures)).unwrap_or_default();
        let verdict = if years.iter().any(|year| !year.faults.is_empty()) || !adjusted_levels.is_empty() {
            Verdict::Failed
        } else if cut.is_empty()
            || !not_audited.is_empty()
            || !rescaling_failures.is_empty()
            || years.iter().any(|year| !year.failures.is_empty())
        {
            Verdict::NotAudited
        } else {
            Verdict::Passed
        };
        let simulated = whole.is_simulated();
        let checked = checked.iter().map(Address::to_string).collect();
        Ok(Audit {
            verdict,
            simulated,
            checked,
            cut,
            not_audited,
            years,
            adjusted_levels,
            rescaling_failures,
            warnings: warnings(&whole),
            unseen,
        })
    }

    /// The build that the others are compared with, and what each of its inputs was handed.
    fn build_whole(&self, pipeline: &Pipeline) -> Result<(Graph, Vec<Handed>)> {
        let handed = Mutex::new(Vec::new());
        let watch = |stage: &Stage, port: &str, binding: &Binding, data: Data| {
            let input = Handed {
                stage: stage.clone(),
                port: port.to_owned(),
                binding: binding.clone(),
                data: data.clone(),
            };
            handed.lock().map_err(Error::internal)?.push(input);
            Ok(data)
        };
        let build = self.build(pipeline, &watch)?;
        if let Some((name, error)) = build.failures.first() {
            return Err(Error::Failed {
                cause: format!("{name}: {error}"),
                remedy: "nothing can be audited until the pipeline builds".to_owned(),
            });
        }
        Ok((build.graph, handed.into_inner().map_err(Error::internal)?))
    }

    fn build(&self, pipeline: &Pipeline, intercept: Intercept) -> Result<Build> {
        let options = Options {
            keep_going: true,
            artifacts: false,
            intercept: Some(intercept),
            ..self.options.clone()
        };
        let build = engine::build(self.root, self.store, pipeline, &options, &mut |_: Event| {})?;
        if build.interrupted { Err(Error::Interrupted) } else { Ok(build) }
    }
}

/// What the experiments of one audit share.
struct Trial<'a> {
    auditor: &'a Auditor<'a>,
    dates: &'a Dates,
    whole: &'a Index<'a>,
    checked: &'a [Address],
}

impl Trial<'_> {
    /// Builds on changed inputs, and compares the rows up to `year`.
    fn run(&self, pipeline: &Pipeline, experiment: Experiment, year: i32) -> Result<Year> {
        let (blobs, announce) = (self.auditor.store.as_ref(), self.auditor.announce);
        let tolerance = match experiment {
            Experiment::CutOff(day) => {
                announce(&format!("building from sources cut off at {day}"));
                0.0
            }
            Experiment::Rescale => {
                announce("building from rescaled adjusted closes");
                ROUNDING
            }
        };
        let cutter = Cutter::new(experiment, self.dates, blobs, &blobs.lease()?.scratch_path())?;
        let build = self
            .auditor
            .build(pipeline, &|stage, port, binding, data| cutter.intercept(stage, port, binding, data))?;
        let changed = Index::new(&build.graph);
        let faults = Comparison {
            whole: self.whole,
            changed: &changed,
            blobs,
            checked: self.checked,
            year,
            tolerance,
        }
        .faults()?;
        let mut failures =
            build.failures.iter().map(|(name, error)| format!("{name}: {error}")).collect_vec();
        failures.extend(uncut(&build.graph, year));
        let compared = self.checked.iter().filter(|address| !tables(&changed, address).is_empty());
        let rows = compared
            .flat_map(|address| tables(self.whole, address))
            .map(|table| table.only(|other| other <= year).rows());
        Ok(Year { year, rows: rows.sum(), faults, failures })
    }
}

fn warnings(graph: &Graph) -> Vec<String> {
    let of_stages = graph.stages.iter().map(|stage| (&stage.name, &stage.warnings));
    let all = of_stages.chain(graph.nodes.iter().map(|node| (&node.stage, &node.result.warnings)));
    all.flat_map(|(stage, texts)| texts.iter().map(move |text| format!("{stage}: {text}"))).unique().collect()
}

/// A check on the audit itself: no built-in reader may still give a month that is held after formation.
fn uncut(graph: &Graph, year: i32) -> Option<String> {
    let has_later_months = |table: &TableRef| {
        table.schema.iter().any(|field| field.name == "month")
            && table.years().last().is_some_and(|&last| last >= year)
    };
    let readers = graph.stages.iter().filter(|stage| {
        ["daily_prices", "returns", "crsp_monthly", "factors"].contains(&stage.rule.as_str())
    });
    let outputs = readers.flat_map(|stage| stage.outputs.iter().map(move |(port, data)| (stage, port, data)));
    let mut later = outputs.filter(|(.., data)| data.as_table().is_ok_and(has_later_months));
    later.next().map(|(stage, port, _)| {
        format!("{}.{port} still holds months after June {year}, so its source was not cut", stage.name)
    })
}

fn tables<'g>(index: &Index<'g>, address: &Address) -> Vec<&'g TableRef> {
    let data = index.stages.get(address.stage.as_str()).and_then(|stage| stage.outputs.get(&address.name));
    data.into_iter().flat_map(Data::members).filter_map(|(_, member)| member.as_table().ok()).collect()
}

/// The output that is named or else every forecast: the built-in rule's, and whatever portfolios are formed on.
fn audited_outputs(pipeline: &Pipeline, named: Option<&str>) -> Result<Vec<Address>> {
    let stages = || pipeline.stages.iter().filter(|stage| !stage.under_variant);
    if let Some(named) = named {
        if named.parse::<i32>().is_ok() {
            return Err(Error::usage(format!("`{named}` is no output"), format!("write `--year {named}`")));
        }
        let address: &Address = &named.parse()?;
        let outputs = pipeline.stages.iter().filter(|stage| stage.name == address.stage).flat_map(|stage| {
            let by_default = move |port: &str| {
                address.name.is_empty() && (port == "predictions" || stage.outputs.len() == 1)
            };
            let ports =
                stage.outputs.iter().filter(move |port| port.name == address.name || by_default(&port.name));
            ports.map(|port| Address::new(&stage.name, &port.name))
        });
        let all = stages()
            .flat_map(|stage| stage.outputs.iter().map(|port| format!("{}.{}", stage.name, port.name)));
        return Some(outputs.collect_vec()).filter(|outputs| !outputs.is_empty()).ok_or_else(|| {
            Error::usage(format!("`{named}` is not one output of a stage"), suggest(named, all))
        });
    }
    let forecasts = |stage: &Stage| match (stage.rule.name(), stage.inputs.get("predictions")) {
        ("forecast", _) => Some(Address::new(&stage.name, "predictions")),
        ("portfolios", Some(Binding::Output(from, port))) => {
            Some(Address::new(&pipeline.stages[*from].name, port))
        }
        _ => None,
    };
    Some(stages().filter_map(forecasts).unique().collect_vec()).filter(|found| !found.is_empty()).ok_or_else(
        || {
            let remedy = format!(
                "name the table to audit, which has a column `{YEAR}`: `rtml-make audit STAGE.OUTPUT`"
            );
            Error::usage(format!("{} has no forecast", pipeline.recipe.pipeline), remedy)
        },
    )
}

/// The universe and signals, the features, and the audited outputs themselves.
fn checked_outputs(graph: &Graph, audited: &[Address]) -> Vec<Address> {
    let of_stage = |stage: &record::Stage| match stage.rule.as_str() {
        "panel" => Some(Address::new(&stage.name, "signals")),
        "forecast" => stage.inputs.get("features")?.first()?.parse().ok(),
        _ => None,
    };
    graph.stages.iter().filter_map(of_stage).chain(audited.iter().cloned()).unique().collect()
}

/// The stages whose data can reach the checked outputs. A built-in rule may be wired to a stage only to ask
/// whether it is simulated, and then hands none of its data to a node.
fn feeding_stages<'g>(whole: &Index<'g>, checked: &[Address]) -> HashSet<&'g str> {
    let (mut walk, stages) = (Walk::new(whole.graph), &whole.graph.stages);
    let ends = checked.iter().filter_map(|address| whole.stages.get(address.stage.as_str()));
    let starts = ends.flat_map(|stage| walk.start_at_stage(stage)).collect_vec();
    let reached = walk.reach(&starts).into_keys().map(|index| &stages[index]);
    reached
        .chain(stages.iter().filter(|stage| stage.rule == COMMAND_RULE))
        .map(|stage| stage.name.as_str())
        .collect()
}

fn test_years(whole: &Index, audited: &[Address], asked: &[i32]) -> Result<BTreeSet<i32>> {
    let mut all = BTreeSet::new();
    for address in audited {
        let years = tables(whole, address).into_iter().flat_map(TableRef::years).collect_vec();
        let status = &whole.stages[address.stage.as_str()].status;
        if years.is_empty() && !status.is_completed() {
            return Err(Error::failed(format!("`{address}` is {status}"), "there is no forecast to audit"));
        } else if years.is_empty() {
            let remedy = format!("audit a table in which every row has a whole-number `{YEAR}`");
            return Err(Error::usage(format!("`{address}` has no rows by year"), remedy));
        }
        all.extend(years);
    }
    match asked.iter().find(|year| !all.contains(year)) {
        Some(year) => {
            Err(Error::usage(format!("{year} is no test year"), format!("choose from {}", words::years(all))))
        }
        None => Ok(all.into_iter().filter(|year| asked.is_empty() || asked.contains(year)).collect()),
    }
}

/// The users' stages that are handed adjusted closes.
fn adjusted_close_readers(dates: &Dates, handed: &[Handed]) -> Vec<String> {
    let has_closes = |data: &Data| match data {
        Data::Table(table) => table.schema.iter().any(|field| field.name == ADJUSTED_CLOSE),
        other => {
            other.files().iter().any(|file| matches!(dates.of_file(None, file), Some(Dating::Prices(_))))
        }
    };
    let readers =
        handed.iter().filter(|input| input.stage.rule.name() == COMMAND_RULE && has_closes(&input.data));
    readers.map(|input| format!("`{}`", input.stage.name)).sorted().dedup().collect()
}
