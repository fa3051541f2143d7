//! The spelling of addresses.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rtml_make::record::Address;

#[test]
fn each_form_is_taken_apart_and_printed_back() {
    let spread = Address::new("portfolios", "spread");
    let forms = [
        ("forecast", Address::new("forecast", "")),
        ("params.seed", Address::new("params", "seed")),
        ("evaluate@members_only.ew.sharpe", Address::new("evaluate@members_only", "ew.sharpe")),
        ("fit[0.1,b].out", Address::new("fit[0.1,b]", "out")),
        ("portfolios.spread[month=202107].ew", spread.clone().key("month", 202107).column("ew")),
        ("portfolios.spread[a=1,b=\"x,]\"].ew.t", spread.key("a", 1).key("b", "x,]").column("ew.t")),
    ];
    for (text, address) in forms {
        assert_eq!(text.parse::<Address>().unwrap(), address);
        assert_eq!(address.to_string(), text);
    }
    for broken in ["", "a.", "a.b[", "a.b[c]", "a.b[c=1", "a.b[c=1]d", "a.b[c=\"1]"] {
        assert!(broken.parse::<Address>().unwrap_err().to_string().contains("is not an address"), "{broken}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_name_key_and_column_survive_printing(words in proptest::array::uniform4("[a\"\\[\\]=,. \n<é]{1,5}")) {
        let address = Address::new("stage", &words[0]).key(&words[1], &words[2]).column(&words[3]);
        prop_assert_eq!(address.to_string().parse::<Address>().unwrap(), address);
    }
}
