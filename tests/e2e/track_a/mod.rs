//! Tests of track_a.
