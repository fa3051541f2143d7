//! The report for a paper: a macro for each number, and booktabs tables.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use pulldown_cmark::{Alignment, Event, Tag, TagEnd};

use super::chart::{Chart, Shape};
use super::draft::{Draft, Piece, SIMULATED, Span, TABLE, unmarked};
use crate::record::Digest;

/// A column with a longer cell than this is set as a paragraph.
const LONG_CELL: usize = 28;

const OPENING: &str = r"% Written by rtml-make. \input this file in a paper's preamble, or compile it alone to see the tables.
\newif\ifrtmlalone
\expandafter\ifx\csname @twoclasseserror\endcsname\documentclass\else\rtmlalonetrue\fi
\ifrtmlalone\documentclass{article}\usepackage[margin=2.5cm]{geometry}\fi
\usepackage{booktabs,tabularx}
% A character that pdfLaTeX may have no glyph for, and its code point.
\ifdefined\Umathchar\providecommand{\rtmlchar}[2]{#1}\else\providecommand{\rtmlchar}[2]{[U+#2]}\fi
";

#[derive(Default)]
struct Table {
    name: String,
    caption: String,
    alignments: Vec<Alignment>,
    /// Each cell's LaTeX, and the length of its text.
    rows: Vec<Vec<(String, usize)>>,
}

pub fn write(draft: &Draft) -> String {
    let mut out = OPENING.to_owned();
    if draft.simulated {
        let _ = writeln!(
            out,
            "% {SIMULATED}.\n\\PackageWarningNoLine{{rtml-make}}{{{SIMULATED}: these results are not real}}"
        );
    }
    let numbers = draft.pieces().flat_map(Piece::citations).unique_by(|number| &number.address).collect_vec();
    let mut tables = tables(draft);
    tables.extend(draft.pieces().filter_map(|piece| match piece {
        Piece::Chart(chart) if chart.shape != Shape::Lines => Some(Table::of_chart(chart)),
        _ => None,
    }));
    let table_keys = tables.iter().map(|table| format!("table {}", table.name)).collect_vec();
    let names = macro_names(numbers.iter().map(|number| &number.address).chain(&table_keys));
    out.push('\n');
    for number in numbers.iter().sorted_by_key(|number| &number.address) {
        let is_tame = number.address.chars().all(|c| c.is_ascii_alphanumeric() || "._@[]=,- ".contains(c));
        let address = if is_tame { number.address.clone() } else { escaped(&number.address) };
        let name = &names[&number.address];
        let _ = writeln!(out, "\\newcommand{{\\{name}}}{{{}}} % {address}", numeral(&number.text));
    }
    for (table, key) in tables.iter().zip(&table_keys) {
        let _ = write!(out, "\n\\newcommand{{\\{}}}{{%\n{}}}\n", names[key], table.float(draft.simulated));
    }
    out.push_str("\n\\ifrtmlalone\\else\\expandafter\\endinput\\fi\n\\begin{document}\n\\section*{Tables}\n");
    for (index, key) in table_keys.iter().enumerate() {
        // LaTeX holds only so many floats that it has yet to place.
        let _ = writeln!(out, "\\{}{}", names[key], if index % 12 == 11 { "\\clearpage" } else { "" });
    }
    out + "\\end{document}\n"
}

impl Table {
    /// The values that a figure prints.
    fn of_chart(chart: &Chart) -> Self {
        let text = |text: &str| (escaped(text), text.chars().count());
        let head =
            [text("")].into_iter().chain(chart.series.iter().map(|series| text(&series.label))).collect();
        let row = |(index, category): (usize, &String)| {
            let points = chart.series.iter().map(|series| series.points[index].as_ref());
            let cells =
                points.map(|point| (point.map(|point| numeral(&point.citation.text)).unwrap_or_default(), 0));
            [text(category)].into_iter().chain(cells).collect()
        };
        Self {
            name: format!("figure:{}", chart.name),
            caption: escaped(&chart.title) + ".",
            alignments: [Alignment::Left]
                .into_iter()
                .chain(chart.series.iter().map(|_| Alignment::Right))
                .collect(),
            rows: [head].into_iter().chain(chart.categories.iter().enumerate().map(row)).collect(),
        }
    }

    fn float(&self, simulated: bool) -> String {
        let is_long = |column: usize| self.rows.iter().any(|row| row[column].1 > LONG_CELL);
        let column = |(index, alignment): (usize, &Alignment)| match alignment {
            Alignment::Right if is_long(index) => r">{\raggedleft\arraybackslash}X",
            _ if is_long(index) => r">{\raggedright\arraybackslash}X",
            Alignment::Right => "r",
            Alignment::Center => "c",
            Alignment::Left | Alignment::None => "l",
        };
        let columns: String = self.alignments.iter().enumerate().map(column).collect();
        let (environment, width) =
            if columns.contains('X') { ("tabularx", r"{\linewidth}") } else { ("tabular", "") };
        let mut rows = self.rows.iter().map(|row| row.iter().map(|(cell, _)| cell).join(" & ") + " \\\\\n");
        let (head, body) = (rows.next().unwrap_or_default(), rows.collect::<String>());
        let notice = if simulated { format!("\\textbf{{{SIMULATED}.}} ") } else { String::new() };
        format!(
            "\\begin{{table}}[htbp]\n\\centering\\small\\setlength{{\\tabcolsep}}{{4pt}}\n\\caption{{{notice}{}}}\\label{{tab:{}}}\n\\smallskip\n\
             \\begin{{{environment}}}{width}{{{columns}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\
             \\end{{{environment}}}\n\\end{{table}}",
            self.caption.trim(),
            self.name,
        )
    }
}

/// The tables that follow a caption.
fn tables(draft: &Draft) -> Vec<Table> {
    let (mut tables, mut captioned) = (Vec::new(), None::<Table>);
    let (mut text, mut length, mut name) = (String::new(), 0, None);
    for event in draft.events() {
        match (event, &mut captioned) {
            (Event::Start(Tag::Paragraph | Tag::TableCell), _) => {
                (text, length, name) = (String::new(), 0, None)
            }
            (Event::Text(marked) | Event::Code(marked), _) => {
                length += draft.plain(&marked).chars().count();
                for span in draft.spans(&marked) {
                    match span {
                        Span::Text(plain) => text.push_str(&escaped(&unmarked(plain))),
                        Span::Piece(Piece::Number(number)) => text.push_str(&numeral(&number.text)),
                        Span::Piece(Piece::Caption { kind: TABLE, name: given, .. }) => {
                            name = Some(given.clone());
                        }
                        Span::Piece(_) => {}
                    }
                }
            }
            (Event::SoftBreak | Event::HardBreak, _) => text.push(' '),
            (Event::InlineHtml(tag), _) => text.push_str(match &*tag {
                "<br>" => r" \newline{}",
                "<small>" => r"\scriptsize\itshape{}",
                "</small>" => r"\small\upshape{}",
                _ => "",
            }),
            (Event::Start(Tag::Strong), _) => text.push_str(r"\textbf{"),
            (Event::Start(Tag::Emphasis), _) => text.push_str(r"\emph{"),
            (Event::End(TagEnd::Strong | TagEnd::Emphasis), _) => text.push('}'),
            (Event::End(TagEnd::Paragraph), _) => {
                captioned = name.take().map(|name| Table { name, caption: text.clone(), ..Table::default() });
            }
            (Event::Start(Tag::Table(alignments)), Some(table)) => table.alignments = alignments,
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(table)) => table.rows.push(Vec::new()),
            (Event::End(TagEnd::TableCell), Some(table)) => {
                table.rows.last_mut().into_iter().for_each(|row| row.push((text.clone(), length)));
            }
            (Event::End(TagEnd::Table), _) => tables.extend(captioned.take()),
            _ => {}
        }
    }
    tables
}

