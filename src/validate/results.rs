//! The checks of what a run says.

use itertools::Itertools;

use super::Evidence;
use crate::error::{Error, Result};
use crate::record::{Band, Data, Resolver, Stage, Status, Target};
use crate::store::artifacts::place;

const FORBIDDEN_SCOPE: &str = "full_universe";
/// Placeholders when they are words of their own, in capitals.
const MARKERS: [&str; 5] = ["TODO", "TBD", "TBC", "FIXME", "XXX"];
/// Placeholders in any case.
const PHRASES: [&str; 2] = ["lorem ipsum", "placeholder"];

pub fn text(evidence: &Evidence) -> Result<Vec<String>> {
    let mut reasons = Vec::new();
    for stage in evidence.run.graph.stages.iter().filter(|stage| stage.rule == "report") {
        let Some((Data::File(file), path)) = stage.outputs.get("markdown").zip(place(stage, "markdown"))
        else {
            reasons.push(format!("stage `{}` gave no report", stage.name));
            continue;
        };
        for (index, line) in String::from_utf8_lossy(&evidence.blobs.read(file)?).lines().enumerate() {
            let marker = line.split(|c: char| !c.is_alphanumeric()).find(|word| MARKERS.contains(word));
            let lower = line.to_lowercase();
            let found = marker.or(PHRASES.into_iter().find(|phrase| lower.contains(phrase)));
            reasons.extend(found.map(|found| format!("{path}:{} has the placeholder `{found}`", index + 1)));
        }
    }
    Ok(reasons)
}

pub fn scope(evidence: &Evidence) -> Result<Vec<String>> {
    let mut scopes =
        [&evidence.run.graph, evidence.terms()].into_iter().filter_map(|graph| graph.params.get("scope"));
    let forbidden = scopes.find(|scope| {
        scope.value.as_str().is_some_and(|tag| tag.trim().eq_ignore_ascii_case(FORBIDDEN_SCOPE))
    });
    let why = "the paper's full universe cannot be rebuilt from public data";
    Ok(Vec::from_iter(
        forbidden.map(|scope| format!("the scope is `{FORBIDDEN_SCOPE}` ({}), but {why}", scope.set_at)),
    ))
}

/// The first figure of the headline must be a number. The others, such as a value-weighted one, may be undefined.
/// A pipeline that names none is judged by its last stages.
pub fn headline(evidence: &Evidence) -> Result<Vec<String>> {
    let (graph, addresses) = (&evidence.run.graph, &evidence.terms().headline);
    let resolver = Resolver::new(graph, evidence.blobs);
    let mut faults: Vec<(String, Status)> = Vec::new();
    let mut reasons = Vec::new();
    for (index, address) in addresses.iter().enumerate() {
        let target = resolver.resolve(&address.parse()?)?;
        let status = match target {
            Target::Absent { status, .. } | Target::Output { data: Data::Absent(status), .. } => Some(status),
            _ => target.stage().map(|stage| &stage.status).filter(|status| !status.is_completed()),
        };
        match status {
            Some(status) => faults.push((address.clone(), status.clone())),
            None if index == 0 && target.value().is_some_and(|value| value.is_null()) => {
                reasons.push(format!("`{address}` is undefined"));
            }
            None => {}
        }
    }
    let is_last = |stage: &Stage| graph.stages.iter().all(|other| !other.needs.contains(&stage.name));
    let is_at_fault = |stage: &&Stage| match stage.status {
        Status::Completed => false,
        Status::Blocked(_) => stage.variant().is_none(),
        _ => addresses.is_empty() && is_last(stage),
    };
    faults.extend(
        graph.stages.iter().filter(is_at_fault).map(|stage| (stage.name.clone(), stage.status.clone())),
    );
    let causes = faults.iter().unique_by(|(_, status)| status.to_string());
    reasons.extend(causes.map(|(name, status)| format!("`{name}` is {status}")));
    Ok(reasons)
}

pub fn decisions(evidence: &Evidence) -> Result<Vec<String>> {
    let departures = evidence.terms().decisions.iter().flat_map(|decision| {
        decision.departures.iter().map(|departure| {
            let (id, address, pinned, used) = (&decision.id, &departure.address, &departure.pinned, &departure.used);
            format!("decision {id} pins `{address}` to {pinned}, but it is {used}; restore it, or add an entry to the log")
        })
    });
    Ok(departures.collect())
}

pub fn bands(evidence: &Evidence) -> Result<Vec<String>> {
    let resolver = Resolver::new(&evidence.run.graph, evidence.blobs);
    let breach = |Band { address, min, max }: &Band| {
        let Some(value) = resolver.resolve(&address.parse()?)?.number() else {
            return Ok(Some(format!("`{address}` has no value to hold to its band")));
        };
        let below = min.filter(|min| value < *min).map(|min| format!("below {min}"));
        let above = max.filter(|max| value > *max).map(|max| format!("above {max}"));
        Ok::<_, Error>(below.or(above).map(|side| format!("`{address}` is {value}, {side}")))
    };
    let unchecked = |band: &Band, error| Some(format!("`{}` cannot be checked: {error}", band.address));
    Ok(evidence
        .terms()
        .bands
        .iter()
        .filter_map(|band| breach(band).unwrap_or_else(|error| unchecked(band, error)))
        .collect())
}
