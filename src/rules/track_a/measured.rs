//! The rule `measured`: figures that were measured once, and are read from a file like any other source.

use schemars::JsonSchema;

use crate::error::Result;
use crate::record::{Context, Port, Rule, Signature};
use crate::rules::own_data::inputs::source;
use crate::sources::tabular::read_declared;
use crate::table::{Field, Kind};

#[derive(JsonSchema)]
struct Settings {}

const COLUMNS: [(&str, Kind); 3] = [("quantity", Kind::Text), ("value", Kind::Float), ("unit", Kind::Text)];

pub struct Measured;

impl Rule for Measured {
    fn name(&self) -> &'static str {
        "measured"
    }

    fn signature(&self) -> Signature {
        let table = Port::table("table", &COLUMNS.map(|(name, _)| name), "The same, as a table");
        Signature::new::<Settings>(file!(), "Reads figures that were measured once, such as timings")
            .input(Port::file("file", "The columns `quantity`, `value` and `unit`"))
            .output(table.more_columns().shareable())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let fields = COLUMNS.map(|(name, kind)| Field { name: name.to_owned(), kind });
        node.put_table("table", &read_declared(source(node, node.file("file")?)?, &fields)?)
    }
}
