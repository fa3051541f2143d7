//! Which shell reads a command, and how strictly.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SH: &[&str] = &["/bin/sh"];
const BASH: &[&str] = &["/usr/bin/env", "bash"];
/// Bash with the `echo` of dash, whose older releases lack `pipefail`.
const BASH_FOR_DASH: &[&str] = &["/usr/bin/env", "bash", "-O", "xpg_echo", "-O", "inherit_errexit"];
const PIPEFAIL: [&str; 2] = ["-o", "pipefail"];

/// A shell that behaves as `sh` does and notices a failure inside a pipeline.
static STRICT_SH: LazyLock<Option<&[&str]>> = LazyLock::new(|| {
    [SH, BASH_FOR_DASH].into_iter().find(|words| {
        let mut trial = command(words);
        trial.args(PIPEFAIL).args(["-c", ":"]).stdin(Stdio::null()).stderr(Stdio::null());
        trial.status().is_ok_and(|status| status.success())
    })
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shell {
    #[default]
    Sh,
    Bash,
}

impl Shell {
    /// The shell, set to stop at the first failure; with `pipefail`, wherever in a pipeline that is.
    pub(super) fn command(self, pipefail: bool) -> Command {
        let (words, pipefail) = match (self, pipefail) {
            (Self::Bash, _) => (BASH, pipefail),
            (Self::Sh, true) => (STRICT_SH.unwrap_or(SH), STRICT_SH.is_some()),
            (Self::Sh, false) => (SH, false),
        };
        let mut shell = command(words);
        shell.arg("-e").args(if pipefail { &PIPEFAIL[..] } else { &[] });
        shell
    }
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}
