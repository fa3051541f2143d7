//! Users' own stages, and the commands that serve them.

mod cleaning;
mod environment;
mod fan_out;
mod freshness;
mod inspecting;
mod interruption;
mod isolation;
mod outputs;
mod random;
mod reusable;
mod values;
mod watching;

use std::process::{Child, Stdio};

use crate::support::{Project, Run, wait_until};

/// `upper` reads a file and `count` reads `upper`.
const CHAIN: &str = "
params:
  label: first
stages:
  upper:
    run: tr a-z A-Z < {{ in.text }} > {{ out.text }}
    in: {text: {file: data/a.txt}}
    out: {text: file}
  count:
    run: (echo {{ params.label }}; cat {{ in.text }}) > {{ out.text }}
    in: {text: upper.text}
    out: {text: file}
";

/// A built project with the pipeline [`CHAIN`].
fn chain() -> Project {
    let project = Project::new(CHAIN);
    project.write("data/a.txt", "one\n");
    assert_eq!(project.build(&[]).ran(), ["count", "upper"]);
    project
}

/// A project with one stage, `s`, that runs `script`, has the output `text`, and has the keys in `more`.
fn stage(script: &str, more: &str) -> Project {
    let indented =
        |text: &str, by: &str| text.lines().map(|line| format!("{by}{line}\n")).collect::<String>();
    let out = if more.contains("out:") { "" } else { "    out: {text: file}\n" };
    Project::new(&format!(
        "stages:\n  s:\n    run: |\n{}{out}{}",
        indented(script, "      "),
        indented(more, "    ")
    ))
}

/// Builds, which must fail and say each phrase.
#[track_caller]
fn fails(project: &Project, phrases: &[&str]) -> Run {
    project.run(&["build"]).exits(1).says(phrases)
}

/// Holds a stage in the middle of its command until the test lets it go.
struct Gate(tempfile::TempDir);

impl Gate {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The shell commands that wait at the gate. They leave the shell's process number in the scratch folder.
    fn script(&self) -> String {
        let open = self.0.path().join("open");
        format!("echo $$ > pid; mv pid at-gate; until [ -e {} ]; do sleep 0.01; done", open.display())
    }

    /// Waits until a stage is at the gate, and gives its shell's process number.
    fn reached(&self, project: &Project) -> String {
        let mut pid = None;
        wait_until("a stage is at the gate", || {
            let marks = project.files("cache").into_iter().filter(|path| path.ends_with("at-gate"));
            pid = marks.filter_map(|mark| std::fs::read_to_string(mark).ok()).find(|pid| is_running(pid));
            pid.is_some()
        });
        pid.unwrap()
    }

    fn open(&self) {
        std::fs::write(self.0.path().join("open"), "").unwrap();
    }
}

fn is_running(pid: &str) -> bool {
    let state = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    match state {
        Ok(state) => !state.contains(") Z "),
        Err(_) if cfg!(target_os = "linux") => false,
        Err(_) => rustix::process::Pid::from_raw(pid.trim().parse().unwrap())
            .is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok()),
    }
}

fn start_build(project: &Project, args: &[&str]) -> Child {
    let mut command = project.command(&[&["build", "--json"], args].concat());
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(build: Child) -> Run {
    build.wait_with_output().unwrap().into()
}
