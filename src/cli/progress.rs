//! A build's progress on standard error: bars on a terminal, plain lines otherwise.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::output;
use crate::engine::Event;
use crate::record::Outcome;

/// The most running nodes that get a line of their own.
const MAX_LINES: usize = 8;

pub struct Progress {
    bars: Option<Bars>,
    /// The nodes that are running, each with its line if it has one.
    running: HashMap<String, Option<ProgressBar>>,
}

struct Bars {
    all: MultiProgress,
    total: ProgressBar,
    line_style: ProgressStyle,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}

impl Progress {
    pub fn new() -> Self {
        let is_terminal =
            std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let bars = is_terminal.then(|| {
            let all = MultiProgress::new();
            let total = all
                .add(ProgressBar::new(0).with_style(style("[{bar:32.cyan}] {pos}/{len} nodes, {elapsed}")));
            total.enable_steady_tick(Duration::from_millis(200));
            Bars { all, total, line_style: style("  {wide_msg}") }
        });
        Self { bars, running: HashMap::new() }
    }

    pub fn show(&mut self, event: &Event) {
        match *event {
            Event::Planned(nodes) => self.bars.iter().for_each(|bars| bars.total.inc_length(nodes as u64)),
            Event::Started(name) => {
                let line = self.bars.as_ref().filter(|_| self.running.len() < MAX_LINES).map(|bars| {
                    let line = bars.all.add(ProgressBar::no_length().with_style(bars.line_style.clone()));
                    line.set_message(name.to_owned());
                    line
                });
                self.running.insert(name.to_owned(), line);
            }
            Event::Finished(node) => {
                let line = node.and_then(|node| self.running.remove(&node.name));
                match (&self.bars, node) {
                    (Some(bars), _) => {
                        line.flatten().inspect(|line| bars.all.remove(line));
                        bars.total.inc(1);
                    }
                    (None, Some(node)) if line.is_some() && node.outcome == Outcome::Ran => {
                        output::note(format!("ran {} ({:.2} s)", node.name, node.result.seconds));
                    }
                    (None, _) => {}
                }
            }
            Event::Waiting(name) => self.say(format!("waiting for another build to finish {name}")),
            Event::Restarting(error) => {
                self.say(format!("{}; starting over", error.to_string().lines().next().unwrap_or_default()));
                self.running.clear();
                for bars in self.bars.iter() {
                    bars.total.set_position(0);
                    bars.total.set_length(0);
                }
            }
            Event::SetAside(path, aside) => {
                self.say(format!("warning: {path} was edited by hand; your version is now {aside}"))
            }
        }
    }

    fn say(&self, text: String) {
        match &self.bars {
            Some(bars) => bars.all.suspend(|| output::note(text)),
            None => output::note(text),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.running
            .values()
            .flatten()
            .chain(self.bars.iter().map(|bars| &bars.total))
            .for_each(ProgressBar::finish_and_clear);
    }
}
