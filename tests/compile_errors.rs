//! Pins the text of each compile error. `TRYBUILD=overwrite` writes the `.stderr` files anew.

#[test]
fn errors_read_as_recorded() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
