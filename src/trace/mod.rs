//! Explains, compares and bundles runs.
