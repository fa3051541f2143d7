//! A shared cache in a folder.

use std::fs;
use std::path::PathBuf;

use super::common::{Background, CHAIN, CHAIN_STAGES, CHAIN_TEXT, SMALL_STUDY, build, digests, untroubled};
use crate::support::{Project, Run};

pub struct Shared(pub Project);

impl Shared {
    pub fn new() -> Self {
        Self(Project::empty())
    }

    /// One that holds all of [`CHAIN`].
    fn filled() -> Self {
        let shared = Self::new();
        assert_eq!(untroubled(shared.build(&Project::new(CHAIN), &[])).ran(), CHAIN_STAGES);
        shared
    }

    fn flag(&self) -> String {
        format!("--remote=file://{}", self.0.root().display())
    }

    pub fn build(&self, project: &Project, args: &[&str]) -> Run {
        Run::of(build(project, args).arg(self.flag())).ok()
    }

    /// The objects in which some text is found.
    pub fn holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
        self.0.files("").into_iter().filter(holds).collect()
    }
}

#[test]
fn a_second_checkout_runs_only_what_is_new() {
    let (shared, second) = (Shared::filled(), Project::new(CHAIN));
    untroubled(shared.build(&second, &[])).says(&["remote: read 3 results"]).ran_nothing();
    assert_eq!(second.show("third.text"), CHAIN_TEXT);
    assert_eq!(shared.build(&second, &["--set=params.suffix=two"]).ran(), ["third"]);
    shared.build(&Project::new(CHAIN), &["--set=params.suffix=two"]).ran_nothing();
}

#[test]
fn a_second_checkout_builds_the_report_and_fetches_only_what_it_reads() {
    let (shared, first, second) = (Shared::new(), Project::init(), Project::init());
    let ran = untroubled(shared.build(&first, &SMALL_STUDY)).ran();
    assert!(ran.iter().any(|node| node.ends_with(".fit")), "{ran:?}");
    untroubled(shared.build(&second, &SMALL_STUDY)).ran_nothing();
    assert_eq!(digests(&second), digests(&first));
    assert_eq!(second.show("report.html"), first.show("report.html"));
    assert!(second.files("cache/v1/blobs").len() < shared.0.files("v1/blobs").len());

    let address = "forecast@model_linear.predictions";
    let before = second.files("cache/v1/blobs").len();
    assert_eq!(second.show(address), first.show(address));
    assert!(second.files("cache/v1/blobs").len() > before, "it was to be fetched when it was shown");
}

#[test]
fn results_made_before_there_was_a_remote_are_published() {
    let (shared, first) = (Shared::new(), Project::new(CHAIN));
    first.build(&[]);
    shared.build(&first, &[]).says(&["published 3 results"]).ran_nothing();
    fs::remove_dir_all(shared.0.path("v1")).unwrap();
    shared.build(&first, &[]).says(&["published 3 results"]);
    shared.build(&Project::new(CHAIN), &[]).ran_nothing();
}

#[test]
fn the_remote_can_be_a_setting_and_is_in_no_key() {
    let shared = Shared::filled();
    let project = Project::new(&format!("{CHAIN}remote: {{url: {}}}\n", shared.0.root().display()));
    project.build(&[]).ran_nothing();
    project.build(&["--set=remote.url=null"]).ran_nothing();
}

#[test]
fn a_reviewer_reads_and_writes_nothing() {
    let shared = Shared::filled();
    let before = shared.0.files("");
    let run = shared.build(&Project::new(CHAIN), &["--set=remote.read_only=true", "--set=params.suffix=two"]);
    assert_eq!(untroubled(run).ran(), ["third"]);
    assert_eq!(shared.0.files(""), before);
}

