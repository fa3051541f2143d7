//! LightGBM itself, for the settings that the built-in booster lacks, and as the judge of that booster.
//!
//! Training goes through the C interface, because `lightgbm3::Dataset` takes no settings and would
//! silently ignore those that govern binning, such as `max_bin`.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use lightgbm3::{Booster, ImportanceType};
use lightgbm3_sys as sys;

use crate::models::booster::text::escape;
use crate::models::features::{Features, ModelError, Result, check_labels};

/// Settings by their main names, with values as LightGBM reads them.
pub type Parameters = BTreeMap<String, String>;

/// What makes a fit quiet and repeatable.
const DEFAULTS: &str = "objective=regression verbosity=-1 deterministic=true num_threads=1";

/// Each setting's main name, with its other names.
pub fn setting_names() -> Result<BTreeMap<String, Vec<String>>> {
    // SAFETY: `text_of` passes a buffer of the stated size.
    let json = text_of(|size, needed, buffer| unsafe { sys::LGBM_DumpParamAliases(size, needed, buffer) })?;
    serde_json::from_str(&json).map_err(refusal)
}

/// Rows that LightGBM has binned.
pub struct Dataset(sys::DatasetHandle);

impl Dataset {
    pub fn new(features: &dyn Features, labels: &[f64], parameters: &Parameters) -> Result<Self> {
        check_labels(labels, features.rows())?;
        let (values, parameters) = (by_column(features)?, spell(parameters)?);
        let labels: Vec<f32> = labels.iter().map(|&label| label as f32).collect();
        let names = features.names().iter().map(|name| CString::new(escape(name)).map_err(refusal));
        let names = names.collect::<Result<Vec<_>>>()?;
        let mut names: Vec<*const c_char> = names.iter().map(|name| name.as_ptr()).collect();
        let (rows, width) = (c_int::try_from(labels.len()).map_err(refusal)?, names.len() as c_int);
        let (double, single) = (sys::C_API_DTYPE_FLOAT64 as c_int, sys::C_API_DTYPE_FLOAT32 as c_int);
        let (matrix, labels) = (values.as_ptr().cast::<c_void>(), labels.as_ptr().cast::<c_void>());

        let mut dataset = Self(null_mut());
        // SAFETY: every array has the stated type and length and outlives the call, which copies it.
        unsafe {
            let handle = &raw mut dataset.0;
            check(sys::LGBM_DatasetCreateFromMat(
                matrix,
                double,
                rows,
                width,
                0,
                parameters.as_ptr(),
                null_mut(),
                handle,
            ))?;
            check(sys::LGBM_DatasetSetField(dataset.0, c"label".as_ptr(), labels, rows, single))?;
            check(sys::LGBM_DatasetSetFeatureNames(dataset.0, names.as_mut_ptr(), width))?;
        }
        Ok(dataset)
    }

    /// Grows `trees` trees, or fewer if no split gains or `keep_going` says no, and gives the model's text.
    pub fn train(
        &self,
        parameters: &Parameters,
        trees: usize,
        keep_going: &dyn Fn() -> bool,
    ) -> Result<String> {
        let parameters = spell(parameters)?;
        let mut training = Training(null_mut());
        let mut finished = 0;
        // SAFETY: the dataset outlives the booster, and `text_of` passes a buffer of the stated size.
        unsafe {
            check(sys::LGBM_BoosterCreate(self.0, parameters.as_ptr(), &raw mut training.0))?;
            for _ in 0..trees {
                check(sys::LGBM_BoosterUpdateOneIter(training.0, &raw mut finished))?;
                if finished != 0 || !keep_going() {
                    break;
                }
            }
            text_of(|size, needed, text| {
                sys::LGBM_BoosterSaveModelToString(training.0, 0, -1, 0, size, needed, text)
            })
        }
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and LightGBM accepts a null one.
        unsafe { sys::LGBM_DatasetFree(self.0) };
    }
}

struct Training(sys::BoosterHandle);

impl Drop for Training {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and LightGBM accepts a null one.
        unsafe { sys::LGBM_BoosterFree(self.0) };
    }
}

/// A model that LightGBM has loaded.
pub struct Model(Booster);

impl Model {
    pub fn from_text(text: &str) -> Result<Self> {
        Booster::from_string(text).map(Self).map_err(refusal)
    }

    pub fn predict(&mut self, features: &dyn Features) -> Result<Vec<f64>> {
        Ok(self.predict_prefixes(features, &[usize::MAX])?.remove(0))
    }

    /// The predictions of the first so many trees, for each of `counts`.
    pub fn predict_prefixes(&mut self, features: &dyn Features, counts: &[usize]) -> Result<Vec<Vec<f64>>> {
        let values = by_column(features)?;
        let predict = |&count: &usize| {
            self.0.set_max_iterations(count.min(self.0.num_iterations() as usize) as i32)?;
            self.0.predict(&values, features.names().len() as i32, false)
        };
        counts.iter().map(predict).collect::<lightgbm3::Result<_>>().map_err(refusal)
    }

    /// Each feature's total gain over the splits on it.
    pub fn gains(&self) -> Result<Vec<f64>> {
        self.0.feature_importance(ImportanceType::Gain).map_err(refusal)
    }
}

fn by_column(features: &dyn Features) -> Result<Vec<f64>> {
    let mut values = Vec::with_capacity(features.rows() * features.names().len());
    for feature in 0..features.names().len() {
        values.extend(features.column(feature)?);
    }
    Ok(values)
}

/// Of a setting that is given twice, LightGBM keeps the first.
fn spell(parameters: &Parameters) -> Result<CString> {
    let given: String = parameters.iter().map(|(name, value)| format!("{name}={value} ")).collect();
    // Left to itself, LightGBM picks a layout by timing both.
    let layout = if parameters.contains_key("force_col_wise") { "" } else { "force_row_wise=true" };
    CString::new(format!("{given}{DEFAULTS} {layout}")).map_err(refusal)
}

/// The text that a call writes to a buffer, which is enlarged to the size that the call says it needs.
fn text_of(call: impl Fn(i64, *mut i64, *mut c_char) -> c_int) -> Result<String> {
    let mut buffer = vec![0_u8; 1 << 23];
    loop {
        let mut needed = 0;
        check(call(buffer.len() as i64, &raw mut needed, buffer.as_mut_ptr().cast()))?;
        if needed as usize <= buffer.len() {
            return Ok(CStr::from_bytes_until_nul(&buffer).map_err(refusal)?.to_string_lossy().into_owned());
        }
        buffer.resize(needed as usize, 0);
    }
}

fn check(status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: LightGBM keeps each thread's last message as a C string.
    Err(refusal(unsafe { CStr::from_ptr(sys::LGBM_GetLastError()) }.to_string_lossy().trim()))
}

fn refusal(cause: impl std::fmt::Display) -> ModelError {
    ModelError::new(format!("LightGBM: {cause}"), "see LightGBM's documentation of its parameters")
}
