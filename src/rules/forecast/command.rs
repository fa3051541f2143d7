//! A user's own model: a command that is handed rows to learn from and rows to predict, and nothing else.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grid::{Grid, Point, Score};
use super::guard::all_before;
use super::inputs::{chosen, labelled};
use super::sample::{Sample, Thinning};
use crate::error::{Error, Result, suggest};
use crate::models::features::{Features, mean_squared_error};
use crate::record::{CommandLine, Context, Data, Objection};
use crate::rules::command::written::read_written;
use crate::sandbox::{Job, Sandbox, check_placeholders};
use crate::sources::tabular::Source;
use crate::table::export::Format;
use crate::table::{Field, Id, Kind, Table, YEAR};

/// Columns of the tables that the harness makes, which no setting on the grid may be named.
const TAKEN: [&str; 8] = [
    "year",
    "validation_mse",
    "training_from",
    "training_to",
    "training_rows",
    "validation_from",
    "validation_to",
    "validation_rows",
];

#[derive(Serialize, Deserialize)]
pub struct RunSettings {
    pub job: Job,
    /// The first year to predict. Only earlier years are learnt from.
    pub from_year: i32,
    pub leave_out: Option<Thinning>,
    /// The point to try. Without one, the node has the window's choice as an input.
    pub point: Option<Point>,
}

pub fn objections(
    command: Option<&CommandLine>,
    grid: &BTreeMap<String, Vec<String>>,
    has_code: bool,
) -> Vec<Objection> {
    let Some(command) = command else {
        let example =
            "set it, say to `python {{ in.code }} {{ in.train }} {{ in.rows }} {{ out.predictions }}`";
        return vec![Objection::new("model", "`model: command` needs the setting `command`", example)];
    };
    let inputs: &[&str] = if has_code { &["train", "rows", "code"] } else { &["train", "rows"] };
    let mut objections = check_placeholders("command", &command.text, inputs, &["predictions", "model"]);
    let placeholders = CommandLine::placeholders(&command.text);
    let used: Vec<&str> = placeholders.iter().filter_map(|(_, name)| name.strip_prefix("grid.")).collect();
    for name in used.iter().filter(|&&name| !grid.contains_key(name)) {
        let cause = format!("the command uses {{{{ grid.{name} }}}}, but `grid` has no `{name}`");
        objections.push(Objection::new("command", cause, suggest(name, grid.keys())));
    }
    for (name, values) in grid {
        let mut object = |fault: &str, remedy: String| {
            objections.push(Objection::new("grid", format!("`{name}` {fault}"), remedy))
        };
        if TAKEN.contains(&name.as_str()) {
            object("is a column of `selections`", "give the setting another name".to_owned());
        } else if values.is_empty() {
            object("has no values", "list one or more".to_owned());
        } else if !used.contains(&name.as_str()) {
            object("never reaches the command", format!("put {{{{ grid.{name} }}}} in it"));
        }
    }
    objections
}

/// Scores one grid point on the validation years, whose targets the command does not get.
pub fn trial(node: &mut Context) -> Result<()> {
    let settings: RunSettings = node.settings()?;
    let validation = labelled(node, &|year| year >= settings.from_year, None)?;
    let error = mean_squared_error(&run(node, settings, &validation)?, &validation.labels);
    node.put_table("score", &Table::new().with("validation_mse", vec![error]))
}

/// The scores that the window's trials gave, which are in the order of the grid's points.
pub fn scores(node: &Context, grid: &Grid) -> Result<Vec<Score>> {
    let score = |(point, (_, trial)): (Point, (&str, &Data))| {
        Ok((point, node.blobs().table(trial.as_table()?)?.floats("validation_mse")?[0]))
    };
    grid.points().into_iter().zip(node.input("trials")?.members()).map(score).collect()
}

/// Runs the chosen point on the training and validation years together, to predict the test year.
pub fn predict(node: &mut Context) -> Result<()> {
    let settings: RunSettings = node.settings()?;
    let test = Sample::open(node.blobs(), node.input("test")?.as_table()?, None, None)?;
    let predictions = run(node, settings, &test)?;
    node.put_table("predictions", &test.with_predictions(predictions))
}

fn run(node: &mut Context, settings: RunSettings, rows: &Sample) -> Result<Vec<f64>> {
    let RunSettings { mut job, from_year, leave_out, point } = settings;
    let training = labelled(node, &|year| year < from_year, leave_out)?;
    rows.years().into_iter().try_for_each(|year| all_before(&training.years(), year))?;
    if training.names().iter().any(|name| name == "target") {
        return Err(Error::failed(
            "a signal is named `target`, as the command's last column is",
            "rename the signal",
        ));
    }
    let keeps_model = point.is_none() && saves_model(&job);
    for (name, value) in point.map_or_else(|| chosen(node), Ok)?.0 {
        job.run.values.insert(format!("grid.{name}"), value);
    }

    let mut sandbox = Sandbox::new(node.host)?;
    let code = node.optional("code").map(|code| ("code".to_owned(), code.clone()));
    sandbox.inputs(&BTreeMap::from_iter(code), Format::Csv)?;
    sandbox.table("train", &as_table(&training)?.with("target", training.labels.clone()), Format::Csv)?;
    let asked = as_table(rows)?;
    sandbox.table("rows", &asked, Format::Csv)?;
    sandbox.expect("predictions", "predictions.csv");
    sandbox.expect("model", "model");
    sandbox.run(&job, node)?;
    if keeps_model {
        node.put("model", Data::File(sandbox.take_file("model", "model")?));
    }
    let columns = [("id", asked.column("id")?.kind()), (YEAR, Kind::Int), ("prediction", Kind::Float)];
    let source = Source::path("the command's predictions", sandbox.written("predictions")?);
    in_order_of(
        rows,
        &read_written(source, &columns.map(|(name, kind)| Field { name: name.to_owned(), kind }))?,
    )
}

pub fn saves_model(job: &Job) -> bool {
    CommandLine::placeholders(&job.run.text).iter().any(|(_, name)| *name == "out.model")
}

fn as_table(sample: &Sample) -> Result<Table> {
    let mut table = sample.keys();
    for (feature, name) in sample.names().iter().enumerate() {
        table.set(name.clone(), sample.column(feature)?.into());
    }
    Ok(table)
}

/// The prediction for each of `rows`, from a table that must have exactly one finite one for each.
fn in_order_of(rows: &Sample, written: &Table) -> Result<Vec<f64>> {
    let refuse = |fault: &str, id: &dyn std::fmt::Display, year: i64| {
        let remedy = "write `id`, `year` and a finite `prediction` for each row of {{ in.rows }}, with the ids as they are there";
        Error::failed(format!("the command wrote {fault} for {id} in {year}"), remedy)
    };
    let mut found = BTreeMap::new();
    for ((id, &year), &value) in
        written.ids("id")?.into_iter().zip(written.ints(YEAR)?).zip(written.floats("prediction")?)
    {
        if found.insert((year, id.clone()), value).is_some() {
            return Err(refuse("two predictions", &id, year));
        }
    }
    let take = |(id, year): (&Id, i32)| {
        let value = found.remove(&(year.into(), id.clone()));
        value.filter(|value| value.is_finite()).ok_or_else(|| refuse("no prediction", id, year.into()))
    };
    let predictions = rows.ids.iter().zip(rows.row_years()).map(take).collect::<Result<_>>()?;
    found
        .pop_first()
        .map_or(Ok(predictions), |((year, id), _)| Err(refuse("a prediction that was not asked", &id, year)))
}
