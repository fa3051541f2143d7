//! Requests: paced, retried, and told apart by what their failure means.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::HumanBytes;
use itertools::Itertools;
use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use reqwest::header::{CONTENT_RANGE, CONTENT_TYPE, HeaderName, RANGE, RETRY_AFTER};
use url::Url;

use super::access;
use super::item::Publisher;
use super::pace::Pace;
use super::progress::Progress;
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::sources::public::packed::LARGEST;

/// The most that a download which goes straight to disk may hold.
const LARGEST_ON_DISK: u64 = 16 << 30;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
const SEC_PER_SECOND: usize = 8;

/// Why a file was not got.
pub struct Failure {
    pub cause: String,
    pub remedy: String,
    /// Whether further requests to this publisher would be in vain, or do harm.
    pub stops_all: bool,
    /// Set if trying again may help: the least time to wait first.
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(cause: impl ToString, remedy: impl ToString) -> Self {
        Self { cause: cause.to_string(), remedy: remedy.to_string(), stops_all: false, retry_after: None }
    }

    fn stopping(self) -> Self {
        Self { stops_all: true, ..self }
    }

    fn passing(cause: impl ToString, retry_after: Duration) -> Self {
        let remedy = "check the connection, and fetch again to carry on";
        Self { retry_after: Some(retry_after), ..Self::new(cause, remedy) }
    }

    fn broken(error: &dyn std::error::Error) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        Self::passing(causes.map(ToString::to_string).dedup().join(": "), Duration::ZERO)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Failed { cause, remedy } => Self::new(cause, remedy),
            Error::Input { place, cause, remedy } => Self::new(format!("{place}: {cause}"), remedy),
            other => Self::new(other, "mend that, and fetch again to carry on").stopping(),
        }
    }
}

pub struct Http<'a> {
    client: Client,
    settings: &'a Settings,
    paces: HashMap<&'static str, Pace>,
    /// When earlier runs asked for prices.
    earlier: Vec<Timestamp>,
}

impl<'a> Http<'a> {
    pub fn new(settings: &'a Settings, earlier: Vec<Timestamp>) -> Result<Self> {
        let client = Client::builder()
            .user_agent(concat!("rtml-make/", env!("CARGO_PKG_VERSION")))
            .timeout(Duration::from_secs_f64(settings.timeout))
            .build()
            .map_err(|error| {
                Error::failed(Failure::broken(&error).cause, "check the system's CA certificates")
            })?;
        Ok(Self { client, settings, paces: HashMap::new(), earlier })
    }

    /// A reply's body, or None if there is no such file.
    pub fn get(
        &mut self,
        url: &Url,
        publisher: Publisher,
        progress: &mut Progress,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let settings = self.settings;
        retrying(settings, progress, &mut |progress| {
            let reply = self.send(url, publisher, 0, progress)?;
            body_of(reply, publisher)
        })
    }

    /// Downloads into `part`, carrying on from what that holds. Gives the page, if one came instead of a file.
    pub fn get_into(
        &mut self,
        url: &Url,
        part: &Path,
        progress: &mut Progress,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let settings = self.settings;
        retrying(settings, progress, &mut |progress| {
            let held = fs::metadata(part).map_or(0, |metadata| metadata.len());
            let reply = self.send(url, Publisher::Other, held, progress)?;
            if reply.status() == StatusCode::RANGE_NOT_SATISFIABLE {
                return Ok(None);
            }
            if !reply.status().is_success() || header(&reply, CONTENT_TYPE).starts_with("text/html") {
                return body_of(reply, Publisher::Other)?.map(Some).ok_or_else(not_found);
            }
            let resumes = header(&reply, CONTENT_RANGE).starts_with(&format!("bytes {held}-"));
            save(reply, part, if resumes { held } else { 0 }, progress).map(|()| None)
        })
    }

    fn send(
        &mut self,
        url: &Url,
        publisher: Publisher,
        from: u64,
        progress: &Progress,
    ) -> Result<Response, Failure> {
        if access::exposes_key(publisher, url) {
            return Err(
                Failure::new("the key would be sent unencrypted", "use an https:// address").stopping()
            );
        }
        let mut request = self.client.get(url.clone());
        if let Ok(Some((name, value))) = access::header(publisher) {
            request = request.header(name, value);
        }
        if from > 0 {
            request = request.header(RANGE, format!("bytes={from}-"));
        }
        let mut pace = self.pace(url, publisher);
        let wait = pace.as_ref().map_or(Duration::ZERO, |pace| pace.wait(Timestamp::now()));
        if wait.as_secs() >= 10 {
            let (who, minutes) = (publisher.name(), wait.as_secs().div_ceil(60));
            progress.say(&format!(
                "waiting {minutes} min to stay within {who}'s allowance; Ctrl-C loses nothing"
            ));
        }
        std::thread::sleep(wait);
        let reply = request.send();
        if let Some(pace) = &mut pace {
            pace.count(Timestamp::now());
        }
        reply.map_err(|error| Failure::broken(&error.without_url()))
    }

