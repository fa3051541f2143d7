//! Keeps real signals apart from simulated returns, factors and the like.

use crate::error::{Error, Result};
use crate::record::{Data, Edge, Planner, Stage};

/// Fails if the input `signals` is real and another input that is there is simulated.
pub fn refuse_mixture(plan: &Planner) -> Result<()> {
    let graph = plan.host.upstream();
    let stage = |address: &str| graph.stage(address.rsplit_once('.')?.0);
    let is_simulated = |address: &String| stage(address).is_some_and(|stage| stage.simulated);
    // A file of one's own is real unless it says otherwise, whatever else its stage reads.
    let is_real = |stage: &Stage| {
        let nodes = || graph.nodes.iter().filter(|node| node.stage == stage.name);
        let mut edges = nodes().flat_map(|node| node.inputs.values()).flat_map(|input| &input.from);
        let reads_source = edges.any(|edge| matches!(edge, Edge::Sources(_)));
        !stage.simulated || (reads_source && !nodes().any(|node| node.result.simulated))
    };
    if !plan.host.addresses("signals").iter().filter_map(|address| stage(address)).any(is_real) {
        return Ok(());
    }
    let mut simulated = Vec::new();
    for (port, data) in plan.inputs.iter().filter(|(port, _)| *port != "signals") {
        let members = plan.host.addresses(port).into_iter().zip(data.members());
        let present = members.filter(|(_, (_, member))| !matches!(member, Data::Absent(_)));
        simulated.extend(present.map(|(address, _)| address).filter(is_simulated));
    }
    if simulated.is_empty() {
        return Ok(());
    }
    Err(Error::failed(
        format!("the signals are real, but these are simulated: `{}`", simulated.join("`, `")),
        "give real files for them too; `--set params.data=DIR` names the folder that holds `factors/`",
    ))
}
