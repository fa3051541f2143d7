//! Decides which job runs next, within one budget of cores.
//!
//! Jobs run on the rayon pool that rules also use for their own loops, so a core that has no job of
//! its own helps with another's.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::job::{Executor, Job, Site};
use crate::error::Result;
use crate::record::ActionResult;

/// How often to look again at a job that another build holds, and for a request to stop.
const POLL: Duration = Duration::from_millis(25);
/// While more jobs than this wait for each core, news is read in batches: waking for each would slow them.
const LONG_QUEUE: usize = 32;
const BATCH: Duration = Duration::from_millis(10);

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
    /// The end of a job that has handed its cores to the next.
    HandedOn(Progress),
    /// The job has left this machine, and gives its core back.
    Away,
    /// The end of a job that was away.
    Back(Result<ActionResult>),
}

/// Cheap jobs first, since they uncover more work; then the costliest, so that all cores end together.
type Queue = BTreeMap<(bool, Reverse<u64>, u64), Arc<Job>>;

/// What the coordinator shares with the threads that run jobs.
struct Floor {
    site: Site,
    executor: Option<Arc<dyn Executor>>,
    dry: bool,
    budget: usize,
    queue: Mutex<Queue>,
    /// Once a job has failed, only the coordinator knows whether others may start.
    has_failure: AtomicBool,
    sender: Sender<(Arc<Job>, Message)>,
}

pub struct Scheduler {
    floor: Arc<Floor>,
    submitted: u64,
    held: Vec<Arc<Job>>,
    held_since: Instant,
    cores_in_use: usize,
    unfinished: usize,
    /// Whether the last news was of a core that went on by itself.
    is_flowing: bool,
    receiver: Receiver<(Arc<Job>, Message)>,
}

impl Scheduler {
    pub fn new(site: Site, executor: Option<Arc<dyn Executor>>, dry: bool) -> Self {
        let (sender, receiver) = mpsc::channel();
        let budget = rayon::current_num_threads();
        let (queue, has_failure) = Default::default();
        Self {
            floor: Arc::new(Floor { site, executor, dry, budget, queue, has_failure, sender }),
            submitted: 0,
            held: Vec::new(),
            held_since: Instant::now(),
            cores_in_use: 0,
            unfinished: 0,
            is_flowing: false,
            receiver,
        }
    }

    pub fn submit(&mut self, job: Arc<Job>) {
        self.floor.site.store.expect(job.key);
        self.submitted += 1;
        self.floor.queue().insert((job.cost > 0.0, Reverse(job.cost.to_bits()), self.submitted), job);
    }

    /// Forgets the jobs that have not started.
    pub fn drop_waiting(&mut self) {
        self.floor.queue().clear();
        self.held.clear();
    }

    pub fn cancel_elsewhere(&self) {
        self.floor.executor.iter().for_each(|executor| executor.cancel());
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished == 0 && self.floor.queue().is_empty() && self.held.is_empty()
    }

    /// Starts what fits in the budget, and waits a moment for news.
    pub fn next(&mut self) -> Option<(Arc<Job>, Progress)> {
        if !self.held.is_empty() && self.held_since.elapsed() >= POLL {
            std::mem::take(&mut self.held).into_iter().for_each(|job| self.submit(job));
        }
        let floor = &self.floor;
        while let Some(job) = floor.take_if(|job| self.cores_in_use + floor.cores(job) <= floor.budget) {
            self.cores_in_use += floor.cores(&job);
            self.unfinished += 1;
            floor.clone().start(job);
        }
        let (job, message) = self.receiver.try_recv().ok().or_else(|| {
            if self.is_flowing && floor.queue().len() > LONG_QUEUE * floor.budget {
                std::thread::sleep(BATCH);
            }
            self.receiver.recv_timeout(POLL).ok()
        })?;
        let (frees_cores, ends, progress) = match message {
            Message::Progress(Progress::Started) => return Some((job, Progress::Started)),
            Message::HandedOn(progress) => (false, false, progress),
            Message::Away => (true, false, Progress::Started),
            Message::Back(result) => (false, true, Progress::Ran(result)),
            Message::Progress(progress) => (true, true, progress),
        };
        self.is_flowing = !frees_cores && !ends;
        self.cores_in_use -= if frees_cores { floor.cores(&job) } else { 0 };
        self.unfinished -= usize::from(ends);
        if matches!(progress, Progress::Held) {
            if self.held.is_empty() {
                self.held_since = Instant::now();
            }
            self.held.push(job.clone());
        }
        Some((job, progress))
    }
}

impl Floor {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cores(&self, job: &Job) -> usize {
        job.resources.threads.unwrap_or(1).clamp(1, self.budget)
    }

    /// The job whose turn it is, if it suits.
    fn take_if(&self, suits: impl Fn(&Job) -> bool) -> Option<Arc<Job>> {
        self.queue().first_entry().filter(|first| suits(first.get())).map(|first| first.remove())
    }

    fn tell(&self, job: &Arc<Job>, message: Message) {
        // Nobody listens once the build has been interrupted.
        let _ = self.sender.send((job.clone(), message));
    }

    fn start(self: Arc<Self>, job: Arc<Job>) {
        rayon::spawn(move || {
            let Some(progress) = self.attempt(&job) else { return };
            self.has_failure.fetch_or(matches!(progress, Progress::Ran(Err(_))), Ordering::Relaxed);
            // A thread that waited for the coordinator would meanwhile take a piece of another's job. That
            // one would then start our next job while waiting for the piece, and could not finish its own.
            let follows = |next: &Job| {
                self.cores(next) == self.cores(&job)
                    && !self.has_failure.load(Ordering::Relaxed)
                    && !self.site.stop.load(Ordering::Relaxed)
            };
            match self.take_if(follows) {
                Some(next) => {
                    self.tell(&job, Message::HandedOn(progress));
                    self.start(next);
                }
                None => self.tell(&job, Message::Progress(progress)),
            }
        });
    }

    /// None if the job has gone to the executor.
    fn attempt(&self, job: &Arc<Job>) -> Option<Progress> {
        let store = &self.site.store;
        let lease = match store.lease() {
            Ok(lease) => lease,
            Err(error) => return Some(Progress::Ran(Err(error))),
        };
        // The claim comes first, since its last holder may finish just after we look.
        let claim = if self.dry { None } else { lease.claim(&job.key.to_string()) };
        if let Some(result) = store.result(job.key) {
            return Some(Progress::Found(result));
        }
        let Some(claim) = claim else {
            return Some(if self.dry { Progress::Missing } else { Progress::Held });
        };
        let Some(executor) = self.executor.as_ref().filter(|_| job.for_cluster) else {
            self.tell(job, Message::Progress(Progress::Started));
            return Some(Progress::Ran(job.execute(&self.site)));
        };
        self.tell(job, Message::Away);
        let (sender, sent) = (self.sender.clone(), job.clone());
        let done = move |result| {
            drop(claim);
            let _ = sender.send((sent, Message::Back(result)));
        };
        executor.submit(job.clone(), Box::new(done));
        None
    }
}
