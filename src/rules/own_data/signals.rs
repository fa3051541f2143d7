//! The rule `signals`: a user's own panel of signals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inputs::{check_columns, source};
use super::yearly;
use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature};
use crate::sources::academic::signal_file::{self, COLUMNS, ID, SignalFile};
use crate::sources::tabular::Dialect;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Columns of a wide file, or signals of a long one, to leave out.
    ignore: Vec<String>,
    #[serde(flatten)]
    dialect: Dialect,
}

pub struct Signals;

impl Rule for Signals {
    fn name(&self) -> &'static str {
        "signals"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "Reads signals from a file: wide or long, yearly or monthly")
            .input(Port::file(
                "table",
                "An id, a year or month, and a column per signal or `signal` and `value`",
            ))
            .output(
                Port::table("signals", &["id", "year"], "A column for each signal, as of June")
                    .more_columns(),
            )
            .output(Port::metrics("metrics", "How many rows, signals and years were read"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { ignore, dialect } = node.settings()?;
        let sheet = signal_file::open(source(node, node.file("table")?)?, &dialect, ID)?;
        let spill = yearly::spill(node)?;
        let metrics = yearly::put_signals(node, &[SignalFile::read(sheet, ID, &ignore, &spill)?])?;
        node.put_metrics("metrics", &metrics)
    }
}
