//! Runs costly nodes as Slurm job arrays, on a file system that the cluster's nodes share.
//!
//! Each task runs one stored action (a [`ticket`]) and has succeeded once its result is in the store.
//! One thread, the [`dispatcher`], submits, polls and retries.

mod commands;
mod dispatcher;
mod settings;
mod ticket;
pub mod worker;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, SendError, Sender};
use std::thread::JoinHandle;

use dispatcher::{Dispatcher, Order};
pub use settings::Settings;

use super::job::{Done, Executor, Job};
use crate::error::{At, Error, Result};
use crate::store::Store;

pub struct Slurm {
    store: Arc<Store>,
    orders: Sender<Order>,
    dispatcher: Option<JoinHandle<()>>,
}

impl Slurm {
    /// Calls no Slurm command until there is a job. `tell` shows the user a line of news.
    pub fn start(root: &Path, store: Arc<Store>, settings: Settings, tell: fn(String)) -> Result<Self> {
        let program = std::env::current_exe().at("rtml-make")?;
        let dispatcher = Dispatcher::new(root.to_owned(), program, store.clone(), settings, tell);
        let (orders, inbox) = mpsc::channel();
        Ok(Self { store, orders, dispatcher: Some(std::thread::spawn(move || dispatcher.serve(&inbox))) })
    }
}

impl Executor for Slurm {
    fn submit(&self, job: Arc<Job>, done: Done) {
        // Compute nodes often have no way out to a remote.
        if let Err(error) = self.store.gather(&job.stored_inputs()) {
            return done(Err(error));
        }
        if let Err(SendError(Order::Run(_, done))) = self.orders.send(Order::Run(job, done)) {
            done(Err(Error::Interrupted));
        }
    }

    fn cancel(&self) {
        let (cancelled, wait) = mpsc::channel();
        if self.orders.send(Order::Cancel(cancelled)).is_ok() {
            let _ = wait.recv();
        }
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Leave);
        self.dispatcher.take().map(JoinHandle::join);
    }
}
