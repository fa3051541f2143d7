//! The rule `membership`: when each company belonged to an index or a sample.

use super::inputs::{check_columns, optional_source};
use crate::error::Result;
use crate::record::{Context, Json, Objection, Port, Rule, Signature, Status};
use crate::sources::academic::signal_file::ID;
use crate::sources::tabular::{Dialect, Reading, Sheet, Wanted};

const FROM: Wanted = Wanted::new("from", Reading::Date)
    .or(&["start", "start_date", "from_date", "added", "date_added", "joined", "mbrstartdt"])
    .filled();
const TO: Wanted = Wanted::new("to", Reading::Date)
    .or(&[
        "end",
        "end_date",
        "to_date",
        "ending",
        "thru",
        "until",
        "removed",
        "date_removed",
        "left",
        "mbrenddt",
    ])
    .optional();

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
        check_columns(settings, &["id", "from", "to"])
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let Some(source) = optional_source(node, "table")? else {
            node.set_status(Status::Skipped("there is no membership table".to_owned()));
            return Ok(());
        };
        let sheet = Sheet::open(source, &node.settings()?, &[ID, FROM, TO])?;
        let mut rows = sheet.read(&[ID, FROM, TO])?;
        if rows.lines.is_empty() {
            return Err(sheet.no_rows());
        }
        if !rows.table.has("to") {
            rows.table.set("to".to_owned(), vec![None; rows.lines.len()].into());
        }
        for ((from, to), &line) in
            rows.table.dates("from")?.iter().zip(rows.table.dates("to")?).zip(&rows.lines)
        {
            if let Some((from, to)) = from.zip(*to).filter(|(from, to)| to < from) {
                let cause = format!("the spell ends on {to}, before it starts on {from}");
                return Err(sheet.error(line, cause, "correct the dates"));
            }
        }
        if sheet.is_simulated() {
            node.mark_simulated();
        }
        node.put_table("spells", &sheet.sorted_unique(rows, &["id", "from"])?)
    }
}
