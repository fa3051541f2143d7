//! One pass over the graph. A stage is planned once its inputs are known, and a node is keyed once its are.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::job::{Job, Site};
use super::observe::Observed;
use super::scheduler::{Progress, Scheduler};
use super::sources::Sources;
use super::wires::{self, Value};
use super::{Build, Event, Options};
use crate::error::{Error, Result};
use crate::record::{Action, ActionResult, Data, Digest, Input, Marks, Node, Outcome, Status, Step, Wire};
use crate::spec::Pipeline;
use crate::store::Store;

/// How long running nodes get to stop their commands after an interruption.
const GRACE: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct StageState {
    /// The stages that it reads and that have not finished.
    unfinished_needs: usize,
    readers: Vec<usize>,
    pub inputs: BTreeMap<String, Value>,
    pub wires: BTreeMap<String, Wire>,
    pub nodes: Range<usize>,
    pub unfinished_nodes: usize,
    pub status: Status,
    pub warnings: Vec<String>,
    /// The worst status here or upstream.
    pub worst_status: Status,
    pub simulated: bool,
    /// Set once it has finished.
    pub outputs: Option<BTreeMap<String, Value>>,
}

pub struct NodeState {
    pub stage: usize,
    pub step: Step,
    pub unfinished_needs: usize,
    pub readers: Vec<usize>,
    pub marks: Marks,
    /// Set once it has a key.
    pub record: Option<Node>,
    /// Set if it was not run because an input is absent.
    pub passed_on: Option<Status>,
}

/// Work for the coordinator. It is queued, not called, so that a deep chain needs no deep stack.
pub enum Task {
    OpenStage(usize),
    KeyNode(usize),
    CloseStage(usize),
}

