//! The rule `membership`: when each company belonged to an index or a sample.

use super::inputs::{check_columns, optional_source};
use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature, Status};
use crate::sources::academic::membership::{self, COLUMNS};
use crate::sources::tabular::Dialect;

pub struct Membership;

impl Rule for Membership {
    fn name(&self) -> &'static str {
        "membership"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Dialect>(file!(), "Reads the spells for which companies were members of an index")
            .input(Port::file("table", "An id, the day `from` and, if it left, the day `to`").optional())
            .output(Port::table(
                "spells",
                &["id", "from", "to"],
                "`to` is missing while a company is still in",
            ))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &COLUMNS)
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Some(source) = optional_source(node, "table")? else {
            node.set_status(Status::Skipped("there is no membership table".to_owned()));
            return Ok(());
        };
        let (spells, is_simulated) = membership::read(source, &node.settings()?)?;
        if is_simulated {
            node.mark_simulated();
        }
        node.put_table("spells", &spells)
    }
}
