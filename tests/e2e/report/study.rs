//! The built-in report.
