//! Track A's sources: OSAP signals, CRSP exports and macroeconomic series.
