//! Says of each input how its rows are dated, if they are.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use crate::record::{Data, Digest, File, Json};
use crate::sources::public::companyfacts::cik_of_file;
use crate::sources::public::prices::file::symbol_of_file;
use crate::spec::{Binding, COMMAND_RULE, Pipeline, Stage};
use crate::trace::words::some_of;

/// The endings of files that hold a program or its set-up, and no rows.
const CODE: [&str; 24] = [
    "awk", "bash", "c", "cpp", "do", "h", "ipynb", "jl", "js", "lock", "m", "pl", "py", "qmd", "r", "rb",
    "rmd", "rs", "sas", "sed", "sh", "sql", "toml", "ts",
];

/// How an input says when each part of it became known.
#[derive(Clone, PartialEq, Serialize)]
pub enum Dating {
    /// One stock's daily prices, read under these settings.
    Prices(Json),
    /// The daily prices of all stocks.
    AllPrices(Json),
    Filings,
    French,
    GlobalQ,
    /// A table that is read under these settings, and dated by the first of these columns that it has.
    /// None stands for the usual names of a month, date or year.
    Rows(Json, Vec<Option<String>>),
    /// Spells in an index, which are cut once they are read.
    Spells,
    /// A choice that was made after the fact and that no date can undo: what it is.
    Hindsight(&'static str),
    Code,
}

impl Dating {
    /// What it is cut by, if it is.
    pub fn cut_by(&self) -> Option<String> {
        Some(match self {
            Self::Prices(_) | Self::AllPrices(_) => "trading day".to_owned(),
            Self::Filings => "filing date".to_owned(),
            Self::French | Self::GlobalQ => "month".to_owned(),
            Self::Rows(_, columns) => match columns.as_slice() {
                [Some(column)] => format!("its column `{column}`"),
                _ => "its month, date or year".to_owned(),
            },
            Self::Spells => "the days on which spells start and end".to_owned(),
            Self::Hindsight(_) | Self::Code => return None,
        })
    }
}

/// What one input was handed in the whole build.
pub struct Handed {
    pub stage: Stage,
    pub port: String,
    pub binding: Binding,
    pub data: Data,
}

/// The dating of every input of a pipeline.
pub struct Dates {
    /// Each stage's rule, and the declarations of its outputs if it is a command.
    makers: Vec<(&'static str, Json)>,
    /// A file is dated alike for every stage that reads it, if it is dated for one.
    by_content: HashMap<Digest, Dating>,
}

/// An input that comes from no other, and what can be done about it.
pub struct Origin {
    /// Its path or address.
    pub name: String,
    pub dating: Option<Dating>,
    pub readers: Vec<String>,
}

impl Dates {
    pub fn new(pipeline: &Pipeline, handed: &[Handed]) -> Self {
        let makers =
            pipeline.stages.iter().map(|stage| (stage.rule.name(), stage.settings["out"].clone())).collect();
        let mut dates = Self { makers, by_content: HashMap::new() };
        for Handed { stage, port, binding, data } in handed {
            // Another reader of these would get the file uncut, and may take any column from it.
            let holds_for_all = |dating: &Dating| !matches!(dating, Dating::Spells | Dating::Hindsight(_));
            if let Some(dating) = dates.declared(stage, port, binding, data).filter(holds_for_all) {
                let files = data.files().into_iter().filter(|file| applies(&dating, file));
                dates.by_content.extend(files.map(|file| (file.blob.digest, dating.clone())));
            }
        }
        dates
    }

