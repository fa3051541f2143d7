//! Track B's sources: SEC filings, daily prices and factor returns.
