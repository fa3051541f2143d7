//! Writing to the two streams without panicking when one is closed.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};

use serde::Serialize;

use crate::error::{At, Error, Result};

/// What errors call standard output.
pub const STDOUT: &str = "standard output";

/// Prints a command's answer, and a line end. A closed pipe is no error: the command goes on to its verdict,
/// so that `audit | head` cannot turn a failure into a pass.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.at(STDOUT),
    }
}

/// Prints a command's answer as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value).map_err(Error::internal)?)
}

/// Tells the user something on standard error.
pub fn note(text: impl Display) {
    let _ = std::io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Shows an error on standard error.
pub fn error(error: &Error) {
    if let Error::Mistakes(drawn) = error { note(drawn) } else { failure(error) }
}

/// Shows what went wrong on standard error.
pub fn failure(text: impl Display) {
    let in_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    note(if in_colour { format!("\x1b[1;91merror\x1b[0m: {text}") } else { format!("error: {text}") });
}
