//! What a command can and cannot reach.

use std::os::unix::fs::PermissionsExt;

use super::{fails, stage};
use crate::support::Project;

#[test]
fn the_scratch_folder_holds_only_the_inputs_at_their_usual_paths() {
    let project = Project::new(
        "stages:
  made:
    run: mkdir {{ out.d }}; echo x > {{ out.d }}/x; echo y > {{ out.f }}
    out: {d: dir, f: {path: deep/f.txt}}
  s:
    run: list=$(find . -type f | LC_ALL=C sort); echo \"$list\" {{ in.code }} {{ in.data }} > {{ out.data }}
    in: {code: {dir: src}, notes: {glob: 'data/*.md'}, data: made.f, folder: made.d}
    out: {data: file}
",
    );
    for path in ["src/lib/a.py", "data/b.md", "data/c.csv", "other.txt"] {
        project.write(path, "");
    }
    project.build(&[]);
    assert_eq!(project.show("s.data"), "./data.txt\n./data/b.md\n./folder/x\n./src/lib/a.py src data.txt\n");
}

#[test]
fn nothing_of_one_command_is_left_for_the_next() {
    let litter = "mkdir -p made/deep; touch made/deep/a .hidden; ln -s / link";
    let stages = [
        ("{file: x/y/a}", "touch x/y/b; chmod 555 x", ". ./x ./x/y ./x/y/a"),
        ("{file: x/y/a}", litter, ". ./x ./x/y ./x/y/a"),
        ("{file: x/b}", litter, ". ./x ./x/b"),
        ("s0.text", "true", ". ./x"),
        ("{file: x/b}", "rm -r x; touch x", ". ./x ./x/b"),
        ("null", "true", "."),
    ];
    let stage = |(index, (input, then, _)): (usize, &(&str, &str, &str))| {
        let run = format!("all=$(find . | LC_ALL=C sort); {then}; echo $all > {{{{ out.text }}}}");
        format!("  s{index}: {{run: '{run}', in: {{x: {input}}}, out: {{text: file}}}}\n")
    };
    let project =
        Project::new(&format!("stages:\n{}", String::from_iter(stages.iter().enumerate().map(stage))));
    project.write("x/y/a", "");
    project.write("x/b", "");
    project.build(&["-j", "1"]);
    for (index, (.., seen)) in stages.iter().enumerate() {
        assert_eq!(project.show(&format!("s{index}.text")).trim(), *seen);
    }
}

#[test]
fn an_undeclared_read_fails_with_advice_even_where_the_shell_hides_it() {
    for script in ["cat 'data/my b.txt'", "cat 'data/my b.txt' | sort", "echo $(cat 'data/my b.txt')"] {
        let project = stage(&format!("{script} > {{{{ out.text }}}}"), "");
        project.write("data/my b.txt", "b");
        fails(&project, &["data/my b.txt is not an input", "my_b: {file: \"data/my b.txt\"}"]);
    }
}

#[test]
fn a_complaint_about_a_file_that_is_nowhere_is_no_failure() {
    stage("cat optional.txt || true\necho done > {{ out.text }}", "").build(&[]);
}

#[test]
fn a_script_keeps_its_right_to_run() {
    let project = stage("true; {{ in.script }} > {{ out.text }}", "in: {script: {file: go.sh}}");
    project.write("go.sh", "#!/bin/sh\necho ran\n");
    std::fs::set_permissions(project.path("go.sh"), std::fs::Permissions::from_mode(0o755)).unwrap();
    project.build(&[]);
    assert_eq!(project.show("s.text"), "ran\n");
}

#[test]
fn a_command_cannot_damage_its_inputs() {
    for size in [1, 5 << 20] {
        let project = Project::new(&format!(
            "stages:
  made:
    run: head -c {size} /dev/zero > {{{{ out.zeros }}}}
    out: {{zeros: file}}
  vandal:
    run: for f in {{{{ in.a }}}} {{{{ in.b }}}}; do (echo x >> $f) || true; (echo > $f) || true; rm $f; done
    in: {{a: {{file: a.txt}}, b: made.zeros}}
"
        ));
        project.write("a.txt", "a".repeat(size));
        project.build(&[]);
        assert!(project.read("a.txt") == "a".repeat(size));
        assert!(project.show("made.zeros") == "\0".repeat(size));
        project.build(&[]).ran_nothing();
    }
}

