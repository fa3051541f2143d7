//! Signals from prices and from filings, as they were known at formation.
