//! Times the booster against LightGBM on simulated panels, on one thread, and checks that they agree.
//!
//! `cargo bench --features lightgbm --bench booster [NAME]` runs the panels whose names contain NAME.
//! Binning is timed apart from the trees, and LightGBM gets the faster of its two histogram layouts.

#[path = "../tests/e2e/models/panels.rs"]
mod panels;

use std::process::ExitCode;
use std::time::Instant;

use panels::{Panel, Shape, largest_difference, on_threads};
use rtml_make::models::booster::binned::Binned;
use rtml_make::models::booster::fit::Fit;
use rtml_make::models::booster::settings::Settings;
use rtml_make::models::booster::simd::Simd;
use rtml_make::models::lightgbm::{self, Dataset, Parameters};

const RATE: f64 = 0.05;

/// Name, rows, features, their shape, and trees.
const PANELS: [(&str, usize, usize, Shape, usize); 8] = [
    ("production", 48_000, 207, Shape::Ranked, 100),
    ("continuous", 48_000, 207, Shape::Normal, 100),
    ("small", 2_890, 17, Shape::Ranked, 1000),
    ("few features", 48_000, 4, Shape::Ranked, 500),
    ("discrete", 48_000, 207, Shape::Discrete, 100),
    ("mostly missing", 48_000, 207, Shape::Missing(0.9), 100),
    ("mostly zero", 48_000, 207, Shape::MostlyZero, 100),
    ("tall", 1_400_000, 17, Shape::Ranked, 40),
];

fn main() -> ExitCode {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!(
        "| Panel | Binning, ms: LightGBM, ours | LightGBM, ms a tree | SIMD | Portable | Largest difference |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut agree = true;
    for (name, rows, width, shape, trees) in PANELS.into_iter().filter(|panel| panel.0.contains(&wanted)) {
        print!("| {name}, {rows} x {width} ");
        agree &= on_threads(1, || compare(&Panel::new(rows, width, &[shape], 1), trees)) < 1e-8;
    }
    if agree { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints the rest of a panel's row, and returns the largest difference between the predictions.
fn compare(panel: &Panel, trees: usize) -> f64 {
    let parameters = |layout: &str| {
        let sample = panel.labels.len().to_string();
        let all = [
            (layout, "true"),
            ("learning_rate", &RATE.to_string()),
            ("enable_bundle", "false"),
            ("bin_construct_sample_cnt", &sample),
        ];
        Parameters::from(all.map(|(name, value)| (name.to_owned(), value.to_owned())))
    };
    let (dataset, their_binning) =
        timed(|| Dataset::new(&panel.features, &panel.labels, &parameters("force_row_wise")).unwrap());
    let [(text, by_row), (_, by_column)] = ["force_row_wise", "force_col_wise"]
        .map(|layout| timed(|| dataset.train(&parameters(layout), trees, &|| true).unwrap()));
    let theirs = by_row.min(by_column);
    let expected = lightgbm::Model::from_text(&text).unwrap().predict(&panel.features).unwrap();

    let settings = Settings { learning_rate: RATE, ..Settings::default() };
    let (binned, our_binning) = timed(|| Binned::new(&panel.features, &settings).unwrap());
    print!("| {their_binning:.0}, {our_binning:.0} | {:.2} ", theirs / trees as f64);
    let mut difference: f64 = 0.0;
    for simd in [Simd::detect(), Simd::Portable] {
        let (model, ours) =
            timed(|| Fit::new(&binned, &panel.labels, &settings, simd).unwrap().grow_to(trees));
        print!("| {:.2} ({:.1}x) ", ours / trees as f64, theirs / ours);
        difference = difference.max(largest_difference(&model.predict(&panel.features).unwrap(), &expected));
    }
    println!("| {difference:.0e} |");
    difference
}

/// The result, and the milliseconds that this thread worked on it.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    // Linux says how long a thread has run, which other programs do not disturb. Yielding updates the figure.
    let run_nanoseconds = || {
        std::thread::yield_now();
        std::fs::read_to_string("/proc/thread-self/schedstat").ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    let (before, started) = (run_nanoseconds(), Instant::now());
    let result = work();
    let nanoseconds = before
        .zip(run_nanoseconds())
        .map_or(started.elapsed().as_nanos() as f64, |(before, after)| after - before);
    (result, nanoseconds / 1e6)
}
