//! The rule `matched`: checks that a user's signals, returns and factors belong together.

use std::collections::HashSet;

use schemars::JsonSchema;

use super::mixing::refuse_mixture;
use crate::error::{Error, Result};
use crate::record::{Context, Data, Metric, Planner, Port, Rule, Signature, Step, Use, Wire};
use crate::table::{Id, Kind, Table};

#[derive(JsonSchema)]
struct Settings {}

pub struct Matched;

impl Rule for Matched {
    fn name(&self) -> &'static str {
        "matched"
    }

    fn signature(&self) -> Signature {
        let signals = |about| Port::table("signals", &["id", "year"], about).more_columns();
        let about = "Refuses signals that no return matches, and real signals beside simulated data";
        Signature::new::<Settings>(file!(), about)
            .input(signals("The signals"))
            .input(Port::table("returns", &["id", "year"], "The returns").more_columns())
            .input(
                Port::table("others", &[], "Whatever else the study reads")
                    .more_columns()
                    .many()
                    .optional()
                    .tolerant(),
            )
            .output(signals("The same signals"))
            .output(Port::metrics("metrics", "How many of the signals' companies have returns"))
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        refuse_mixture(plan)?;
        let step = Step::new("", "run", &()).input("signals", Wire::input("signals"));
        plan.finish_with(step.input("returns", Wire::input("returns")));
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let (with_signals, with_returns) = (companies(node, "signals")?, companies(node, "returns")?);
        let spelled: HashSet<String> = with_returns.iter().map(Id::to_string).collect();
        let matched = with_signals.iter().filter(|id| spelled.contains(&id.to_string())).count();
        let example = |ids: &HashSet<Id>| ids.iter().min().map(Id::to_string).unwrap_or_default();
        if matched == 0 {
            let (one, other) = (example(&with_signals), example(&with_returns));
            return Err(Error::failed(
                format!("no company has both signals and returns: their ids look like `{one}` and `{other}`"),
                "name the same kind of identifier in both files, with the setting `columns: {id: NAME}`",
            ));
        }
        // A file whose ids are all figures has lost their leading zeros; one with a letter in any has not.
        let is_padded =
            |id: &&Id| matches!(id, Id::Text(text) if text.starts_with('0') && text.parse::<u64>().is_ok());
        let kinds_differ = id_kind(node, "signals")? != id_kind(node, "returns")?;
        if let Some(id) =
            with_signals.iter().chain(&with_returns).filter(is_padded).min().filter(|_| kinds_differ)
        {
            return Err(Error::failed(
                format!("the id `{id}` is text in one file, and the other's ids were read as numbers"),
                "set `ids: text` for both the signals and the returns",
            ));
        }
        let all = with_signals.len();
        if 2 * matched < all {
            node.warn(format!("only {matched} of the {all} companies with signals have any return"));
        }
        let metrics = [
            Metric::new(
                "companies",
                all as f64,
                "the ids in the signals",
                vec![Use::all("signals").columns(&["id"])],
            ),
            Metric::new(
                "with_returns",
                matched as f64,
                format!("those of the {all} that have a return"),
                Vec::new(),
            ),
        ];
        node.put("signals", Data::Table(node.input("signals")?.as_table()?.clone()));
        node.uses("signals", vec![Use::same_year("signals")]);
        node.put_metrics("metrics", &metrics)
    }
}

fn companies(node: &Context, port: &str) -> Result<HashSet<Id>> {
    let ids = node.blobs().columns(node.input(port)?.as_table()?)?.column("id")?;
    Ok(Table::new().with("id", ids).ids("id")?.into_iter().collect())
}

fn id_kind(node: &Context, port: &str) -> Result<Option<Kind>> {
    Ok(node.input(port)?.as_table()?.schema.iter().find(|field| field.name == "id").map(|field| field.kind))
}
