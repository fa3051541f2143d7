//! The look-ahead audit.
