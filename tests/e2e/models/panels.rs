//! Seeded, simulated training sets of the shapes that trouble a booster.

// Both tiers of tests and the benchmark each use their own part of this.
#![allow(dead_code)]

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{StandardNormal, StudentT};
use rtml_make::models::booster::binned::Binned;
use rtml_make::models::booster::fit::Fit;
use rtml_make::models::booster::model::Model;
use rtml_make::models::booster::settings::Settings;
use rtml_make::models::booster::simd::Simd;
use rtml_make::models::features::{Features, Result};

pub struct Panel {
    pub features: Matrix,
    pub labels: Vec<f64>,
}

/// How a feature's values are drawn.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Uniform on -1 to 1, with up to half of the values 0: ranks whose gaps were filled.
    Ranked,
    Normal,
    Negative,
    /// Whole numbers from -3 to 3.
    Discrete,
    Binary,
    /// A few hundred values, some of them heavy.
    Lumpy,
    Constant,
    MostlyZero,
    /// Normal, with this share missing.
    Missing(f64),
    /// The feature before it again.
    Copy,
}

pub const COMPLETE: &[Shape] = &[
    Shape::Normal,
    Shape::Discrete,
    Shape::MostlyZero,
    Shape::Ranked,
    Shape::Copy,
    Shape::Constant,
    Shape::Negative,
    Shape::Binary,
    Shape::Lumpy,
];
pub const GAPPY: &[Shape] = &[
    Shape::Missing(0.1),
    Shape::Discrete,
    Shape::Missing(0.9),
    Shape::Missing(0.5),
    Shape::Missing(1.0),
    Shape::Lumpy,
];

impl Panel {
    /// Features that cycle through `shapes`. The label is a weak function of the first few, under heavy-tailed noise.
    pub fn new(rows: usize, width: usize, shapes: &[Shape], seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for &shape in shapes.iter().cycle().take(width) {
            let zeros = random.random_range(0.0..0.5);
            let mut draw = |row: usize| {
                let (normal, chance): (f64, f64) = (random.sample(StandardNormal), random.random());
                match shape {
                    Shape::Ranked if chance < zeros => 0.0,
                    Shape::Ranked => random.random_range(-1.0..1.0),
                    Shape::Normal => normal,
                    Shape::Negative => -normal.exp(),
                    Shape::Discrete => (chance * 7.0).floor() - 3.0,
                    Shape::Binary => chance.round(),
                    Shape::Lumpy if chance < 0.3 => (normal * 2.0).round() * 25.0,
                    Shape::Lumpy => (normal * 90.0).round(),
                    Shape::Constant => 1.5,
                    Shape::MostlyZero if chance < 0.9 => 0.0,
                    Shape::Missing(share) if chance < share => f64::NAN,
                    Shape::MostlyZero | Shape::Missing(_) => normal,
                    Shape::Copy => columns[columns.len() - 1][row],
                }
            };
            let column = (0..rows).map(&mut draw).collect();
            columns.push(column);
        }
        let noise = StudentT::new(5.0).unwrap();
        let label = |row: usize| {
            let effect =
                |column: &Vec<f64>| if column[row].is_nan() { 0.5 } else { column[row].clamp(-1.0, 1.0) };
            let first = || columns.iter().take(10).map(effect);
            0.02 * first().sum::<f64>() + 0.05 * first().take(2).product::<f64>() + 0.4 * random.sample(noise)
        };
        let labels = (0..rows).map(label).collect();
        Self { features: matrix(columns), labels }
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        self.features.columns.iter().map(|column| column[row]).collect()
    }

    /// The same features with other labels.
    pub fn relabelled(mut self, label: impl Fn(&[f64], f64) -> f64) -> Self {
        self.labels = (0..self.labels.len()).map(|row| label(&self.row(row), self.labels[row])).collect();
        self
    }

    pub fn boost(&self, settings: &Settings, trees: usize, simd: Simd) -> Model {
        let binned = Binned::new(&self.features, settings).unwrap();
        Fit::new(&binned, &self.labels, settings, simd).unwrap().grow_to(trees)
    }
}

/// Features held in memory, as one part.
pub struct Matrix {
    pub names: Vec<String>,
    pub columns: Vec<Vec<f64>>,
}

impl Features for Matrix {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn parts(&self) -> Vec<usize> {
        vec![self.columns.first().map_or(0, Vec::len)]
    }

    fn read(&self, _part: usize, feature: usize, out: &mut Vec<f64>) -> Result<()> {
        out.extend_from_slice(&self.columns[feature]);
        Ok(())
    }
}

pub fn matrix(columns: Vec<Vec<f64>>) -> Matrix {
    Matrix { names: (0..columns.len()).map(|feature| format!("x{feature}")).collect(), columns }
}

pub fn largest_difference(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
