//! Downloads sources and pins them.
