//! Pipelines past the stated limits are refused in little memory, and mangled ones never crash the loader.

use std::process::Command;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rtml_make::error::Error;
use rtml_make::record::Recipe;
use rtml_make::spec::Pipeline;

use crate::support::{BINARY, Project, Run, checkout};

/// Builds with 1 GB of address space and a few seconds of processor time, past which the system kills it.
fn refused_under_caps(pipeline: &str, message: &str) {
    let project = Project::new(pipeline);
    let capped = "ulimit -v 1000000; ulimit -t 5; exec \"$0\" build -j 1";
    Run::of(Command::new("sh").args(["-c", capped, BINARY]).current_dir(project.root()))
        .exits(2)
        .says(&[message]);
}

#[test]
fn past_each_limit_a_pipeline_is_refused() {
    let stage = "stages:\n  a: {run: 'true'}\n";
    let tenfold = |item: &dyn Fn(usize) -> String| -> String {
        (1..12).map(|n| format!("  p{n}: &p{n} [{}]\n", vec![item(n - 1); 10].join(", "))).collect()
    };
    let doubled: String =
        (1..30).map(|n| format!("  p{n}: '{{{{ params.p{0} }}}}{{{{ params.p{0} }}}}'\n", n - 1)).collect();
    for (pipeline, message) in [
        (format!("{stage}{}", "# padding\n".repeat(3_400_000)), "limit of 32 MiB"),
        (
            format!("{stage}params:\n  p: {}{}\n", "[".repeat(100), "]".repeat(100)),
            "nested more than 32 deep",
        ),
        (
            format!("{stage}params:\n  p0: &p0 x\n{}", tenfold(&|n| format!("*p{n}"))),
            "aliases expand to more than",
        ),
        (
            format!("{stage}params:\n  p0: x\n{}", tenfold(&|n| format!("'{{{{ params.p{n} }}}}'"))),
            "expands to more than",
        ),
        (format!("{stage}params:\n  p0: x\n{doubled}"), "expands to more than"),
        (
            "stages:\n  a: {run: 'true', for_each: {x: {count: 1000}, y: {count: 1000}}}\n".into(),
            "fans out past",
        ),
        (format!("{stage}variants:\n  v: {{for_each: {{x: {{count: 100000}}}}}}\n"), "fans out past"),
    ] {
        refused_under_caps(&pipeline, message);
    }
}

#[test]
fn a_mangled_pipeline_loads_or_is_refused_as_a_mistake() {
    const PIECES: [&str; 22] = [
        "{{",
        "}}",
        "{",
        "}",
        "[",
        "]",
        ": ",
        "- ",
        "&a ",
        "*a",
        "<<: ",
        "null",
        "\n",
        "  ",
        "é",
        "\"",
        "'",
        "---\n",
        "{{ params.seed }}",
        "for_each: [1, 2]\n",
        "99999999999999999999",
        "stage:",
    ];
    let rounds = std::env::var("RTML_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let (root, catalog) = (checkout(""), rtml_make::rules::catalog());
    let seed = "\
params: {seed: 1, data: 'stage:market.files', words: [a, b]}
stages:
  market: {rule: simulated_market, with: {companies: 30, seed: '{{ params.seed }}'}}
  universe:
    rule: universe
    in:
      companies: {file: '{{ params.data }}/universe.csv'}
      filings: {dir: '{{ params.data }}/sec/companyfacts', licensed: true}
  word:
    for_each: {w: '{{ params.words }}'}
    run: echo {{ each.w }} {{ in.all }} > {{ out.text }}
    in: {all: {variants: universe.companies}}
    out: {text: file}
  last: {run: 'cat {{ in.words }}', in: {words: [word.text, 'word[a].text']}, threads: 2}
variants:
  small: {market.companies: 20}
accept: {market.x: {min: 1}}
";
    let (mut random, mut loaded) = (ChaCha8Rng::seed_from_u64(7), 0);
    for round in 0..rounds {
        let mut text = seed.to_owned();
        for _ in 0..if round == 0 { 0 } else { random.random_range(1..4) } {
            let start = text.floor_char_boundary(random.random_range(0..text.len()));
            let end = text.floor_char_boundary(start + random.random_range(0..12));
            let copied = seed[..random.random_range(0..seed.len())].rsplit([' ', '\n']).next().unwrap();
            text.replace_range(
                start..end,
                PIECES.get(random.random_range(0..2 * PIECES.len())).unwrap_or(&copied),
            );
        }
        let recipe = Recipe {
            pipeline: "p.yaml".into(),
            files: [("p.yaml".into(), text.clone())].into(),
            ..Recipe::default()
        };
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            Pipeline::load(&root, &recipe, &catalog)
        })) {
            Ok(Ok(_)) => loaded += 1,
            Ok(Err(Error::Mistakes(_))) if round > 0 => {}
            other => panic!("{:?} on:\n{text}", other.map(|loaded| loaded.map(drop))),
        }
    }
    assert!(loaded > 1 && loaded < rounds / 2, "{loaded} of {rounds} loaded");
}
