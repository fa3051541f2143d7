//! What a task does on its compute node.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::ticket::{Desk, Report, Slot};
use crate::engine::job::Site;
use crate::error::{Error, Result};
use crate::record::{Catalog, Digest};

const LOOK_AGAIN: Duration = Duration::from_millis(200);
/// Slurm signals a job's processes one by one, so a command may die a moment before we hear why.
const SIGNAL_DELAY: Duration = Duration::from_millis(500);

/// Runs the action stored under `key`, as the task `index` of `array`, and reports how that went.
/// Files that the build wrote get `latency` to show here.
pub fn run(
    site: &Site,
    catalog: &Catalog,
    key: Digest,
    array: &str,
    index: usize,
    latency: Duration,
) -> Result<()> {
    let (desk, slot) = (Desk::new(site.store.clone()), Slot { array: array.to_owned(), index });
    let is_stopping = || site.stop.load(Ordering::Relaxed);
    let started = Instant::now();
    let wait_until = |is_there: &mut dyn FnMut() -> bool| {
        while !is_there() && started.elapsed() < latency && !is_stopping() {
            std::thread::sleep(LOOK_AGAIN);
        }
    };
    site.store.lease()?.reach(key);
    let is_stored = || site.store.local_result(key).is_some();
    wait_until(&mut || is_stored() || desk.listing().contains(&key.to_string()));
    if is_stored() {
        return desk.put_report(&slot, &Report::Stored);
    }
    let no_ticket = || {
        Error::failed(
            format!("{} holds no ticket for this job", desk.folder.display()),
            "keep the project on a file system that the compute nodes share",
        )
    };
    let outcome = desk.ticket(key).ok_or_else(no_ticket)?.into_job(key, catalog).and_then(|job| {
        let inputs = job.stored_inputs();
        wait_until(&mut || inputs.iter().all(|blob| site.store.has_by_now(blob)));
        // On the pool, so that the job keeps to the cores that it was given.
        rayon::scope(|_| job.execute(site))
    });
    let report = match &outcome {
        Ok(_) => Report::Stored,
        Err(Error::Damaged(blob)) => Report::Damaged(blob.clone()),
        Err(Error::SourceChanged(path)) => Report::SourceChanged(path.clone()),
        Err(error) => {
            std::thread::sleep(SIGNAL_DELAY);
            if is_stopping() {
                return Err(Error::Interrupted);
            }
            Report::Failed(error.to_string())
        }
    };
    desk.put_report(&slot, &report)?;
    outcome.map(drop)
}
