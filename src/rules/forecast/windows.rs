//! The windows that a panel allows, laid out as nodes. Each node is handed only the years it may see.

use serde::Serialize;
use serde_json::json;

use super::command::{self, RunSettings};
use super::grid::Point;
use super::guard::GuardSettings;
use super::learner::Learner;
use super::nodes::{FitSettings, SelectSettings};
use super::sample::signal_names;
use super::settings::{Model, Settings};
use crate::error::{Error, Result, counted};
use crate::record::{Planner, Status, Step, StepId, TableRef, Wire};
use crate::sandbox::Job;

/// What a node that fits a built-in model gives. None of it holds a row.
const FITTED: &[&str] = &["model", "years", "importance"];
/// A guess at the time of a user's command.
const COMMAND_SECONDS: f64 = 5.0;

/// A test year, and the earlier years that have both features and targets.
struct Window {
    year: i32,
    training: Vec<i32>,
    validation: Vec<i32>,
}

/// The nodes that give a window's results.
struct Laid {
    year: i32,
    select: StepId,
    predict: StepId,
    /// The saved model, with its file's extension.
    model: Option<(Wire, &'static str)>,
    importance: Option<Wire>,
}

pub fn plan(plan: &mut Planner) -> Result<()> {
    let settings: Settings = plan.settings()?;
    let (features, targets) = (by_year(plan, "features")?, by_year(plan, "targets")?);
    if signal_names(features).is_empty() {
        plan.status = Status::Skipped("the panel has no signals".to_owned());
        return Ok(());
    }
    let windows = windows(plan, &settings, &features.years(), &targets.years());

    let command = settings.command.clone().filter(|_| settings.model == Model::Command);
    let job = command.map(|command| Job::plan(command, &settings.setup, plan.host)).transpose()?;

    let mut laid = Vec::new();
    let mut guard: Option<(StepId, i32)> = None;
    for window in &windows {
        // Each window's guard checks the years that are new to it, once the guard before it has passed.
        let unchecked =
            window.past().filter(|&year| guard.is_none_or(|(_, checked_before)| year >= checked_before));
        // Only the first may skip: a study that silently lost its later windows would mislead.
        let takes_missing = matches!(settings.model, Model::BoostedTrees | Model::Command);
        let keyed = GuardSettings { skip_if_missing: guard.is_none() && !takes_missing };
        let mut step = with_years(Step::new(window.label("guard"), "guard", &keyed), unchecked.clone());
        if plan.inputs.contains_key("raw") {
            step = step.input("raw", Wire::input("raw").years(unchecked));
        }
        if let Some((earlier, _)) = guard {
            step = step.input("guard", earlier.output("passed"));
        }
        let passed = plan.add(step.shareable(&["passed"]));
        guard = Some((passed, window.year));
        let learner = settings
            .learner(window.year)
            .map_err(|objection| Error::usage(objection.cause, objection.remedy))?;
        laid.push(match (learner, &job) {
            (Some(learner), _) => window.lay_out(plan, &settings, &learner, features, passed),
            (None, Some(job)) => window.lay_out_command(plan, &settings, job, passed),
            (None, None) => return Err(Error::internal("the model is a command, but there is none")),
        });
    }
    if !laid.is_empty() {
        gather(plan, &laid);
    }
    Ok(())
}

fn by_year<'a>(plan: &Planner<'a>, port: &str) -> Result<&'a TableRef> {
    let table = plan.input(port)?.as_table()?;
    if table.parts.iter().any(|part| part.year.is_none() && part.rows > 0) {
        let remedy = "declare the column as `year: int`, and give every row one";
        return Err(Error::failed(format!("some rows of `{port}` have no whole-number `year`"), remedy));
    }
    Ok(table)
}

/// The windows in order. If there are none, the stage is skipped with the reason.
fn windows(plan: &mut Planner, settings: &Settings, years: &[i32], target_years: &[i32]) -> Vec<Window> {
    let (Some(&first), Some(&last)) = (years.first(), years.last()) else {
        plan.status = Status::Skipped("the panel has no rows".to_owned());
        return Vec::new();
    };
    let Settings { initial_years, validation_years, .. } = *settings;
    let first_test = first.saturating_add(initial_years + validation_years);
    let mut windows = Vec::new();
    for &year in years.iter().filter(|&&year| year >= first_test) {
        let past = years.iter().filter(|&&earlier| earlier < year && target_years.contains(&earlier));
        let (training, validation): (Vec<i32>, Vec<i32>) =
            past.partition(|&&earlier| earlier < year - validation_years);
        if training.is_empty() || validation.is_empty() {
            let lacking = if training.is_empty() { "training" } else { "validation" };
            plan.warnings
                .push(format!("{year} is not forecast, because none of its {lacking} years has targets"));
        } else {
            windows.push(Window { year, training, validation });
        }
    }
    if first_test > last {
        plan.status = Status::Skipped(format!(
            "the panel runs from {first} to {last}, too short for {} and {} before a first forecast in {first_test}",
            counted(initial_years as usize, "training year"),
            counted(validation_years as usize, "validation year"),
        ));
    } else if windows.is_empty() {
        plan.status =
            Status::Skipped("no window has targets in both its training and validation years".to_owned());
    }
    windows
}

