//! Builds that are killed, stopped, or run side by side.

use rustix::process::{Pid, Signal, kill_process};

use super::{Gate, fails, finish, is_running, stage, start_build};
use crate::support::{Project, wait_until};

/// `slow` waits at the gate with half of its output written. Each run of it writes another process number.
fn gated(gate: &Gate) -> Project {
    Project::new(&format!(
        "stages:
  first:
    run: echo one > {{{{ out.text }}}}
    out: {{text: file}}
  slow:
    run: cat {{{{ in.text }}}} > {{{{ out.text }}}}; {}; echo two >> {{{{ out.text }}}}; echo $$ > {{{{ out.pid }}}}
    in: {{text: first.text}}
    out: {{text: file, pid: file}}
",
        gate.script()
    ))
}

#[test]
fn a_stopped_or_killed_build_ends_its_commands_and_keeps_what_finished() {
    for signal in [Signal::KILL, Signal::INT, Signal::TERM, Signal::HUP] {
        let gate = Gate::new();
        let project = gated(&gate);
        let build = start_build(&project, &[]);
        let shell = gate.reached(&project);
        kill_process(Pid::from_child(&build), signal).unwrap();
        assert_ne!(finish(build).status, Some(0));
        wait_until("the command has ended", || !is_running(&shell));
        gate.open();
        assert_eq!(project.build(&[]).ran(), ["slow"]);
        assert_eq!(project.show("slow.text"), "one\ntwo\n");
    }
}

#[test]
fn builds_at_once_all_succeed_and_share_their_work() {
    let gate = Gate::new();
    let project = gated(&gate);
    let builds: Vec<_> = (0..4).map(|_| start_build(&project, &[])).collect();
    let shell = gate.reached(&project);
    gate.open();
    let mut ran: Vec<String> = builds.into_iter().flat_map(|build| finish(build).ok().ran()).collect();
    ran.sort();
    assert_eq!(ran, ["first", "slow"]);
    assert_eq!(project.show("slow.pid"), shell);
    project.build(&[]).ran_nothing();
}

#[test]
fn a_build_takes_over_from_one_that_is_killed() {
    let gate = Gate::new();
    let project = gated(&gate);
    let mut doomed = start_build(&project, &[]);
    let shell = gate.reached(&project);
    let survivor = start_build(&project, &[]);
    doomed.kill().unwrap();
    finish(doomed);
    wait_until("the command has ended", || !is_running(&shell));
    gate.open();
    assert_eq!(finish(survivor).ok().ran(), ["slow"]);
}

#[test]
fn a_timeout_stops_a_command_that_will_not_be_asked() {
    let project = stage("trap '' TERM\nsleep 600 &\necho child $!\nwait", "timeout: 1");
    let run = fails(&project, &["timeout of 1 s", "child "]);
    let child = run.stderr.split("| child ").nth(1).unwrap().split_whitespace().next().unwrap();
    wait_until("the child has ended", || !is_running(child));
}

#[test]
fn nothing_is_left_running_in_the_background() {
    let project = stage("sleep 600 &\necho $! > {{ out.text }}", "");
    project.build(&[]);
    let child = project.show("s.text");
    wait_until("the child has ended", || !is_running(&child));
}

#[test]
fn keep_going_builds_all_that_does_not_need_the_failure() {
    let project = Project::new(
        "stages:
  bad: {run: exit 3, out: {text: file}}
  after: {run: 'cp {{ in.a }} {{ out.text }}', in: {a: bad.text}, out: {text: file}}
  apart: {run: 'echo a > {{ out.text }}', out: {text: file}}
  beyond: {run: 'cp {{ in.a }} {{ out.text }}', in: {a: apart.text}, out: {text: file}}
",
    );
    let run = project.run(&["build", "--json", "--keep-going", "-j", "1"]).exits(1).says(&["status 3"]);
    assert_eq!(run.ran(), ["apart", "beyond"]);
}
