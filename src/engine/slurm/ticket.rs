//! The files through which a build and its jobs speak, in the cache's `slurm/` folder.
//!
//! `KEY` is a ticket: an action, and the task that is to run it. It is written before the task is
//! submitted, so a later build can find the task. `ARRAY-INDEX.end` is the task's report, and
//! `ARRAY-INDEX.log` what it printed.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::engine::job::Job;
use crate::error::{Error, Result};
use crate::record::{Action, Catalog, Data, Digest, File, Origin, Resources};
use crate::store::{Store, read_sealed};

/// How many of a log's last lines are shown.
const LOG_LINES: usize = 20;

/// A task of a job array, which is known by its name.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub array: String,
    pub index: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub slot: Slot,
    name: String,
    action: Action,
    /// Where each of the action's files came from, which the action itself leaves out.
    origins: Vec<Option<Arc<Origin>>>,
    resources: Resources,
}

/// How a task ended, if it got that far.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Stored,
    Damaged(String),
    SourceChanged(String),
    Failed(String),
}

impl Ticket {
    pub fn new(job: &Job, slot: Slot) -> Self {
        let origins =
            job.action.inputs.values().flat_map(Data::files).map(|file| file.origin.clone()).collect();
        Self {
            slot,
            name: job.name.clone(),
            action: job.action.clone(),
            origins,
            resources: job.resources.clone(),
        }
    }

    /// The job again, if this program would run it just as the one that wrote the ticket.
    pub fn into_job(self, key: Digest, catalog: &Catalog) -> Result<Job> {
        let Self { name, mut action, origins, resources, .. } = self;
        let mut origins = origins.into_iter();
        for data in action.inputs.values_mut() {
            each_file(data, &mut |file| file.origin = origins.next().flatten());
        }
        match catalog.get(&action.rule) {
            Some((rule, signature)) if signature.code()? == action.code && action.key() == key => {
                Ok(Job { name, key, action, rule: rule.clone(), resources, cost: 0.0, for_cluster: false })
            }
            _ => Err(Error::failed("rtml-make was replaced while the job was queued", "build again")),
        }
    }
}

/// In the order of [`Data::files`].
fn each_file(data: &mut Data, visit: &mut dyn FnMut(&mut File)) {
    match data {
        Data::File(file) => visit(file),
        Data::Dir(dir) => Arc::make_mut(dir).files.iter_mut().for_each(visit),
        Data::Many(members) => members.iter_mut().for_each(|(_, member)| each_file(member, visit)),
        Data::Table(_) | Data::Absent(_) => {}
    }
}

impl Slot {
    fn file_name(&self, extension: &str) -> String {
        format!("{}-{}.{extension}", self.array, self.index)
    }

    pub fn has_reported(&self, listing: &HashSet<String>) -> bool {
        listing.contains(&self.file_name("end"))
    }
}

/// The `slurm/` folder.
pub struct Desk {
    pub store: Arc<Store>,
    pub folder: PathBuf,
}

impl Desk {
    pub fn new(store: Arc<Store>) -> Self {
        Self { folder: store.folder().join("slurm"), store }
    }

    /// The names of its files. Listing a folder also makes an NFS client forget that a file was missing.
    pub fn listing(&self) -> HashSet<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&read_sealed(&self.folder.join(name))?).ok()
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.store
            .write_sealed(&self.folder.join(name), &[&serde_json::to_vec(value).map_err(Error::internal)?])
    }

    pub fn ticket(&self, key: Digest) -> Option<Ticket> {
        self.read(&key.to_string())
    }

    pub fn put_ticket(&self, key: Digest, ticket: &Ticket) -> Result<()> {
        self.write(&key.to_string(), ticket)
    }

    pub fn report(&self, slot: &Slot) -> Option<Report> {
        self.read(&slot.file_name("end"))
    }

    pub fn put_report(&self, slot: &Slot, report: &Report) -> Result<()> {
        self.write(&slot.file_name("end"), report)
    }

    /// The end of a task's log, to follow a message.
    pub fn log_tail(&self, slot: &Slot) -> String {
        let log = fs::read(self.folder.join(slot.file_name("log"))).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log.lines()
            .skip(log.lines().count().saturating_sub(LOG_LINES))
            .flat_map(|line| ["\n  | ", line])
            .collect()
    }

    /// Removes the files of a task that is over.
    pub fn clear(&self, key: Digest, slot: &Slot) {
        for name in [key.to_string(), slot.file_name("end"), slot.file_name("log")] {
            let _ = fs::remove_file(self.folder.join(name));
        }
    }
}
