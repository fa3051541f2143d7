//! The windows that a panel allows, laid out as nodes. Each node is handed only the years it may see.

use serde_json::json;

use super::learner::Learner;
use super::nodes::{FitSettings, SelectSettings};
use super::sample::signal_names;
use super::settings::Settings;
use crate::error::{Error, Result, counted};
use crate::record::{Planner, Status, Step, StepId, TableRef, Wire};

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
    fit: StepId,
    predict: StepId,
    extension: &'static str,
}

pub fn plan(plan: &mut Planner) -> Result<()> {
    let settings: Settings = plan.settings()?;
    let (features, targets) = (by_year(plan, "features")?, by_year(plan, "targets")?);
    if signal_names(features).is_empty() {
        plan.status = Status::Skipped("the panel has no signals".to_owned());
        return Ok(());
    }
    let windows = windows(plan, &settings, &features.years(), &targets.years());

    let mut laid = Vec::new();
    let mut guard: Option<(StepId, i32)> = None;
    for window in &windows {
        // Each window's guard checks the years that are new to it, once the guard before it has passed.
        let unchecked =
            window.past().filter(|&year| guard.is_none_or(|(_, checked_before)| year >= checked_before));
        let mut step = with_years(Step::new(window.label("guard"), "guard", &json!({})), unchecked.clone());
        if plan.inputs.contains_key("raw") {
            step = step.input("raw", Wire::input("raw").years(unchecked));
        }
        if let Some((earlier, _)) = guard {
            step = step.input("guard", earlier.output("passed"));
        }
        let passed = plan.add(step.shareable(&["passed"]));
        guard = Some((passed, window.year));
        laid.push(window.lay_out(plan, &settings, features, passed)?);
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

    fn lay_out(
        &self,
        plan: &mut Planner,
        settings: &Settings,
        features: &TableRef,
        guard: StepId,
    ) -> Result<Laid> {
        let year = self.year;
        let learner =
            settings.learner(year).map_err(|objection| Error::usage(objection.cause, objection.remedy))?;
        let (grid, leave_out) = (settings.grid(), settings.thinning());
        let rows = features.only(|other| self.training.contains(&other)).rows();
        let seconds = learner.seconds(&grid, rows, features.schema.len());

        let first_validation_year = self.validation[0];
        let keyed = SelectSettings { model: learner.clone(), grid, year, first_validation_year, leave_out };
        let step = with_years(Step::new(self.label("select"), "select", &keyed), self.past());
        let step = step.input("guard", guard.output("passed")).shareable(&[
            "choice",
            "model",
            "years",
            "importance",
        ]);
        let select = plan.add(step.costly(seconds));

        // The net is not fitted again: its validation rows stopped it, and that epoch is its model.
        let fit = if matches!(learner, Learner::Net(_)) {
            select
        } else {
            let keyed = FitSettings { model: learner.clone(), leave_out };
            let step = with_years(Step::new(self.label("fit"), "fit", &keyed), self.past());
            plan.add(step.input("choice", select.output("choice")).costly(seconds / 4.0).shareable(&[
                "model",
                "years",
                "importance",
            ]))
        };
        let step = Step::new(self.label("predict"), "predict", &json!({"model": learner}))
            .input("model", fit.output("model"))
            .input("fitted", fit.output("years"))
            .input("features", Wire::input("features").years([year]));
        Ok(Laid { year, select, fit, predict: plan.add(step), extension: learner.extension() })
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
    let models = laid
        .iter()
        .map(|window| (format!("{}.{}", window.year, window.extension), window.fit.output("model")));
    plan.output("models", Wire::Folder(models.collect()));
    let shares = laid.iter().map(|window| (window.year.to_string(), window.fit.output("importance")));
    let mean = plan.add(
        Step::new(".importance", "importance", &json!({})).input("windows", Wire::Many(shares.collect())),
    );
    plan.output("importance", mean.output("importance"));
}
