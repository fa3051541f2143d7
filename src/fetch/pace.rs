//! Keeps requests within a publisher's allowance.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

/// So many requests in so long, and when the earlier ones were made.
pub struct Pace {
    requests: usize,
    window: SignedDuration,
    made: Vec<Timestamp>,
}

impl Pace {
    /// `made` are the times of earlier runs' requests, which count too.
    pub fn new((requests, seconds): (usize, i64), mut made: Vec<Timestamp>) -> Self {
        made.sort_unstable();
        Self { requests, window: SignedDuration::from_secs(seconds), made }
    }

    /// How long the next request must wait.
    pub fn wait(&self, now: Timestamp) -> Duration {
        let oldest_that_counts = self.made.iter().rev().nth(self.requests.saturating_sub(1));
        let since = oldest_that_counts.map_or(self.window, |&made| now.duration_since(made));
        (self.window - since.clamp(SignedDuration::ZERO, self.window)).unsigned_abs()
    }

    pub fn count(&mut self, made: Timestamp) {
        self.made.push(made);
    }
}
