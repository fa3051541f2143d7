//! The two ends of a stage: gathering its inputs and planning its nodes, and collecting its outputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::job::contain_panic;
use super::observe;
use super::run::{NodeState, Run, Task};
use super::wires::{self, Ends, Value};
use crate::error::{Error, Result};
use crate::record::{
    Blobs, Data, Digest, Edge, File, Graph, Marks, Origin, PlanHost, Planner, Status, Step, StepId,
};
use crate::spec::{Binding, SourcePath};

/// One stage's view of the run.
pub struct StageView<'a> {
    run: &'a Run<'a>,
    stage: usize,
}

impl Run<'_> {
    pub fn ends(&self, stage: usize) -> StageView<'_> {
        StageView { run: self, stage }
    }

    /// Plans a stage whose inputs are all known, and gives the number of its nodes.
    pub fn open_stage(&mut self, index: usize) -> Result<usize> {
        let stage = &self.pipeline.stages[index];
        let (mut inputs, mut unwired) = (BTreeMap::new(), Vec::new());
        for (port, binding) in &stage.inputs {
            let value = self.bound(index, port, binding)?;
            if value.is_none() && stage.signature.input_port(port).is_some_and(|port| !port.optional) {
                let cause = format!("its input `{port}` is not there, and the stage cannot do without it");
                return Err(Error::input(&stage.declared_at, cause, "provide the file"));
            }
            if let (None, Binding::Source(SourcePath { path, .. })) = (&value, binding) {
                unwired.push(format!("there is nothing at {path}, so it does without its optional `{port}`"));
            }
            inputs.extend(value.map(|value| (port.clone(), value)));
        }
        let data: BTreeMap<String, Data> =
            inputs.iter().map(|(port, value)| (port.clone(), value.data.clone())).collect();
        let is_tolerant = |port: &str| stage.signature.input_port(port).is_some_and(|port| port.tolerant);
        let absence =
            data.iter().filter(|(port, _)| !is_tolerant(port)).filter_map(|(_, data)| data.absence()).max();

        let host = self.ends(index);
        let mut plan = Planner::new(&host, &stage.settings, &data, &stage.outputs);
        match absence {
            Some(status) => plan.status = status.clone(),
            None => contain_panic(|| stage.rule.plan(&mut plan))?,
        }
        let Planner { mut steps, outputs, status, warnings, .. } = plan;
        let warnings = [unwired, warnings].concat();
        for port in stage.outputs.iter().filter(|port| port.shareable) {
            for (step, name) in outputs.get(&port.name).map(wires::outputs_in).unwrap_or_default() {
                steps[step.0].shareable.push(name.to_owned());
            }
        }
        let count = steps.len();
        let state = &mut self.stages[index];
        (state.inputs, state.wires, state.status, state.warnings) = (inputs, outputs, status, warnings);
        (state.nodes, state.unfinished_nodes) = (self.nodes.len()..self.nodes.len() + count, count);
        steps.into_iter().for_each(|step| self.add_node(index, step));
        self.tasks.extend((count == 0).then_some(Task::CloseStage(index)));
        Ok(count)
    }

    fn add_node(&mut self, stage: usize, step: Step) {
        let (first, index) = (self.stages[stage].nodes.start, self.nodes.len());
        let needs: Vec<usize> =
            step.inputs.values().flat_map(wires::outputs_in).map(|(id, _)| first + id.0).unique().collect();
        needs.iter().for_each(|&need| self.nodes[need].readers.push(index));
        self.tasks.extend(needs.is_empty().then_some(Task::KeyNode(index)));
        let (readers, marks) = (Vec::new(), Marks::default());
        self.nodes.push(NodeState {
            stage,
            step,
            unfinished_needs: needs.len(),
            readers,
            marks,
            record: None,
            passed_on: None,
        });
    }

    /// What is wired to a port. None for an optional path that is not there.
    fn bound(&self, reader: usize, port: &str, binding: &Binding) -> Result<Option<Value>> {
        let output = |stage: usize, name: &str| {
            let value = self.stages[stage].outputs.as_ref().and_then(|outputs| outputs.get(name));
            let address = format!("{}.{name}", self.pipeline.stages[stage].name);
            value
                .cloned()
                .map(|value| (value, address.clone()))
                .ok_or_else(|| Error::internal(format!("{address} was not given")))
        };
        let found = match binding {
            Binding::Many(members) => {
                let member = |(label, member): &(String, Binding)| {
                    self.bound(reader, port, member)
                        .map(|value| value.map(|value| (label.clone(), value)))
                        .transpose()
                };
                return Ok(Some(Value::many(members.iter().filter_map(member).collect::<Result<_>>()?)));
            }
            Binding::Output(stage, name) => {
                let (mut value, shown) = output(*stage, name)?;
                if let Data::File(File { origin, .. }) = &mut value.data {
                    origin.get_or_insert_with(|| Arc::new(Origin { shown, disk: None, stamp: None }));
                }
                Some(value)
            }
            Binding::Source(source) => self.sources.value(source),
            Binding::Within(stage, name, path) => {
                output(*stage, name).and_then(|(value, address)| value.within(&address, path))?
            }
        };
        match (found, self.options.intercept) {
            (Some(value), Some(intercept)) => Ok(Some(Value {
                data: intercept(&self.pipeline.stages[reader], port, binding, value.data)?,
                ..value
            })),
            (found, _) => Ok(found),
        }
    }

    /// Collects the outputs of a stage whose nodes have all finished.
    pub fn close_stage(&mut self, index: usize) -> Result<()> {
        let (stage, state) = (&self.pipeline.stages[index], &self.stages[index]);
        let results =
            || self.nodes[state.nodes.clone()].iter().filter_map(|node| Some(&node.record.as_ref()?.result));
        let status = results().map(|result| &result.status).fold(&state.status, |worst, status| {
            // Among equally bad statuses the first stands, whatever its wording.
            if status > worst && status.word() != worst.word() { status } else { worst }
        });
        let upstream: Vec<_> = stage.needs().into_iter().map(|need| &self.stages[need]).collect();
        let simulated =
            upstream.iter().any(|need| need.simulated) || results().any(|result| result.simulated);
        let mut outputs = BTreeMap::new();
        for port in &stage.outputs {
            let mut value = match state.wires.get(&port.name) {
                Some(wire) => wires::follow(wire, &self.ends(index))?,
                None if status.is_completed() => {
                    return Err(Error::internal(format!("no output `{}` was planned", port.name)));
                }
                None => Value::bare(Data::Absent(status.clone())),
            };
            value.marks.simulated |= simulated;
            outputs.insert(port.name.clone(), value);
        }
        // A skipped input that the stage did without does not make its own result any worse.
        let passed_on = upstream
            .iter()
            .map(|need| &need.worst_status)
            .filter(|status| matches!(status, Status::Degenerate(_)));
        let worst = if status.is_completed() { passed_on.min().unwrap_or(status) } else { status };
        let (status, worst) = (status.clone(), worst.clone());
        let state = &mut self.stages[index];
        (state.status, state.worst_status, state.simulated, state.outputs) =
            (status, worst, simulated, Some(outputs));
        state.inputs.clear();
        state.wires.clear();
        Ok(())
    }
}