#[test]
fn an_input_passed_on_by_link_or_move_is_stored_as_its_bytes() {
    for (size, how) in [(1, "ln -s"), (5 << 20, "ln -s"), (5 << 20, "mv")] {
        let project = stage(&format!("{how} {{{{ in.a }}}} {{{{ out.text }}}}"), "in: {a: {file: a.txt}}");
        project.write("a.txt", "a".repeat(size));
        project.build(&[]);
        assert!(project.read("a.txt") == "a".repeat(size));
        project.write("a.txt", "b");
        assert!(project.show("s.text") == "a".repeat(size));
    }
}

#[test]
fn an_output_cannot_be_a_link_to_an_undeclared_file() {
    let outside = Project::empty();
    outside.write("b.txt", "b");
    let project = stage(&format!("ln -s {} {{{{ out.text }}}}", outside.path("b.txt").display()), "");
    fails(&project, &["output `text` is a link"]);
}

#[cfg(target_os = "linux")]
mod with_landlock {
    use super::*;
    use crate::support::Run;

    #[test]
    fn an_absolute_path_is_readable_only_if_declared() {
        let (project, outside) = (stage("cat SOURCE > {{ out.text }}", ""), Project::empty());
        let pipeline = project.read("pipelines/main.yaml");
        for owner in [&project, &outside] {
            owner.write("b.txt", "b");
            let path = owner.path("b.txt").display().to_string();
            project.write("pipelines/main.yaml", pipeline.replace("SOURCE", &path));
            fails(&project, &["b.txt is not an input"]);
            project.edit(
                "pipelines/main.yaml",
                "    out:",
                &format!("    in: {{b: {{file: {path}}}}}\n    out:"),
            );
            project.build(&[]);
            assert_eq!(project.show("s.text"), "b");
        }
        assert_eq!(project.manifest()["graph"]["nodes"][0]["result"]["notes"]["isolation"], "landlock");
    }

    #[test]
    fn nothing_outside_the_scratch_folder_can_be_written() {
        for action in
            ["echo x > ROOT/new.txt", "echo x > ROOT/a.txt", "rm ROOT/a.txt", "mkdir ROOT/cache/new"]
        {
            let project = stage(action, "in: {a: {file: a.txt}}");
            project.edit("pipelines/main.yaml", "ROOT", project.root().to_str().unwrap());
            project.write("a.txt", "a");
            fails(&project, &["write only in"]);
            assert_eq!(project.read("a.txt"), "a");
            assert!(!project.path("new.txt").exists() && !project.path("cache/new").exists());
        }
    }

    #[test]
    fn a_tool_is_readable_once_it_is_listed_or_on_the_path() {
        let tool = Project::empty();
        tool.write("lib/greeting", "hello");
        tool.write("bin/greet", "");
        let script = format!("cat {} > {{{{ out.text }}}}", tool.path("lib/greeting").display());
        fails(&stage(&script, ""), &["`tools:`"]);
        stage(&script, &format!("tools: [{}]", tool.root().display())).build(&[]);
        let path = format!("{}:/usr/bin:/bin", tool.path("bin").display());
        Run::of(stage(&script, "").command(&["build"]).env("PATH", path)).ok();
    }

    #[test]
    fn a_project_inside_a_tools_folder_stays_hidden() {
        let outer = Project::empty();
        let (root, data) = (outer.root().display(), outer.path("study/b.txt"));
        let pipeline =
            format!("stages:\n  s:\n    run: cat {root}/tool {}\n    tools: [{root}]\n", data.display());
        outer.write("study/pipelines/main.yaml", pipeline);
        outer.write("study/b.txt", "b");
        outer.write("tool", "the tool was read\n");
        outer.run(&["-C", "study", "build"]).exits(1).says(&["the tool was read", "b.txt is not an input"]);
    }
}