#[test]
fn a_damaged_object_is_rebuilt_and_mended() {
    let flip = |path: &PathBuf| {
        let mut bytes = fs::read(path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
    };
    let empty = |path: &PathBuf| fs::write(path, "").unwrap();
    let lengthen = |path: &PathBuf| fs::write(path, [fs::read(path).unwrap(), vec![0; 9]].concat()).unwrap();
    for damage in [flip, empty, lengthen] {
        for (kind, text) in [("blob", "first-text\n"), ("result", "echo first-text")] {
            let (shared, second) = (Shared::filled(), Project::new(CHAIN));
            let [object] = &shared.holding(text)[..] else { panic!("there is not just one such {kind}") };
            damage(object);
            assert_eq!(shared.build(&second, &[]).says(&["warning: the remote", "damaged"]).ran(), ["first"]);
            assert_eq!(second.show("first.text"), "first-text\n");
            untroubled(shared.build(&Project::new(CHAIN), &[])).ran_nothing();
        }
    }
}

#[test]
fn a_result_under_another_key_is_not_believed() {
    let (shared, second) = (Shared::filled(), Project::new(CHAIN));
    fs::copy(&shared.holding("echo first-text")[0], &shared.holding("tr a-z")[0]).unwrap();
    assert_eq!(shared.build(&second, &[]).says(&["damaged"]).ran(), ["second"]);
    assert_eq!(second.show("third.text"), CHAIN_TEXT);
}

#[test]
fn a_remote_that_lost_every_blob_costs_one_fresh_start() {
    let (shared, second) = (Shared::filled(), Project::new(CHAIN));
    fs::remove_dir_all(shared.0.path("v1/blobs")).unwrap();
    let run = shared.build(&second, &[]);
    assert_eq!(run.stderr.matches("starting over").count(), 1, "{}", run.stderr);
    assert_eq!(run.ran(), CHAIN_STAGES);
    untroubled(shared.build(&Project::new(CHAIN), &[])).ran_nothing();
}

#[test]
fn a_damaged_local_blob_is_fetched_again() {
    let (shared, project) = (Shared::new(), Project::new(CHAIN));
    shared.build(&project, &[]);
    for blob in project.files("cache/v1/blobs") {
        fs::remove_file(&blob).and_then(|()| fs::write(&blob, "damage")).unwrap();
    }
    assert_eq!(shared.build(&project, &["--set=params.suffix=two"]).ran(), ["third"]);
    assert_eq!(project.show("third.text"), "FIRST-TEXT\ntwo\n");
}

#[test]
fn two_writers_at_once_leave_a_whole_cache() {
    let stage = |n| format!("  s{n}: {{run: 'seq {n}000 > {{{{ out.text }}}}', out: {{text: file}}}}\n");
    let pipeline = format!("stages:\n{}", (1..=20).map(stage).collect::<String>());
    let (shared, writers) = (Shared::new(), [Project::new(&pipeline), Project::new(&pipeline)]);
    let builds = writers.each_ref().map(|writer| Background::start(build(writer, &[]).arg(shared.flag())));
    builds.into_iter().for_each(|build| drop(untroubled(build.finish())));
    assert_eq!(shared.0.files("").len(), 40);
    let reader = Project::new(&pipeline);
    untroubled(shared.build(&reader, &[])).ran_nothing();
    assert_eq!(digests(&reader), digests(&writers[0]));
}

#[test]
fn the_first_writer_wins_and_a_differing_second_is_told() {
    let pipeline = "stages:\n  dice: {run: 'od -N16 -tx1 /dev/urandom > {{ out.text }}', out: {text: file}}";
    let (shared, [first, second, third]) = (Shared::new(), [(); 3].map(|()| Project::new(pipeline)));
    second.build(&[]);
    shared.build(&first, &[]);
    shared.build(&second, &[]).says(&["dice, which is not deterministic"]);
    shared.build(&third, &[]).ran_nothing();
    assert_eq!(third.show("dice.text"), first.show("dice.text"));
}

#[test]
fn a_large_blob_travels_in_pieces() {
    let pipeline = "stages:\n  large: {run: 'seq 1600000 > {{ out.text }}', out: {text: file}}";
    let (shared, first, second) = (Shared::new(), Project::new(pipeline), Project::new(pipeline));
    untroubled(shared.build(&first, &[])).says(&["published 1 result (11."]);
    untroubled(shared.build(&second, &[])).ran_nothing();
    assert!(second.show("large.text") == first.show("large.text"));
}

#[test]
fn a_folder_that_is_not_mounted_costs_a_warning_until_it_is() {
    let project = Project::new(&format!("{CHAIN}remote: {{url: mount/cache}}\n"));
    assert_eq!(
        project.build(&[]).says(&["warning: the remote mount/cache cannot be read"]).ran(),
        CHAIN_STAGES
    );
    fs::create_dir(project.path("mount")).unwrap();
    project.build(&[]).says(&["published 3 results"]).ran_nothing();
}

#[test]
fn a_wrong_url_is_refused_without_repeating_a_secret() {
    let project = Project::new(CHAIN);
    for (url, cause) in [
        ("gopher://bucket", "unknown scheme `gopher`"),
        ("s3://", "names no bucket"),
        ("file://somewhere/cache", "names a host"),
        ("http://127.0.0.1:0/bucket", "remote.endpoint"),
        ("s3://me:hunter2@bucket", "holds credentials"),
        ("", "is empty"),
    ] {
        let run = Run::of(&mut build(&project, &["--offline", "--remote", url])).exits(2).says(&[cause]);
        assert!(!run.stderr.contains("hunter2"));
    }
}
