//! `verify`: checks a run's digests, and that it repeats without the cache.

use std::path::PathBuf;

use itertools::Itertools;

use super::progress::Progress;
use super::project::require_success;
use super::{Project, output};
use crate::audit::verify::{Kind, Tally, Verification, Verifier};
use crate::error::{At, Error, Result, counted};
use crate::record::Stage;
use crate::store::runs::Runs;
use crate::trace::bundle::{self, Bundle};
use crate::trace::words::{abridged, simulated_label, some_of};

const EXAMPLES: &str = "Examples:
  rtml-make verify
  rtml-make verify --run 20250630-0912
  rtml-make verify --bundle study.zip

A bundle's pipeline may hold shell commands, and `verify` runs them as `build` would.";

/// How many files or nodes are named under one heading.
const MOST_NAMED: usize = 10;

/// Check every digest of a run, and execute it again without the cache
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "rtml-make verify [--run <RUN> | --bundle <FILE>] [OPTIONS]")]
pub struct Args {
    /// A run's name, or a part of it [default: the latest]
    #[arg(long)]
    run: Option<String>,
    /// Check an archive that `bundle` wrote
    #[arg(long, value_name = "FILE", conflicts_with = "run")]
    bundle: Option<PathBuf>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let unpack = |path: &PathBuf| {
        let (bundle, folder) = (Bundle::open(path)?, tempfile::tempdir().at(std::env::temp_dir())?);
        bundle.manifest()?;
        bundle.unpack(folder.path()).map(|()| folder)
    };
    let unpacked = args.bundle.as_ref().map(unpack).transpose()?;
    let root = unpacked.as_ref().map_or(project.root.as_path(), |folder| folder.path());
    let runs = Runs::open(root);
    let manifest = match unpacked {
        Some(_) => runs.read(None)?,
        None => project.run(args.run.as_deref())?,
    };
    require_success(&manifest)?;
    let is_shown = runs.find(None)? == manifest.run;
    let verifier = Verifier {
        root,
        manifest: &manifest,
        catalog: &project.catalog,
        is_shown,
        stop: project.stop_flag(),
    };
    let mut progress = Progress::new();
    let found = verifier.verify(&mut |event| progress.show(&event))?;
    drop(progress);
    if project.flags.json { output::json(&found) } else { output::print(text(&found)) }?;
    verdict(&found)
}

fn text(found: &Verification) -> String {
    let mut lines = vec![format!("Run {}{}", found.run, simulated_label(found.simulated))];
    let mut section = |title: &str, summary: String, details: Vec<String>| {
        lines.push(format!("  {title:10} {summary}"));
        lines.extend(abridged(details, MOST_NAMED).iter().map(|line| format!("{:15}{line}", "")));
    };
    let summary = |tally: &Tally, absent: usize| {
        let others = [(tally.altered.len(), "altered"), (absent, "not here")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        [(tally.whole, "match")]
            .into_iter()
            .chain(others)
            .map(|(count, how)| format!("{count} {how}"))
            .join(", ")
    };
    let marked =
        |how: &str, names: &[String]| names.iter().map(|name| format!("{how}: {name}")).collect_vec();

    let Verification { sources, licensed, objects, different, .. } = found;
    let details = [marked("altered", &sources.altered), marked("missing", &sources.missing)].concat();
    section("sources", summary(sources, sources.missing.len() + licensed.len()), details);
    section("cache", summary(objects, objects.missing.len()), marked("altered", &objects.altered));
    match &found.artifacts {
        Some(files) => {
            section("artifacts", summary(files, files.missing.len()), marked("altered", &files.altered))
        }
        None => section("artifacts", "not checked: they show a later run".to_owned(), Vec::new()),
    }
    let (own, following): (Vec<_>, Vec<_>) =
        different.iter().partition(|difference| difference.kind != Kind::Follows);
    let mut details = own.iter().map(|node| format!("{} differs: {}", node.node, node.cause)).collect_vec();
    details.extend(
        (!following.is_empty())
            .then(|| format!("and so do {}", some_of(following.iter().map(|node| &node.node), 4))),
    );
    section(
        "nodes",
        format!("{} identical when executed again, {} different", found.identical, different.len()),
        details,
    );
    if !found.not_rerun.is_empty() {
        let stages = found.not_rerun.iter().map(|stage| Stage::declared_name(stage)).unique();
        let folders = licensed.iter().map(|path| bundle::place(path)).map(|mut place| {
            place.truncate(place.rfind('/').map_or(0, |slash| slash + 1));
            if place.is_empty() { "./".to_owned() } else { place }
        });
        let remedy = (!licensed.is_empty()).then(|| {
            let files = counted(licensed.len(), "licensed file");
            format!(
                "for want of {files}, which the manifest lists by digest; with them in {}, all would be",
                some_of(folders.unique(), 3)
            )
        });
        section("not rerun", some_of(stages, 2 * MOST_NAMED), Vec::from_iter(remedy));
    }
    if !found.not_compared.is_empty() {
        let why = "they name the sources, which the bundle keeps at other paths".to_owned();
        section("excepted", found.not_compared.join(", "), vec![why]);
    }
    let closing = match (found.not_rerun.is_empty(), found.not_compared.is_empty()) {
        (true, true) => "Verified.",
        (true, false) => "Verified in part: all holds but what is excepted, which could not be compared.",
        (false, _) => "Verified in part: what could be checked without the licensed data holds.",
    };
    lines.extend(found.verified.then(|| closing.to_owned()));
    lines.join("\n")
}

/// Fails with the first thing that is wrong.
fn verdict(found: &Verification) -> Result<()> {
    let restore = "restore the file that the run read";
    let rebuild = "`rtml-make build` makes it again";
    let altered = |what: &str, names: &[String], remedy| {
        Some((format!("{what} {} has been altered", names.first()?), remedy))
    };
    let node = found.different.first().map(|first| {
        let outputs = first.outputs.iter().map(|output| format!("`{output}`")).join(", ");
        let remedy = match first.kind {
            Kind::NotDeterministic => "seed the stage, and keep times and paths out of its outputs",
            Kind::Failed => "give the stage the tools that it had in the run",
            Kind::OtherCode => "verify with the release that made the run, or build again with this one",
            Kind::Changed | Kind::Follows => "restore what the run read, or build again",
        };
        (format!("the first node that differs is {} (in {outputs})", first.node), remedy)
    });
    let fault = altered("the source", &found.sources.altered, restore)
        .or_else(|| Some((format!("the source {} is missing", found.sources.missing.first()?), restore)))
        .or(node)
        .or_else(|| altered("the cached object", &found.objects.altered, rebuild))
        .or_else(|| altered("the artifact", &found.artifacts.as_ref()?.altered, rebuild));
    fault.map_or(Ok(()), |(cause, remedy)| Err(Error::failed(cause, remedy)))
}
