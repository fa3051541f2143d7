//! Keeps real signals apart from simulated returns, factors and the like.

use crate::error::{Error, Result};
use crate::record::{Data, Planner};

/// Fails if the input `signals` is real and another input that is there is simulated.
pub fn refuse_mixture(plan: &Planner) -> Result<()> {
    let graph = plan.host.upstream();
    let is_simulated = |address: &String| {
        let stage = address.rsplit_once('.').and_then(|(stage, _)| graph.stage(stage));
        stage.is_some_and(|stage| stage.simulated)
    };
    if plan.host.addresses("signals").iter().any(is_simulated) {
        return Ok(());
    }
    let mut simulated = Vec::new();
    for (port, data) in plan.inputs {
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
