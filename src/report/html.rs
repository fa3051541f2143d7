//! The report as one page that needs nothing else, in which each number opens its trace.

use std::collections::HashSet;

use base64::Engine;
use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};
use serde_json::json;

use super::draft::{Draft, Piece, Span, TYPED, unmarked, xml};
use super::{Subject, Templates, svg, traces};
use crate::error::Result;
use crate::record::Metric;

struct Heading {
    level: HeadingLevel,
    id: String,
    text: String,
}

pub fn write(draft: &Draft, templates: &Templates, subject: &Subject, quoted: &[Metric]) -> Result<String> {
    let mut events: Vec<Event> = draft.events().collect();
    let headings = name_headings(draft, &mut events);
    let mut marked = String::new();
    pulldown_cmark::html::push_html(&mut marked, events.into_iter().flat_map(scrolling));
    let at_level = |level| headings.iter().filter(move |heading| heading.level == level);
    let sections = at_level(HeadingLevel::H2).map(|heading| json!({"id": heading.id, "text": heading.text}));
    templates.page(&json!({
        "title": at_level(HeadingLevel::H1).next().map_or("Report", |heading| &heading.text),
        "simulated": draft.simulated,
        "sections": sections.collect::<Vec<_>>(),
        "body": body(draft, &marked),
        // Nothing in the data may end the script that holds it.
        "traces": traces::of(draft, subject, quoted)?.to_string().replace('<', "\\u003c"),
        "script": include_str!("panel.js"),
    }))
}

/// Gives each heading an id to link to.
fn name_headings(draft: &Draft, events: &mut [Event]) -> Vec<Heading> {
    let (mut headings, mut taken) = (Vec::new(), HashSet::new());
    for at in 0..events.len() {
        let Some((Event::Start(Tag::Heading { level, id, .. }), rest)) = events[at..].split_first_mut()
        else {
            continue;
        };
        let inside = rest.iter().take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
        let texts = inside.filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(draft.plain(text)),
            _ => None,
        });
        let text: String = texts.collect();
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut name = words.join("-").to_lowercase();
        if !taken.insert(name.clone()) {
            name = format!("{name}-{}", headings.len());
        }
        *id = Some(name.clone().into());
        headings.push(Heading { level: *level, id: name, text });
    }
    headings
}

/// Puts a table in a box that scrolls sideways on a narrow screen.
fn scrolling(event: Event) -> Vec<Event> {
    match event {
        Event::Start(Tag::Table(_)) => vec![Event::Html(r#"<div class="table">"#.into()), event],
        Event::End(TagEnd::Table) => vec![event, Event::Html("</div>\n".into())],
        other => vec![other],
    }
}

fn body(draft: &Draft, marked: &str) -> String {
    let (mut out, mut in_tag) = (String::new(), false);
    for span in draft.spans(marked) {
        match span {
            Span::Text(text) => {
                for c in text.chars() {
                    in_tag = c == '<' || in_tag && c != '>';
                    match c {
                        _ if in_tag => out.push(c),
                        _ if c == TYPED[0] => {
                            out.push_str(r#"<mark class="typed" title="Typed by hand: it has no trace">"#)
                        }
                        _ if c == TYPED[1] => out.push_str("</mark>"),
                        _ => out.push(c),
                    }
                }
            }
            Span::Piece(Piece::Number(number)) if in_tag => out.push_str(&xml(&number.text)),
            Span::Piece(_) if in_tag => {}
            Span::Piece(piece) => out.push_str(&element(piece, draft.simulated)),
        }
    }
    unmarked(&out)
}

fn element(piece: &Piece, simulated: bool) -> String {
    match piece {
        Piece::Number(number) => {
            let (address, text) = (xml(&number.address), xml(&number.text));
            format!(
                r#"<span class="number" role="button" tabindex="0" data-address="{address}">{text}</span>"#
            )
        }
        Piece::Caption { kind, number, name } => {
            format!(r#"<b class="label" id="{}-{name}">{kind} {number}.</b>"#, kind.to_lowercase())
        }
        Piece::Chart(chart) => {
            let drawn = [(svg::WIDE, "wide"), (svg::NARROW, "narrow")];
            let drawn = drawn.map(|(width, class)| svg::inline(chart, width, class, simulated)).concat();
            format!(r#"<span class="figure">{drawn}</span>"#)
        }
        Piece::Image(image) => {
            let (media, title) = (image.media_type, xml(&image.title));
            let data = base64::engine::general_purpose::STANDARD.encode(&image.bytes);
            format!(r#"<span class="figure"><img alt="{title}" src="data:{media};base64,{data}"></span>"#)
        }
    }
}
