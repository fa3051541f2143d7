//! `gc`: frees the part of the cache that no kept or running build reaches.

use indicatif::DecimalBytes;

use super::{Project, output};
use crate::error::{Result, counted};
use crate::store::gc::{self, Policy};

const EXAMPLES: &str = "Examples:
  rtml-make gc --dry-run
  rtml-make gc --keep 3
  rtml-make gc --max-size 5G";

/// Remove from cache/ what no kept or running build reaches
///
/// Every run in runs/ is kept unless --keep or --max-size lets older ones go. The latest success of each
/// pipeline, profile and choice of stages is always kept. Downloads and manifests are never removed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Keep the results of the newest N runs
    #[arg(long, value_name = "N")]
    keep: Option<std::num::NonZeroUsize>,
    /// Keep as many of the newest runs as fit in this size, such as 500M or 5G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Say what would be removed, and remove nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let policy = Policy { keep: args.keep.map(usize::from), max_size: args.max_size, dry_run: args.dry_run };
    let collected = gc::collect(&project.root, &project.store(), policy)?;
    if args.max_size.is_some_and(|target| collected.kept_bytes > target) {
        output::note("warning: the builds that are kept or running need more than --max-size");
    }
    if project.flags.json {
        return output::json(&collected);
    }
    output::print(format!(
        "{} {} ({}); {} ({}) kept for {}.",
        if args.dry_run { "Would remove" } else { "Removed" },
        counted(collected.removed_objects, "object"),
        DecimalBytes(collected.removed_bytes),
        counted(collected.kept_objects, "object"),
        DecimalBytes(collected.kept_bytes),
        counted(collected.kept_runs, "run"),
    ))?;
    if collected.older_bytes > 0 {
        let older = DecimalBytes(collected.older_bytes);
        output::print(format!("Older runs hold {older} of that; `rtml-make gc --keep 1` frees it."))?;
    }
    Ok(())
}

/// Bytes, with a decimal unit such as `G` or `GB`, or a binary one such as `GiB`.
fn parse_size(text: &str) -> Result<u64, String> {
    let size = || {
        let text = text.to_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.strip_suffix('b').unwrap_or(unit);
        let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1000_f64), |prefix| (prefix, 1024.0));
        let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix)?;
        let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        Some((number * base.powi(power as i32)) as u64)
    };
    size().ok_or_else(|| "write a size such as 500M, 5G or 2GiB".to_owned())
}
