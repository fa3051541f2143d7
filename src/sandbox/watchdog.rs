//! Stops the commands of a build that is killed outright.
//!
//! One shell per build waits on a pipe to which nothing is written. When the build ends, however it ends,
//! the pipe closes, and the shell kills every process group listed in a nameless file that both hold open.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

const SCRIPT: &str =
    r#"read -r _; while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&1"#;

/// The bytes of one line of the list.
const LINE: usize = 12;

struct Watchdog {
    _shell: Child,
    list: File,
    lines: u64,
    free: Vec<u64>,
}

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

impl Watchdog {
    fn start() -> io::Result<Self> {
        let list = nameless_file()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).current_dir("/").env_clear().process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(list.try_clone()?).stderr(Stdio::null()).spawn()?;
        Ok(Self { _shell: shell, list, lines: 0, free: Vec::new() })
    }

    fn write(&self, line: u64, text: &str) -> io::Result<()> {
        self.list.write_all_at(format!("{text:width$}\n", width = LINE - 1).as_bytes(), line * LINE as u64)
    }
}

#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("process-groups", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// A process group that dies with this process, until the guard is dropped.
pub struct Guard {
    line: u64,
}

impl Guard {
    pub fn new(group: u32) -> io::Result<Self> {
        let mut slot = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
        let watchdog = match &mut *slot {
            Some(watchdog) => watchdog,
            empty => empty.insert(Watchdog::start()?),
        };
        let line = watchdog.free.pop().unwrap_or(watchdog.lines);
        watchdog.write(line, &group.to_string())?;
        watchdog.lines = watchdog.lines.max(line + 1);
        Ok(Self { line })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(watchdog) = &mut *WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner) {
            // The line is already allocated, so writing over it cannot run out of room.
            let _ = watchdog.write(self.line, "");
            watchdog.free.push(self.line);
        }
    }
}
