//! The gate that a run must pass before it is published. It fails closed: every check runs, and one that
//! cannot finish refuses.

mod files;
mod results;

use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::record::{Blobs, Graph, Manifest};

/// What the checks look at.
pub struct Evidence<'a> {
    pub root: &'a Path,
    pub blobs: &'a dyn Blobs,
    /// The run to be judged.
    pub run: &'a Manifest,
    /// What a build would find now, without running anything; or why that cannot be told.
    pub now: Result<&'a Graph, String>,
}

impl Evidence<'_> {
    /// The graph whose parameters, decisions and bands bind the run: those in force today, if they can be read.
    fn terms(&self) -> &Graph {
        self.now.as_ref().unwrap_or(&&self.run.graph)
    }
}

/// One check, and its reasons to refuse.
#[derive(Serialize)]
pub struct Verdict {
    pub check: &'static str,
    /// What holds if there is no reason.
    pub requires: &'static str,
    pub reasons: Vec<String>,
}

type Check = fn(&Evidence) -> Result<Vec<String>>;

const CHECKS: [(&str, &str, Check); 9] = [
    ("data", "no input is simulated or a fixture", files::real_data),
    ("sources", "every source file has its recorded digest", files::sources),
    ("freshness", "the run succeeded, and a build would change nothing", files::freshness),
    ("artifacts", "every artifact is there as it was built", files::artifacts),
    ("text", "the report holds no placeholder", results::text),
    ("scope", "the scope is one that can be claimed", results::scope),
    ("headline", "the headline was computed", results::headline),
    ("decisions", "no setting departs from the decision log", results::decisions),
    ("bands", "every result with an acceptance band lies inside it", results::bands),
];

/// Runs every check.
pub fn judge(evidence: &Evidence) -> Vec<Verdict> {
    let verdict = |(check, requires, run): (_, _, Check)| {
        let reasons =
            run(evidence).unwrap_or_else(|error| vec![format!("the check could not finish: {error}")]);
        Verdict { check, requires, reasons }
    };
    CHECKS.map(verdict).into()
}
