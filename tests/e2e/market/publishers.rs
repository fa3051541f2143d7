//! A server on this machine that plays every publisher, from a folder of source files.

// Each of the two test programs uses its own part of this.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rtml_make::fetch::Settings;
use rtml_make::sources::public::packed::{gzip, unpack};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::support::{Csv, Project, Run};

pub const KEY: &str = "k3y-0f-th3-t3st";
pub const CONTACT: &str = "Ada Byron ada@example.org";

/// The path of each address of the section `downloads`.
const PATHS: [(&str, &str); 14] = [
    ("tickers_url", "sec/company_tickers.json"),
    ("submissions_url", "sec/submissions/CIK{cik}.json"),
    ("companyfacts_url", "sec/companyfacts/CIK{cik}.json"),
    ("prices_url", "tiingo/{ticker}?startDate={from}"),
    ("ff3_url", "factors/F-F_Research_Data_Factors_CSV.zip"),
    ("ff5_url", "factors/F-F_Research_Data_5_Factors_2x3_CSV.zip"),
    ("momentum_url", "factors/F-F_Momentum_Factor_CSV.zip"),
    ("q_url", "factors/q5_factors_monthly_2023_plus_2024.csv"),
    ("osap_url", "embeddedfolderview?id=release"),
    ("signal_doc_url", "embeddedfolderview?id=release"),
    ("recession_url", "macro/USREC.csv"),
    ("vix_url", "macro/VIXCLS.csv"),
    ("sentiment_url", "macro/SENTIMENT.xlsx"),
    ("liquidity_url", "macro/liq_data_1962_2023.txt"),
];

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Asked {
    pub url: String,
    headers: Vec<Header>,
}

impl Asked {
    pub fn header(&self, name: &'static str) -> &str {
        self.headers.iter().find(|header| header.field.equiv(name)).map_or("", |header| header.value.as_str())
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: Vec<u8>,
    /// Whether the connection breaks after `body`.
    pub breaks: bool,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), breaks: false }
    }

    pub fn header(mut self, header: impl Into<String>) -> Self {
        self.headers.push(header.into());
        self
    }

    fn send(self, request: Request) -> std::io::Result<()> {
        if self.breaks {
            let mut out = request.into_writer();
            write!(
                out,
                "HTTP/1.1 {} OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n",
                self.status,
                self.body.len()
            )?;
            out.write_all(&self.body)?;
            return out.write_all(b"\r\nbroken\r\n").and_then(|()| out.flush());
        }
        let response = Response::from_data(self.body).with_status_code(self.status);
        let headers = self.headers.iter().map(String::as_str).chain(["Connection: close"]);
        request.respond(
            headers
                .fold(response, |response, header| response.with_header(header.parse::<Header>().unwrap())),
        )
    }
}

type Script = Box<dyn FnMut(&Asked) -> Option<Reply> + Send>;

pub struct Publishers {
    server: Arc<Server>,
    pub origin: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    script: Arc<Mutex<Script>>,
}

impl Publishers {
    pub fn serve(folder: impl Into<PathBuf>) -> Self {
        let (server, folder) = (Arc::new(Server::http("127.0.0.1:0").unwrap()), folder.into());
        let origin = format!("http://{}", server.server_addr());
        let this =
            Self { server, origin, asked: Arc::default(), script: Arc::new(Mutex::new(Box::new(|_| None))) };
        let (server, log, script) = (this.server.clone(), this.asked.clone(), this.script.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let asked = Asked { url: request.url().to_owned(), headers: request.headers().to_vec() };
                log.lock().unwrap().push(asked.clone());
                let scripted = script.lock().unwrap()(&asked);
                _ = scripted.unwrap_or_else(|| usual_reply(&folder, &asked)).send(request);
            }
        });
        this
    }

    /// From now on `script` may answer in the publishers' place.
    pub fn script(&self, script: impl FnMut(&Asked) -> Option<Reply> + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// The requests since this was last called.
    pub fn asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }

    pub fn urls(&self) -> Vec<String> {
        self.asked().into_iter().map(|asked| asked.url).collect()
    }

    /// The program with its keys at hand, and with every address that `args` do not set pointed here.
    pub fn command(&self, project: &Project, args: &[&str]) -> Command {
        let mut command = project.command(args);
        let settings = serde_json::to_value(Settings::default()).unwrap();
        for name in settings.as_object().unwrap().keys().filter(|name| name.ends_with("_url")) {
            let (_, path) =
                PATHS.iter().find(|(listed, _)| listed == name).expect("every address is overridden");
            if !args.iter().any(|arg| arg.starts_with(&format!("downloads.{name}="))) {
                command.arg("--set").arg(format!("downloads.{name}={}/{path}", self.origin));
            }
        }
        command.args(["--set", "downloads.retry_wait=0"]);
        command.env("SEC_CONTACT", CONTACT).env("TIINGO_API_KEY", KEY).env("NO_PROXY", "*");
        command
    }

    pub fn run(&self, project: &Project, args: &[&str]) -> Run {
        Run::of(&mut self.command(project, args))
    }
}

