//! `fetch`: downloads what the pipeline's section `downloads` calls for. A build does the same first.

use std::collections::BTreeMap;

use super::{Project, output};
use crate::engine::Pin;
use crate::error::{Error, Result, counted};
use crate::fetch::lock::{self, Lock};
use crate::fetch::{self, Settings, Source, Tally};
use crate::record::{Catalog, schema_of};
use crate::spec::Pipeline;

const SECTION: &str = "downloads";

const EXAMPLES: &str = "Examples:
  export SEC_CONTACT='Ada Byron ada@example.org' TIINGO_API_KEY=...
  rtml-make fetch --profile live
  rtml-make fetch --profile live --update ff3 ff5 momentum";

/// Download the sources that are missing, and pin them in downloads.lock
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Download these sources again, and move their pins [default: every source]
    #[arg(long, value_name = "SOURCE", num_args = 0..)]
    update: Option<Vec<Source>>,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let settings: Settings = project.load(&[])?.section(SECTION)?;
    let update = match args.update.as_deref() {
        Some([]) => &settings.sources,
        named => named.unwrap_or_default(),
    };
    if update.iter().any(|source| !settings.sources.contains(source)) {
        let remedy = "add it there, or use a profile that does, such as `--profile live`";
        return Err(Error::usage("--update names a source that is not in downloads.sources", remedy));
    }
    let tally = fetch::fetch(&project.root, &settings, update)?;
    if project.flags.json {
        output::json(&tally)
    } else if settings.sources.is_empty() {
        output::print(
            "nothing to download: downloads.sources is empty (the built-in pipelines fill it under `--profile live`)",
        )
    } else {
        output::print(summary(tally))
    }
}

fn summary(Tally { downloaded, changed, absent }: Tally) -> String {
    let mut parts = vec![format!("{} downloaded", counted(downloaded, "file"))];
    parts.extend((changed > 0).then(|| format!("{changed} of them changed")));
    parts.extend((absent > 0).then(|| format!("{absent} that the publisher does not have")));
    format!("{}; everything matches {}", parts.join(", "), lock::FILE_NAME)
}

/// Adds the `downloads:` section.
pub fn register(catalog: &mut Catalog) {
    catalog.sections.push((SECTION, schema_of::<Settings>));
}

/// What a build needs to know of its downloads.
pub struct Downloads {
    /// By the path from the project's root.
    pub pins: BTreeMap<String, Pin>,
    /// Paths whose change must bring the build back here, such as the lock file.
    pub watched: Vec<String>,
}

/// Fetches whatever the pipeline's downloads lack, and checks the rest against their pins.
pub fn before_build(project: &Project, pipeline: &Pipeline) -> Result<Downloads> {
    let settings: Settings = pipeline.section(SECTION)?;
    let tally = fetch::fetch(&project.root, &settings, &[])?;
    if tally.downloaded + tally.absent > 0 {
        output::note(summary(tally));
    }
    let lock = Lock::read(&project.root)?;
    let copied = lock.pins.values().filter(|pin| pin.copied.is_some()).map(|pin| pin.from.clone());
    let watched = copied.chain(settings.companies).chain(settings.bridge).chain([lock::FILE_NAME.to_owned()]);
    Ok(Downloads { watched: watched.collect(), pins: for_engine(lock) })
}

/// The pins as they stand, with nothing checked or downloaded.
pub fn pins(project: &Project) -> Result<BTreeMap<String, Pin>> {
    Lock::read(&project.root).map(for_engine)
}

fn for_engine(lock: Lock) -> BTreeMap<String, Pin> {
    let described = lock.pins.into_values().filter_map(|pin| {
        let vintage = Some(format!("{}, fetched {}", pin.held?.vintage, pin.fetched.strftime("%F")));
        Some((pin.path, Pin { vintage, licensed: pin.licensed }))
    });
    described.collect()
}
