//! Builds on a real Slurm cluster of one node.

use std::process::Command;

use super::common::{Background, CHAIN, SMALL_STUDY, build, digests};
use super::server::Server;
use crate::support::{Project, Run, wait_until};

struct Cluster(Server);

impl Cluster {
    fn new() -> Self {
        Self(Server::new("slurm-cluster.sh"))
    }

    fn build(&self, project: &Project, args: &[&str]) -> Command {
        let mut command = build(project, args);
        command.args(["--executor=slurm", "--set=slurm.poll=0.5"]).envs(self.0.variables.clone());
        command
    }

    fn call(&self, program: &str, args: &[&str]) -> Vec<String> {
        let printed = Run::of(Command::new(program).args(args).envs(self.0.variables.clone())).ok().stdout;
        printed.lines().map(String::from).collect()
    }

    /// The ids of the tasks in these states.
    fn tasks(&self, states: &str) -> Vec<String> {
        self.call("squeue", &["--noheader", "--array", "--format=%i", "--states", states])
    }
}

/// Two stages that run until there is a file `gate`.
fn gated() -> Project {
    let project = Project::empty();
    let wait = format!("until [ -e {} ]; do sleep 0.1; done", project.path("gate").display());
    let stage = |name| {
        format!(
            "  {name}: {{run: '{wait}; echo {name} > {{{{ out.text }}}}', out: {{text: file}}, cluster: true}}\n"
        )
    };
    project.write("pipelines/main.yaml", format!("stages:\n{}{}", stage("one"), stage("two")));
    project
}

fn wait_for_both(cluster: &Cluster, project: &Project) {
    // Each worker takes a lease, as the build does.
    let leases = || std::fs::read_dir(project.path("cache/v1/leases")).map_or(0, Iterator::count);
    wait_until("both jobs run", || leases() >= 3 && cluster.tasks("running").len() == 2);
}

#[test]
fn track_b_gives_the_same_digests_as_a_local_build() {
    let (cluster, local, distributed) = (Cluster::new(), Project::init(), Project::init());
    local.build(&SMALL_STUDY);
    let ran = Run::of(&mut cluster.build(&distributed, &SMALL_STUDY)).ok().ran();
    assert_eq!(digests(&distributed), digests(&local));
    let fits = ran.iter().filter(|node| node.ends_with(".select") || node.ends_with(".fit")).count();
    let tasks = cluster.tasks("all");
    assert_eq!(tasks.len(), fits, "the fits, and nothing else, go to the cluster");
    assert!(tasks.iter().any(|task| task.ends_with("_1")), "they go as arrays: {tasks:?}");
}

#[test]
fn a_cancelled_job_is_submitted_again() {
    let (cluster, project) = (Cluster::new(), gated());
    let running = Background::start(&mut cluster.build(&project, &[]));
    wait_for_both(&cluster, &project);
    cluster.call("scancel", &[&cluster.tasks("running")[0]]);
    wait_until("it is submitted again", || cluster.tasks("all").len() == 3);
    project.write("gate", "");
    assert_eq!(
        running.finish().ok().says(&["ended as CANCELLED; submitting it again"]).ran(),
        ["one", "two"]
    );
    assert_eq!(cluster.tasks("all").len(), 3);
}

#[test]
fn a_killed_build_re_attaches_without_submitting_twice() {
    let (cluster, project) = (Cluster::new(), gated());
    let killed = Background::start(&mut cluster.build(&project, &[]));
    wait_for_both(&cluster, &project);
    killed.signal("KILL");
    killed.finish();
    let log = std::fs::File::create(project.path("log")).unwrap();
    let mut second =
        cluster.build(&project, &[]).stdout(std::process::Stdio::null()).stderr(log).spawn().unwrap();
    wait_until("it has re-attached", || project.read("log").contains("re-attached"));
    project.write("gate", "");
    assert!(second.wait().unwrap().success());
    assert_eq!(cluster.tasks("all").len(), 2);
    assert_eq!(project.show("two.text"), "two\n");
}

#[test]
fn ctrl_c_cancels_our_jobs_and_no_others() {
    let (cluster, project, neighbour) = (Cluster::new(), gated(), gated());
    let other_build = Background::start(&mut cluster.build(&neighbour, &[]));
    wait_for_both(&cluster, &neighbour);
    let theirs = cluster.tasks("running");
    // Of ours, one runs and the other waits for cores.
    let running = Background::start(&mut cluster.build(&project, &["--set=slurm.threads=2"]));
    wait_until("ours are queued", || {
        cluster.tasks("running").len() == 3 && cluster.tasks("pending").len() == 1
    });
    running.signal("INT");
    running.finish().exits(130).says(&["cancelled 2 jobs"]);
    wait_until("ours have gone", || cluster.tasks("pending,running,completing").len() == 2);
    assert!(cluster.tasks("running").iter().all(|task| theirs.contains(task)));
    neighbour.write("gate", "");
    assert!(!other_build.finish().ok().stderr.contains("again"));
}

#[test]
fn a_rules_error_is_shown_with_its_log_and_not_retried() {
    let cluster = Cluster::new();
    let project = Project::new(
        "stages:\n  bad: {run: 'echo matrix is $((6 * 7)) >&2; exit 3', out: {text: file}, cluster: true}",
    );
    for attempts in 1..=2 {
        Run::of(&mut cluster.build(&project, &[])).exits(1).says(&["bad: in Slurm job", "matrix is 42"]);
        assert_eq!(cluster.tasks("all").len(), attempts);
    }
}

#[test]
fn resources_reach_slurm_and_its_refusal_reaches_the_user() {
    let (cluster, project) = (Cluster::new(), Project::new(CHAIN));
    Run::of(&mut cluster.build(&project, &["--set=slurm.partition=nowhere"]))
        .exits(1)
        .says(&["invalid partition"]);
    let resources = ["partition=short", "time=0:05:00", "memory=500M", "threads=2"]
        .map(|set| format!("--set=first.{set}"));
    Run::of(cluster.build(&project, &[]).args(resources)).ok();
    assert_eq!(
        cluster.call("squeue", &["--noheader", "--states=all", "--format=%P %l %m %c"]),
        ["short 5:00 500M 2"]
    );
}
