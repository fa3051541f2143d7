//! Starts a command in a process group of its own, follows it, and leaves nothing of it running.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::confine::Rules;
use super::log::Log;
use super::watchdog::Guard;
use crate::error::{At, Result};

/// How long a command that is asked to stop has before it is killed.
const GRACE: Duration = Duration::from_secs(2);

static STARTING: RwLock<()> = RwLock::new(());

/// Keeps commands from starting while a program's file is written. One that started meanwhile would hold
/// that file open for a moment, and the system refuses to run a file that is open for writing.
pub fn hold_back_commands() -> RwLockWriteGuard<'static, ()> {
    STARTING.write().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Stopped,
}

pub fn run(
    mut command: Command,
    rules: Rules,
    timeout: Option<Duration>,
    stopping: &dyn Fn() -> bool,
    log: &mut Log,
) -> Result<Ending> {
    let program = command.get_program().to_owned();
    let follow = || {
        let ((gate, mut opener), (output, printed)) = (io::pipe()?, io::pipe()?);
        command.stdin(gate).stdout(printed.try_clone()?).stderr(printed).process_group(0);
        let starting = STARTING.read();
        let mut running = Running::new(rules.spawn(command)?, output);
        drop(starting);
        running.guard = Some(Guard::new(running.child.id())?);
        // A shell that could not parse its first line has gone already, and its status says so.
        let _ = opener.write_all(b"\n");
        running.follow(timeout, stopping, log)
    };
    follow().at(program)
}

struct Running {
    child: Child,
    /// Becomes readable when the child exits, where the system has such a thing.
    exit: Option<OwnedFd>,
    /// Until its end is reached.
    output: Option<PipeReader>,
    guard: Option<Guard>,
}

impl Running {
    fn new(child: Child, output: PipeReader) -> Self {
        #[cfg(target_os = "linux")]
        let exit =
            rustix::process::pidfd_open(Pid::from_child(&child), rustix::process::PidfdFlags::empty()).ok();
        #[cfg(not(target_os = "linux"))]
        let exit = None;
        Self { child, exit, output: Some(output), guard: None }
    }

    fn follow(
        &mut self,
        timeout: Option<Duration>,
        stopping: &dyn Fn() -> bool,
        log: &mut Log,
    ) -> io::Result<Ending> {
        let started = Instant::now();
        let mut cut_short: Option<(Ending, Instant)> = None;
        let tick = if self.exit.is_some() { 25 } else { 2 };
        while !self.poll(tick, log)?.exited {
            if let Some((_, asked)) = cut_short {
                if asked.elapsed() > GRACE {
                    break;
                }
                continue;
            }
            let overdue = timeout.filter(|&limit| started.elapsed() >= limit).map(Ending::TimedOut);
            if let Some(ending) = overdue.or_else(|| stopping().then_some(Ending::Stopped)) {
                self.signal(Signal::TERM);
                cut_short = Some((ending, Instant::now()));
            }
        }
        let status = self.end()?;
        // A pipe holds a megabyte at most, so more than that comes from a process that left the group.
        for _ in 0..64 {
            if self.output.is_none() || !self.poll(0, log)?.printed {
                break;
            }
        }
        Ok(cut_short.map_or(Ending::Exited(status), |(ending, _)| ending))
    }

    /// Waits until the child prints or exits, for at most `milliseconds`. It is not reaped, so that its
    /// number still names its group.
    fn poll(&mut self, milliseconds: i32, log: &mut Log) -> io::Result<Activity> {
        let watch = |fd: Option<i32>| libc::pollfd { fd: fd.unwrap_or(-1), events: libc::POLLIN, revents: 0 };
        let mut watched = [
            watch(self.output.as_ref().map(AsRawFd::as_raw_fd)),
            watch(self.exit.as_ref().map(AsRawFd::as_raw_fd)),
        ];
        // SAFETY: the pointer and length are those of a live array. An interrupted call reports no events.
        unsafe { libc::poll(watched.as_mut_ptr(), 2, milliseconds) };
        let printed = watched[0].revents != 0;
        if let Some(output) = self.output.as_mut().filter(|_| printed) {
            let mut buffer = [0; 16 << 10];
            match output.read(&mut buffer)? {
                0 => self.output = None,
                count => log.add(&buffer[..count]),
            }
        }
        let exited = match (&self.exit, &self.guard) {
            (Some(_), _) => watched[1].revents != 0,
            (_, None) => true,
            _ => {
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
                waitid(WaitId::Pid(Pid::from_child(&self.child)), options)?.is_some()
            }
        };
        Ok(Activity { printed, exited })
    }

    fn signal(&self, signal: Signal) {
        // It fails only when nothing of the group is left.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    /// Kills whatever the command left in the background, which could still change its outputs.
    fn end(&mut self) -> io::Result<ExitStatus> {
        if let Some(_guard) = self.guard.take() {
            self.signal(Signal::KILL);
        }
        self.child.wait()
    }
}

struct Activity {
    printed: bool,
    exited: bool,
}

impl Drop for Running {
    fn drop(&mut self) {
        // Without a guard the command is either reaped already or still at its gate.
        let _ = self.child.kill();
        let _ = self.end();
    }
}
