//! Says on standard error how a download is going: a bar on a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const LINE_EVERY: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    what: String,
    last_line: Instant,
}

impl Progress {
    pub fn start(what: &str, files: usize) -> Self {
        let style =
            ProgressStyle::with_template("{prefix} {bar:24} {pos}/{len} {wide_msg}").expect("it is valid");
        let bar = ProgressBar::new(files as u64).with_style(style).with_prefix(format!("downloading {what}"));
        if bar.is_hidden() {
            eprintln!("downloading {what}: {}", crate::error::counted(files, "file"));
        }
        Self { bar, what: what.to_owned(), last_line: Instant::now() }
    }

    /// What is happening now.
    pub fn at(&mut self, message: String) {
        if self.bar.is_hidden() && self.last_line.elapsed() >= LINE_EVERY {
            self.last_line = Instant::now();
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            eprintln!("downloading {}: {done} of {all} done; {message}", self.what);
        }
        self.bar.set_message(message);
    }

    pub fn finish_one(&self) {
        self.bar.inc(1);
    }

    /// A line that stays.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| eprintln!("{line}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
