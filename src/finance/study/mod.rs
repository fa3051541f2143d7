//! From a panel to statistics: ranks, targets, portfolios and their tests.
