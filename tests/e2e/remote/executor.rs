//! The Slurm executor against stand-ins for Slurm's commands, which can stage faults at exact moments.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::common::{Background, CHAIN, CHAIN_STAGES, CHAIN_TEXT, build};
use crate::support::{Project, Run, wait_until};

/// Runs every task at once, and then the test's own `AFTER`, in the project's root.
const SBATCH: &str = r#"
echo "$*" >> sbatch.calls
cat > script
for word; do
  case $word in --array=*) last=${word##*-};; --job-name=*) name=${word#*=};; esac
done
for task in $(seq 0 "$last"); do
  [ -e idle ] || SLURM_ARRAY_TASK_ID=$task sh script > "cache/v1/slurm/$name-$task.log" 2>&1
  echo "$name $task 7 $(cat state)" >> queue
done
eval "$AFTER"
echo '7;cluster'
"#;
const SQUEUE: &str =
    "echo >> squeue.calls; if [ -e down ]; then echo no controller >&2; exit 1; fi; cat queue";
const HIDE_RESULTS: &str = "mkdir late; mv cache/v1/results cache/v1/blobs late";

struct Cluster(Project);

impl Cluster {
    fn new(pipeline: &str) -> Self {
        let project = Project::new(pipeline);
        for (name, body) in
            [("sbatch", SBATCH), ("squeue", SQUEUE), ("scancel", "echo \"$*\" >> scancel.calls")]
        {
            let path = format!("bin/{name}");
            project.write(&path, format!("#!/bin/sh\ncd \"$(dirname \"$0\")/..\"\n{body}\n"));
            fs::set_permissions(project.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
        }
        project.write("state", "COMPLETED");
        Self(project)
    }

    /// One whose tasks never start, and are said to be in this state.
    fn idle(state: &str) -> Self {
        let cluster = Self::new(CHAIN);
        cluster.0.write("idle", "");
        cluster.0.write("state", state);
        cluster
    }

    fn build(&self, args: &[&str]) -> Command {
        let mut command = build(&self.0, &[&["--executor=slurm", "--set=slurm.poll=0.1"], args].concat());
        command.env("PATH", format!("{}:{}", self.0.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    fn calls(&self, program: &str) -> Vec<String> {
        let calls = fs::read_to_string(self.0.path(&format!("{program}.calls"))).unwrap_or_default();
        calls.lines().map(String::from).collect()
    }

    fn wait_for_polls(&self, more: usize) {
        let wanted = self.calls("squeue").len() + more;
        wait_until("the queue is polled", || self.calls("squeue").len() >= wanted);
    }
}

#[test]
fn only_stages_that_ask_are_sent_and_resources_are_in_no_key() {
    let cluster = Cluster::new(CHAIN);
    let resources = [
        "--set=slurm.memory=1G",
        "--set=slurm.account=lab",
        "--set=first.memory=4G",
        "--set=first.threads=3",
    ];
    assert_eq!(Run::of(&mut cluster.build(&resources)).ok().ran(), CHAIN_STAGES);
    let [call] = &cluster.calls("sbatch")[..] else { panic!("there was not just one array") };
    assert!(
        ["--array=0-0", "--mem=4G", "--cpus-per-task=3", "--account=lab"]
            .iter()
            .all(|flag| call.contains(flag)),
        "{call}"
    );
    assert_eq!(cluster.0.show("third.text"), CHAIN_TEXT);
    assert!(cluster.0.files("cache/v1/slurm").is_empty());
    cluster.0.build(&[]).ran_nothing();
}

#[test]
fn a_job_reads_sources_where_they_lie() {
    let cluster = Cluster::new(
        "stages:\n  join:\n    run: cat {{ in.one }} {{ in.more }} > {{ out.text }}\n    cluster: true\n    \
         in: {one: {file: data/a b.txt}, more: {glob: data/*.csv}}\n    out: {text: file}",
    );
    [("a b.txt", "1"), ("b.csv", "2"), ("c.csv", "3")]
        .iter()
        .for_each(|(name, text)| cluster.0.write(&format!("data/{name}"), text));
    Run::of(&mut cluster.build(&[])).ok().says(&["submitted 1 job"]);
    assert_eq!(cluster.0.show("join.text"), "123");
}

#[test]
fn no_more_than_max_jobs_are_queued_at_once() {
    let stage =
        |n| format!("  s{n}: {{run: 'echo {n} > {{{{ out.text }}}}', out: {{text: file}}, cluster: true}}\n");
    let cluster = Cluster::new(&format!("stages:\n{}", (0..5).map(stage).collect::<String>()));
    assert_eq!(Run::of(&mut cluster.build(&["--set=slurm.max_jobs=2"])).ok().ran().len(), 5);
    let calls = cluster.calls("sbatch");
    assert!(
        calls.iter().all(|call| call.contains("--array=0-0 ") || call.contains("--array=0-1 ")),
        "{calls:?}"
    );
}

#[test]
fn a_result_that_shows_late_is_waited_for() {
    let cluster = Cluster::new(CHAIN);
    let running = Background::start(cluster.build(&[]).env("AFTER", HIDE_RESULTS));
    // The result shows before the blob that it names.
    for kind in ["results", "blobs"] {
        cluster.wait_for_polls(2);
        fs::rename(cluster.0.path(&format!("late/{kind}")), cluster.0.path(&format!("cache/v1/{kind}")))
            .unwrap();
    }
    assert_eq!(running.finish().ok().ran(), CHAIN_STAGES);
    assert_eq!(cluster.calls("sbatch").len(), 1);
}

#[test]
fn a_result_that_never_shows_is_waited_for_only_so_long() {
    let cluster = Cluster::new(CHAIN);
    let mut command = cluster.build(&["--set=slurm.latency=0.3", "--set=slurm.retries=1"]);
    Run::of(command.env("AFTER", "rm -r cache/v1/results; echo last words | tee -a cache/v1/slurm/*.log"))
        .exits(1)
        .says(&["no result showed within 0.3 s, on attempt 2", "| last words", "slurm.latency"]);
    assert_eq!(cluster.calls("sbatch").len(), 2);
}

#[test]
fn a_preempted_or_forgotten_job_is_submitted_again() {
    for (after, news) in [("rm -f idle", "ended as PREEMPTED"), ("rm -f idle; : > queue", "no result showed")]
    {
        let cluster = Cluster::idle("PREEMPTED");
        Run::of(cluster.build(&["--set=slurm.latency=0"]).env("AFTER", after))
            .ok()
            .says(&[news, "submitting it again"]);
        assert_eq!(cluster.calls("sbatch").len(), 2);
    }
}

#[test]
fn a_job_that_outgrows_its_request_is_not_retried() {
    for (state, setting) in [("TIMEOUT", "`slurm.time`"), ("OUT_OF_MEMORY", "`slurm.memory`")] {
        let cluster = Cluster::idle(state);
        Run::of(&mut cluster.build(&[])).exits(1).says(&["Slurm job 7_0 ran out of", setting]);
        assert_eq!(cluster.calls("sbatch").len(), 1);
    }
}

#[test]
fn a_silent_controller_does_not_make_jobs_lost() {
    let cluster = Cluster::idle("RUNNING");
    let running = Background::start(cluster.build(&["--set=slurm.latency=0"]).env("AFTER", "touch down"));
    cluster.wait_for_polls(3);
    running.signal("INT");
    running.finish().exits(130).says(&["no controller; trying again", "cancelled 1 job"]);
    assert_eq!(cluster.calls("sbatch").len(), 1);
    assert_eq!(cluster.calls("scancel"), ["--quiet 7_0"]);
}

#[test]
fn a_build_killed_before_it_learns_the_id_still_re_attaches() {
    let cluster = Cluster::idle("PENDING");
    assert_eq!(Run::of(cluster.build(&[]).env("AFTER", "kill -9 $PPID")).status, None);
    let running = Background::start(&mut cluster.build(&[]));
    cluster.wait_for_polls(2);
    Run::of(Command::new("sh").arg(cluster.0.path("script")).env("SLURM_ARRAY_TASK_ID", "0")).ok();
    running.finish().ok().says(&["re-attached to 1 job"]);
    assert_eq!(cluster.calls("sbatch").len(), 1);
}

#[test]
fn an_unknown_executor_is_a_mistake() {
    Project::new(CHAIN).run(&["build", "--executor=slrum"]).exits(2).says(&["did you mean `slurm`?"]);
}
