//! Variables, secrets, probes and logs.

use super::{fails, stage};
use crate::support::{Project, Run};

fn build_with(project: &Project, variables: &[(&str, &str)]) -> Run {
    Run::of(project.command(&["build", "--json"]).envs(variables.iter().copied()))
}

fn is_stored(project: &Project, text: &str) -> bool {
    let holds = |path| memchr::memmem::find(&std::fs::read(path).unwrap(), text.as_bytes()).is_some();
    ["cache", "runs", "artifacts"].iter().flat_map(|folder| project.files(folder)).any(holds)
}

#[test]
fn a_variable_passes_only_if_declared_and_then_joins_the_key() {
    let project = stage("echo \"$MODE/$OTHER/${HOME:+home}/$RTML_THREADS\" > {{ out.text }}", "env: [MODE]");
    build_with(&project, &[("MODE", "a"), ("OTHER", "b"), ("HOME", "/nowhere")]).ok();
    assert_eq!(project.show("s.text"), "a//home/1\n");
    build_with(&project, &[("MODE", "a"), ("OTHER", "c")]).ok().ran_nothing();
    assert_eq!(build_with(&project, &[("MODE", "b")]).ok().ran(), ["s"]);
    assert_eq!(project.build(&[]).ran(), ["s"]);
}

#[test]
fn a_stage_may_set_variables_and_threads() {
    let project = stage("echo $LEVEL $OMP_NUM_THREADS > {{ out.text }}", "env: {LEVEL: 1.10}\nthreads: 2");
    project.build(&["-j", "2"]);
    assert_eq!(project.show("s.text"), "1.10 2\n");
}

#[test]
fn a_secret_reaches_the_command_and_nothing_else() {
    let script = "echo using $TOKEN and $ACCOUNT\necho ${#TOKEN} > {{ out.text }}";
    let project = stage(script, "secrets: [TOKEN]\nenv: [ACCOUNT]\nprobe: echo $TOKEN | wc -l");
    let variables = [("TOKEN", "hunter2-hunter2"), ("ACCOUNT", "account-1234")];
    build_with(&project, &variables).ok();
    assert_eq!(project.show("s.text"), "15\n");
    assert!(is_stored(&project, "using ${TOKEN} and ${ACCOUNT}"));
    assert!(!is_stored(&project, "hunter2") && !is_stored(&project, "account-1234"));
    build_with(&project, &[("TOKEN", "rotated"), variables[1]]).ok().ran_nothing();

    project.edit("pipelines/main.yaml", "echo ${#TOKEN}", "false");
    let failed = build_with(&project, &variables).exits(1).says(&["using ${TOKEN}"]);
    assert!(!format!("{failed:?}").contains("hunter2") && !is_stored(&project, "hunter2"));
}

#[test]
fn a_probe_joins_the_key() {
    let project = stage("echo built > {{ out.text }}", "probe: cat version");
    project.write("version", "1");
    project.build(&[]);
    project.build(&[]).ran_nothing();
    project.write("version", "2");
    assert_eq!(project.build(&[]).ran(), ["s"]);
    std::fs::remove_file(project.path("version")).unwrap();
    fails(&project, &["cat version"]);
}

#[test]
fn a_failure_shows_the_end_of_the_log_and_stops_the_script() {
    let run = fails(
        &stage("echo out\necho err > /dev/stderr\nfalse\necho $((6 * 7))x", ""),
        &["| out\n", "| err\n"],
    );
    assert!(!run.stderr.contains("42x"));
}

#[test]
fn a_failure_inside_a_pipeline_is_not_stored_as_a_result() {
    fails(&stage("(echo half; exit 3) | sort > {{ out.text }}", ""), &["status 3", "set +o pipefail"]);
    for script in ["set +o pipefail; false | sort", "yes | head -n 1", "false || true"] {
        stage(&format!("{script} > {{{{ out.text }}}}"), "").build(&[]);
    }
}

#[test]
fn a_long_log_keeps_its_start_and_end() {
    let project =
        stage("echo opening$((1))\nyes | head -c 9000000\necho closing$((2))\n: > {{ out.text }}", "");
    project.build(&[]);
    assert!(is_stored(&project, "opening1") && is_stored(&project, "closing2"));
    assert!(project.manifest()["graph"]["nodes"][0]["result"]["log"]["size"].as_u64().unwrap() < 3 << 20);
}

#[test]
fn temporary_files_work_and_are_removed() {
    let project = stage(
        "t=$(mktemp -d)\nmkdir $t/locked\necho a > $t/locked/left\nchmod 500 $t/locked\n: > {{ out.text }}",
        "",
    );
    project.build(&[]);
    assert!(!project.files("cache").iter().any(|path| path.ends_with("left")));
}
