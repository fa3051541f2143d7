//! A project on a small file system that fills up. Mounting it needs root.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Project, Run};

const PAGE: u64 = 4096;
const PIPELINE: &str = "params: {round: 0}
stages:
  numbers:
    run: (echo n; seq {{ params.round }} 1500) > {{ out.table }}
    out: {table: table}
  copied:
    run: echo copying; mkdir {{ out.all }}; cp {{ in.table }} {{ in.note }} {{ out.all }}
    in: {table: numbers.table, note: {file: note.txt}}
    out: {all: dir}
  counted:
    run: cat {{ in.all }}/* > both; wc -l < both > {{ out.lines }}
    in: {all: copied.all}
    out: {lines: file}
";

struct Mount(PathBuf);

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
fn a_disk_that_fills_at_any_point_loses_nothing() {
    let project = Project::empty();
    Run::of(Command::new("mount").args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(project.root())).ok();
    let _mount = Mount(project.root().to_owned());
    project.write("pipelines/main.yaml", PIPELINE);
    project.write("note.txt", "note\n");
    project.build(&[]);

    let mut failures = 0;
    for free_pages in 0.. {
        let free = rustix::fs::statvfs(project.root()).map(|disk| disk.f_bavail * disk.f_frsize).unwrap();
        project.write("filler", vec![1; (free - free_pages * PAGE) as usize]);
        let set = format!("params.round={}", free_pages + 1);
        let cramped = project.run(&["build", "--set", &set]);
        fs::remove_file(project.path("filler")).unwrap();
        let had_room = cramped.status == Some(0);
        if !had_room {
            let cramped = cramped.exits(1);
            // A shell's own commands call it an I/O error.
            assert!(
                ["No space left", "I/O error"].iter().any(|words| cramped.stderr.contains(words)),
                "{cramped:?}"
            );
            failures += 1;
        }
        project.build(&["--set", &set]);
        let lines = (1502 - free_pages).to_string();
        assert_eq!(project.show("counted.lines").trim(), lines);
        assert_eq!(project.read("artifacts/counted/lines").trim(), lines);
        if had_room {
            break;
        }
    }
    assert!(failures > 5);
    project.run(&["verify"]).ok();
    project.build(&[]).ran_nothing();
}
