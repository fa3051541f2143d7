//! Reports in which every number is cited.
//!
//! A template is rendered once, to Markdown in which a mark stands for each number, figure and caption: the
//! draft. Each format then puts its own text in place of the marks.

mod chart;
mod desk;
mod draft;
mod facts;
mod format;
mod html;
mod latex;
mod markdown;
mod rows;
mod svg;
mod template;
mod traces;
mod typed;

use std::collections::BTreeMap;

use draft::{Draft, Piece};
pub use template::Templates;

use crate::error::Result;
use crate::record::{Address, Metric, Resolver};
use crate::table::Table;

/// What a report is about.
pub struct Subject<'a> {
    /// Over the stages upstream of the report.
    pub resolver: &'a Resolver<'a>,
    /// The report's own stage, in which the figures that it quotes have their addresses.
    pub stage: &'a str,
    /// What each input's name stands for in an address.
    pub aliases: &'a BTreeMap<String, Address>,
}

impl Subject<'_> {
    fn is_simulated(&self) -> bool {
        self.resolver.graph.is_simulated()
    }
}

/// A report in every format.
pub struct Report {
    pub markdown: String,
    pub html: String,
    pub latex: String,
    /// `line`, `text`, `address` and `value` of every number in the Markdown.
    pub numbers: Table,
    /// Each figure's contents, by its file name.
    pub figures: BTreeMap<String, Vec<u8>>,
    /// The figures quoted from the literature, with their citations as formulas.
    pub quoted: Vec<Metric>,
    pub warnings: Vec<String>,
}

/// The folder beside the Markdown in which its figures lie.
pub const FIGURES: &str = "figures";

/// Renders a report.
pub fn render(templates: &Templates, subject: &Subject) -> Result<Report> {
    let mut desk = desk::Desk::new(subject);
    let text = templates.render(&facts::of(subject), &mut desk)?;
    let mut draft = Draft::new(&text, desk.pieces, subject.is_simulated());
    let warnings = typed::flag(&mut draft, templates);
    let (markdown, numbers) = markdown::write(&draft);
    let figure = |piece: &Piece| match piece {
        Piece::Chart(chart) => {
            Some((chart.file_name(), svg::standalone(chart, draft.simulated).into_bytes()))
        }
        Piece::Image(image) => Some((image.file_name.clone(), image.bytes.clone())),
        _ => None,
    };
    Ok(Report {
        markdown,
        html: html::write(&draft, templates, subject, &desk.quoted)?,
        latex: latex::write(&draft),
        numbers,
        figures: draft.pieces().filter_map(figure).collect(),
        quoted: desk.quoted,
        warnings,
    })
}