impl Window {
    fn past(&self) -> impl Iterator<Item = i32> + Clone {
        self.training.iter().chain(&self.validation).copied()
    }

    fn label(&self, kind: &str) -> String {
        format!("[{}].{kind}", self.year)
    }

    /// A node that is handed the features and targets of the training and validation years.
    fn step(&self, label: &str, kind: &str, settings: &impl Serialize) -> Step {
        with_years(Step::new(self.label(label), kind, settings), self.past())
    }

    fn select(&self, settings: &Settings, model: Option<Learner>, guard: StepId) -> Step {
        let (year, first_validation_year) = (self.year, self.validation[0]);
        let keyed = SelectSettings {
            model,
            grid: settings.grid(),
            year,
            first_validation_year,
            leave_out: settings.thinning(),
        };
        self.step("select", "select", &keyed).input("guard", guard.output("passed")).shareable(&["choice"])
    }

    fn lay_out(
        &self,
        plan: &mut Planner,
        settings: &Settings,
        learner: &Learner,
        features: &TableRef,
        guard: StepId,
    ) -> Laid {
        let year = self.year;
        let rows = features.only(|other| self.training.contains(&other)).rows();
        let seconds = learner.seconds(&settings.grid(), rows, features.schema.len());
        let select = self.select(settings, Some(learner.clone()), guard).costly(seconds);

        // The net is not fitted again: its validation rows stopped it, and that epoch is its model.
        let (select, fit) = if matches!(learner, Learner::Net(_)) {
            let select = plan.add(select.shareable(FITTED));
            (select, select)
        } else {
            let select = plan.add(select);
            let fit = self.step(
                "fit",
                "fit",
                &FitSettings { model: learner.clone(), leave_out: settings.thinning() },
            );
            (
                select,
                plan.add(
                    fit.input("choice", select.output("choice")).costly(seconds / 4.0).shareable(FITTED),
                ),
            )
        };
        let predict = Step::new(self.label("predict"), "predict", &json!({"model": learner}))
            .input("model", fit.output("model"))
            .input("fitted", fit.output("years"))
            .input("features", Wire::input("features").years([year]));
        let (model, importance) =
            (Some((fit.output("model"), learner.extension())), Some(fit.output("importance")));
        Laid { year, select, predict: plan.add(predict), model, importance }
    }

    /// A command runs once for each grid point, each run its own node, and once more for the test year.
    fn lay_out_command(&self, plan: &mut Planner, settings: &Settings, job: &Job, guard: StepId) -> Laid {
        let (year, has_code) = (self.year, plan.inputs.contains_key("code"));
        let run = |label: &str, kind: &str, from_year: i32, point: Option<Point>| {
            let keyed = RunSettings { job: job.clone(), from_year, leave_out: settings.thinning(), point };
            let step = self.step(label, kind, &keyed).costly(COMMAND_SECONDS);
            if has_code { step.input("code", Wire::input("code")) } else { step }
        };
        let mut trials = Vec::new();
        for (number, point) in (1..).zip(settings.grid().points()) {
            let trial = run(&format!("trial{number}"), "command_trial", self.validation[0], Some(point));
            let trial = plan.add(trial.input("guard", guard.output("passed")).shareable(&["score"]));
            trials.push((number.to_string(), trial.output("score")));
        }
        let select = plan.add(self.select(settings, None, guard).input("trials", Wire::Many(trials)));
        let predict = run("predict", "command_predict", year, None)
            .input("choice", select.output("choice"))
            .input("test", Wire::input("features").years([year]));
        let predict = plan.add(predict);
        let model = command::saves_model(job).then(|| (predict.output("model"), "model"));
        Laid { year, select, predict, model, importance: None }
    }
}

fn with_years(step: Step, years: impl Iterator<Item = i32> + Clone) -> Step {
    step.input("features", Wire::input("features").years(years.clone()))
        .input("targets", Wire::input("targets").years(years))
}

fn gather(plan: &mut Planner, laid: &[Laid]) {
    let stack = |wire: &dyn Fn(&Laid) -> Wire| Wire::Stack(laid.iter().map(wire).collect());
    plan.output("predictions", stack(&|window| window.predict.output("predictions")));
    plan.output("selections", stack(&|window| window.select.output("selection")));
    plan.output("scores", stack(&|window| window.select.output("scores")));
    let model = |window: &Laid| {
        window.model.clone().map(|(wire, extension)| (format!("{}.{extension}", window.year), wire))
    };
    plan.output("models", Wire::Folder(laid.iter().filter_map(model).collect()));
    let shares = laid.iter().filter_map(|window| Some((window.year.to_string(), window.importance.clone()?)));
    let mean =
        Step::new(".importance", "importance", &json!({})).input("windows", Wire::Many(shares.collect()));
    let mean = plan.add(mean);
    plan.output("importance", mean.output("importance"));
}
