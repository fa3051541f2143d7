//! Seeded random draws. Each company has its own stream and draws from it in order of time, so neither
//! more companies nor more years change what came before.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub struct Draws(Xoshiro256PlusPlus);

impl Draws {
    pub fn new(seed: u64, stream: u64) -> Self {
        let key = blake3::hash([seed, stream].map(u64::to_le_bytes).as_flattened());
        Self(Xoshiro256PlusPlus::from_seed(*key.as_bytes()))
    }

    pub fn normal(&mut self, mean: f64, sd: f64) -> f64 {
        mean + sd * self.0.sample::<f64, _>(StandardNormal)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random::<f64>() < probability
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.between(0.0, choices.len() as f64) as usize]
    }
}
