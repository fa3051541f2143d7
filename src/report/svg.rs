//! Draws a chart. Each mark carries its address, and the text takes the colour of the page around it.

use std::fmt::Write;

use itertools::Itertools;

use super::chart::{Chart, Point, Series, Shape};
use super::draft::{SIMULATED, xml};
use super::format::{Format, Style};

pub const WIDE: f64 = 720.0;
pub const NARROW: f64 = 360.0;

/// Told apart with any kind of colour blindness, on white and on black.
const COLOURS: [&str; 6] = ["#2f7dc4", "#e08a1e", "#1a9e77", "#c75b9b", "#8a8f98", "#d1492e"];
/// About how wide a character of a label is.
const CHARACTER: f64 = 6.6;
const PLOT_HEIGHT: f64 = 220.0;

/// A figure as a file of its own.
pub fn standalone(chart: &Chart, simulated: bool) -> String {
    let mut canvas = Canvas::new(chart, WIDE, simulated);
    canvas.body.insert_str(0, r##"<rect x="-12" y="-12" width="110%" height="120%" fill="#fff"/>"##);
    canvas.finish(r##"xmlns="http://www.w3.org/2000/svg" color="#1c2128""##, 12.0) + "\n"
}

/// A figure inside a page.
pub fn inline(chart: &Chart, width: f64, class: &str, simulated: bool) -> String {
    Canvas::new(chart, width, simulated).finish(&format!(r#"class="{class}""#), 0.0)
}

/// Maps values to positions along one side of the plot.
struct Scale {
    ticks: Vec<f64>,
    range: (f64, f64),
    log: bool,
    from: f64,
    to: f64,
}

impl Scale {
    fn new(chart: &Chart, most_ticks: f64, from: f64, to: f64) -> Self {
        let points = chart.series.iter().flat_map(Series::present).map(|(_, point)| point);
        let values = points.flat_map(|point| {
            let (low, high) = point.interval.unwrap_or((point.citation.value, point.citation.value));
            [point.citation.value, low, high]
        });
        let zero = (chart.shape != Shape::Lines).then_some(0.0);
        let (low, high) = values.chain(zero).minmax().into_option().unwrap_or((0.0, 1.0));
        let (log, high) = (chart.log, if high > low { high } else { low + low.abs().max(1.0) });
        let (low, high) = if log { (low.log10(), high.log10()) } else { (low, high) };
        let rough = (high - low) / most_ticks;
        let unit = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().map(|times| times * unit).find(|step| *step >= rough);
        let step = step.unwrap_or(10.0 * unit).max(if log { 1.0 } else { 0.0 });
        let (first, last) = ((low / step).ceil(), (high / step).floor());
        let ticks = (0..=((last - first) as i32).min(20)).map(|count| (first + f64::from(count)) * step);
        let ticks = ticks.map(|tick| if log { 10f64.powf(tick) } else { tick }).collect();
        Self { ticks, range: (low, high), log, from, to }
    }

    fn at(&self, value: f64) -> f64 {
        let value = if self.log { value.log10() } else { value };
        self.from + (value - self.range.0) / (self.range.1 - self.range.0) * (self.to - self.from)
    }

    /// Each tick's position and label, with as few decimals as tell them apart.
    fn labels(&self, format: Format) -> Vec<(f64, String)> {
        let (style, times) = if format.style == Style::Pct { (Style::Pct, 100.0) } else { (Style::Num, 1.0) };
        let label = |&tick: &f64| {
            let step =
                if self.log { tick } else { self.ticks.get(1).map_or(tick, |next| next - self.ticks[0]) };
            let digits = (-(step.abs() * times * 1.001).log10().floor()).clamp(0.0, 9.0) as u8;
            (self.at(tick), Format { style, digits: Some(digits), signed: false }.print(tick))
        };
        self.ticks.iter().map(label).collect()
    }
}

struct Canvas<'a> {
    chart: &'a Chart,
    width: f64,
    /// How far down the drawing has got.
    y: f64,
    body: String,
}

impl<'a> Canvas<'a> {
    fn new(chart: &'a Chart, width: f64, simulated: bool) -> Self {
        let mut canvas = Self { chart, width, y: 0.0, body: String::new() };
        canvas.heading(simulated);
        match chart.shape {
            Shape::Lines => canvas.lines(),
            Shape::Columns => canvas.columns(),
            Shape::Bars => canvas.bars(),
        }
        canvas
    }

    fn finish(self, attributes: &str, margin: f64) -> String {
        let (width, height) = (self.width + 2.0 * margin, (self.y + 2.0 * margin).ceil());
        format!(
            "<svg {attributes} viewBox=\"{corner} {corner} {width} {height}\" width=\"{width}\" height=\"{height}\" \
             role=\"img\" aria-label=\"{}\" font-family=\"system-ui, Helvetica, Arial, sans-serif\" font-size=\"11.5\" \
             fill=\"currentColor\">{}</svg>",
            xml(&self.chart.description()),
            self.body,
            corner = 0.0 - margin,
        )
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, attributes: &str, text: &str) {
        let text = xml(text);
        let _ = write!(
            self.body,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{attributes}>{text}</text>"#
        );
    }

    fn axis_text(&mut self, at: (f64, f64), anchor: &str, text: &str) {
        self.text(at, anchor, r#" opacity=".7""#, text);
    }

    fn value(&mut self, at: (f64, f64), anchor: &str, point: &Point) {
        self.text(at, anchor, &address(point), &point.citation.text);
    }

    fn rule(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), strong: bool) {
        let opacity = if strong { ".55" } else { ".12" };
        let path = format!("M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}");
        let _ = write!(self.body, r#"<path d="{path}" stroke="currentColor" opacity="{opacity}"/>"#);
    }

    fn rectangle(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), series: usize, attributes: &str) {
        let (x, y, width, height) = (x1.min(x2), y1.min(y2), (x2 - x1).abs(), (y2 - y1).abs());
        let place = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        let _ = write!(self.body, r#"<rect {place} rx="1.5" fill="{}"{attributes}/>"#, colour(series));
    }

    fn dot(&mut self, (x, y): (f64, f64), series: usize, point: &Point) {
        let (fill, address) = (colour(series), address(point));
        let _ = write!(self.body, r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{fill}"{address}/>"#);
    }

    /// The title, the notice of simulated data, and the legend.
    fn heading(&mut self, simulated: bool) {
        let chart = self.chart;
        for line in wrapped(&chart.title, (self.width / 8.4) as usize) {
            self.text((0.0, self.y + 13.0), "start", r#" font-size="13.5" font-weight="600""#, &line);
            self.y += 18.0;
        }
        let mut x = 0.0;
        for (index, series) in chart.series.iter().enumerate().filter(|_| chart.series.len() > 1) {
            let room = width_of(&series.label) + 26.0;
            if x > 0.0 && x + room > self.width {
                (x, self.y) = (0.0, self.y + 16.0);
            }
            self.rectangle((x, self.y + 5.0), (x + 10.0, self.y + 15.0), index, "");
            self.text((x + 15.0, self.y + 14.0), "start", "", &series.label);
            x += room;
        }
        if simulated {
            if x + width_of(SIMULATED) > self.width {
                self.y += 16.0;
            }
            self.text((x, self.y + 14.0), "start", r##" fill="#d1492e" font-weight="700""##, SIMULATED);
        }
        self.y += if simulated || x > 0.0 { 26.0 } else { 8.0 };
    }

    /// Draws the level grid of an upright plot. Gives its scale and its left edge.
    fn upright_plot(&mut self, right: f64) -> (Scale, f64) {
        let (top, bottom) = (self.y + 14.0, self.y + 14.0 + PLOT_HEIGHT);
        let scale = Scale::new(self.chart, 6.0, bottom, top);
        let labels = scale.labels(self.chart.format);
        let left = widest(labels.iter().map(|(_, label)| label)) + 10.0;
        for (y, label) in labels {
            self.rule((left, y), (right, y), false);
            self.axis_text((left - 6.0, y + 4.0), "end", &label);
        }
        self.y = bottom + if scale.range.0 < 0.0 { 30.0 } else { 18.0 };
        (scale, left)
    }

    /// Writes under the plot as many of these labels as fit.
    fn category_labels(&mut self, labels: &[(f64, String)]) {
        let room = widest(labels.iter().map(|(_, label)| label)) + 8.0;
        let gap = labels.get(1).map_or(room, |second| second.0 - labels[0].0);
        for (x, label) in labels.iter().step_by(((room / gap).ceil() as usize).max(1)) {
            self.axis_text((*x, self.y), "middle", label);
        }
        self.y += 6.0;
    }

    fn lines(&mut self) {
        let chart = self.chart;
        let right = self.width - widest(chart.citations().map(|citation| &citation.text)) - 12.0;
        let (scale, left) = self.upright_plot(right);
        let x =
            |index: usize| left + (right - left) * index as f64 / (chart.categories.len().max(2) - 1) as f64;
        let mut ends = Vec::new();
        for (index, series) in chart.series.iter().enumerate() {
            let mut path = String::new();
            for (at, point) in series.present() {
                let joined = at > 0 && series.points[at - 1].is_some();
                let _ = write!(
                    path,
                    "{}{:.1} {:.1}",
                    if joined { 'L' } else { 'M' },
                    x(at),
                    scale.at(point.citation.value)
                );
            }
            let stroke = format!(r#"stroke="{}" stroke-width="2" stroke-linejoin="round""#, colour(index));
            let _ = write!(self.body, r#"<path d="{path}" fill="none" {stroke}/>"#);
            for (at, point) in chart.labelled(series) {
                self.dot((x(at), scale.at(point.citation.value)), index, point);
                ends.push((x(at), scale.at(point.citation.value), point));
            }
        }
        let mut lowest = f64::NEG_INFINITY;
        for (x, y, point) in ends.into_iter().sorted_by(|a, b| a.1.total_cmp(&b.1)) {
            lowest = y.max(lowest + 13.0);
            self.value((x + 8.0, lowest + 4.0), "start", point);
        }
        let all = chart.categories.iter().enumerate().map(|(at, category)| (x(at), category.clone()));
        let years = all
            .clone()
            .filter_map(|(x, month)| Some((x, month.strip_suffix("01")?.to_owned())))
            .collect_vec();
        self.category_labels(&if chart.monthly && years.len() > 1 { years } else { all.collect() });
    }

    fn columns(&mut self) {
        let chart = self.chart;
        let (scale, left) = self.upright_plot(self.width);
        let slot = (self.width - left) / chart.categories.len().max(1) as f64;
        let thickness = (slot * 0.86 / chart.series.len() as f64).min(44.0);
        let room = if chart.series.len() == 1 { slot - 2.0 } else { thickness + 1.0 };
        let values_fit = widest(chart.citations().map(|citation| &citation.text)) * 0.88 <= room;
        let middle = |at: usize| left + slot * (at as f64 + 0.5);
        for (index, series) in chart.series.iter().enumerate() {
            for (at, point) in series.present() {
                let x = middle(at) + thickness * (index as f64 - chart.series.len() as f64 / 2.0);
                let end = scale.at(point.citation.value);
                self.rectangle((x + 0.5, scale.at(0.0)), (x + thickness - 0.5, end), index, &address(point));
                if values_fit {
                    let y = if point.citation.value < 0.0 { end + 12.0 } else { end - 4.0 };
                    let small = format!(r#" font-size="10"{}"#, address(point));
                    self.text((x + thickness / 2.0, y), "middle", &small, &point.citation.text);
                }
            }
        }
        self.rule((left, scale.at(0.0)), (self.width, scale.at(0.0)), true);
        self.category_labels(
            &chart.categories.iter().cloned().enumerate().map(|(at, name)| (middle(at), name)).collect_vec(),
        );
    }

    fn bars(&mut self) {
        let chart = self.chart;
        let most = (self.width * 0.4 / CHARACTER) as usize;
        let names = chart.categories.iter().map(|name| shortened(name, most)).collect_vec();
        let left = widest(&names) + 14.0;
        let right = self.width - widest(chart.citations().map(|citation| &citation.text)) - 16.0;
        let (pitch, top) = (if chart.series.len() == 1 { 21.0 } else { 14.0 }, self.y);
        let slot = pitch * chart.series.len() as f64 + if chart.series.len() == 1 { 0.0 } else { 8.0 };
        self.y += slot * names.len() as f64;
        let scale = Scale::new(chart, (right - left) / 55.0, left, right);
        for (x, label) in scale.labels(chart.format) {
            self.rule((x, top), (x, self.y), false);
            self.axis_text((x, self.y + 15.0), "middle", &label);
        }
        for (at, name) in names.iter().enumerate() {
            self.text((left - 10.0, top + slot * (at as f64 + 0.5) + 4.0), "end", "", name);
        }
        for (index, series) in chart.series.iter().enumerate() {
            for (at, point) in series.present() {
                let offset = pitch * (index as f64 - (chart.series.len() - 1) as f64 / 2.0);
                let (end, y) = (scale.at(point.citation.value), top + slot * (at as f64 + 0.5) + offset);
                if let Some((low, high)) = point.interval {
                    self.rectangle(
                        (scale.at(low), y - 1.5),
                        (scale.at(high), y + 1.5),
                        index,
                        r#" opacity=".55""#,
                    );
                    self.dot((end, y), index, point);
                    self.value((self.width, y + 4.0), "end", point);
                } else {
                    self.rectangle(
                        (scale.at(0.0), y - pitch * 0.36),
                        (end, y + pitch * 0.36),
                        index,
                        &address(point),
                    );
                    self.value((end.max(scale.at(0.0)) + 6.0, y + 4.0), "start", point);
                }
            }
        }
        self.rule((scale.at(0.0), top), (scale.at(0.0), self.y), true);
        self.y += 21.0;
    }
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

fn address(point: &Point) -> String {
    format!(r#" data-address="{}""#, xml(&point.citation.address))
}

fn width_of(text: &str) -> f64 {
    let width = |c: char| match c {
        '%' => 11.0,
        '0'..='9' | '+' => 7.3,
        '.' | ',' | '-' | ' ' => 3.8,
        _ => CHARACTER,
    };
    text.chars().map(width).sum()
}

fn widest<'t>(texts: impl IntoIterator<Item = &'t String>) -> f64 {
    texts.into_iter().map(|text| width_of(text)).fold(0.0, f64::max)
}

fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.to_owned()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

fn wrapped(text: &str, most: usize) -> Vec<String> {
    let joined = |line: String, word: String| {
        if line.chars().count() + word.chars().count() < most {
            Ok(format!("{line} {word}"))
        } else {
            Err((line, word))
        }
    };
    text.split_whitespace().map(String::from).coalesce(joined).collect()
}
