//! The rule behind a stage with `run:`.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::output::{Declared, Output};
use super::split::Split;
use crate::error::{Result, suggest};
use crate::record::{
    CommandLine, Context, Json, Objection, Planner, Port, PortType, Rule, Signature, Step, Wire,
};
use crate::sandbox::{Job, Sandbox, Setup, check_placeholders};
use crate::table::export::Format;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Tables {
    #[default]
    Csv,
    Parquet,
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// The shell command. `{{ in.NAME }}`, `{{ out.NAME }}` and `{{ params.NAME }}` each become one word.
    run: CommandLine,
    /// The outputs, each `file`, `dir`, `table` or `metrics`, or a map with `type`, `path` and `columns`.
    #[serde(default)]
    out: BTreeMap<String, Declared>,
    /// The format in which the command is handed tables. It may write either.
    #[serde(default)]
    tables: Tables,
    #[serde(flatten)]
    setup: Setup,
    /// Whether the command makes its data up. All that is built on it is then labelled simulated.
    #[serde(default)]
    simulated: bool,
    /// The table whose keys are the branches. `for_each` with `keys_of` sets it.
    #[serde(default)]
    split: Option<Split>,
}

/// One node's settings.
#[derive(Serialize, Deserialize)]
struct Work {
    #[serde(flatten)]
    job: Job,
    out: BTreeMap<String, Output>,
    tables: Tables,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    simulated: bool,
}

pub struct Command;

impl Rule for Command {
    fn name(&self) -> &'static str {
        "command"
    }

    fn signature(&self) -> Signature {
        let about = "Runs a shell command in a scratch folder that holds only its inputs. \
                     Write the settings in the stage itself, without `rule:` and `with:`.";
        let input = Port::new("NAME", PortType::Any, "A file, folder, glob or output, or a list of those.");
        Signature::new::<Settings>(file!(), about).other_inputs(input.optional().many())
    }

    fn declared_outputs(&self, settings: &Json) -> Vec<Port> {
        let out = BTreeMap::<String, Declared>::deserialize(&settings["out"]).unwrap_or_default();
        out.iter().map(|(name, declared)| declared.output().port(name)).collect()
    }

    fn check(&self, settings: &Json, inputs: &[&str]) -> Vec<Objection> {
        let settings = match Settings::deserialize(settings) {
            Ok(settings) => settings,
            Err(error) => return vec![Objection::new("out", error.to_string(), "give each output a type")],
        };
        let names: Vec<&str> = settings.out.keys().map(String::as_str).collect();
        let outputs: Vec<Output> = settings.out.values().map(Declared::output).collect();
        let mut objections = check_placeholders("run", &settings.run.text, inputs, &names);
        objections.extend(settings.setup.check());
        for (_, name) in CommandLine::placeholders(&settings.run.text) {
            if name.starts_with("grid.") {
                let cause = format!("{{{{ {name} }}}} stands for something only in a forecast's command");
                objections.push(Objection::new("run", cause, "a value of `for_each` is {{ each.NAME }}"));
            }
        }
        objections.extend(outputs.iter().zip(&names).filter_map(|(output, name)| output.check(name)));
        let paths = outputs.iter().filter_map(|output| output.path.as_ref().map(Path::new)).sorted();
        for (outer, _) in paths.tuple_windows().filter(|(outer, inner)| inner.starts_with(outer)) {
            let cause = format!("two outputs are at or inside {}", outer.display());
            objections.push(Objection::new("out", cause, "give each a `path` of its own"));
        }
        if let Some(Split { port, .. }) =
            settings.split.filter(|split| !inputs.contains(&split.port.as_str()))
        {
            let cause = format!("`keys_of` names `{port}`, which is no input of this stage");
            objections.push(Objection::new("split", cause, suggest(&port, inputs)));
        }
        objections
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        let Settings { run, out, tables, setup, simulated, split } = plan.settings()?;
        let out = out.into_iter().map(|(name, declared)| (name, declared.output().for_key())).collect();
        let mut work = Work { job: Job::plan(run, &setup, plan.host)?, out, tables, simulated };
        let Some(split) = split else {
            plan.finish_with(plan.step_with_all_inputs(&work));
            return Ok(());
        };
        let mut branches = Vec::new();
        for (key, rows) in split.branches(plan.inputs.get(&split.port), plan.host.blobs())? {
            work.job.run.values.insert(format!("each.{}", split.column), key.as_str().into());
            let step = Step { label: format!("[{key}]"), ..plan.step_with_all_inputs(&work) };
            branches.push((key, plan.add(step.input(&split.port, Wire::PartOf(split.port.clone(), rows)))));
        }
        for port in plan.ports() {
            let members = branches.iter().map(|(key, step)| (key.clone(), step.output(&port.name)));
            plan.output(&port.name, Wire::Many(members.collect()));
        }
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Work { job, out, tables, simulated } = node.settings()?;
        let tables = match tables {
            Tables::Csv => Format::Csv,
            Tables::Parquet => Format::Parquet,
        };
        let mut sandbox = Sandbox::new(node.host)?;
        out.values().filter_map(|output| output.path.as_ref()).for_each(|path| sandbox.reserve(path));
        sandbox.inputs(&node.action.inputs, tables)?;
        for (name, output) in &out {
            match &output.path {
                Some(path) => sandbox.expect_at(name, path)?,
                None => sandbox.expect(name, &output.default_name(name, tables)),
            }
            // A script expects its folder to be there; these programs would trip over it, or copy into it.
            if output.kind() == PortType::Dir
                && !["mkdir", "cp", "mv", "ln"].iter().any(|maker| job.mentions(maker))
            {
                sandbox.make_folder(name)?;
            }
        }
        sandbox.run(&job, node)?;
        if simulated {
            node.mark_simulated();
        }
        out.iter().try_for_each(|(name, output)| output.collect(name, &sandbox, node))
    }
}
