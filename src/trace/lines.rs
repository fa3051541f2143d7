//! Trees of text in which equal branches are stored once.

use indexmap::IndexSet;

/// A line's place among its [`Lines`].
pub type LineId = usize;

/// A line, and those under it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub text: String,
    pub below: Vec<LineId>,
}

/// The lines of any number of trees. Each comes after those under it.
#[derive(Default)]
pub struct Lines(IndexSet<Line>);

impl Lines {
    pub fn leaf(&mut self, text: impl Into<String>) -> LineId {
        self.branch(text, Vec::new())
    }

    pub fn branch(&mut self, text: impl Into<String>, below: Vec<LineId>) -> LineId {
        self.0.insert_full(Line { text: text.into(), below }).0
    }

    /// A line with plain lines under it.
    pub fn list(&mut self, text: impl Into<String>, items: Vec<String>) -> LineId {
        let below = items.into_iter().map(|item| self.leaf(item)).collect();
        self.branch(text, below)
    }

    /// Every line, in order of [`LineId`].
    pub fn iter(&self) -> impl Iterator<Item = &Line> {
        self.0.iter()
    }

    /// A heading with a tree under it, for a terminal.
    pub fn draw(&self, heading: &str, top: &[LineId]) -> String {
        let mut out = heading.to_owned();
        self.draw_under(top, "", &mut out);
        out
    }

    fn draw_under(&self, ids: &[LineId], indent: &str, out: &mut String) {
        for (index, &id) in ids.iter().enumerate() {
            let (fork, stem) = if index + 1 == ids.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            let (line, deeper) = (&self.0[id], format!("{indent}{stem}"));
            let text = line.text.trim_end().replace('\n', &format!("\n{deeper}"));
            out.extend(["\n", indent, fork, &text]);
            self.draw_under(&line.below, &deeper, out);
        }
    }
}
