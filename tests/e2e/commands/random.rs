//! Random graphs, edited, broken and killed at random, always end where a clean build does.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::{finish, start_build};
use crate::support::Project;

const SOURCES: usize = 3;

/// A stage that joins its inputs and its word. One that `forgets` keeps only its word, so that changes stop there.
#[derive(Clone)]
struct Stage {
    sources: Vec<usize>,
    upstream: Vec<usize>,
    word: u32,
    forgets: bool,
    fails: bool,
}

struct Study {
    project: Project,
    sources: [u32; SOURCES],
    stages: Vec<Stage>,
    random: ChaCha8Rng,
}

impl Study {
    fn new(seed: u64, stages: usize) -> Self {
        let random = ChaCha8Rng::seed_from_u64(seed);
        let mut study = Self { project: Project::empty(), sources: [0; SOURCES], stages: Vec::new(), random };
        for index in 0..stages {
            let stage = study.random_stage(index);
            study.stages.push(stage);
        }
        study.write(&study.project);
        study
    }

    fn random_stage(&mut self, index: usize) -> Stage {
        let mut some_of =
            |count: usize| (0..count).filter(|_| self.random.random_range(0..count) < 2).take(3).collect();
        let (sources, upstream) = (some_of(SOURCES), some_of(index));
        Stage {
            sources,
            upstream,
            word: self.random.random_range(0..3),
            forgets: self.random.random_bool(0.2),
            fails: false,
        }
    }

    /// Writes only the files that differ, as an editor would.
    fn write(&self, project: &Project) {
        let mut pipeline = "stages:\n".to_owned();
        for (index, stage) in self.stages.iter().enumerate() {
            let sources = stage.sources.iter().map(|source| format!("{{file: data/{source}}}"));
            let inputs: Vec<String> =
                sources.chain(stage.upstream.iter().map(|up| format!("s{up}.text"))).collect();
            let joined = if stage.forgets { "" } else { "; cat {{ in.all }} /dev/null | cksum" };
            let end = if stage.fails { "; exit 1" } else { "" };
            pipeline +=
                &format!("  s{index}:\n    run: (echo {}{joined}) > {{{{ out.text }}}}{end}\n", stage.word);
            pipeline += &format!("    in: {{all: [{}]}}\n    out: {{text: file}}\n", inputs.join(", "));
        }
        let sources = self
            .sources
            .iter()
            .enumerate()
            .map(|(index, value)| (format!("data/{index}"), format!("{value:09}")));
        for (path, text) in sources.chain([("pipelines/main.yaml".to_owned(), pipeline)]) {
            if fs::read_to_string(project.path(&path)).ok().as_ref() != Some(&text) {
                project.write(&path, text);
            }
        }
    }

    fn edit(&mut self) {
        let index = self.random.random_range(0..self.stages.len());
        match self.random.random_range(0..7) {
            0 | 1 => self.sources[index % SOURCES] = self.random.random_range(0..3),
            2 => self.stages[index] = self.random_stage(index),
            3 => {
                let stage = self.random_stage(self.stages.len());
                self.stages.push(stage);
            }
            4 if self.stages.len() > 2 => drop(self.stages.pop()),
            5 => self.damage("cache"),
            _ => {
                self.stages[index].fails = true;
                self.write(&self.project);
                self.project.run(&["build", "--keep-going"]).exits(1);
                self.stages[index].fails = false;
            }
        }
        self.write(&self.project);
    }

    fn damage(&mut self, folder: &str) {
        let files = self.project.files(folder);
        if let Some(victim) = files.get(self.random.random_range(0..=files.len())) {
            fs::remove_file(victim).unwrap();
            if self.random.random_bool(0.5) {
                fs::write(victim, "damaged").unwrap();
            }
        }
    }

    /// Kills a build at a random moment within `span`. Gives whether it was still running then.
    fn kill_a_build(&mut self, span: Duration) -> bool {
        let mut build = start_build(&self.project, &[]);
        std::thread::sleep(span.mul_f64(self.random.random()));
        build.kill().unwrap();
        let run = finish(build);
        assert!(matches!(run.status, None | Some(0)), "{run:?}");
        run.status.is_none()
    }

    /// Builds, and compares every artifact with a clean build's. Gives the time that the clean one took.
    fn assert_equals_a_clean_build(&self, context: &str) -> Duration {
        let clean = Project::empty();
        self.write(&clean);
        let started = Instant::now();
        clean.build(&[]);
        let taken = started.elapsed();
        self.project.build(&[]);
        assert_eq!(artifacts(&clean).len(), self.stages.len());
        assert_eq!(artifacts(&self.project), artifacts(&clean), "{context}");
        self.project.build(&[]).ran_nothing();
        taken
    }
}

fn artifacts(project: &Project) -> BTreeMap<String, String> {
    let files = project.files("artifacts").into_iter();
    let named = files.map(|path| path.strip_prefix(project.root()).unwrap().display().to_string());
    named.filter(|path| !path.contains("/.")).map(|path| (path.clone(), project.read(&path))).collect()
}

#[test]
fn an_incremental_build_equals_a_clean_one() {
    let seeds = std::env::var("RTML_TEST_SEEDS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut study = Study::new(seed, 6);
        let mut span = Duration::ZERO;
        for round in 0..8 {
            for _ in 0..study.random.random_range(1..4) {
                study.edit();
                match study.random.random_range(0..5) {
                    0 => drop(study.kill_a_build(span)),
                    1 => drop(study.project.build(&["s1"])),
                    2 => drop(study.project.run(&["gc", "--keep", "1"]).ok()),
                    _ => {}
                }
            }
            span = study.assert_equals_a_clean_build(&format!("seed {seed}, round {round}"));
        }
    }
}

#[test]
fn two_hundred_kills_lose_nothing_and_leave_a_sound_store() {
    let mut study = Study::new(1, 10);
    let mut span = study.assert_equals_a_clean_build("at first");
    let mut kills = 0;
    while kills < 200 {
        study.sources = study.random.random();
        study.write(&study.project);
        if !study.kill_a_build(span) {
            span = span.mul_f64(0.9);
            continue;
        }
        kills += 1;
        if kills % 20 == 0 {
            span = study.assert_equals_a_clean_build(&format!("after {kills} kills"));
        }
    }
    study.project.run(&["verify"]).ok();
    study.sources = [0; SOURCES];
    study.write(&study.project);
    study.project.build(&[]).ran_nothing();
}

#[test]
fn four_builds_at_once_run_each_node_once() {
    for seed in 0..4 {
        let study = Study::new(seed, 30);
        let builds: Vec<_> = (0..4).map(|_| start_build(&study.project, &[])).collect();
        let ran: usize = builds.into_iter().map(|build| finish(build).ok().ran().len()).sum();
        let alone = Project::empty();
        study.write(&alone);
        assert_eq!(ran, alone.build(&[]).ran().len());
        study.assert_equals_a_clean_build(&format!("seed {seed}"));
        study.project.run(&["verify"]).ok();
    }
}
