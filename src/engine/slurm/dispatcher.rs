//! Gathers jobs into arrays, follows them with one `squeue` for all, and retries those that are lost.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::commands::{self, State};
use super::settings::{Request, Settings};
use super::ticket::{Desk, Report, Slot, Ticket};
use crate::engine::job::{Done, Job};
use crate::error::{Error, Result, counted};
use crate::record::{ActionResult, Digest};
use crate::store::Store;

/// How often the folder of reports is listed. Jobs are submitted once none has come for this long.
const TICK: Duration = Duration::from_millis(250);
/// A steady stream of jobs is cut into arrays after this long.
const MAX_GATHERING: Duration = Duration::from_secs(2);
/// Slurm's usual `MaxArraySize` allows no more.
const MAX_ARRAY: usize = 1000;
/// A controller that is being restarted answers again within this time.
const MAX_SILENCE: Duration = Duration::from_secs(600);

pub enum Order {
    Run(Arc<Job>, Done),
    /// The sender is dropped once the jobs are cancelled.
    Cancel(Sender<()>),
    Leave,
}

struct Task {
    job: Arc<Job>,
    done: Done,
    losses: usize,
}

/// A task that Slurm has.
struct Placed {
    task: Task,
    slot: Slot,
    /// Slurm's name for it: `ID_INDEX`.
    id: String,
    state: State,
    /// When we learnt that it had ended.
    ended: Option<Instant>,
}

/// What to do about a placed task.
enum Verdict {
    Stored(Box<ActionResult>),
    Failed(Error),
    /// Submit it again, since this happened to it.
    Retry(String),
}

pub struct Dispatcher {
    root: PathBuf,
    program: PathBuf,
    desk: Desk,
    settings: Settings,
    tell: fn(String),
    waiting: Vec<Task>,
    /// Tasks for which an earlier build left a ticket, and which may still be in the queue.
    inherited: Vec<(Task, Slot)>,
    placed: Vec<Placed>,
    polled: Instant,
    silent_since: Option<Instant>,
}

impl Dispatcher {
    pub fn new(
        root: PathBuf,
        program: PathBuf,
        store: Arc<Store>,
        settings: Settings,
        tell: fn(String),
    ) -> Self {
        let (waiting, inherited, placed, silent_since) = Default::default();
        Self {
            root,
            program,
            desk: Desk::new(store),
            settings,
            tell,
            waiting,
            inherited,
            placed,
            polled: Instant::now(),
            silent_since,
        }
    }

