//! `init`: a new project with the built-in pipelines and rules.

use std::fs;
use std::path::PathBuf;

use include_dir::Dir;

use super::{Project, output};
use crate::error::{At, Result, counted};
use crate::trace::words::quoted;

/// The folders of a new project, by name.
pub type Starter = [(&'static str, Dir<'static>)];

/// Downloads and prices are kept out of git, since prices are licensed.
const IGNORE: (&str, &[u8]) = (".gitignore", b"/artifacts\n/cache\n/data/live\n/data/prices\n");

/// Start a project with the built-in pipelines and report templates
///
/// Files that are already there are left as they are.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rtml-make init\n  rtml-make init my-study")]
pub struct Args {
    /// The project's folder [default: the current one]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: &Args, project: &Project, starter: &Starter) -> Result<()> {
    let root = args.folder.clone().unwrap_or_default();
    let generated = super::schema::project_files(project)?;
    let generated = generated.iter().map(|(path, bytes)| (*path, bytes.as_slice()));
    let generated = generated.chain([IGNORE]).map(|(path, bytes)| (path.to_owned(), bytes));
    let mut written = Vec::new();
    for (name, bytes) in starter.iter().flat_map(|(name, folder)| files_in(name, folder)).chain(generated) {
        let path = root.join(&name);
        match fs::read(&path) {
            Ok(existing) if existing == bytes => {}
            Ok(_) => output::note(format!("kept your {}", path.display())),
            Err(_) => {
                path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
                std::io::Write::write_all(&mut fs::File::create_new(&path).at(&path)?, bytes).at(&path)?;
                written.push(name);
            }
        }
    }
    let elsewhere = args.folder.as_ref().filter(|folder| folder.as_os_str() != ".");
    let enter = elsewhere.map(|folder| format!("cd {} && ", quoted(folder.display()))).unwrap_or_default();
    output::note(format!("Wrote {}. Next: {enter}rtml-make build report", counted(written.len(), "file")));
    if project.flags.json { output::json(&serde_json::json!({"written": written})) } else { Ok(()) }
}

/// The path and bytes of each file in a folder, which lies in the starter's folder `top`.
fn files_in(top: &str, folder: &Dir<'static>) -> Vec<(String, &'static [u8])> {
    let files = folder.files().map(|file| (format!("{top}/{}", file.path().display()), file.contents()));
    files.chain(folder.dirs().flat_map(|inner| files_in(top, inner))).collect()
}
