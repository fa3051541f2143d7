//! Finds numerals that reach the page without an address, and so cannot follow the results.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::Templates;
use super::draft::{Draft, PIECE, PRINTED, TYPED};

/// A numeral after one of these words is a label.
const LABELS: [&str; 9] =
    ["table", "tables", "figure", "figures", "section", "appendix", "equation", "footnote", "decision"];

/// Marks each such numeral in the draft, and gives a warning for it.
pub fn flag(draft: &mut Draft, templates: &Templates) -> Vec<String> {
    let (mut text, mut copied, mut warnings) = (String::new(), 0, Vec::new());
    for range in numerals(draft) {
        let numeral = &draft.text[range.clone()];
        let is_edge = |c: char| c == '\n' || PIECE.contains(&c) || PRINTED.contains(&c);
        let before = draft.text[..range.start].rsplit(is_edge).next().unwrap_or_default();
        let after = draft.text[range.end..].split(is_edge).next().unwrap_or_default();
        let wider =
            [format!("{before}{numeral}{after}"), format!("{before}{numeral}"), format!("{numeral}{after}")];
        let warning = match wider.iter().find_map(|text| templates.place_of(text.trim())) {
            Some(place) => format!("{place}: {numeral} is typed by hand"),
            None => {
                format!("report.md:{}: {numeral} has no address", draft.text[..range.end].lines().count())
            }
        };
        let warning = format!(
            "{warning}; cite it, declare it with quote(), or write a label as {{{{ \"{numeral}\" }}}}"
        );
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
        text.push_str(&format!("{}{}{numeral}{}", &draft.text[copied..range.start], TYPED[0], TYPED[1]));
        copied = range.end;
    }
    draft.text = text + &draft.text[copied..];
    warnings
}

fn numerals(draft: &Draft) -> Vec<Range<usize>> {
    let text = draft.text.as_str();
    let (mut found, mut scanned) = (Vec::new(), 0);
    let (mut marks, mut in_code, mut in_tag) = (0, false, false);
    for (event, range) in draft.events().into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Paragraph | Tag::Item | Tag::TableCell) => marks = 0,
            Event::Text(_) | Event::Html(_) if !in_code => {
                for (at, c) in text[range.clone()].char_indices().map(|(at, c)| (range.start + at, c)) {
                    marks += i32::from(c == PIECE[0] || c == PRINTED[0])
                        - i32::from(c == PIECE[1] || c == PRINTED[1]);
                    in_tag = matches!(event, Event::Html(_)) && (c == '<' || in_tag && c != '>');
                    if c.is_ascii_digit() && marks <= 0 && !in_tag && at >= scanned {
                        let run = text[at..].split(|c: char| !c.is_ascii_digit() && !".,".contains(c)).next();
                        scanned = at + run.unwrap_or_default().trim_end_matches(['.', ',']).len();
                        if !is_label(&text[..at], &text[at..scanned], &text[scanned..]) {
                            found.push(at..scanned);
                        }
                    }
                }
            }
            _ => {}
        }
    }
    found
}

/// Whether a numeral names something rather than measuring it: FF3, 10-K, Table 7, 30 June, (2025).
fn is_label(before: &str, numeral: &str, after: &str) -> bool {
    let in_name = before
        .strip_suffix('-')
        .unwrap_or(before)
        .ends_with(|c: char| c.is_alphabetic() || "_#§".contains(c))
        || after.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let numbers_a_heading = !previous.is_empty() && previous.chars().all(|c| c == '#');
    let labelled = LABELS.contains(&previous.trim_start_matches(['(', '*']).to_lowercase().as_str());
    let next = after.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let is_day = jiff::civil::Date::strptime("%Y %d %B", format!("2000 {numeral} {next}")).is_ok();
    let dates_a_work =
        after.starts_with(')') && numeral.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
    in_name || numbers_a_heading || labelled || is_day || dates_a_work
}