pub struct Run<'a> {
    pub root: &'a Path,
    pub store: &'a Arc<Store>,
    pub pipeline: &'a Pipeline,
    pub needed: &'a [bool],
    pub sources: &'a Sources,
    pub options: &'a Options<'a>,
    pub stages: Vec<StageState>,
    pub nodes: Vec<NodeState>,
    pub tasks: VecDeque<Task>,
    pub observed: RefCell<Observed>,
    scheduler: Scheduler,
    /// The nodes that wait for each key. Equal keys run once.
    asking: HashMap<Digest, Vec<usize>>,
    answered: HashMap<Digest, Arc<ActionResult>>,
    failures: Vec<(String, Error)>,
    is_halted: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        root: &'a Path,
        store: &'a Arc<Store>,
        pipeline: &'a Pipeline,
        needed: &'a [bool],
        sources: &'a Sources,
        options: &'a Options<'a>,
    ) -> Self {
        let mut stages: Vec<StageState> = pipeline.stages.iter().map(|_| StageState::default()).collect();
        let mut tasks = VecDeque::new();
        for (index, stage) in pipeline.stages.iter().enumerate().filter(|(index, _)| needed[*index]) {
            let needs = stage.needs();
            stages[index].unfinished_needs = needs.len();
            needs.iter().for_each(|&upstream| stages[upstream].readers.push(index));
            tasks.extend(needs.is_empty().then_some(Task::OpenStage(index)));
        }
        let site = Site { root: root.to_owned(), store: store.clone(), stop: options.stop.clone() };
        let scheduler = Scheduler::new(site, options.executor.clone(), options.dry);
        let (nodes, observed, asking, answered, failures, is_halted) = Default::default();
        Self {
            root,
            store,
            pipeline,
            needed,
            sources,
            options,
            stages,
            nodes,
            tasks,
            observed,
            scheduler,
            asking,
            answered,
            failures,
            is_halted,
        }
    }

    /// Goes as far as it can. `ran` holds the names of the nodes that this build has executed in any pass.
    pub fn drive(mut self, ran: &mut HashSet<String>, events: &mut dyn FnMut(Event)) -> Build {
        let (mut interrupted_at, mut announced_waits) = (None::<Instant>, HashSet::new());
        loop {
            if interrupted_at.is_none() && self.options.stop.load(Ordering::Relaxed) {
                interrupted_at = Some(Instant::now());
                self.is_halted = true;
                self.scheduler.cancel_elsewhere();
            }
            while let Some(task) = self.tasks.pop_front() {
                self.perform(task, ran, events);
            }
            if self.is_halted {
                self.scheduler.drop_waiting();
            }
            if self.scheduler.is_idle() || interrupted_at.is_some_and(|at| at.elapsed() > GRACE) {
                break;
            }
            let Some((job, progress)) = self.scheduler.next() else { continue };
            match progress {
                Progress::Started => events(Event::Started(&job.name)),
                Progress::Held if announced_waits.insert(job.key) => events(Event::Waiting(&job.name)),
                Progress::Held | Progress::Missing => {}
                Progress::Found(result) => self.answer(job.key, result, ran, events),
                Progress::Ran(Ok(result)) => {
                    ran.insert(job.name.clone());
                    self.answer(job.key, result, ran, events);
                }
                // Ctrl-C reaches a terminal's commands too, and what it does to them is not their failure.
                Progress::Ran(Err(_)) if self.options.stop.load(Ordering::Relaxed) => {}
                Progress::Ran(Err(error)) => self.refuse(&job, error, events),
            }
        }
        let is_unfinished = |(stage, needed): (&StageState, &bool)| *needed && stage.outputs.is_none();
        Build {
            interrupted: self.options.stop.load(Ordering::Relaxed)
                && self.stages.iter().zip(self.needed).any(is_unfinished),
            failures: std::mem::take(&mut self.failures),
            observed: self.observed.take(),
            watched: self.sources.watched.clone(),
            graph: self.into_graph(),
        }
    }

    fn perform(&mut self, task: Task, ran: &HashSet<String>, events: &mut dyn FnMut(Event)) {
        let (stage, outcome) = match task {
            Task::OpenStage(_) | Task::KeyNode(_) if self.is_halted => return,
            Task::OpenStage(stage) => {
                (stage, self.open_stage(stage).map(|nodes| events(Event::Planned(nodes))))
            }
            Task::KeyNode(node) => (self.nodes[node].stage, self.key_node(node, ran, events)),
            Task::CloseStage(stage) => (stage, self.close_stage(stage).map(|()| self.release_readers(stage))),
        };
        if let Err(error) = outcome {
            self.fail(self.pipeline.stages[stage].name.clone(), error);
        }
    }

    fn release_readers(&mut self, stage: usize) {
        for reader in std::mem::take(&mut self.stages[stage].readers) {
            self.stages[reader].unfinished_needs -= 1;
            self.tasks.extend((self.stages[reader].unfinished_needs == 0).then_some(Task::OpenStage(reader)));
        }
    }

    fn key_node(&mut self, index: usize, ran: &HashSet<String>, events: &mut dyn FnMut(Event)) -> Result<()> {
        // Taken, so that a large graph does not hold them twice.
        let mut settings = self.nodes[index].step.settings.take();
        let wired = std::mem::take(&mut self.nodes[index].step.inputs);
        let NodeState { stage: stage_index, step, .. } = &self.nodes[index];
        let stage = &self.pipeline.stages[*stage_index];
        let (mut data, mut inputs, mut marks) = (BTreeMap::new(), BTreeMap::new(), Marks::default());
        for (port, wire) in &wired {
            let value = wires::follow(wire, &self.ends(*stage_index))?;
            if let Some(status) =
                value.data.absence().filter(|_| !step.tolerant && !wires::outputs_in(wire).is_empty())
            {
                self.nodes[index].passed_on = Some(status.clone());
                events(Event::Finished(None));
                self.finish_node(index);
                return Ok(());
            }
            marks = marks | value.marks;
            inputs.insert(port.clone(), Input { digest: value.data.digest(), from: value.from });
            data.insert(port.clone(), value.data);
        }
        settings.sort_all_objects();
        let (rule, code) = (stage.rule.name().to_owned(), stage.signature.code()?);
        let action =
            Action { format: Action::FORMAT, rule, code, step: step.kind.clone(), settings, inputs: data };
        let (key, name) = (action.key(), format!("{}{}", stage.name, step.label));
        let record = Node {
            name: name.clone(),
            stage: stage.name.clone(),
            step: step.kind.clone(),
            key,
            code,
            settings: action.settings.clone(),
            inputs,
            outcome: Outcome::Pending,
            result: Arc::default(),
            licensed: Vec::new(),
            error: None,
        };
        // A stage that names `cluster: true` sends its costly nodes or, if it has none, all of them.
        let has_costly =
            || self.nodes[self.stages[*stage_index].nodes.clone()].iter().any(|node| node.step.for_cluster);
        let for_cluster = stage
            .resources
            .cluster
            .map_or(step.for_cluster, |wanted| wanted && (step.for_cluster || !has_costly()));
        let job = Job {
            name,
            key,
            action,
            rule: stage.rule.clone(),
            resources: stage.resources.clone(),
            cost: step.cost,
            for_cluster,
        };
        (self.nodes[index].record, self.nodes[index].marks) = (Some(record), marks);
        if let Some(result) = self.answered.get(&key).cloned() {
            self.give(index, result, ran, events);
            return Ok(());
        }
        let asking = self.asking.entry(key).or_default();
        asking.push(index);
        if asking.len() == 1 {
            // Reading a result that is here takes less time than handing the job to another thread.
            self.store.lease()?.reach(key);
            match self.store.local_result(key) {
                Some(result) => self.answer(key, result, ran, events),
                None => self.scheduler.submit(Arc::new(job)),
            }
        }
        Ok(())
    }

    fn answer(
        &mut self,
        key: Digest,
        result: ActionResult,
        ran: &HashSet<String>,
        events: &mut dyn FnMut(Event),
    ) {
        let result = Arc::new(result);
        for index in self.asking.remove(&key).unwrap_or_default() {
            self.give(index, result.clone(), ran, events);
        }
        self.answered.insert(key, result);
    }

    fn give(
        &mut self,
        index: usize,
        result: Arc<ActionResult>,
        ran: &HashSet<String>,
        events: &mut dyn FnMut(Event),
    ) {
        let node = &mut self.nodes[index];
        node.marks.simulated |= result.simulated;
        node.marks.licensed &= !result.simulated;
        if let Some(record) = &mut node.record {
            let is_licensed = |(name, data): &(&String, &Data)| {
                node.marks.licensed && !node.step.shareable.contains(name) && !matches!(data, Data::Absent(_))
            };
            record.licensed =
                result.outputs.iter().filter(is_licensed).map(|(name, _)| name.clone()).collect();
            record.outcome = if ran.contains(&record.name) { Outcome::Ran } else { Outcome::Cached };
            record.result = result;
        }
        events(Event::Finished(node.record.as_ref()));
        self.finish_node(index);
    }

    fn finish_node(&mut self, index: usize) {
        for reader in std::mem::take(&mut self.nodes[index].readers) {
            self.nodes[reader].unfinished_needs -= 1;
            self.tasks.extend((self.nodes[reader].unfinished_needs == 0).then_some(Task::KeyNode(reader)));
        }
        let stage = self.nodes[index].stage;
        self.stages[stage].unfinished_nodes -= 1;
        self.tasks.extend((self.stages[stage].unfinished_nodes == 0).then_some(Task::CloseStage(stage)));
    }

    /// Fails the nodes that asked for a job. Its key stays in `asking`, so that it is not tried again.
    fn refuse(&mut self, job: &Job, error: Error, events: &mut dyn FnMut(Event)) {
        for &index in self.asking.get(&job.key).into_iter().flatten().filter(|_| !error.is_mendable()) {
            if let Some(record) = &mut self.nodes[index].record {
                (record.outcome, record.error) = (Outcome::Failed, Some(error.to_string()));
                events(Event::Finished(Some(record)));
            }
        }
        self.fail(job.name.clone(), error);
    }

    fn fail(&mut self, name: String, error: Error) {
        self.is_halted |= !self.options.keep_going || error.is_mendable();
        self.failures.push((name, error));
    }
}
