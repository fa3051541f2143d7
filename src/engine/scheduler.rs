//! Decides which job runs next, within one budget of cores.
//!
//! Jobs run on the rayon pool that rules also use for their own loops, so a core that has no job of
//! its own helps with another's.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::job::{Executor, Job, Site};
use crate::error::Result;
use crate::record::ActionResult;

/// How often to look again at a job that another build holds, and for a request to stop.
const POLL: Duration = Duration::from_millis(25);

/// What became of a job.
pub enum Progress {
    Started,
    /// Another build holds it. It is tried again.
    Held,
    Found(ActionResult),
    /// In a dry run, it would have run.
    Missing,
    Ran(Result<ActionResult>),
}

enum Message {
    Progress(Progress),
    /// The job has left this machine, and gives its core back.
    Away,
    /// The end of a job that was away.
    Back(Result<ActionResult>),
}

pub struct Scheduler {
    site: Arc<Site>,
    executor: Option<Arc<dyn Executor>>,
    dry: bool,
    /// Cheap jobs first, since they uncover more work; then the costliest, so that all cores end together.
    queue: BTreeMap<(bool, Reverse<u64>, u64), Arc<Job>>,
    submitted: u64,
    held: Vec<Arc<Job>>,
    held_since: Instant,
    budget: usize,
    cores_in_use: usize,
    unfinished: usize,
    sender: Sender<(Arc<Job>, Message)>,
    receiver: Receiver<(Arc<Job>, Message)>,
}

impl Scheduler {
    pub fn new(site: Site, executor: Option<Arc<dyn Executor>>, dry: bool) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            site: Arc::new(site),
            executor,
            dry,
            queue: BTreeMap::new(),
            submitted: 0,
            held: Vec::new(),
            held_since: Instant::now(),
            budget: rayon::current_num_threads(),
            cores_in_use: 0,
            unfinished: 0,
            sender,
            receiver,
        }
    }

    pub fn submit(&mut self, job: Arc<Job>) {
        self.site.store.expect(job.key);
        self.submitted += 1;
        self.queue.insert((job.cost > 0.0, Reverse(job.cost.to_bits()), self.submitted), job);
    }

    /// Forgets the jobs that have not started.
    pub fn drop_waiting(&mut self) {
        self.queue.clear();
        self.held.clear();
    }

    pub fn cancel_elsewhere(&self) {
        self.executor.iter().for_each(|executor| executor.cancel());
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished == 0 && self.queue.is_empty() && self.held.is_empty()
    }

    /// Starts what fits in the budget, and waits a moment for news.
    pub fn next(&mut self) -> Option<(Arc<Job>, Progress)> {
        if !self.held.is_empty() && self.held_since.elapsed() >= POLL {
            std::mem::take(&mut self.held).into_iter().for_each(|job| self.submit(job));
        }
        while self
            .queue
            .first_key_value()
            .is_some_and(|(_, job)| self.cores_in_use + self.cores(job) <= self.budget)
        {
            self.queue.pop_first().into_iter().for_each(|(_, job)| self.start(job));
        }
        let (job, message) = self.receiver.recv_timeout(POLL).ok()?;
        let (frees_cores, ends, progress) = match message {
            Message::Progress(Progress::Started) => (false, false, Progress::Started),
            Message::Away => (true, false, Progress::Started),
            Message::Back(result) => (false, true, Progress::Ran(result)),
            Message::Progress(progress) => (true, true, progress),
        };
        self.cores_in_use -= if frees_cores { self.cores(&job) } else { 0 };
        self.unfinished -= usize::from(ends);
        if matches!(progress, Progress::Held) {
            if self.held.is_empty() {
                self.held_since = Instant::now();
            }
            self.held.push(job.clone());
        }
        Some((job, progress))
    }

    fn cores(&self, job: &Job) -> usize {
        job.resources.threads.unwrap_or(1).clamp(1, self.budget)
    }

    fn start(&mut self, job: Arc<Job>) {
        self.cores_in_use += self.cores(&job);
        self.unfinished += 1;
        let (site, sender, dry) = (self.site.clone(), self.sender.clone(), self.dry);
        let executor = self.executor.clone().filter(|_| job.for_cluster);
        rayon::spawn(move || {
            let about = job.clone();
            // Nobody listens once the build has been interrupted.
            let tell = move |message| drop(sender.send((about.clone(), message)));
            attempt(job, &site, executor, dry, tell);
        });
    }
}

fn attempt(
    job: Arc<Job>,
    site: &Site,
    executor: Option<Arc<dyn Executor>>,
    dry: bool,
    tell: impl Fn(Message) + Send + 'static,
) {
    let lease = match site.store.lease() {
        Ok(lease) => lease,
        Err(error) => return tell(Message::Progress(Progress::Ran(Err(error)))),
    };
    lease.reach(job.key);
    let progress = match site.store.result(job.key) {
        Some(result) => Progress::Found(result),
        None if dry => Progress::Missing,
        None => match lease.claim(&job.key.to_string()) {
            None => Progress::Held,
            // The claim's last holder may have finished since we looked.
            Some(claim) => match (site.store.result(job.key), executor) {
                (Some(result), _) => Progress::Found(result),
                (None, Some(executor)) => {
                    tell(Message::Away);
                    let done = move |result| {
                        drop(claim);
                        tell(Message::Back(result));
                    };
                    return executor.submit(job, Box::new(done));
                }
                (None, None) => {
                    tell(Message::Progress(Progress::Started));
                    Progress::Ran(job.execute(site))
                }
            },
        },
    };
    tell(Message::Progress(progress));
}
