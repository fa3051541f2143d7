//! Checks that a reply is the file that was asked for, by reading it as a build would. Status 200 proves
//! nothing: quota notices and error pages come with it too.

use std::io::{self, Read};
use std::path::Path;

use super::item::Kind;
use crate::error::{At, Error, Result, counted};
use crate::finance::signals::facts::concepts;
use crate::sources::academic::macro_states::{self, Series};
use crate::sources::academic::{signal_doc, signal_file};
use crate::sources::public::prices::file;
use crate::sources::public::prices::table::Layout;
use crate::sources::public::{companyfacts, french, global_q, sec};
use crate::sources::tabular::{Dialect, Source};

const SHOWN: &str = "its content";
/// The most that the zip of signals may unpack to.
const LARGEST_UNZIPPED: u64 = 64 << 30;

/// The edition that these unpacked bytes are, or None if they rightly say that there is nothing.
pub fn vintage(kind: Kind, bytes: &[u8]) -> Result<Option<String>> {
    let source = || Source::bytes(SHOWN, bytes.to_vec());
    let through = |series: Series| series.by_month.keys().last().map(|month| format!("through {month}"));
    Ok(match kind {
        Kind::Tickers => Some(counted(sec::tickers(SHOWN, bytes)?.len(), "CIK")),
        Kind::Submissions => Some(sec::profile(SHOWN, bytes)?.name),
        Kind::CompanyFacts(cik) => Some(companyfacts::read(SHOWN, bytes, cik, &concepts())?.vintage()),
        Kind::Prices => {
            file::read(SHOWN, bytes, &Layout::default())?.days.last().map(|day| format!("through {day}"))
        }
        Kind::French => Some(french::read(SHOWN, bytes)?.vintage),
        Kind::Q => Some(global_q::read(SHOWN, bytes)?.vintage),
        Kind::SignalDoc => Some(counted(signal_doc::predictor_signs(source())?.len(), "predictor")),
        Kind::Fred(series) => through(macro_states::fred(source(), series)?),
        Kind::Sentiment => through(macro_states::sentiment(source(), false)?),
        Kind::Liquidity => through(macro_states::liquidity(source())?),
        Kind::Osap => return Err(Error::internal("the zip of signals is checked on disk")),
    })
}

/// The same for the zip of signals, which is too large to hold. Its checksum shows a faulty resumption.
pub fn vintage_of_signals(path: &Path) -> Result<String> {
    let sheet = signal_file::open(Source::path(SHOWN, path), &Dialect::default(), signal_file::ID)?;
    let file = io::BufReader::new(std::fs::File::open(path).at(path)?);
    let unzipped = zip::ZipArchive::new(file).map_err(io::Error::from).and_then(|mut zip| {
        (0..zip.len()).try_fold(0, |size, member| {
            Ok(size + io::copy(&mut zip.by_index(member)?.take(LARGEST_UNZIPPED - size), &mut io::sink())?)
        })
    });
    let fault = |cause: String| Err(Error::input(SHOWN, cause, "download it again"));
    match unzipped {
        Ok(LARGEST_UNZIPPED) => fault(format!("the zip unpacks to {} GiB or more", LARGEST_UNZIPPED >> 30)),
        Ok(_) => Ok(counted(sheet.names().len(), "column")),
        Err(error) => fault(format!("the zip is cut short or damaged ({error})")),
    }
}
