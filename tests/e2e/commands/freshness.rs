//! What runs again after a change, and what does not.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{Gate, chain, fails, finish, stage, start_build};
use crate::support::{Project, wait_until};

const DAY: Duration = Duration::from_secs(86_400);

fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).unwrap().modified().unwrap()
}

fn set_modified(path: &Path, time: SystemTime) {
    fs::File::open(path).unwrap().set_modified(time).unwrap();
}

/// Builds once the input is old enough for its stamp to be trusted, so that the stat cache is in play.
fn settle(project: &Project) {
    let written = modified(&project.path("data/a.txt"));
    wait_until("the input has settled", || written.elapsed().is_ok_and(|age| age.as_millis() > 60));
    project.build(&[]).ran_nothing();
    project.build(&[]).ran_nothing();
}

#[test]
fn an_edit_that_keeps_size_and_time_rebuilds() {
    let project = chain();
    settle(&project);
    let input = project.path("data/a.txt");
    let before = modified(&input);
    project.write("data/a.txt", "two\n");
    set_modified(&input, before);
    assert_eq!(project.build(&[]).ran(), ["count", "upper"]);
    assert_eq!(project.show("count.text"), "first\nTWO\n");
}

#[test]
fn new_content_with_an_older_time_rebuilds() {
    let project = chain();
    settle(&project);
    project.write("data/a.txt", "restored\n");
    set_modified(&project.path("data/a.txt"), SystemTime::now() - DAY);
    assert_eq!(project.build(&[]).ran(), ["count", "upper"]);
    assert_eq!(project.show("count.text"), "first\nRESTORED\n");
}

#[test]
fn a_new_time_alone_runs_nothing() {
    let project = chain();
    for time in [SystemTime::now(), SystemTime::now() + DAY] {
        set_modified(&project.path("data/a.txt"), time);
        project.build(&[]).ran_nothing();
        assert_eq!(project.show("count.text"), "first\nONE\n");
    }
}

#[test]
fn equal_bytes_from_upstream_stop_the_rebuild() {
    let project = chain();
    project.write("data/a.txt", "ONE\n");
    assert_eq!(project.build(&[]).ran(), ["upper"]);
}

#[test]
fn a_setting_changed_back_runs_nothing() {
    let project = chain();
    project.edit("pipelines/main.yaml", "first", "second");
    assert_eq!(project.build(&[]).ran(), ["count"]);
    project.edit("pipelines/main.yaml", "second", "first");
    project.build(&[]).ran_nothing();
    assert_eq!(project.show("count.text"), "first\nONE\n");
    project.build(&["--set", "params.label=second"]).ran_nothing();
}

#[test]
fn an_input_edited_while_its_stage_runs_poisons_nothing() {
    // A small input is copied and a large one linked.
    for padding in [0, 5 << 20] {
        let gate = Gate::new();
        let script = format!("{}\nhead -c 3 {{{{ in.a }}}} > {{{{ out.text }}}}", gate.script());
        let project = stage(&script, "in: {a: {file: a.txt}}");
        let write = |start: &str| project.write("a.txt", start.to_owned() + &" ".repeat(padding));
        write("old");
        let build = start_build(&project, &[]);
        gate.reached(&project);
        write("new");
        gate.open();
        finish(build);
        for content in ["new", "old"] {
            write(content);
            project.build(&[]);
            assert_eq!(project.show("s.text"), content);
        }
    }
}

#[test]
fn a_linked_input_that_is_edited_and_put_back_while_its_stage_runs_poisons_nothing() {
    let (first, second) = (Gate::new(), Gate::new());
    let read = "head -c 3 {{ in.a }} > {{ out.text }}; touch was-read";
    let project =
        stage(&format!("{}\n{read}\n{}", first.script(), second.script()), "in: {a: {file: a.txt}}");
    let write = |start: &str| project.write("a.txt", start.to_owned() + &" ".repeat(5 << 20));
    write("old");
    let build = start_build(&project, &[]);
    first.reached(&project);
    write("new");
    first.open();
    wait_until("it was read", || project.files("cache").iter().any(|path| path.ends_with("was-read")));
    write("old");
    second.open();
    finish(build).ok();
    assert_eq!(project.show("s.text"), "old");
}

