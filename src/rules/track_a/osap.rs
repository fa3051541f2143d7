//! The rule `osap_signals`: June's rows of Open Source Asset Pricing's firm-level files.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::record::{Context, Data, Json, Objection, Port, PortType, Rule, Signature};
use crate::rules::own_data::inputs::{check_columns, optional_source, source, without_settings};
use crate::rules::own_data::yearly;
use crate::sources::academic::security::PERMNO;
use crate::sources::academic::signal_doc::predictor_signs;
use crate::sources::academic::signal_file::{self, SignalFile};
use crate::sources::academic::spill::Spill;
use crate::sources::tabular::{Dialect, IdKind, Source};

pub struct OsapSignals;

impl Rule for OsapSignals {
    fn name(&self) -> &'static str {
        "osap_signals"
    }

    fn signature(&self) -> Signature {
        let files = "The signed wide file; or a folder or zip of unsigned files, one for each signal";
        Signature::new::<Dialect>(file!(), "Reads June's rows of Open Source Asset Pricing's signals")
            .input(Port::new("files", PortType::Any, files))
            .input(Port::file("doc", "SignalDoc.csv, which unsigned files need for their signs").optional())
            .output(
                Port::table("signals", &["id", "year"], "A signed column for each predictor").more_columns(),
            )
            .output(Port::metrics("metrics", "How many rows, signals and years were read"))
    }

    fn check(&self, settings: &Json, _inputs: &[&str]) -> Vec<Objection> {
        check_columns(settings, &["permno", "year", "month"])
    }

    fn run(&self, node: &mut Context) -> Result<()> {
        let dialect = Dialect { ids: Some(IdKind::Integer), ..node.settings()? };
        let (input, spill) = (node.input("files")?, yearly::spill(node)?);
        let mut sources = Vec::new();
        for file in input.files().into_iter().filter(|file| !file.name.starts_with('.')) {
            sources.extend(source(node, file)?.members()?);
        }
        let files = match (input, &sources[..]) {
            (Data::File(_), [wide]) => vec![read(wide, &dialect, &spill)?],
            _ => read_unsigned(node, &sources, &dialect, &spill)?,
        };
        if let Some(month) = files.iter().filter_map(|file| file.last_month).max() {
            for file in input.files() {
                node.vintage(file, format!("through {month}"));
            }
        }
        let metrics = yearly::put_signals(node, &files)?;
        node.put_metrics("metrics", &metrics)
    }
}

fn read<'a>(source: &Source, dialect: &Dialect, spill: &'a Spill) -> Result<SignalFile<'a>> {
    SignalFile::read(signal_file::open(source.clone(), dialect, PERMNO)?, PERMNO, &[], spill)
}

/// The files that hold a predictor, each with its sign.
fn read_unsigned<'a>(
    node: &Context,
    sources: &[Source],
    dialect: &Dialect,
    spill: &'a Spill,
) -> Result<Vec<SignalFile<'a>>> {
    let no_doc =
        || Error::failed("files of one signal each are unsigned", "wire SignalDoc.csv to the input `doc`");
    let signs =
        predictor_signs(optional_source(node, "doc")?.ok_or_else(no_doc)?).map_err(without_settings)?;
    let read_one = |source: &Source| {
        let Some(sign) = sign_of(source, dialect, &signs)? else { return Ok(None) };
        let mut file = read(source, dialect, spill)?;
        file.sign = sign;
        Ok(Some(file))
    };
    // Gathered in order first, so that the fault reported is the same on any number of threads.
    let files: Vec<Result<_>> = sources.par_iter().map(read_one).collect();
    let files: Vec<SignalFile> = files.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    if files.is_empty() {
        let cause = "no file has a column that SignalDoc.csv lists as a predictor";
        return Err(Error::failed(cause, "take the signals and SignalDoc.csv from the same release"));
    }
    Ok(files)
}

/// The sign of a file's one predictor; none if it holds a placebo.
fn sign_of(source: &Source, dialect: &Dialect, signs: &BTreeMap<String, f64>) -> Result<Option<f64>> {
    let sheet = signal_file::open(source.clone(), dialect, PERMNO)?;
    let mut listed =
        signs.iter().filter(|(name, _)| sheet.names().iter().any(|column| column.eq_ignore_ascii_case(name)));
    match (listed.next(), listed.next()) {
        (Some(_), Some(_)) => Err(sheet.header_error(
            "a file among many must hold one unsigned signal, and this holds several",
            "if it is the signed wide file, name it alone",
        )),
        (only, _) => Ok(only.map(|(_, &sign)| sign)),
    }
}
