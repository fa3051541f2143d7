//! A report's templates, and rendering them with tera.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use tera::{Context, Kwargs, State, Tera, TeraResult, Value};

use super::desk::{self, Answer, Call, Desk};
use super::draft;
use crate::error::{Error, Result, suggest};
use crate::record::{Blobs, Data, File, Json};

/// The template that a folder of them starts from.
const MAIN: &str = "report.md.tera";
const PAGE: &str = "page.html.tera";
const STYLE: &str = "page.css";

/// Ends a line that holds only a tag, and takes the line break with it.
const SWALLOW: &str = "\u{FDD6}";

/// The text of each template, by its path.
pub struct Templates {
    /// With its closing slash, or empty.
    folder: String,
    main: String,
    files: Vec<(String, String)>,
}

impl Templates {
    /// Reads one template, or a folder of them.
    pub fn read(data: &Data, blobs: &dyn Blobs) -> Result<Self> {
        let read = |file: &File, path: String| {
            let text = String::from_utf8(blobs.read(file)?)
                .map_err(|_| Error::input(&path, "the template is not UTF-8", "save it as UTF-8"))?;
            Ok((path, text.trim_start_matches('\u{FEFF}').to_owned()))
        };
        if let Data::File(file) = data {
            let main = file.path.as_ref().unwrap_or(&file.name).clone();
            return Ok(Self { folder: String::new(), files: vec![read(file, main.clone())?], main });
        }
        let dir = data.as_dir()?;
        let folder = dir.path.as_ref().map_or_else(String::new, |path| format!("{path}/"));
        if dir.get(MAIN).is_none() {
            let remedy = format!("name the main template `{MAIN}`, or wire it alone with `{{file: PATH}}`");
            return Err(Error::input(format!("{folder}{MAIN}"), "there is no such template", remedy));
        }
        let is_template = |file: &&File| {
            !file.name.starts_with('.') && [".tera", ".md", ".css"].iter().any(|end| file.name.ends_with(end))
        };
        let files =
            dir.files.iter().filter(is_template).map(|file| read(file, format!("{folder}{}", file.name)));
        Ok(Self { files: files.collect::<Result<_>>()?, main: format!("{folder}{MAIN}"), folder })
    }

    /// The templates that make the Markdown.
    fn prose(&self) -> impl Iterator<Item = &(String, String)> {
        self.files.iter().filter(|(path, _)| !path.ends_with(PAGE) && !path.ends_with(".css"))
    }

    /// The `FILE:LINE` at which some text is first spelled out.
    pub(super) fn place_of(&self, text: &str) -> Option<String> {
        self.prose().find_map(|(path, source)| {
            source.lines().position(|line| line.contains(text)).map(|index| format!("{path}:{}", index + 1))
        })
    }

    /// Renders the main template, to which `facts` is `run`.
    pub(super) fn render(&self, facts: &Json, desk: &mut Desk) -> Result<String> {
        // Tera's filters must own all they use, and the desk borrows the store. So tera gets a thread of its
        // own, and its calls are answered here.
        let (ask, calls) = mpsc::channel::<Call>();
        let (reply, answers) = mpsc::channel();
        let answers = Mutex::new(answers);
        let caller: Caller = Arc::new(move |call| {
            let answers = answers.lock().unwrap_or_else(PoisonError::into_inner);
            ask.send(call).ok().and_then(|()| answers.recv().ok()).unwrap_or_else(|| Err(String::new()))
        });
        std::thread::scope(|scope| {
            let rendering = scope.spawn(move || self.run_tera(facts, &caller));
            let mut outside_the_template = None;
            for call in calls {
                let answer = desk.answer(call).map_err(|error| match error {
                    Error::Usage(mistake) => mistake,
                    other => outside_the_template.insert(other).to_string(),
                });
                let _ = reply.send(answer);
            }
            let rendered = rendering.join().map_err(|_| Error::internal("the template engine gave up"))?;
            outside_the_template.map_or_else(|| rendered.map_err(|error| mistake(&error)), Err)
        })
    }

