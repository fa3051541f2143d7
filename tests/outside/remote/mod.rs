//! Tests of remote.