#[test]
fn an_output_edited_by_hand_is_set_aside_and_not_fed_downstream() {
    let project = chain();
    let artifact = project.root().join(project.run(&["show", "upper.text", "--path"]).ok().stdout.trim());
    fs::set_permissions(&artifact, fs::Permissions::from_mode(0o644)).unwrap();
    fs::write(&artifact, "by hand\n").unwrap();
    let run = project.build(&["--set", "params.label=second"]);
    assert_eq!(run.ran(), ["count"]);
    assert_eq!(project.show("count.text"), "second\nONE\n");
    assert_eq!(fs::read_to_string(&artifact).unwrap(), "ONE\n");
    let kept = project.files(".").into_iter().find(|path| fs::read(path).unwrap() == b"by hand\n");
    run.says(&[kept.expect("the edit is lost").file_name().unwrap().to_str().unwrap()]);
}

#[test]
fn damage_to_any_file_in_the_cache_is_mended() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().rev().take(3).for_each(|b| *b ^= 1),
    ];
    for damage in damages {
        for index in 0.. {
            let project = chain();
            let Some(victim) = project.files("cache").into_iter().nth(index) else { break };
            let mut bytes = fs::read(&victim).unwrap();
            damage(&mut bytes);
            fs::remove_file(&victim).unwrap();
            fs::write(&victim, bytes).unwrap();
            fs::remove_dir_all(project.path("artifacts")).unwrap();
            for label in ["second", "first"] {
                project.build(&["--set", &format!("params.label={label}")]);
                assert_eq!(project.show("count.text"), format!("{label}\nONE\n"), "{}", victim.display());
                assert_eq!(project.show("upper.text"), "ONE\n");
            }
        }
    }
}

#[test]
fn a_failure_is_not_cached() {
    let gate = Gate::new();
    let flag = gate.0.path().join("open");
    let project = stage(&format!("echo half > {{{{ out.text }}}}\ntest -e {}", flag.display()), "");
    fails(&project, &["status 1"]);
    fails(&project, &["status 1"]);
    gate.open();
    assert_eq!(project.build(&[]).ran(), ["s"]);
}

#[test]
fn a_declared_helper_is_part_of_the_key() {
    let project = stage("sh {{ in.script }} > {{ out.text }}", "in:\n  script: {file: code/main.sh}");
    project.write("code/main.sh", ". code/helper.sh\necho $answer\n");
    project.write("code/helper.sh", "answer=1\n");
    fails(&project, &["code/helper.sh is not an input", "helper: {file: code/helper.sh}"]);
    project.edit("pipelines/main.yaml", "in:\n", "in:\n      helper: {file: code/helper.sh}\n");
    project.build(&[]);
    project.write("code/helper.sh", "answer=2\n");
    assert_eq!(project.build(&[]).ran(), ["s"]);
    assert_eq!(project.show("s.text"), "2\n");
}

#[test]
fn a_file_added_to_or_taken_from_a_folder_or_glob_rebuilds() {
    for (input, script) in [("{dir: data}", "cat {{ in.a }}/*"), ("{glob: 'data/*.txt'}", "cat {{ in.a }}")] {
        let project = stage(&format!("{script} > {{{{ out.text }}}}"), &format!("in: {{a: {input}}}"));
        project.write("data/b.txt", "b");
        project.build(&[]);
        project.write("data/a c.txt", "a");
        assert_eq!(project.build(&[]).ran(), ["s"]);
        assert_eq!(project.show("s.text"), "ab");
        fs::remove_file(project.path("data/b.txt")).unwrap();
        project.build(&[]);
        assert_eq!(project.show("s.text"), "a");
    }
}

#[test]
fn what_cannot_change_a_result_runs_nothing() {
    let project = stage("printf 'day\\n2020-01-01\\n' > {{ out.t }}", "out: {t: {columns: {day: date}}}");
    project.build(&[]);
    let more = "date}, about: Days, known_at: day, shareable: true}}\n    threads: 2\n    timeout: 60";
    project.edit("pipelines/main.yaml", "date}}}", more);
    project.build(&[]).ran_nothing();
}
