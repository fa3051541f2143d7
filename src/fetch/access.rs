//! Keys and the SEC's contact. They come from the environment alone, and go only into a request's headers.

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue, USER_AGENT};
use url::{Host, Url};

use super::item::Publisher;
use crate::error::{Error, Result};
use crate::record::Json;

const SEC_CONTACT: &str = "SEC_CONTACT";

/// The header by which a publisher wants to know the caller, or else what to tell the user.
pub fn header(publisher: Publisher) -> Result<Option<(HeaderName, HeaderValue)>, String> {
    let (name, value, remedy) = match (publisher, key_variable(publisher)) {
        (Publisher::Sec, _) => {
            let remedy = format!(
                "set {SEC_CONTACT} to your name and e-mail address, as in \"Ada Byron ada@example.org\""
            );
            (USER_AGENT, variable(SEC_CONTACT).filter(|contact| contact.contains('@')), remedy)
        }
        (_, Some((name, scheme))) => {
            let remedy = format!("set {name} to your key for {}", publisher.name());
            (AUTHORIZATION, variable(name).map(|key| format!("{scheme} {key}")), remedy)
        }
        _ => return Ok(None),
    };
    let mut value = value.and_then(|value| HeaderValue::from_bytes(value.as_bytes()).ok()).ok_or(remedy)?;
    value.set_sensitive(true);
    Ok(Some((name, value)))
}

/// What a publisher said, without the key that it may have echoed.
pub fn redact(publisher: Publisher, text: &str) -> String {
    let key = key_variable(publisher).and_then(|(name, _)| variable(name));
    key.map_or_else(|| text.to_owned(), |key| text.replace(&key, "[key]"))
}

/// Whether a request to `url` would show the publisher's key to the network.
pub fn exposes_key(publisher: Publisher, url: &Url) -> bool {
    key_variable(publisher).is_some() && url.scheme() != "https" && !is_this_machine(url)
}

pub fn is_this_machine(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Refuses an address with a key in it, which would reach the lock file and every manifest.
pub fn refuse_keys_in(section: &Json) -> Result<()> {
    for (setting, value) in section.as_object().into_iter().flatten() {
        let Some(url) = value.as_str().and_then(|address| Url::parse(address).ok()) else { continue };
        let is_secret =
            |name: &str| ["token", "key", "secret", "password"].iter().any(|word| name.ends_with(word));
        let in_query = url.query_pairs().any(|(name, _)| is_secret(&name.to_lowercase()));
        if in_query || !url.username().is_empty() || url.password().is_some() {
            let cause = format!("downloads.{setting} has a key or a password in it, which would be recorded");
            return Err(Error::usage(cause, "take it out: a vendor's key is read from the environment"));
        }
    }
    Ok(())
}

fn key_variable(publisher: Publisher) -> Option<(&'static str, &'static str)> {
    if let Publisher::Vendor(_, service) = publisher { service.key } else { None }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
