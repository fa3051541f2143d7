//! The rule `returns`: a user's own monthly returns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inputs::{check_columns, source};
use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature};
use crate::sources::academic::returns::{self, COLUMNS, Unit};
use crate::sources::tabular::Dialect;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Whether a return of 5% is written 0.05 or 5. By default it must be 0.05, and a file that looks otherwise is refused.
    unit: Option<Unit>,
    #[serde(flatten)]
    dialect: Dialect,
}

pub struct Returns;

impl Rule for Returns {
    fn name(&self) -> &'static str {
        "returns"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "Reads monthly total returns from a file, long or wide")
            .input(Port::file("table", "An id, a month and a return; or a month and a column per id"))
            .output(Port::table("returns", &["id", "year", "month", "ret"], "Decimals, by holding year"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { unit, dialect } = node.settings()?;
        let (table, is_simulated) = returns::read(source(node, node.file("table")?)?, &dialect, unit)?;
        if is_simulated {
            node.mark_simulated();
        }
        node.put_table("returns", &table)
    }
}