    pub fn serve(mut self, inbox: &Receiver<Order>) {
        let mut worked = Instant::now();
        loop {
            match inbox.recv_timeout(TICK) {
                Ok(Order::Run(job, done)) => {
                    self.accept(Task { job, done, losses: 0 });
                    if worked.elapsed() < MAX_GATHERING {
                        continue;
                    }
                }
                Ok(Order::Cancel(_cancelled)) => return self.cancel(),
                Ok(Order::Leave) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let is_due = self.polled.elapsed().as_secs_f64() >= self.settings.poll;
            if is_due || (!self.inherited.is_empty() && self.silent_since.is_none()) {
                self.poll();
            }
            self.collect();
            self.submit_waiting();
            worked = Instant::now();
        }
    }

    fn accept(&mut self, task: Task) {
        match self.desk.ticket(task.job.key) {
            Some(ticket) => self.inherited.push((task, ticket.slot)),
            None => self.waiting.push(task),
        }
    }

    /// Asks Slurm about every task at once.
    fn poll(&mut self) {
        let slots =
            self.placed.iter().map(|placed| &placed.slot).chain(self.inherited.iter().map(|(_, slot)| slot));
        let names = slots.map(|slot| &slot.array).unique().join(",");
        self.polled = Instant::now();
        if names.is_empty() {
            return;
        }
        let queue = match commands::queue(&names) {
            Ok(queue) => queue,
            Err(complaint) => return self.bear_silence(&complaint),
        };
        self.silent_since = None;
        for placed in &mut self.placed {
            placed.state = queue.get(&placed.slot).map_or(State::Exited, |(_, state)| state.clone());
        }
        let before = self.placed.len();
        for (task, slot) in std::mem::take(&mut self.inherited) {
            // A failure is never kept, so a task that has reported one runs again.
            let has_failed = self.desk.report(&slot).is_some_and(|report| !matches!(report, Report::Stored));
            if let Some((id, State::Active)) = queue.get(&slot).filter(|_| !has_failed) {
                self.place(task, slot, id);
                continue;
            }
            self.desk.clear(task.job.key, &slot);
            match self.desk.store.result_by_now(task.job.key) {
                Some(result) => (task.done)(Ok(result)),
                None => self.waiting.push(task),
            }
        }
        if self.placed.len() > before {
            (self.tell)(format!("slurm: re-attached to {}", counted(self.placed.len() - before, "job")));
        }
    }

    /// Jobs outlive a controller that does not answer, so they are not taken to be lost. Their tickets stay.
    fn bear_silence(&mut self, complaint: &str) {
        if self.silent_since.is_none() {
            (self.tell)(format!("warning: {complaint}; trying again"));
        }
        if self.silent_since.get_or_insert_with(Instant::now).elapsed() > MAX_SILENCE {
            let placed = self.placed.drain(..).map(|placed| placed.task);
            for task in placed.chain(self.inherited.drain(..).map(|(task, _)| task)) {
                (task.done)(Err(Error::failed(complaint, "once Slurm answers, build again to re-attach")));
            }
        }
    }

    fn place(&mut self, task: Task, slot: Slot, array_id: &str) {
        let id = format!("{array_id}_{}", slot.index);
        self.placed.push(Placed { task, slot, id, state: State::Active, ended: None });
    }

    /// Deals with the tasks that have ended.
    fn collect(&mut self) {
        if self.placed.is_empty() {
            return;
        }
        let listing = self.desk.listing();
        for mut placed in std::mem::take(&mut self.placed) {
            let has_ended = placed.state != State::Active || placed.slot.has_reported(&listing);
            match has_ended.then(|| self.judge(&mut placed)).flatten() {
                Some(verdict) => self.settle(placed, verdict),
                None => self.placed.push(placed),
            }
        }
    }

    /// None while the task's files may yet show.
    fn judge(&self, placed: &mut Placed) -> Option<Verdict> {
        if let Some(result) = self.desk.store.result_by_now(placed.task.job.key) {
            return Some(Verdict::Stored(result.into()));
        }
        let (id, latency) = (&placed.id, self.settings.latency);
        let is_overdue = placed.ended.get_or_insert_with(Instant::now).elapsed().as_secs_f64() >= latency;
        let error = match (self.desk.report(&placed.slot), &placed.state) {
            (Some(Report::Damaged(blob)), _) => Error::Damaged(blob),
            (Some(Report::SourceChanged(path)), _) => Error::SourceChanged(path),
            (Some(Report::Failed(message)), _) => {
                let (cause, remedy) = message.rsplit_once("\nhelp: ").unwrap_or((&message, "build again"));
                Error::failed(format!("in Slurm job {id}: {cause}"), remedy)
            }
            (None, State::Exceeded(resource)) => Error::failed(
                format!("Slurm job {id} ran out of {resource}{}", self.desk.log_tail(&placed.slot)),
                format!("raise the stage's `{resource}`, or `slurm.{resource}`"),
            ),
            (None, State::Lost(state)) => return Some(Verdict::Retry(format!("ended as {state}"))),
            _ => {
                return is_overdue
                    .then(|| Verdict::Retry(format!("ended, and no result showed within {latency} s")));
            }
        };
        Some(Verdict::Failed(error))
    }

    fn settle(&mut self, placed: Placed, verdict: Verdict) {
        let Placed { task, slot, id, .. } = placed;
        let outcome = match verdict {
            Verdict::Stored(result) => Ok(*result),
            Verdict::Failed(error) => Err(error),
            Verdict::Retry(what) if task.losses < self.settings.retries => {
                (self.tell)(format!("slurm: job {id} ({}) {what}; submitting it again", task.job.name));
                self.desk.clear(task.job.key, &slot);
                return self.waiting.push(Task { losses: task.losses + 1, ..task });
            }
            Verdict::Retry(what) => Err(Error::failed(
                format!("Slurm job {id} {what}, on attempt {}{}", task.losses + 1, self.desk.log_tail(&slot)),
                "check that the compute nodes see the project and rtml-make at the same paths, \
                 or raise `slurm.retries` or `slurm.latency`",
            )),
        };
        if outcome.as_ref().is_err_and(|error| !error.is_mendable()) {
            (self.tell)(format!("slurm: job {id} ({}) failed", task.job.name));
        }
        self.desk.clear(task.job.key, &slot);
        (task.done)(outcome);
    }

    fn submit_waiting(&mut self) {
        let room =
            self.settings.max_jobs.saturating_sub(self.placed.len()).min(self.waiting.len()).min(MAX_ARRAY);
        // Slurm starts an array's tasks in order, and the longest should start first.
        self.waiting.sort_by(|a, b| b.job.cost.total_cmp(&a.job.cost));
        let mut arrays: BTreeMap<Request, Vec<Task>> = BTreeMap::new();
        for task in self.waiting.drain(..room) {
            arrays.entry(self.settings.request(&task.job.resources)).or_default().push(task);
        }
        for (request, tasks) in arrays {
            let unique = (std::process::id(), jiff::Timestamp::now(), tasks[0].job.key);
            let array = format!("rtml-make-{}", Digest::of_json(&unique).short());
            let slot = |index| Slot { array: array.clone(), index };
            match self.submit(&array, &request, &tasks) {
                Ok(id) => {
                    (self.tell)(format!("slurm: submitted {} as array {id}", counted(tasks.len(), "job")));
                    tasks
                        .into_iter()
                        .enumerate()
                        .for_each(|(index, task)| self.place(task, slot(index), &id));
                }
                Err(complaint) => {
                    let remedy = "check the `slurm` settings and the stage's resources, or build with `--executor local`";
                    tasks.into_iter().for_each(|task| (task.done)(Err(Error::failed(&complaint, remedy))));
                }
            }
        }
    }

    /// The tickets stay if this fails, since Slurm may have taken the array without saying so.
    fn submit(&self, array: &str, request: &Request, tasks: &[Task]) -> Result<String, String> {
        for (index, Task { job, .. }) in tasks.iter().enumerate() {
            let ticket = Ticket::new(job, Slot { array: array.to_owned(), index });
            self.desk.put_ticket(job.key, &ticket).map_err(|error| error.to_string())?;
        }
        let paths = [self.program.as_os_str().as_bytes(), b"-C", self.root.as_os_str().as_bytes()];
        let program = shlex::bytes::try_join(paths).map_err(|error| error.to_string())?;
        let keys = tasks.iter().map(|task| task.job.key).join(" ");
        let (threads, latency) = (request.threads, self.settings.latency.ceil());
        let start = format!("#!/bin/sh\nset -- {keys}\nshift \"$SLURM_ARRAY_TASK_ID\"\nexec ");
        let end = format!(" -j {threads} worker \"$1\" {array} \"$SLURM_ARRAY_TASK_ID\" {latency}\n");
        let script = [start.as_bytes(), &program, end.as_bytes()].concat();
        commands::submit(array, tasks.len(), &request.arguments, &self.desk.folder, &script)
    }

    /// Cancels our tasks by their ids, so that no other job can be hit.
    fn cancel(mut self) {
        if !self.inherited.is_empty() {
            self.poll();
        }
        let ids: Vec<String> = self.placed.iter().map(|placed| placed.id.clone()).collect();
        if !ids.is_empty() {
            match commands::cancel(&ids) {
                Ok(()) => {
                    (self.tell)(format!("slurm: cancelled {}", counted(ids.len(), "job")));
                    self.placed.iter().for_each(|placed| self.desk.clear(placed.task.job.key, &placed.slot));
                }
                Err(complaint) => {
                    (self.tell)(format!("warning: {complaint}; the next build re-attaches to its jobs"))
                }
            }
        }
        let placed = self.placed.into_iter().map(|placed| placed.task);
        for task in placed.chain(self.waiting).chain(self.inherited.into_iter().map(|(task, _)| task)) {
            (task.done)(Err(Error::Interrupted));
        }
    }
}