impl Drop for Publishers {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn usual_reply(folder: &Path, asked: &Asked) -> Reply {
    let path = asked.url[1..].split('?').next().unwrap();
    let days = |ticker: &str| {
        let file = folder.join(format!("prices/daily/{ticker}.csv.gz"));
        file.exists().then(|| Csv::open(file.to_str().unwrap()).rows)
    };
    let found = match path.split_once('/') {
        Some(("sec", _)) if asked.header("User-Agent") != CONTACT => {
            return Reply::new(403, "Undeclared Automated Tool");
        }
        Some(("tiingo", _)) if asked.header("Authorization") != format!("Token {KEY}") => {
            return Reply::new(
                401,
                json!({"detail": format!("Invalid {}", asked.header("Authorization"))}).to_string(),
            );
        }
        Some(("tiingo", ticker)) => days(ticker).map(|days| Reply::new(200, tiingo(&days))),
        Some(("yahoo", ticker)) => days(ticker).map(|days| Reply::new(200, yahoo(&days))),
        _ => std::fs::read(folder.join(path)).ok().map(|bytes| Reply::new(200, bytes)).or_else(|| {
            let bytes = unpack(path, &std::fs::read(folder.join(format!("{path}.gz"))).ok()?).unwrap();
            Some(Reply::new(200, gzip(&bytes).unwrap()).header("Content-Encoding: gzip"))
        }),
    };
    found.unwrap_or_else(|| Reply::new(404, "<Error><Code>NoSuchKey</Code></Error>"))
}

/// From rows of date, close, adjusted close, volume and split factor.
fn tiingo(days: &[Vec<String>]) -> String {
    let bar = |day: &Vec<String>| {
        let [date, close, adjusted, _, split, ..] = &day[..] else { panic!("{day:?}") };
        format!(
            r#"{{"date":"{date}T00:00:00.000Z","close":{close},"adjClose":{adjusted},"divCash":0.0,"splitFactor":{split}}}"#
        )
    };
    format!("[{}]", days.iter().map(bar).collect::<Vec<_>>().join(","))
}

/// The same with each close divided by all later splits.
fn yahoo(days: &[Vec<String>]) -> String {
    let number = |day: &[String], column: usize| day[column].parse::<f64>().unwrap();
    let seconds =
        |day: &[String]| format!("{}T14:30Z", day[0]).parse::<jiff::Timestamp>().unwrap().as_second();
    let (mut later, mut closes, mut splits) = (1.0, Vec::new(), json!({}));
    for day in days.iter().rev() {
        closes.push(number(day, 1) / later);
        later *= number(day, 4);
        if number(day, 4) != 1.0 {
            splits[&day[0]] = json!({"date": seconds(day), "numerator": number(day, 4), "denominator": 1});
        }
    }
    closes.reverse();
    let times: Vec<i64> = days.iter().map(|day| seconds(day)).collect();
    let adjusted: Value = days.iter().map(|day| number(day, 2)).collect();
    let meta = json!({"currency": "USD", "gmtoffset": -18_000, "regularMarketTime": times.last()});
    let indicators = json!({"quote": [{"close": closes}], "adjclose": [{"adjclose": adjusted}]});
    json!({"chart": {"result": [{"meta": meta, "timestamp": times, "events": {"splits": splits}, "indicators": indicators}]}}).to_string()
}
