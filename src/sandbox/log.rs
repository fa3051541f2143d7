//! What a command printed, kept to a bounded size and free of secrets.

use std::collections::VecDeque;
use std::path::Path;

/// How much of the start, and of the end, of a long log is kept.
const KEPT: usize = 1 << 20;
const TAIL_LINES: usize = 30;
const TAIL_WIDTH: usize = 400;

#[derive(Default)]
pub struct Log {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
    text: String,
}

impl Log {
    pub fn add(&mut self, bytes: &[u8]) {
        let (start, end) = bytes.split_at(bytes.len().min(KEPT - self.start.len()));
        self.start.extend(start);
        self.end.extend(end);
        let excess = self.end.len().saturating_sub(KEPT);
        self.end.drain(..excess);
        self.left_out += excess;
    }

    /// Ends the log. Paths in `folder` become the project's, and each variable's name stands for its value.
    pub fn finish(&mut self, folder: &Path, mut values: Vec<(&str, String)>) {
        let mut bytes = std::mem::take(&mut self.start);
        if self.left_out > 0 {
            // A cut may fall inside a value, whose halves would not be recognised.
            let margin = values.iter().map(|(_, value)| value.len()).max().unwrap_or(0).min(KEPT);
            bytes.truncate(KEPT - margin);
            self.end.drain(..margin);
            bytes.extend(format!("\n[{} bytes left out]\n", self.left_out + 2 * margin).bytes());
        }
        bytes.extend(self.end.drain(..));
        self.text = String::from_utf8_lossy(&bytes).replace(&format!("{}/", folder.display()), "");
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        for (name, value) in values {
            self.text = self.text.replace(&value, &format!("${{{name}}}"));
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The last lines, indented, each after a line break.
    pub fn tail(&self) -> String {
        let mut lines: Vec<&str> = self.text.lines().rev().take(TAIL_LINES).collect();
        lines.reverse();
        lines.iter().map(|line| format!("\n  | {}", &line[..line.floor_char_boundary(TAIL_WIDTH)])).collect()
    }
}
