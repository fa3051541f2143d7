//! The booster's two saved forms.

use rtml_make::models::booster::model::Model;
use rtml_make::models::booster::settings::Settings;
use rtml_make::models::booster::simd::Simd;

use super::panels::{GAPPY, Panel};

fn model() -> Model {
    let mut panel = Panel::new(300, 6, GAPPY, 1);
    panel.features.names =
        ["book to market", "<b>&_%", "a=b\nTree=1", "end of trees", "größe", "%20"].map(String::from).into();
    panel.boost(&Settings { num_leaves: 5, ..Settings::default() }, 3, Simd::detect())
}

#[test]
fn both_forms_keep_every_bit_and_name() {
    let model = model();
    assert_eq!(Model::from_text(&model.to_text()).unwrap(), model);
    assert_eq!(Model::from_bytes(&model.to_bytes(), model.names()).unwrap(), model);
}

#[test]
fn text_that_is_cut_short_is_refused() {
    let text = model().to_text();
    for length in (0..text.len() - 1).filter(|&length| text.is_char_boundary(length)) {
        assert!(Model::from_text(&text[..length]).is_err(), "{length}");
    }
}

#[test]
fn bytes_that_are_cut_short_are_refused_or_a_shorter_fit() {
    let model = model();
    let bytes = model.to_bytes();
    for shorter in (0..bytes.len()).filter_map(|length| Model::from_bytes(&bytes[..length], model.names())) {
        let mut expected = model.clone();
        expected.truncate(shorter.trees());
        assert_eq!(shorter, expected);
    }
}

#[test]
fn text_with_any_digit_changed_is_refused_or_usable() {
    let (text, features) = (model().to_text(), Panel::new(40, 6, GAPPY, 2).features);
    let mut refused = 0;
    for (at, _) in text.match_indices(|character: char| character.is_ascii_digit()) {
        match Model::from_text(&format!("{}7{}", &text[..at], &text[at + 1..])) {
            Ok(model) => assert_eq!(model.predict(&features).unwrap().len(), 40),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 40);
}