    fn run_tera(&self, facts: &Json, caller: &Caller) -> TeraResult<String> {
        let mut tera = Tera::new();
        tera.set_fallback_prefixes([self.folder.clone()])?;
        tera.autoescape_on([""]);
        tera.set_escape_fn(|text, out| out.write_all(draft::printed(text).as_bytes()));
        for name in desk::FILTERS {
            let caller = caller.clone();
            tera.register_filter(name, move |input: Value, args: Kwargs, _: &State| {
                call(&caller, name, &input, &args)
            });
        }
        for name in desk::FUNCTIONS {
            let caller = caller.clone();
            tera.register_function(name, move |args: Kwargs, _: &State| {
                call(&caller, name, &Value::none(), &args)
            });
        }
        let caller = caller.clone();
        tera.register_test(desk::KNOWN, move |input: Value, args: Kwargs, _: &State| {
            call(&caller, desk::KNOWN, &input, &args).map(|known| known.is_truthy())
        });
        tera.add_raw_templates(self.prose().map(|(path, source)| (path, swallowing_tag_lines(source))))?;
        let mut context = Context::new();
        context.insert("run", facts);
        Ok(tera.render(&self.main, &context)?.replace(&format!("{SWALLOW}\n"), "").replace(SWALLOW, ""))
    }

    /// The HTML page around the report. A folder's own page and style replace the built-in ones.
    pub(super) fn page(&self, parts: &Json) -> Result<String> {
        let own = |name: &str| {
            let path = format!("{}{name}", self.folder);
            self.files.iter().find(|(other, _)| *other == path).map(|(_, source)| source.as_str())
        };
        let path = format!("{}{PAGE}", self.folder);
        let render = || {
            let mut tera = Tera::new();
            tera.autoescape_on([""]);
            tera.add_raw_template(
                &path,
                own(PAGE).unwrap_or(include_str!("../../rules/report/page.html.tera")),
            )?;
            let mut context = Context::from_serialize(parts)?;
            context.insert("style", own(STYLE).unwrap_or(include_str!("../../rules/report/page.css")));
            tera.render(&path, &context)
        };
        render().map_err(|error| mistake(&error))
    }
}

type Caller = Arc<dyn Fn(Call) -> Result<Answer, String> + Send + Sync>;

fn call(caller: &Caller, name: &'static str, input: &Value, args: &Kwargs) -> TeraResult<Value> {
    let input = serde_json::to_value(input).map_err(tera::Error::message)?;
    let args = args.iter().map(|(key, value)| Ok((key.to_string(), serde_json::to_value(value)?)));
    let args = Json::Object(args.collect::<serde_json::Result<_>>().map_err(tera::Error::message)?);
    match caller(Call { name, input, args }).map_err(tera::Error::message)? {
        Answer::Markdown(text) => Ok(Value::safe_string(&text)),
        Answer::Data(data) => Value::try_from_serializable(&data),
    }
}

/// Marks each line that holds only a tag or a comment, so that a loop can stand between a table's rows.
fn swallowing_tag_lines(source: &str) -> String {
    let line = |line: &str| {
        let tag = line.trim();
        let opens = tag.matches("{%").count() + tag.matches("{#").count();
        let alone = opens == 0 || opens == 1 && (tag.starts_with("{%") || tag.starts_with("{#"));
        let closes = (tag.ends_with("%}") || tag.ends_with("#}")) && !tag[..tag.len() - 2].ends_with('-');
        if alone && closes { format!("{tag}{SWALLOW}\n") } else { format!("{line}\n") }
    };
    source.lines().map(line).collect()
}

/// Tera's drawing of a mistake at its line, with the remedy last.
fn mistake(error: &tera::Error) -> Error {
    let drawn = error.to_string().replace(SWALLOW, "");
    let (help, cause): (Vec<&str>, Vec<&str>) =
        drawn.trim_start_matches("error: ").lines().partition(|line| line.starts_with("help: "));
    let unknown_filter = drawn.split_once("Unknown filter `").and_then(|(_, rest)| rest.split_once('`'));
    let remedy = match (help.first(), unknown_filter) {
        (Some(help), _) => help.trim_start_matches("help: ").to_owned(),
        (None, Some((name, _))) => suggest(name, desk::FILTERS),
        _ if drawn.contains("Unknown template") => {
            "put it in the templates' folder; `rtml-make init` restores a built-in one".to_owned()
        }
        _ if drawn.contains("is not defined") => {
            r#"set it first; an address goes in quotes, as in {{ "evaluate.ew.sharpe" | num }}"#.to_owned()
        }
        (None, None) => "correct the template; the manual's docs/report.md describes its filters".to_owned(),
    };
    Error::failed(cause.join("\n"), remedy)
}
