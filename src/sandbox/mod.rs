//! Runs a command so that it can read only what it declared.
