//! The report as Markdown, and the table of the numbers in it.

use super::FIGURES;
use super::draft::{Citation, Draft, Piece, SIMULATED, Span, escaped, unmarked};
use crate::table::Table;

pub fn write(draft: &Draft) -> (String, Table) {
    let mut out = String::new();
    let mut numbers: Vec<(usize, &Citation)> = Vec::new();
    for (index, line) in draft.text.lines().enumerate() {
        for span in draft.spans(line) {
            match span {
                Span::Text(text) => out.push_str(&unmarked(text)),
                Span::Piece(piece) => {
                    numbers.extend(piece.citations().into_iter().map(|citation| (index + 1, citation)));
                    out.push_str(&spelled(piece, draft.simulated));
                }
            }
        }
        out.push('\n');
    }
    let numbers = Table::new()
        .with("line", numbers.iter().map(|(line, _)| *line).collect::<Vec<_>>())
        .with("text", numbers.iter().map(|(_, number)| number.text.as_str()).collect::<Vec<_>>())
        .with("address", numbers.iter().map(|(_, number)| number.address.as_str()).collect::<Vec<_>>())
        .with("value", numbers.iter().map(|(_, number)| number.value).collect::<Vec<_>>());
    (out, numbers)
}

fn spelled(piece: &Piece, simulated: bool) -> String {
    let notice = if simulated { format!("{SIMULATED}. ") } else { String::new() };
    let figure =
        |description: &str, file: &str| format!("![{notice}{}]({FIGURES}/{file})", escaped(description));
    match piece {
        Piece::Number(citation) => citation.text.clone(),
        Piece::Caption { kind, number, .. } => format!("**{kind} {number}.**"),
        Piece::Chart(chart) => figure(&chart.description(), &chart.file_name()),
        Piece::Image(image) => figure(&image.title, &image.file_name),
    }
}
