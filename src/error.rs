//! The one error type, and the small phrases that messages share.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in the call or the pipeline: exit status 2.
    #[error("{0}")]
    Usage(String),
    /// Mistakes in the pipeline, already drawn at their lines: exit status 2.
    #[error("{0}")]
    Mistakes(String),
    /// A file holds something that cannot be used. `place` is the file, with the line where known.
    #[error("{place}: {cause}\nhelp: {remedy}")]
    Input { place: String, cause: String, remedy: String },
    /// A stage or a check failed.
    #[error("{cause}\nhelp: {remedy}")]
    Failed { cause: String, remedy: String },
    /// The operating system refused.
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },
    /// A stored object, named by its digest, is gone or damaged. The engine answers by rebuilding it.
    #[error("the cached object {0} is missing or damaged\nhelp: run `rtml-make build` to make it again")]
    Damaged(String),
    /// A source no longer holds the bytes that were hashed. The engine answers by starting over.
    #[error("{0} changed while it was being used\nhelp: build again once nothing is writing to it")]
    SourceChanged(String),
    /// The user pressed Ctrl-C.
    #[error("interrupted")]
    Interrupted,
    /// Something that the code's own invariants rule out.
    #[error("internal error: {0}\nhelp: this is a fault in rtml-make; please report it")]
    Internal(String),
}

impl Error {
    /// A bad file: where, what is wrong, and what to do about it.
    pub fn input(place: impl Display, cause: impl Display, remedy: impl Display) -> Self {
        Self::Input { place: place.to_string(), cause: cause.to_string(), remedy: remedy.to_string() }
    }

    /// A failure that no single file is to blame for.
    pub fn failed(cause: impl Display, remedy: impl Display) -> Self {
        Self::Failed { cause: cause.to_string(), remedy: remedy.to_string() }
    }

    /// A mistake in the call.
    pub fn usage(cause: impl Display, remedy: impl Display) -> Self {
        Self::Usage(format!("{cause}\nhelp: {remedy}"))
    }

    /// A broken invariant.
    pub fn internal(cause: impl Display) -> Self {
        Self::Internal(cause.to_string())
    }

    /// Whether starting the build over may cure it.
    pub fn is_mendable(&self) -> bool {
        matches!(self, Self::Damaged(_) | Self::SourceChanged(_))
    }

    /// The status with which the program ends on this error.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Usage(_) | Self::Mistakes(_) => 2,
            Self::Interrupted => 130,
            _ => 1,
        }
    }
}

/// Names the path in an I/O error.
pub trait At<T> {
    /// The same result, with `path` in its error.
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().display().to_string(), source })
    }
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let reach = (typed.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(typed.len()) <= reach)
        .map(|name| (strsim::osa_distance(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= reach)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The remedy for an unknown name: the nearest spelling, or else the choices.
pub fn suggest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 24;
    let names: Vec<S> = candidates.into_iter().collect();
    if let Some(name) = nearest(typed, &names) {
        return format!("did you mean `{}`?", name.as_ref());
    }
    let listed: Vec<String> = names.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len() {
        0 => "there are none to choose from".to_owned(),
        1..=LISTED => format!("choose from {}", listed.join(", ")),
        all => format!("choose from {} and {} more", listed.join(", "), all - LISTED),
    }
}

/// A count with its noun: "1 node", "2 nodes".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
