//! Templates, cited numbers and charts.
