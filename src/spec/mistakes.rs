//! Mistakes in a pipeline, and how they are drawn.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::error::counted;

/// More mistakes than this are counted, not shown.
const SHOWN: usize = 50;

/// A stretch of one of the texts that were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub text: u32,
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

/// A file, or the argument of a `--set`.
pub struct Text {
    /// None for a `--set`.
    pub path: Option<String>,
    pub content: String,
}

#[derive(Clone, Debug)]
pub struct Mistake {
    pub span: Span,
    pub cause: String,
    pub remedy: String,
    /// Another place that bears on it, and how.
    pub also: Option<(Span, &'static str)>,
}

impl Mistake {
    pub fn new(span: Span, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { span, cause: cause.into(), remedy: remedy.into(), also: None }
    }

    fn draw(&self, texts: &[Text], renderer: &Renderer) -> String {
        let snippet = |span: Span, kind: AnnotationKind, label: Option<&'static str>| {
            let text = &texts[span.text as usize];
            let content = text.content.as_str();
            let start = content.floor_char_boundary(span.start as usize);
            let line_start = content[..start].rfind('\n').map_or(0, |at| at + 1);
            let line_end = content[start..].find('\n').map_or(content.len(), |at| start + at);
            let end = content.floor_char_boundary(span.end as usize).clamp(start, line_end);
            let marked = kind.span(start - line_start..end - line_start).label(label);
            let path = text.path.as_deref().unwrap_or("--set");
            Snippet::source(&content[line_start..line_end])
                .path(path)
                .line_start(span.line as usize)
                .annotation(marked)
        };
        let mut group = Level::ERROR.primary_title(&self.cause).element(snippet(
            self.span,
            AnnotationKind::Primary,
            None,
        ));
        if let Some((span, label)) = self.also {
            group = group.element(snippet(span, AnnotationKind::Context, Some(label)));
        }
        renderer.render(&[group.element(Level::HELP.message(&self.remedy))])
    }
}

/// All the mistakes, in the order of the files, each once.
pub fn draw(mut mistakes: Vec<Mistake>, texts: &[Text]) -> String {
    // Each variant and branch meets a mistake again. The first report of it has the best remedy.
    mistakes.sort_by(|a, b| (a.span, &a.cause).cmp(&(b.span, &b.cause)));
    mistakes.dedup_by(|a, b| a.span == b.span && a.cause == b.cause);
    let in_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
    let mut drawn: Vec<String> =
        mistakes.iter().take(SHOWN).map(|mistake| mistake.draw(texts, &renderer)).collect();
    let cut = if mistakes.len() > SHOWN { format!(" (the first {SHOWN} are shown)") } else { String::new() };
    drawn.push(format!("{}{cut}; nothing was run", counted(mistakes.len(), "mistake")));
    drawn.join("\n\n")
}