/// A macro's name for each key: `rtmlEvaluateEwSharpe`. Keys that would share one each get a suffix of their
/// own, so that a name never passes from one number to another.
fn macro_names<'a>(keys: impl Iterator<Item = &'a String>) -> BTreeMap<&'a String, String> {
    const DIGITS: [&str; 10] =
        ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];
    let spelled = |key: &&String| {
        let mut name = "rtml".to_owned();
        for (previous, c) in [' '].into_iter().chain(key.chars()).tuple_windows() {
            match c.to_digit(10) {
                Some(digit) => name.push_str(DIGITS[digit as usize]),
                None if !c.is_ascii_alphabetic() => {}
                None => name.push(if previous.is_ascii_alphabetic() { c } else { c.to_ascii_uppercase() }),
            }
        }
        name
    };
    let mut names = BTreeMap::new();
    for (name, keys) in keys.into_group_map_by(spelled) {
        for &key in &keys {
            let suffix =
                Digest::of(key.as_bytes()).0[..6].iter().map(|byte| char::from(b'a' + byte % 26)).join("");
            names.insert(key, if keys.len() == 1 { name.clone() } else { format!("{name}X{suffix}") });
        }
    }
    names
}

/// A printed number, in a form that is right both in text and in a formula.
fn numeral(text: &str) -> String {
    let unsigned = escaped(text.trim_start_matches('-')).replace(',', "{,}");
    if text.starts_with('-') { format!(r"\ensuremath{{-}}{unsigned}") } else { unsigned }
}

/// Text as LaTeX that prints exactly that text.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for (c, next) in text.chars().chain([' ']).tuple_windows() {
        let _ = match c {
            '&' | '%' | '#' | '_' | '{' | '}' => write!(out, "\\{c}"),
            '$' => write!(out, r"\char36{{}}"),
            '[' | ']' | '*' => write!(out, "{{{c}}}"),
            // These would join the next character in a ligature.
            '-' | '!' | '?' | '\'' if "-`'".contains(next) => write!(out, "{c}{{}}"),
            '\\' => write!(out, r"\textbackslash{{}}"),
            '<' => write!(out, r"\textless{{}}"),
            '>' => write!(out, r"\textgreater{{}}"),
            '|' => write!(out, r"\textbar{{}}"),
            '~' => write!(out, r"\textasciitilde{{}}"),
            '^' => write!(out, r"\textasciicircum{{}}"),
            '"' => write!(out, r"\texttt{{\char34}}"),
            '×' => write!(out, r"\ensuremath{{\times}}"),
            '−' => write!(out, r"\ensuremath{{-}}"),
            ' '..='~' | '–' | '—' | '‘' | '’' | '“' | '”' | '§' => write!(out, "{c}"),
            'À'..='ÿ' if !"ÐÞðþ÷".contains(c) => write!(out, "{c}"),
            _ => write!(out, r"\rtmlchar{{{c}}}{{{:04X}}}", u32::from(c)),
        };
    }
    out
}
