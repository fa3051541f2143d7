//! Track A: its sources, its filters, and the seam between permnos and prices.

mod bridge;
mod crsp;
mod pipeline;
mod sources;

use rtml_make::sources::tabular::Source;

fn file(text: &str) -> Source {
    Source::bytes("t.csv", text.to_owned())
}
