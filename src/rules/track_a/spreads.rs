//! The rule `effective_spreads`: what it cost to trade each stock in each month.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature, Status};
use crate::rules::own_data::inputs::{check_columns, optional_source};
use crate::sources::academic::spreads::{self, COLUMNS, Unit};
use crate::sources::tabular::Dialect;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// What the spreads measure. It is known for the columns `tcost` and `espread_pct_mean`.
    unit: Option<Unit>,
    #[serde(flatten)]
    dialect: Dialect,
}

pub struct EffectiveSpreads;

impl Rule for EffectiveSpreads {
    fn name(&self) -> &'static str {
        "effective_spreads"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "Reads Chen and Velikov's effective spreads")
            .input(Port::file("file", "A permno, a month and a spread").optional())
            .output(Port::table("table", &["id", "month", "half_spread"], "Half spreads, as decimals"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { unit, dialect } = node.settings()?;
        let Some(source) = optional_source(node, "file")? else {
            node.set_status(Status::Skipped("there is no file of effective spreads".to_owned()));
            return Ok(());
        };
        let (table, is_simulated) = spreads::read(source, &dialect, unit)?;
        if is_simulated {
            node.mark_simulated();
        }
        node.put_table("table", &table)
    }
}
