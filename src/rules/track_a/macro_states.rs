//! The rule `macro_states`: the monthly series by which the sample is split into sub-periods.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::record::{Context, Port, Rule, Signature, Status};
use crate::rules::own_data::inputs::{optional_source, without_settings};
use crate::sources::academic::macro_states::{fred, liquidity, sentiment};
use crate::table::Table;

/// Each series' port, in order of name.
const SERIES: [(&str, &str); 4] = [
    ("liquidity", "Pastor and Stambaugh's liquidity"),
    ("recession", "FRED's USREC"),
    ("sentiment", "Baker and Wurgler's sentiment"),
    ("vix", "FRED's VIXCLS"),
];

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Whether to take the sentiment index that is orthogonal to the business cycle.
    orthogonal_sentiment: bool,
}

pub struct MacroStates;

impl Rule for MacroStates {
    fn name(&self) -> &'static str {
        "macro_states"
    }

    fn signature(&self) -> Signature {
        let states = Port::table("states", &["month", "series", "value"], "The VIX is a month's mean close");
        let signature =
            Signature::new::<Settings>(file!(), "Reads recessions, the VIX, sentiment and liquidity");
        SERIES.iter().fold(signature.output(states.shareable()), |all, (port, about)| {
            all.input(Port::file(port, about).optional())
        })
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Settings { orthogonal_sentiment } = node.settings()?;
        let (mut states, mut lacking) = (Table::new(), Vec::new());
        for (port, _) in SERIES {
            let Some(source) = optional_source(node, port)? else {
                lacking.push(port);
                continue;
            };
            let series = match port {
                "liquidity" => liquidity(source),
                "recession" => fred(source, "USREC"),
                "sentiment" => sentiment(source, orthogonal_sentiment),
                _ => fred(source, "VIXCLS"),
            }
            .map_err(without_settings)?;
            if series.is_simulated {
                node.mark_simulated();
            }
            let (months, values): (Vec<i64>, Vec<f64>) = series.by_month.into_iter().unzip();
            let last = months.last().copied().unwrap_or_default();
            node.vintage(node.file(port)?, format!("through {last}"));
            states.append(
                Table::new()
                    .with("month", months)
                    .with("series", vec![port; values.len()])
                    .with("value", values),
            )?;
        }
        if lacking.len() == SERIES.len() {
            node.set_status(Status::Skipped("there are no macroeconomic series".to_owned()));
            return Ok(());
        }
        if !lacking.is_empty() {
            node.warn(format!("no sub-periods by {}, for want of a file", lacking.join(", ")));
        }
        node.put_table("states", &states)
    }
}