    /// The dating that the pipeline gives an input, or that follows from the rule which reads it.
    pub fn declared(&self, reader: &Stage, port: &str, binding: &Binding, data: &Data) -> Option<Dating> {
        let of_output = |stage: usize, output: &str| self.makers[stage].1[output]["known_at"].as_str();
        let column = match binding {
            Binding::Source(path) => path.known_at.as_deref(),
            Binding::Within(stage, output, path) => path.known_at.as_deref().or(of_output(*stage, output)),
            Binding::Output(stage, _) if self.makers[*stage].0 == "membership" => {
                return Some(Dating::Spells);
            }
            Binding::Output(stage, output) => of_output(*stage, output),
            Binding::Many(_) => None,
        };
        let settings = if reader.rule.name() == COMMAND_RULE { Json::Null } else { reader.settings.clone() };
        let rows = |columns: &[Option<&str>]| {
            Dating::Rows(settings.clone(), columns.iter().map(|column| column.map(String::from)).collect())
        };
        Some(match (reader.rule.name(), port) {
            _ if column.is_some() => rows(&[column]),
            ("daily_prices", "daily") if matches!(data, Data::Dir(_)) => Dating::Prices(settings),
            ("daily_prices", "daily") => Dating::AllPrices(settings),
            ("sec_accounts" | "universe", "filings") => Dating::Filings,
            ("factors", "q") => Dating::GlobalQ,
            ("factors", _) => Dating::French,
            ("membership", "table") => Dating::Spells,
            ("signals" | "returns", "table") | ("osap_signals", "files") | ("crsp_monthly", "export") => {
                rows(&[None])
            }
            ("crsp_monthly", "delistings") => rows(&[Some("dlstdt"), Some("delistingdt"), None]),
            ("bridged_stocks", "shares") => rows(&[None, Some("shrsdt")]),
            ("universe", "companies") => {
                Dating::Hindsight("a list of companies that was chosen after the fact")
            }
            ("osap_signals", "doc") => {
                Dating::Hindsight("a list of signals, and of their signs, that were published later")
            }
            ("ticker_bridge", "names") => {
                Dating::Hindsight("a bridge to the tickers that price feeds use today")
            }
            _ => return None,
        })
    }

    /// The dating of one file of an input whose own is `declared`.
    pub fn of_file<'a>(&'a self, declared: Option<&'a Dating>, file: &File) -> Option<&'a Dating> {
        let ending = Path::new(&file.name).extension().unwrap_or_default().to_ascii_lowercase();
        let is_code = CODE.iter().any(|code| ending == *code)
            || (ending.is_empty() && file.executable)
            || file.name.ends_with("requirements.txt");
        declared.or(self.by_content.get(&file.blob.digest)).or(is_code.then_some(&Dating::Code))
    }

    /// The sources, and the outputs of stages that make their data from none.
    pub fn origins(&self, pipeline: &Pipeline, handed: &[Handed]) -> Vec<Origin> {
        let is_code = |file: &&File| self.of_file(None, file) == Some(&Dating::Code);
        let is_data = |input: &&Handed| {
            matches!(input.data, Data::Table(_) | Data::Many(_)) || !input.data.files().iter().all(is_code)
        };
        let with_data: HashSet<&str> =
            handed.iter().filter(is_data).map(|input| input.stage.name.as_str()).collect();
        let is_origin = |input: &&Handed| {
            let maker = input.binding.stage().map(|stage| pipeline.stages[stage].name.as_str());
            !matches!(input.data, Data::Absent(_)) && maker.is_none_or(|maker| !with_data.contains(maker))
        };
        let mut origins = BTreeMap::new();
        for Handed { stage, port, binding, data } in handed.iter().filter(is_origin) {
            let (declared, files) = (self.declared(stage, port, binding, data), data.files());
            let whole = pipeline.addresses(binding).concat();
            let mut add = |name: String, dating: Option<&Dating>| {
                let key = (name.clone(), dating.map(Dating::cut_by));
                let origin = origins.entry(key).or_insert(Origin {
                    name,
                    dating: dating.cloned(),
                    readers: Vec::new(),
                });
                origin.readers.push(stage.name.clone());
            };
            let (dated, undated): (Vec<&File>, Vec<&File>) =
                files.iter().partition(|file| self.of_file(declared.as_ref(), file).is_some());
            if dated.is_empty() {
                add(whole, declared.as_ref());
                continue;
            }
            for dating in dated.iter().map(|file| self.of_file(declared.as_ref(), file)).dedup() {
                add(whole.clone(), dating);
            }
            if !undated.is_empty() {
                add(some_of(undated.iter().map(|file| file.shown()), 3), None);
            }
        }
        let sorted = |origin: Origin| Origin {
            readers: origin.readers.into_iter().sorted().dedup().collect(),
            ..origin
        };
        origins.into_values().map(sorted).collect()
    }
}

/// Whether a file in a folder is one that its reader takes data from.
pub fn applies(dating: &Dating, file: &File) -> bool {
    match dating {
        Dating::Prices(_) => symbol_of_file(&file.name).is_some(),
        Dating::Filings => cik_of_file(&file.name).is_some(),
        _ => true,
    }
}