impl Ends for StageView<'_> {
    fn input(&self, port: &str) -> Result<Value> {
        let value = self.run.stages[self.stage].inputs.get(port);
        value.cloned().ok_or_else(|| Error::internal(format!("input `{port}` is not wired")))
    }

    fn output(&self, step: StepId, name: &str) -> Result<Value> {
        let node = &self.run.nodes[self.run.stages[self.stage].nodes.start + step.0];
        let Some(record) = &node.record else {
            return Ok(Value::bare(Data::Absent(node.passed_on.clone().unwrap_or_default())));
        };
        let data = match record.result.outputs.get(name) {
            Some(data) => data.clone(),
            None if record.result.status.is_completed() => {
                return Err(Error::internal(format!("{} gave no `{name}`", record.name)));
            }
            None => Data::Absent(record.result.status.clone()),
        };
        let years = data.as_table().ok().map(|table| table.years()).filter(|years| !years.is_empty());
        let edge = Edge::Node { node: record.name.clone(), output: name.to_owned(), years, within: None };
        let licensed = record.licensed.iter().any(|licensed| licensed == name);
        Ok(Value { data, from: vec![edge], marks: Marks { licensed, ..node.marks } })
    }
}

impl StageView<'_> {
    fn binding(&self, port: &str) -> Option<&Binding> {
        self.run.pipeline.stages[self.stage].inputs.get(port)
    }
}

impl PlanHost for StageView<'_> {
    fn blobs(&self) -> &dyn Blobs {
        self.run.store.as_ref()
    }

    fn stage(&self) -> &str {
        &self.run.pipeline.stages[self.stage].name
    }

    fn addresses(&self, port: &str) -> Vec<String> {
        self.binding(port).map(|binding| self.run.pipeline.addresses(binding)).unwrap_or_default()
    }

    fn upstream(&self) -> Graph {
        self.run.upstream_graph(self.stage)
    }

    fn statuses(&self, port: &str) -> Vec<Status> {
        let status = |leaf: &Binding| leaf.stage().map(|stage| self.run.stages[stage].worst_status.clone());
        self.binding(port)
            .into_iter()
            .flat_map(Binding::leaves)
            .map(|leaf| status(leaf).unwrap_or_default())
            .collect()
    }

    fn variable(&self, name: &str) -> Option<Digest> {
        *self
            .run
            .observed
            .borrow_mut()
            .variables
            .entry(name.to_owned())
            .or_insert_with(|| observe::variable(name))
    }

    fn probe(&self, command: &str) -> Result<String> {
        let probes = &mut self.run.observed.borrow_mut().probes;
        if !probes.contains_key(command) {
            probes.insert(command.to_owned(), observe::probe(self.run.root, command)?);
        }
        Ok(probes[command].clone())
    }
}
