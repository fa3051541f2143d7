//! `watch`.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::CHAIN;
use crate::support::{Project, wait_until};

struct Watch<'a> {
    project: &'a Project,
    child: Child,
    builds: usize,
}

impl<'a> Watch<'a> {
    /// Its log lies among the files that it watches.
    fn start(project: &'a Project, args: &[&str]) -> Self {
        let log = fs::File::create(project.path("pipelines/watch.log")).unwrap();
        let child =
            project.command(&[&["watch"], args].concat()).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        Self { project, child, builds: 0 }
    }

    /// Waits for the next build to end, and gives what was printed for it.
    fn next(&mut self) -> String {
        let builds = || {
            self.project.read("pipelines/watch.log").split("Watching ").map(String::from).collect::<Vec<_>>()
        };
        self.builds += 1;
        wait_until("the next build has ended", || builds().len() > self.builds);
        builds().swap_remove(self.builds - 1)
    }

    /// Saves as editors do, by renaming a new file over the old.
    fn save(&mut self, path: &str, text: &str) -> String {
        self.project.write("swap", text);
        fs::create_dir_all(self.project.path(path).parent().unwrap()).unwrap();
        fs::rename(self.project.path("swap"), self.project.path(path)).unwrap();
        self.next()
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn each_save_builds_once_and_a_broken_pipeline_is_survived() {
    let project = Project::new("stages: [");
    let mut watch = Watch::start(&project, &["--set", "params.label=watched"]);
    assert!(watch.next().contains("not valid YAML"));
    assert!(watch.save("pipelines/main.yaml", CHAIN).contains("there is no file `data/a.txt`"));
    for text in ["one", "two", "six"] {
        assert!(watch.save("data/a.txt", text).contains("data/a.txt changed"));
        assert_eq!(project.show("count.text"), format!("watched\n{}", text.to_uppercase()));
    }
    project.write("data/unread.txt", "");
    assert!(watch.save("pipelines/main.yaml", "stages: [").contains("not valid YAML"));
    watch.save("pipelines/main.yaml", &CHAIN.replace("a-z A-Z", "i o"));
    assert_eq!(project.show("count.text"), "watched\nsox");

    kill_process(Pid::from_child(&watch.child), Signal::INT).unwrap();
    assert!(watch.child.wait().unwrap().success());
    assert_eq!(project.read("pipelines/watch.log").matches("Watching ").count(), 7);
}

#[test]
fn a_glob_over_the_whole_project_sees_new_files_but_not_the_builds_own() {
    let project = Project::new(
        "stages:\n  s: {run: 'cat {{ in.a }} > {{ out.text }}', in: {a: {glob: '**/*.txt'}}, out: {text: {path: all.txt}}}",
    );
    project.write("a.txt", "a");
    let mut watch = Watch::start(&project, &[]);
    watch.next();
    assert!(watch.save("new/deep/b.txt", "b").contains("new/deep/b.txt changed"));
    assert_eq!(project.show("s.text"), "ab");
    fs::remove_file(project.path("a.txt")).unwrap();
    assert!(watch.next().contains("a.txt changed"));
    assert_eq!(project.show("s.text"), "b");
}
