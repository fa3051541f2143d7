//! Seeded damage to a sound file, for every parser's fuzzing.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const PIECES: &str = ", ; \" \n \r \0 . - / : % [ } < 0 e999 1e999 inf NA NaN null Jan é \u{2212} 9999-12-31 \
                      99999999999999999999 9223372036854775807 -9223372036854775808";

/// So many damaged copies of `sound`, or as many as `RTML_FUZZ_ROUNDS` says.
pub fn damaged_copies(sound: &[u8], rounds: usize) -> impl Iterator<Item = Vec<u8>> {
    let rounds = std::env::var("RTML_FUZZ_ROUNDS").map_or(rounds, |rounds| rounds.parse().unwrap());
    let pieces: Vec<&str> = PIECES.split(' ').collect();
    let mut draws = Xoshiro256PlusPlus::seed_from_u64(sound.len() as u64);
    std::iter::repeat_with(move || {
        let mut bytes = sound.to_vec();
        for _ in 0..draws.random_range(1..=3) {
            // Headers and metadata are at the two ends.
            let near = draws.random_range(0..=bytes.len().min(400));
            let at =
                [near, bytes.len() - near, draws.random_range(0..=bytes.len())][draws.random_range(0..3)];
            let word = bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            let end = bytes.len().min(at + if draws.random() { word } else { draws.random_range(0..8) });
            match draws.random_range(0..12) {
                0 => bytes.truncate(at),
                1 => bytes.extend_from_within(at..),
                2 => bytes.insert(at, draws.random()),
                3 => drop(bytes.drain(at..end)),
                4..8 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = draws.random()),
                _ => drop(bytes.splice(at..end, pieces[draws.random_range(0..pieces.len())].bytes())),
            }
        }
        bytes
    })
    .take(rounds)
}
