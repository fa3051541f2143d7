//! The rule `factors`: the published factor returns, and the risk-free rate.

use schemars::JsonSchema;

use crate::error::Result;
use crate::finance::calendar::holding_year;
use crate::record::{Context, Data, Planner, Port, Rule, Signature, Status, Step, Wire};
use crate::rules::own_data::inputs::without_settings;
use crate::sources::public::{french, global_q};
use crate::table::Table;

#[derive(JsonSchema)]
struct Settings {}

/// A file of factors: its port, what it is, and the factors taken from it.
const FILES: [(&str, &str, &[&str]); 4] = [
    ("ff3", "Fama and French's three factors", &["mkt", "smb", "hml"]),
    ("ff5", "Fama and French's five factors", &["mkt", "smb", "hml", "rmw", "cma"]),
    ("momentum", "French's momentum factor", &["mom"]),
    ("q", "Hou, Xue and Zhang's q factors", &["mkt", "me", "ia", "roe"]),
];

pub struct Factors;

impl Rule for Factors {
    fn name(&self) -> &'static str {
        "factors"
    }

    fn signature(&self) -> Signature {
        let riskfree = Port::table("riskfree", &["year", "month", "rf"], "The bill rate, by holding year");
        let signature = Signature::new::<Settings>(file!(), "Monthly factor returns, as decimals")
            .output(riskfree.shareable());
        FILES.iter().fold(signature, |signature, &(port, about, factors)| {
            let file = Port::file(port, about);
            let table = Port::table(port, &[&["month"], factors].concat(), about).shareable();
            signature.input(if port == "ff3" { file } else { file.optional() }).output(table)
        })
    }

    fn plan(&self, plan: &mut Planner) -> Result<()> {
        for (port, about, _) in FILES {
            if !plan.inputs.contains_key(port) {
                let skipped = Status::Skipped(format!("there is no file of {about}"));
                plan.output(port, Wire::Literal(Data::Absent(skipped)));
                continue;
            }
            let step = plan.add(Step::new(format!("[{port}]"), port, &()).input(port, Wire::input(port)));
            plan.output(port, step.output(port));
            if port == "ff3" {
                plan.output("riskfree", step.output("riskfree"));
            }
        }
        Ok(())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let port = node.step();
        let file = node.file(port)?;
        let read = if port == "q" { global_q::read } else { french::read };
        let published = read(file.shown(), &node.blobs().read(file)?).map_err(without_settings)?;
        for (_, _, factors) in FILES.iter().filter(|(listed, ..)| *listed == port) {
            node.put_table(port, &published.table(file.shown(), factors)?)?;
        }
        if port == "ff3" {
            let rates = published.table(file.shown(), &["rf"])?;
            let (months, rates) = (rates.ints("month")?, rates.floats("rf")?);
            let years: Vec<i32> = months.iter().map(|&month| holding_year(month)).collect();
            let table =
                Table::new().with("year", years).with("month", months.to_vec()).with("rf", rates.to_vec());
            node.put_table("riskfree", &table)?;
        }
        node.vintage(file, published.vintage);
        if published.simulated {
            node.mark_simulated();
        }
        Ok(())
    }
}
