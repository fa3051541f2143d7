//! Markdown with marks in it, from which every format is written.
//!
//! The marks are Unicode noncharacters, which are set aside for a program's own use.

use std::fmt::Write;

use pulldown_cmark::{Options, Parser};

use super::chart::Chart;

/// Around the index of a [`Piece`].
pub const PIECE: [char; 2] = ['\u{FDD0}', '\u{FDD1}'];
/// Around text that the template printed rather than spelled out.
pub const PRINTED: [char; 2] = ['\u{FDD2}', '\u{FDD3}'];
/// Around a numeral that was typed by hand.
pub const TYPED: [char; 2] = ['\u{FDD4}', '\u{FDD5}'];

pub const TABLE: &str = "Table";
pub const FIGURE: &str = "Figure";

/// How a table, a figure or a page says that its data are made up.
pub const SIMULATED: &str = "Simulated data";

/// A number as it is printed, and where it came from.
#[derive(Clone, Debug)]
pub struct Citation {
    pub text: String,
    pub address: String,
    pub value: f64,
}

/// A figure that a stage drew.
#[derive(Debug)]
pub struct Image {
    pub file_name: String,
    pub title: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// What a mark stands for.
#[derive(Debug)]
pub enum Piece {
    Number(Citation),
    Chart(Chart),
    Image(Image),
    /// "Table 2." or "Figure 1.", and the name that the template gave it.
    Caption {
        kind: &'static str,
        number: usize,
        name: String,
    },
}

impl Piece {
    /// The mark that stands for the piece at `index`.
    pub fn mark(index: usize) -> String {
        format!("{}{index}{}", PIECE[0], PIECE[1])
    }

    /// The numbers that it prints.
    pub fn citations(&self) -> Vec<&Citation> {
        match self {
            Self::Number(citation) => vec![citation],
            Self::Chart(chart) => chart.citations().collect(),
            Self::Image(_) | Self::Caption { .. } => Vec::new(),
        }
    }
}

/// A stretch of marked text.
pub enum Span<'a> {
    Text(&'a str),
    Piece(&'a Piece),
}

/// A rendered template.
pub struct Draft {
    pub text: String,
    pieces: Vec<Piece>,
    pub simulated: bool,
}

impl Draft {
    /// The notice of simulated data is put in here, so that no template can leave it out.
    pub fn new(rendered: &str, pieces: Vec<Piece>, simulated: bool) -> Self {
        let mut text = String::new();
        if simulated {
            let notice =
                "The inputs of this report were made up, so its results say nothing about the real world.";
            let _ = writeln!(text, "> [!WARNING]\n> **{SIMULATED}.** {notice}\n");
        }
        let mut fenced = false;
        for line in rendered.trim().lines() {
            fenced ^= line.starts_with("```");
            if fenced || !line.is_empty() || !text.ends_with("\n\n") {
                text.push_str(line);
                text.push('\n');
            }
        }
        Self { text, pieces, simulated }
    }

    pub fn events(&self) -> Parser<'_> {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_GFM
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_FOOTNOTES;
        Parser::new_ext(&self.text, options)
    }

    /// Some of the draft's text, cut at the pieces in it.
    pub fn spans<'a>(&'a self, text: &'a str) -> Vec<Span<'a>> {
        let mut parts = text.split(PIECE[0]);
        let mut spans = vec![Span::Text(parts.next().unwrap_or_default())];
        for part in parts {
            let (index, rest) = part.split_once(PIECE[1]).unwrap_or(("", part));
            spans.extend(index.parse().ok().and_then(|index: usize| self.pieces.get(index)).map(Span::Piece));
            spans.push(Span::Text(rest));
        }
        spans
    }

    /// The pieces that reached the page, in order.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.spans(&self.text).into_iter().filter_map(|span| match span {
            Span::Piece(piece) => Some(piece),
            Span::Text(_) => None,
        })
    }

    /// `text` as a reader sees it, with nothing of the marks left.
    pub fn plain(&self, text: &str) -> String {
        let plain = |span| match span {
            Span::Text(text) => unmarked(text),
            Span::Piece(Piece::Number(citation)) => citation.text.clone(),
            Span::Piece(Piece::Caption { kind, number, .. }) => format!("{kind} {number}."),
            Span::Piece(Piece::Chart(_) | Piece::Image(_)) => String::new(),
        };
        self.spans(text).into_iter().map(plain).collect()
    }
}

/// Text between pieces, without the marks around what was printed or typed.
pub fn unmarked(text: &str) -> String {
    text.replace([PRINTED[0], PRINTED[1], TYPED[0], TYPED[1]], "")
}

/// Text as Markdown that shows exactly that text, on one line.
pub fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let ends_word = after.is_empty() || after.starts_with(' ');
        let special = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' => true,
            '_' => !(is_word(before.chars().next_back()) && is_word(after.chars().next())),
            // What would start a list, if the text starts a line.
            '-' | '+' => at == 0 && ends_word,
            '.' | ')' => {
                (1..10).contains(&at) && ends_word && before.bytes().all(|byte| byte.is_ascii_digit())
            }
            _ => false,
        };
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            _ if c.is_control() => out.push(' '),
            _ if special => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

/// Text that a template printed, escaped and marked as such.
pub fn printed(text: &str) -> String {
    format!("{}{}{}", PRINTED[0], escaped(text), PRINTED[1])
}

/// Text as it is written in HTML or SVG, between tags or in quotes.
pub fn xml(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
