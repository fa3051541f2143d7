//! The rule `simulated_panel`: signals and returns as a user might bring them.

use std::fmt::Write;

use super::world::{Settings, World};
use crate::error::Result;
use crate::record::{Context, File, Port, Rule, Signature};

pub struct SimulatedPanel;

impl Rule for SimulatedPanel {
    fn name(&self) -> &'static str {
        "simulated_panel"
    }

    fn signature(&self) -> Signature {
        Signature::new::<Settings>(file!(), "A seeded panel of signals and returns, with a planted premium")
            .output(Port::dir("files", "signals.csv, returns.csv and factors").shareable())
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let world = World::new(node.settings()?);
        let mut signals = format!("id,year,me,{},simulated\n", world.signal_names().join(","));
        let mut returns = String::from("id,month,ret,simulated\n");
        for stock in &world.stocks {
            for bar in &stock.bars {
                let (id, year) = (stock.permno, (bar.month / 100) as i32);
                _ = writeln!(returns, "{id},{},{},1", bar.month, bar.ret);
                if bar.month % 100 == 6 {
                    _ = writeln!(
                        signals,
                        "{id},{year},{:.0}{},1",
                        bar.market_value(),
                        world.signal_fields(id, year)
                    );
                }
            }
        }
        let mut files = world.factor_files(node.blobs())?;
        for (name, text) in [("signals.csv", signals), ("returns.csv", returns)] {
            files.push(File::new(name, node.blobs().put(text.as_bytes())?));
        }
        node.put_dir("files", files);
        node.mark_simulated();
        Ok(())
    }
}
