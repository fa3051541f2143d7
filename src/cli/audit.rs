//! `audit`: proves by experiment that no forecast looks ahead.

use std::sync::Arc;

use itertools::Itertools;

use super::{Project, fetch, output};
use crate::audit::lookahead::{Audit, Auditor, Fault, Input, Verdict, Year};
use crate::engine::Options;
use crate::error::{Error, Result, counted};
use crate::record::Recipe;
use crate::spec::Pipeline;
use crate::trace::lines::Lines;
use crate::trace::words::{self, some_of};

const EXAMPLES: &str = "Examples:
  rtml-make audit                  the pipeline and settings of the latest run
  rtml-make audit --profile local --set params.data=../my-data
  rtml-make audit --year 2021
  rtml-make audit my_model.forecasts

A file or table of your own says when each row became known with `known_at: COLUMN`.
The exit status is 0 only if the audit passes. It leaves artifacts/ and runs/ as they are.";

/// Rebuild each year's forecast from sources cut off at its 30 June, and require the same rows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The table to audit, which has a column `year` [default: every forecast]
    #[arg(value_name = "STAGE.OUTPUT")]
    output: Option<String>,
    /// Audit this test year alone; may be repeated
    #[arg(long = "year", value_name = "YEAR")]
    years: Vec<i32>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let recipe = recipe(project)?;
    let pipeline = Pipeline::load(&project.root, &recipe, &project.catalog)?;
    let call = words::flags(&pipeline.recipe);
    let pins = fetch::before_build(project, &pipeline)?.pins;
    let auditor = Auditor {
        root: &project.root,
        store: &Arc::new(project.store()),
        options: &Options { pins, stop: project.stop_flag(), ..Options::default() },
        announce: &|experiment| output::note(experiment),
    };
    let audit = auditor.audit(pipeline, args.output.as_deref(), &args.years)?;
    if project.flags.json { output::json(&audit) } else { output::print(text(&audit, &call)) }?;
    verdict(&audit)
}

/// The pipeline that the call names or, if it names none, that of the latest run, as its files are now.
fn recipe(project: &Project) -> Result<Recipe> {
    let runs = project.runs();
    if project.names_a_recipe() || runs.names().is_empty() {
        return project.recipe(&[]);
    }
    let Recipe { pipeline, profile, sets, .. } = runs.read(None)?.recipe;
    Ok(Recipe { pipeline, profile, sets, ..Recipe::default() })
}

fn text(audit: &Audit, call: &str) -> String {
    let mut lines = Lines::default();
    let label = words::simulated_label(audit.simulated);
    let mut sections = vec![format!("Audit of {call}{label}")];
    let mut section = |lines: &mut Lines, heading: &str, items: Vec<(String, Vec<String>)>| {
        let top = items.into_iter().map(|(item, below)| lines.list(item, below)).collect_vec();
        sections.extend((!top.is_empty()).then(|| lines.draw(heading, &top)));
    };
    let input = |Input { input, read_by, cut_by }: &Input| {
        let how = cut_by.as_ref().map_or("no date".to_owned(), |what| format!("by {what}"));
        (format!("{input}: {how}; read by {}", some_of(read_by, 4)), Vec::new())
    };
    let fault = |Fault { output, rows_of, difference, .. }: &Fault| {
        format!("{output}, rows of {rows_of}: {difference}")
    };
    let year = |Year { year, rows, faults, failures }: &Year| {
        let outcome = match (faults.is_empty(), failures.is_empty()) {
            (true, true) => format!("{} the same", counted(*rows, "row")),
            (true, false) => "could not be built".to_owned(),
            (false, _) => {
                format!("look-ahead in {}", faults.iter().map(|fault| &fault.stage).unique().join(", "))
            }
        };
        (format!("{year}: {outcome}"), faults.iter().map(fault).chain(failures.iter().cloned()).collect())
    };
    section(&mut lines, "Cut off at each 30 June", audit.cut.iter().map(input).collect());
    section(&mut lines, "Not audited", audit.not_audited.iter().map(input).collect());
    section(
        &mut lines,
        &format!("Compared: {}", audit.checked.join(", ")),
        audit.years.iter().map(year).collect(),
    );
    let levels = audit.adjusted_levels.iter().map(|found| (fault(found), Vec::new()));
    section(&mut lines, "Changed when adjusted closes were rescaled", levels.collect());
    let warnings = audit.warnings.iter().map(|warning| (warning.clone(), Vec::new()));
    section(&mut lines, "Warnings of the whole build", warnings.collect());
    let unseen = audit.unseen.iter().map(|unseen| (unseen.what.clone(), unseen.checks.clone()));
    section(&mut lines, "What cutting off cannot see", unseen.collect());
    if audit.verdict == Verdict::Passed {
        let years = words::years(audit.years.iter().map(|year| year.year));
        sections.push(format!("Passed: no forecast of {years} uses anything dated after its 30 June."));
    }
    sections.join("\n\n")
}

fn verdict(audit: &Audit) -> Result<()> {
    let mut faults =
        audit.years.iter().flat_map(|year| year.faults.iter().map(|fault| (&fault.stage, year.year)));
    let unbuilt = audit.years.iter().find(|year| !year.failures.is_empty());
    let (cause, remedy) = match (audit.verdict, faults.next(), audit.adjusted_levels.first(), unbuilt) {
        (Verdict::Passed, ..) => return Ok(()),
        (_, Some((stage, year)), ..) => (
            format!("look-ahead in stage `{stage}`: its rows change when the sources end on 30 June {year}"),
            "let each row use only what was known on its 30 June; `rtml-make verify` tells if the stage is merely not deterministic",
        ),
        (_, _, Some(Fault { stage, .. }), _) => (
            format!(
                "look-ahead in stage `{stage}`: it uses the level of an adjusted close, which later splits have set"
            ),
            "use ratios of adjusted closes, or the price as traded",
        ),
        (.., Some(Year { year, .. })) => (
            format!("not audited: {year} could not be built from sources that end on its 30 June"),
            "a stage must work without later rows; `--year` audits chosen years",
        ),
        _ if !audit.rescaling_failures.is_empty() => (
            "not audited: the build fails when each stock's adjusted closes are rescaled".to_owned(),
            "a stage must work at any level of adjusted closes, since later splits set that level",
        ),
        _ => (
            match audit.not_audited.as_slice() {
                [] => "not audited: no input says when its rows became known".to_owned(),
                inputs => format!(
                    "not audited: nothing dates the rows of {}",
                    some_of(inputs.iter().map(|one| &one.input), 3)
                ),
            },
            "name the column that does, as in `{file: data/x.csv, known_at: filed}`",
        ),
    };
    Err(Error::failed(cause, remedy))
}
