//! `sbatch`, `squeue` and `scancel`. No accounting database is needed.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::ticket::Slot;

/// Where Slurm says that a task stands.
#[derive(Clone, PartialEq)]
pub enum State {
    /// Queued or running.
    Active,
    /// Its program ended by itself, and may have left a result or a report.
    Exited,
    /// It used up the resource of this name, and would do so again.
    Exceeded(&'static str),
    /// It was ended from outside, with this state.
    Lost(String),
}

/// The state of each task, with the id of its array.
pub type Queue = HashMap<Slot, (String, State)>;

/// Submits a script as an array of `tasks` tasks that start in `folder`, and gives the array's id.
pub fn submit(
    name: &str,
    tasks: usize,
    arguments: &[String],
    folder: &Path,
    script: &[u8],
) -> Result<String, String> {
    let mut input = tempfile::tempfile_in(folder).map_err(|error| error.to_string())?;
    input.write_all(script).and_then(|()| input.rewind()).map_err(|error| error.to_string())?;
    let mut sbatch = Command::new("sbatch");
    // Keys hold the values of variables, so a job must see the same ones. Retries are ours to count.
    sbatch.args(arguments).args(["--parsable", "--export=ALL", "--no-requeue", "--nodes=1", "--ntasks=1"]);
    sbatch.args([
        format!("--job-name={name}"),
        format!("--array=0-{}", tasks - 1),
        format!("--output={name}-%a.log"),
    ]);
    let printed = call(sbatch.current_dir(folder), input.into())?;
    let id = printed.lines().last().and_then(|line| line.split(';').next());
    Ok(id.unwrap_or_default().trim().to_owned())
}

/// The tasks of the arrays with these names, in one call. Slurm forgets a task some minutes after it ends.
pub fn queue(names: &str) -> Result<Queue, String> {
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--array", "--all", "--states=all", "--format=%j %K %F %T", "--name", names]);
    let task = |line: &str| {
        let [array, index, id, state] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let state = match state {
            "COMPLETED" | "FAILED" => State::Exited,
            "TIMEOUT" | "DEADLINE" => State::Exceeded("time"),
            "OUT_OF_MEMORY" => State::Exceeded("memory"),
            "CANCELLED" | "PREEMPTED" | "NODE_FAIL" | "BOOT_FAIL" | "REVOKED" => {
                State::Lost(state.to_owned())
            }
            _ => State::Active,
        };
        Some((Slot { array: array.to_owned(), index: index.parse().ok()? }, (id.to_owned(), state)))
    };
    Ok(call(&mut squeue, Stdio::null())?.lines().filter_map(task).collect())
}

/// Cancels these tasks, each named `ARRAY_INDEX`.
pub fn cancel(tasks: &[String]) -> Result<(), String> {
    call(Command::new("scancel").arg("--quiet").args(tasks), Stdio::null()).map(drop)
}

/// What a command prints, or else its complaint.
fn call(command: &mut Command, input: Stdio) -> Result<String, String> {
    // A user's defaults for these two commands would hide jobs, or ask questions.
    let is_filter = |name: &str| name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_filter)) {
        command.env_remove(name);
    }
    let program = command.get_program().to_string_lossy().into_owned();
    // In a group of its own, so that Ctrl-C cannot cut a submission short and leave its id unknown.
    let output = command.stdin(input).process_group(0).output();
    let output = output.map_err(|error| format!("`{program}` cannot be run: {error}"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(format!("`{program}` failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
    }
}