    /// The user's pace, or else the publisher's, which a copy on this machine does not need.
    fn pace(&mut self, url: &Url, publisher: Publisher) -> Option<&mut Pace> {
        let (chosen, usual, earlier) = match publisher {
            Publisher::Sec => {
                (self.settings.sec_per_second.map(|count| (count, 1)), (SEC_PER_SECOND, 1), &[][..])
            }
            Publisher::Vendor(_, service) => {
                (self.settings.prices_per_hour.map(|count| (count, 3600)), service.pace, &self.earlier[..])
            }
            Publisher::Other => return None,
        };
        let allowance = chosen.or((!access::is_this_machine(url)).then_some(usual))?;
        Some(self.paces.entry(publisher.name()).or_insert_with(|| Pace::new(allowance, earlier.to_vec())))
    }
}

pub fn not_found() -> Failure {
    Failure::new("there is no such file (status 404)", "publishers rename their files: look up the address")
}

type Attempt<'a> = &'a mut dyn FnMut(&mut Progress) -> Result<Option<Vec<u8>>, Failure>;

fn retrying(
    settings: &Settings,
    progress: &mut Progress,
    attempt: Attempt,
) -> Result<Option<Vec<u8>>, Failure> {
    for retry in 0..settings.retries {
        match attempt(progress) {
            Err(Failure { cause, retry_after: Some(asked), .. }) if asked <= LONGEST_RETRY_AFTER => {
                let wait = asked.max(Duration::from_secs_f64(settings.retry_wait * f64::from(1 << retry)));
                progress.say(&format!("{cause}; trying again in {:.0} s", wait.as_secs_f64()));
                std::thread::sleep(wait);
            }
            outcome => return outcome,
        }
    }
    attempt(progress)
}

fn header(reply: &Response, name: HeaderName) -> &str {
    reply.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
}

fn body_of(reply: Response, publisher: Publisher) -> Result<Option<Vec<u8>>, Failure> {
    let (status, who) = (reply.status().as_u16(), publisher.name());
    let retry_after = Duration::from_secs(header(&reply, RETRY_AFTER).parse().unwrap_or(0));
    let mut body = Vec::new();
    reply.take(LARGEST as u64 + 1).read_to_end(&mut body).map_err(|error| Failure::broken(&error))?;
    if body.len() > LARGEST {
        return Err(Failure::new(
            format!("the reply is longer than {} MiB", LARGEST >> 20),
            "check the address",
        ));
    }
    let start = access::redact(publisher, &String::from_utf8_lossy(&body[..body.len().min(4096)]));
    let said = || {
        let words =
            start.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        format!("status {status}: {:.200}", words.format(" ").to_string())
    };
    let refused = || format!("{who} refused ({})", said());
    match (publisher, status) {
        (Publisher::Vendor(_, service), _)
            if service.quota_phrase.is_some_and(|phrase| start.contains(phrase)) =>
        {
            let remedy = "fetch again once the quota is renewed: what was downloaded is kept";
            Err(Failure::new(format!("the quota at {who} is used up ({})", said()), remedy).stopping())
        }
        (_, 200) => Ok(Some(body)),
        (_, 404) => Ok(None),
        (Publisher::Sec, 403 | 429) => {
            let remedy = "check that SEC_CONTACT is a name and an e-mail address, and wait ten minutes: \
                          each further request lengthens a block";
            Err(Failure::new(refused(), remedy).stopping())
        }
        (Publisher::Vendor(..), 401 | 403) => {
            Err(Failure::new(refused(), "check your key and its plan").stopping())
        }
        (_, 429) => {
            let remedy = "fetch again later. Some vendors refuse all programs but browsers: if so, save the \
                          files yourself and read them with `--profile local`";
            Err(Failure { retry_after: Some(retry_after), ..Failure::new(refused(), remedy).stopping() })
        }
        (_, 408 | 500..) => Err(Failure::passing(format!("{who} failed ({})", said()), retry_after)),
        _ => Err(Failure::new(refused(), "check the address")),
    }
}

/// Writes a reply to `part`, after that file's first `held` bytes.
fn save(mut reply: Response, part: &Path, mut held: u64, progress: &mut Progress) -> Result<(), Failure> {
    let unwritten = |source: io::Error| Failure::from(Error::Io { path: part.display().to_string(), source });
    let mut file = OpenOptions::new().create(true).append(true).open(part).map_err(unwritten)?;
    file.set_len(held).map_err(unwritten)?;
    let whole = reply
        .content_length()
        .map_or(String::new(), |rest| format!(" of {}", HumanBytes(held.saturating_add(rest))));
    let mut buffer = vec![0; 1 << 16];
    while held <= LARGEST_ON_DISK {
        let count = reply.read(&mut buffer).map_err(|error| Failure::broken(&error))?;
        if count == 0 {
            return Ok(());
        }
        file.write_all(&buffer[..count]).map_err(unwritten)?;
        held += count as u64;
        progress.at(format!("{}{whole}", HumanBytes(held)));
    }
    fs::remove_file(part).map_err(unwritten)?;
    Err(Failure::new(format!("the reply is longer than {} GiB", LARGEST_ON_DISK >> 30), "check the address"))
}
