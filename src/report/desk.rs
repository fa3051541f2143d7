//! What a template can ask for. Whatever prints a number records its text, address and exact value.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::chart::{self, Chart};
use super::draft::{Citation, FIGURE, Image, Piece, SIMULATED, TABLE, printed};
use super::format::{Format, Style};
use super::{Subject, rows};
use crate::error::{Error, Result, suggest};
use crate::record::{Address, Data, Json, Metric, Stage, Target, Use};

pub const FILTERS: [&str; 15] = [
    "cite", "num", "count", "pct", "month", "value", "status", "rows", "row", "tabulate", "least",
    "greatest", "code", "message", "image",
];
pub const FUNCTIONS: [&str; 3] = ["quote", "caption", "chart"];
pub const KNOWN: &str = "known";

/// What stands for a value that is missing or undefined.
const MISSING: &str = "n/a";
/// What a template calls the report's own stage, whatever its name.
const OWN_STAGE: &str = "report";
const MOST_PIECES: usize = 50_000;

/// One use of a filter, function or test.
pub struct Call {
    pub name: &'static str,
    pub input: Json,
    pub args: Json,
}

pub enum Answer {
    /// To be printed as it is.
    Markdown(String),
    Data(Json),
}

/// Answers a template's calls, and keeps what they printed.
pub struct Desk<'a> {
    pub subject: &'a Subject<'a>,
    pub pieces: Vec<Piece>,
    pub quoted: Vec<Metric>,
    /// What has been looked up so far, by address.
    pub values: HashMap<String, Json>,
    captions: Vec<(&'static str, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Quote {
    name: String,
    value: f64,
    source: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Titled {
    name: String,
    title: String,
}

impl<'a> Desk<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        let (pieces, quoted, values, captions) = Default::default();
        Self { subject, pieces, quoted, values, captions }
    }

    /// A mistake in the template is an [`Error::Usage`].
    pub fn answer(&mut self, Call { name, input, args }: Call) -> Result<Answer> {
        use Answer::{Data, Markdown};
        Ok(match name {
            "value" => Data(self.value(&self.address(&input)?)?),
            "status" => Data(self.status(&input)?),
            "least" => Data(self.extreme(input, -1.0)?),
            "greatest" => Data(self.extreme(input, 1.0)?),
            "rows" => Data(rows::all(self, &input, &arguments(name, args)?)?),
            "row" => Data(rows::one(self, &input, &args)?),
            "tabulate" => Markdown(rows::tabulate(self, &input, &arguments(name, args)?)?),
            "code" => Markdown(code(&if input.is_null() { input.to_string() } else { text_of(&input) })),
            "message" => Markdown(message(&text_of(&input))),
            "quote" => Data(self.quote(arguments(name, args)?)?),
            "caption" => Markdown(self.caption(TABLE, arguments::<Named>(name, args)?.name)?),
            "chart" => Markdown(self.chart(arguments(name, args)?)?),
            "image" => Markdown(self.image(&input, arguments(name, args)?)?),
            KNOWN => Data(self.is_known(&input)?.into()),
            style => {
                let format = Format { style: arguments(name, style.into())?, ..arguments(name, args)? };
                Markdown(self.cite(&self.address(&input)?, format)?)
            }
        })
    }

    /// The address that a template means, in which an input's name stands for the stage wired to it.
    pub fn address(&self, input: &Json) -> Result<Address> {
        let Json::String(text) = input else {
            let found = if input.is_null() { "nothing".to_owned() } else { format!("the value {input}") };
            return Err(Error::usage(
                format!("an address is needed here, but this is {found}"),
                "put the address in quotes, as in `\"evaluate.ew.sharpe\" | num`, or name a column of a row",
            ));
        };
        let mut address: Address = text.parse()?;
        let declared = Stage::declared_name(&address.stage);
        match self.subject.aliases.get(declared) {
            Some(wired) => address.stage = format!("{}{}", wired.stage, &address.stage[declared.len()..]),
            None if address.stage == OWN_STAGE => self.subject.stage.clone_into(&mut address.stage),
            None => {}
        }
        Ok(address)
    }

    /// The address of an output, for which an input's bare name will do.
    pub fn output(&self, input: &Json) -> Result<Address> {
        let wired = input.as_str().and_then(|name| self.subject.aliases.get(name));
        wired.map_or_else(|| self.address(input), |wired| Ok(wired.clone()))
    }

    pub fn resolve(&self, address: &Address) -> Result<Target<'a>> {
        let resolver = self.subject.resolver;
        resolver.resolve(address).map_err(|error| match error {
            Error::Usage(text)
                if text.contains("help: choose") && resolver.graph.stage(&address.stage).is_none() =>
            {
                Error::Usage(format!("{text}; a stage must be wired to the report under `in:` to be cited"))
            }
            other => other,
        })
    }

    /// The value at an address; null if it is missing, undefined or was not computed.
    pub fn value(&mut self, address: &Address) -> Result<Json> {
        let key = address.to_string();
        if let Some(value) = self.values.get(&key) {
            return Ok(value.clone());
        }
        if address.stage == self.subject.stage {
            let names = self.quoted.iter().map(|quote| &quote.name);
            return Err(Error::usage(
                format!("`{key}` has not been quoted yet"),
                suggest(&address.name, names),
            ));
        }
        let value = match self.resolve(address)? {
            Target::Absent { .. } => Json::Null,
            target => target.value().ok_or_else(|| {
                let remedy = "name a metric, a setting or one cell; `tabulate` and `rows` take whole tables";
                Error::usage(format!("`{key}` is not a single value"), remedy)
            })?,
        };
        self.values.insert(key, value.clone());
        Ok(value)
    }

    /// Prints the value at an address, recording each number in it.
    pub fn cite(&mut self, address: &Address, format: Format) -> Result<String> {
        let part = |name: &str| Address::new(&address.stage, &format!("{}.{name}", address.name));
        let parts: Vec<Result<String>> = match self.value(address)? {
            Json::Null => return Ok(MISSING.to_owned()),
            Json::Number(number) => {
                let value = number.as_f64().unwrap_or(f64::NAN);
                let exact = format.style == Style::Cite
                    && format.digits.is_none()
                    && !format.signed
                    && !number.is_f64();
                let text = if exact { number.to_string() } else { format.print(value) };
                return self.place(Piece::Number(Citation { text, address: address.to_string(), value }));
            }
            Json::Array(items) => {
                (0..items.len()).map(|at| self.cite(&part(&at.to_string()), format)).collect()
            }
            Json::Object(fields) => fields
                .keys()
                .map(|key| Ok(format!("{}: {}", printed(key), self.cite(&part(key), format)?)))
                .collect(),
            other if format.style == Style::Cite => return Ok(printed(&text_of(&other))),
            other => {
                return Err(Error::usage(
                    format!("`{address}` is {other}, not a number"),
                    "print it with `cite`",
                ));
            }
        };
        Ok(if parts.is_empty() {
            "none".to_owned()
        } else {
            parts.into_iter().collect::<Result<Vec<_>>>()?.join(", ")
        })
    }

    fn place(&mut self, piece: Piece) -> Result<String> {
        if self.pieces.len() == MOST_PIECES {
            let cause = format!("a report can print at most {MOST_PIECES} numbers");
            return Err(Error::usage(cause, "print fewer rows; `rtml-make show` gives a whole table"));
        }
        self.pieces.push(piece);
        Ok(Piece::mark(self.pieces.len() - 1))
    }

    /// Whether an address names something that is there. One that names nothing is no mistake here.
    fn is_known(&self, input: &Json) -> Result<bool> {
        if input.is_null() {
            return Ok(false);
        }
        let address = self.output(input)?;
        if let Some(value) = self.values.get(&address.to_string()) {
            return Ok(!value.is_null());
        }
        match self.resolve(&address) {
            Ok(Target::Absent { .. } | Target::Output { data: Data::Absent(_), .. })
            | Err(Error::Usage(_)) => Ok(false),
            Ok(Target::Output { data: Data::Table(table), .. }) => Ok(table.rows() > 0),
            Ok(target) => Ok(target.value() != Some(Json::Null)),
            Err(other) => Err(other),
        }
    }

    fn status(&self, input: &Json) -> Result<Json> {
        let status = match self.resolve(&self.output(input)?)? {
            Target::Absent { status, .. } | Target::Output { data: Data::Absent(status), .. } => {
                status.clone()
            }
            other => other.stage().map(|stage| stage.status.clone()).unwrap_or_default(),
        };
        Ok(json!({"word": status.word(), "reason": status.reason()}))
    }

    /// Of a list of addresses, the first whose value times `sign` is largest.
    fn extreme(&mut self, input: Json, sign: f64) -> Result<Json> {
        let mut best = (f64::NEG_INFINITY, Json::Null);
        for address in arguments::<Vec<Json>>("a list of addresses", input)? {
            if let Some(value) =
                self.value(&self.address(&address)?)?.as_f64().filter(|value| value * sign > best.0)
            {
                best = (value * sign, address);
            }
        }
        Ok(best.1)
    }

    fn quote(&mut self, Quote { name, value, source }: Quote) -> Result<Json> {
        if source.trim().is_empty() || name.trim().is_empty() {
            return Err(Error::usage(
                "a quoted figure needs a name and a source",
                "say where it was published",
            ));
        }
        let address = Address::new(self.subject.stage, &name).to_string();
        let metric = Metric::new(name, value, format!("quoted from {source}"), vec![Use::all("template")]);
        match self.quoted.iter().find(|quoted| quoted.name == metric.name) {
            Some(earlier) if *earlier != metric => {
                return Err(Error::usage(
                    format!("`{address}` is quoted twice"),
                    "give each figure its own name",
                ));
            }
            Some(_) => {}
            None => self.quoted.push(metric),
        }
        self.values.insert(address.clone(), value.into());
        Ok(address.into())
    }

    /// Numbers a table or a figure. Its name makes a file's and a macro's.
    fn caption(&mut self, kind: &'static str, name: String) -> Result<String> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(Error::usage(
                format!("`{name}` cannot be a name"),
                "use letters, digits, `_` and `-`",
            ));
        }
        if self.captions.contains(&(kind, name.clone())) {
            let cause = format!("there is already a {} named `{name}`", kind.to_lowercase());
            return Err(Error::usage(cause, "give each its own name"));
        }
        self.captions.push((kind, name.clone()));
        let number = self.captions.iter().filter(|(other, _)| *other == kind).count();
        self.place(Piece::Caption { kind, number, name })
    }

    /// A figure, and the start of its caption.
    fn chart(&mut self, request: chart::Request) -> Result<String> {
        let chart = Chart::new(request, self)?;
        let caption = self.caption(FIGURE, chart.name.clone())?;
        Ok(format!("{}\n\n{caption}", self.place(Piece::Chart(chart))?))
    }

    /// A figure that a stage drew, and the start of its caption.
    fn image(&mut self, input: &Json, Titled { name, title }: Titled) -> Result<String> {
        const MEDIA: [(&str, &str); 4] = [
            (".svg", "image/svg+xml"),
            (".png", "image/png"),
            (".jpg", "image/jpeg"),
            (".jpeg", "image/jpeg"),
        ];
        let address = self.output(input)?;
        let Target::Output { data: Data::File(file), .. } = self.resolve(&address)? else {
            return Err(Error::usage(format!("`{address}` is not a file"), "name an output of type `file`"));
        };
        let bytes = self.subject.resolver.blobs.read(file)?;
        let Some((ending, media_type)) =
            MEDIA.iter().find(|(end, _)| file.name.to_lowercase().ends_with(end))
        else {
            let cause = format!("`{address}` is named `{}`, which is no picture's name", file.name);
            return Err(Error::usage(cause, "give the output a file name that ends in .svg, .png or .jpg"));
        };
        let image = Image { file_name: format!("{name}{ending}"), title, media_type, bytes };
        let notice = if self.subject.is_simulated() { format!(" **{SIMULATED}.**") } else { String::new() };
        Ok(format!("{}\n\n{}{notice}", self.place(Piece::Image(image))?, self.caption(FIGURE, name)?))
    }
}

fn arguments<T: DeserializeOwned>(name: &str, args: Json) -> Result<T> {
    serde_json::from_value(args).map_err(|error| {
        Error::usage(format!("{name}: {error}"), "the manual's docs/report.md lists the arguments")
    })
}

/// A value as text, without JSON's quotes.
pub fn text_of(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Null => String::new(),
        other => other.to_string(),
    }
}

/// A code span. Text that would end one, or a table's cell, is printed as ordinary text.
fn code(text: &str) -> String {
    let awkward = text.trim().is_empty() || text.contains(|c: char| "`|<>&\\".contains(c) || c.is_control());
    if awkward { printed(text) } else { format!("`{text}`") }
}

/// A warning or a reason, in which what stands between backticks is code.
fn message(text: &str) -> String {
    if !text.matches('`').count().is_multiple_of(2) {
        return printed(text);
    }
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { printed(part) })
        .collect()
}
