//! `validate`: says whether the latest run is fit to publish.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::{Project, fetch, output};
use crate::engine::{self, Options};
use crate::error::{Error, Result, counted};
use crate::record::{Graph, Manifest, Recipe};
use crate::spec::Pipeline;
use crate::store::Store;
use crate::trace::words::abridged;
use crate::validate::{self, Evidence, Verdict};

const EXAMPLES: &str = "Examples:
  rtml-make validate
  rtml-make validate --profile local --json

The exit status is 0 only if every check passes.";

/// Of one check's reasons, those that are listed without `--json`.
const LISTED: usize = 50;

/// Check that the latest run is fit to publish, and list every reason why not
///
/// With -f, --profile or --set, the run must also be what they would build.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_args: &Args, project: &Project) -> Result<()> {
    let store = Arc::new(project.store());
    let (run, verdicts) = match project.runs().read(None) {
        Ok(run) => {
            let now = as_things_stand(project, &store, &run);
            let now = now.as_ref().map_err(ToString::to_string);
            let evidence = Evidence { root: &project.root, blobs: store.as_ref(), run: &run, now };
            (Some(run.run.clone()), validate::judge(&evidence))
        }
        Err(error) => (None, vec![Verdict { check: "run", requires: "", reasons: vec![error.to_string()] }]),
    };
    let reasons: usize = verdicts.iter().map(|verdict| verdict.reasons.len()).sum();
    if project.flags.json {
        output::json(&json!({"passed": reasons == 0, "run": run, "checks": verdicts}))
    } else {
        let passed = run.filter(|_| reasons == 0).map(|run| format!("\nRun {run} passed."));
        output::print(verdicts.iter().flat_map(lines).chain(passed).join("\n"))
    }?;
    if reasons == 0 {
        return Ok(());
    }
    Err(Error::failed(
        format!("refused, for {}", counted(reasons, "reason")),
        "mend each, then build and validate again",
    ))
}

/// What a build would find now: of the pipeline that the call names, or else of the run's.
fn as_things_stand(project: &Project, store: &Arc<Store>, run: &Manifest) -> Result<Graph> {
    let recipe = if project.names_a_recipe() {
        project.recipe(&run.recipe.targets)?
    } else {
        Recipe { files: Default::default(), ..run.recipe.clone() }
    };
    let mut pipeline = Pipeline::load(&project.root, &recipe, &project.catalog)?;
    // Building less than the report does not excuse it.
    if !recipe.targets.is_empty() {
        let reports =
            pipeline.stages.iter().filter(|stage| stage.rule.name() == "report" && !stage.under_variant);
        pipeline
            .recipe
            .targets
            .extend(reports.filter(|stage| !stage.on_demand).map(|stage| stage.name.clone()));
    }
    let options = Options { dry: true, keep_going: true, pins: fetch::pins(project)?, ..Options::default() };
    let build = engine::build(&project.root, store, &pipeline, &options, &mut |_| ())?;
    build.failures.into_iter().next().map_or(Ok(build.graph), |(_, error)| Err(error))
}

fn lines(verdict: &Verdict) -> Vec<String> {
    let line = |word: &str, text: &str| {
        format!("{word:<8} {:<10} {}", verdict.check, text.replace('\n', &format!("\n{:20}", "")))
    };
    if verdict.reasons.is_empty() {
        return vec![line("ok", verdict.requires)];
    }
    abridged(verdict.reasons.clone(), LISTED).iter().map(|reason| line("refused", reason)).collect()
}
