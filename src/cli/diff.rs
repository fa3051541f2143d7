//! `diff`: what changed between two runs, and what came of it.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::json;

use super::{Project, output};
use crate::error::{Error, Result, counted};
use crate::trace::diff::{self, Diff, Effect, Moved};
use crate::trace::lines::Lines;
use crate::trace::words::{abridged, figure, simulated_label, some_of};

const EXAMPLES: &str = "Examples:
  rtml-make diff                                  the last two runs
  rtml-make diff 20250630-0912                    that run and the latest
  rtml-make diff 20250630-0912 20250630-1040 --json";

/// How many causes and stages, and how many numbers of each stage, are printed.
const MOST_LINES: usize = 40;
const MOST_NUMBERS: usize = 6;

/// Compare two runs: what was changed, what ran again, and which numbers moved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's name, or a part of it [default: the one before the latest]
    before: Option<String>,
    /// The run to compare it with [default: the latest]
    after: Option<String>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let runs = project.runs();
    let latest = runs.find(args.after.as_deref())?;
    let earlier = args.before.clone().or_else(|| runs.names().into_iter().rev().nth(1)).ok_or_else(|| {
        Error::usage("there is only one run", "change something, and run `rtml-make build` again")
    })?;
    let (before, after) = rayon::join(|| runs.read(Some(&earlier)), || runs.read(Some(&latest)));
    let (before, after) = (before?, after?);
    let diff = diff::between(&before.graph, &after.graph, &project.store())?;
    let simulated = [&before, &after].map(|run| run.graph.is_simulated());
    if project.flags.json {
        let mut object = json!(diff);
        (object["before"], object["after"]) = (json!(before.run), json!(after.run));
        object["simulated"] = json!({"before": simulated[0], "after": simulated[1]});
        output::json(&object)
    } else {
        let [was, is] = simulated.map(simulated_label);
        output::print(format!("{}{was} -> {}{is}\n\n{}", before.run, after.run, text(&diff)))
    }
}

fn text(diff: &Diff) -> String {
    let (mut lines, mut sections) = (Lines::default(), Vec::new());
    let numbered = diff.causes.iter().zip(1..).map(|(cause, number)| format!("[{number}] {cause}"));
    let mut changed = abridged(numbered.collect(), MOST_LINES);
    for (stages, which) in [(&diff.added, "later"), (&diff.removed, "earlier")] {
        changed
            .extend((!stages.is_empty()).then(|| format!("only in the {which} run: {}", some_of(stages, 8))));
    }
    let changed = changed.into_iter().map(|cause| lines.leaf(cause)).collect_vec();
    sections.extend((!changed.is_empty()).then(|| lines.draw("Changed", &changed)));

    let (variants, own): (Vec<&Effect>, Vec<&Effect>) =
        diff.effects.iter().partition(|effect| effect.under_variant);
    let mut listed = HashSet::new();
    let mut effects = Vec::new();
    for effect in own.iter().take(MOST_LINES) {
        effects.push(lines.list(heading(effect), movements(effect, &mut listed)));
    }
    let others = own.iter().skip(MOST_LINES).chain(&variants).map(|effect| effect.stage).collect_vec();
    if !others.is_empty() {
        effects.push(lines.leaf(format!("also {}; `--json` has them all", some_of(others, 4))));
    }
    sections.push(match effects.is_empty() {
        true => "Every stage that both runs have gave the same results.".to_owned(),
        false => lines.draw("Effects", &effects),
    });
    sections.join("\n\n")
}

fn heading(effect: &Effect) -> String {
    let causes = some_of(effect.causes.iter().map(|index| format!("[{}]", index + 1)), 6);
    format!(
        "{}: {} of {} changed ({} ran){}{}",
        effect.stage,
        effect.nodes.len(),
        counted(effect.all_nodes, "node"),
        effect.ran,
        if causes.is_empty() { causes } else { format!(", because of {causes}") },
        if effect.outputs.is_empty() { "; same outputs" } else { "" },
    )
}

/// What moved in a stage. `listed` holds the numbers that an earlier stage has shown already.
fn movements<'d>(effect: &'d Effect, listed: &mut HashSet<&'d str>) -> Vec<String> {
    fn line<T>(moved: &Moved<T>, shown: impl Fn(&T) -> String) -> String {
        let [before, after] = [&moved.before, &moved.after].map(|value| value.as_ref().map(&shown));
        let [before, after] =
            [before, after].map(|text| text.filter(|text| !text.is_empty()).unwrap_or("none".to_owned()));
        format!("{}: {before} -> {after}", moved.address)
    }
    let numbers = effect.numbers.iter().filter(|moved| listed.insert(&moved.address));
    let mut lines =
        effect.status.iter().chain(&effect.selections).map(|moved| line(moved, String::clone)).collect_vec();
    lines.extend(abridged(numbers.map(|moved| line(moved, |&value| figure(value))).collect(), MOST_NUMBERS));
    lines.extend(
        effect.is_partial.then(|| "its results are no longer in the cache, so none is compared".to_owned()),
    );
    lines
}
