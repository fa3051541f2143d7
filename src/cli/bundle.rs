//! `bundle`: writes a run as one archive.

use std::path::PathBuf;

use serde_json::json;

use super::project::{require_success, with_rebuild_advice};
use super::{Project, output};
use crate::error::{Error, Result, counted};
use crate::trace::bundle::{self, Bundle};
use crate::trace::words::quoted;

const EXAMPLES: &str = "Examples:
  rtml-make bundle study.zip
  rtml-make bundle --run 20250630-0912 --include-licensed for-coauthors.zip

On another machine:
  rtml-make explain --bundle study.zip evaluate.ew.sharpe
  rtml-make verify --bundle study.zip";

/// Write a run as one archive (RO-Crate): manifest, pipeline, sources, results and report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The archive to write [default: bundle-RUN.zip]
    #[arg(id = "archive", value_name = "FILE")]
    to: Option<PathBuf>,
    /// A run's name, or a part of it [default: the latest]
    #[arg(long)]
    run: Option<String>,
    /// Also pack licensed sources, and the tables that hold their rows
    #[arg(long)]
    include_licensed: bool,
}

pub fn run(args: &Args, project: &Project) -> Result<()> {
    let manifest = project.run(args.run.as_deref())?;
    require_success(&manifest)?;
    let to = args.to.clone().unwrap_or_else(|| format!("bundle-{}.zip", manifest.run).into());
    if let Some(folder) = to.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        return Err(Error::usage(
            format!("there is no folder {}", folder.display()),
            "make it, or name another",
        ));
    }
    if to.exists() && Bundle::open(&to).and_then(|earlier| earlier.manifest()).is_err() {
        return Err(Error::usage(
            format!("{} is there already, and is no bundle", to.display()),
            "name another file",
        ));
    }
    let packed = bundle::write(&project.root, &manifest, args.include_licensed, &to)
        .map_err(|error| with_rebuild_advice(error, &manifest))?;
    let path = if project.flags.directory.is_some() { project.here.join(&to) } else { to };
    if project.flags.json {
        let mut object = json!(packed);
        (object["path"], object["run"]) = (json!(path.to_string_lossy()), json!(manifest.run));
        return output::json(&object);
    }
    output::print(path.display())?;
    output::note(format!(
        "Run {}: {}, {:.1} MB.",
        manifest.run,
        counted(packed.files, "file"),
        packed.bytes as f64 / 1e6
    ));
    let (sources, outputs) = (packed.left_out.sources.len(), packed.left_out.outputs.len());
    if sources + outputs > 0 {
        let (sources, outputs) = (counted(sources, "source"), counted(outputs, "output"));
        output::note(format!("Left out as licensed, and listed by digest: {sources} and {outputs}."));
    }
    output::note(format!("Check it with: rtml-make verify --bundle {}", quoted(path.display())));
    Ok(())
}
