//! Tests of market.
