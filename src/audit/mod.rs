//! Checks that run a pipeline again: that a run repeats exactly, and that no forecast looks ahead.

mod compare;
mod cutting;
mod dating;
mod digests;
pub mod lookahead;
mod replay;
mod unseen;
pub mod verify;
